//! Expressions that compute something.

use super::control::is_control_flow;
use super::objects::Object;
use super::{Lowered, Lowering, refuse};
use crate::ir::{Literal, Place, Value, Var, Variable};
use crate::operations;
use crate::syntax::{OPERATORS, Passing, check_value_type};
use proc_macro2::Span;
use quote::ToTokens;
use syn::spanned::Spanned;
use syn::{BinOp, Expr, ExprBinary, ExprCast, ExprRange, ExprUnary, Lit, RangeLimits, Stmt, Type, UnOp};

/// Looks through parentheses and the invisible groups that `macro_rules` leaves.
pub fn bare(expression: &Expr) -> &Expr {
    match expression {
        Expr::Paren(inner) => bare(&inner.expr),
        Expr::Group(inner) => bare(&inner.expr),
        _ => expression,
    }
}

/// The operation of a comparison.
fn comparison(op: &BinOp) -> Option<&'static str> {
    Some(match op {
        BinOp::Eq(_) => "eq",
        BinOp::Ne(_) => "ne",
        BinOp::Lt(_) => "lt",
        BinOp::Le(_) => "le",
        BinOp::Gt(_) => "gt",
        BinOp::Ge(_) => "ge",
        _ => return None,
    })
}

/// The trait of any other operator that takes two operands.
pub fn operator_trait(op: &BinOp) -> &'static str {
    let symbol = op.to_token_stream().to_string();
    OPERATORS.iter().find(|operator| operator.symbol == symbol).expect("the table has every operator").name
}

/// Whether the operator is `+=` or one like it.
pub fn is_compound_assignment(op: &BinOp) -> bool {
    comparison(op).is_none() && op.to_token_stream().to_string().ends_with('=')
}

impl Lowering<'_> {
    /// What an expression gives at this moment.
    pub(super) fn object(&mut self, expression: &Expr) -> Lowered<Object> {
        let object = self.locate(expression)?;
        Ok(self.snapshot(object, bare(expression).span()))
    }

    pub(super) fn objects<'a>(&mut self, expressions: impl IntoIterator<Item = &'a Expr>) -> Lowered<Vec<Object>> {
        expressions.into_iter().map(|expression| self.object(expression)).collect()
    }

    /// As `object`, where the type is written down. `from_fn` and `into` need it, and rustc infers the rest.
    pub(super) fn object_of_type(&mut self, expression: &Expr, ty: Option<&Type>) -> Lowered<Object> {
        match bare(expression) {
            Expr::Call(call) => self.call(call, ty),
            Expr::MethodCall(call) if call.method == "into" && call.args.is_empty() => {
                let source = self.value(&call.receiver)?;
                Ok(Object::of(self.converted_into(source, ty, call.method.span())))
            }
            other => self.object(other),
        }
    }

    /// An expression as the operand of an operation.
    pub(super) fn value(&mut self, expression: &Expr) -> Lowered<Var> {
        let object = self.locate(expression)?;
        self.operand(&object, bare(expression).span())
    }

    /// An expression as what a variable or an array holds.
    pub(super) fn stored_value(&mut self, expression: &Expr) -> Lowered<Var> {
        let object = self.locate(expression)?;
        self.stored(&object, bare(expression).span())
    }

    /// Any expression but those that name a place.
    pub(super) fn computed(&mut self, expression: &Expr) -> Lowered<Object> {
        let span = expression.span();
        let var = match expression {
            Expr::Call(call) => return self.call(call, None),
            Expr::MethodCall(call) => return self.method_call(call, true),
            Expr::Macro(call) => return self.macro_call(&call.mac),
            Expr::Closure(closure) => return self.closure(closure),
            Expr::Reference(reference) => return self.borrow(&reference.expr, reference.mutability.is_some()),
            Expr::Tuple(tuple) => return self.objects(&tuple.elems).map(Object::Tuple),
            Expr::Range(range) => return self.range(range),
            Expr::Try(attempt) => return self.question_mark(attempt),
            Expr::Block(block) if block.label.is_none() => return self.block_object(&block.block),
            Expr::Lit(literal) => self.literal(&literal.lit, false)?,
            Expr::Unary(unary) => self.unary(unary)?,
            Expr::Binary(binary) if !is_compound_assignment(&binary.op) => self.binary(binary)?,
            Expr::Cast(cast) => self.cast(cast)?,
            Expr::Struct(literal) => self.struct_literal(literal)?,
            Expr::Array(array) => return self.objects(&array.elems).and_then(|elements| self.array(&elements, span)),
            Expr::Repeat(repeat) => {
                let element = self.stored_value(&repeat.expr)?;
                self.temporary(Value::Repeat(element, repeat.len.clone()), span)
            }
            Expr::Assign(_) | Expr::Binary(_) | Expr::ForLoop(_) | Expr::While(_) => {
                return self.evaluate(expression, None).map(|()| Object::UNIT);
            }
            Expr::If(branch) if branch.else_branch.is_none() => {
                return self.evaluate(expression, None).map(|()| Object::UNIT);
            }
            _ if is_control_flow(expression) => {
                let result = self.declare(span, None);
                self.evaluate(expression, Some(result))?;
                self.load(&Place::of(result), span)
            }
            _ => return refuse_expression(expression),
        };
        Ok(Object::of(var))
    }

    fn range(&mut self, range: &ExprRange) -> Lowered<Object> {
        let start = range.start.as_ref().map(|start| self.value(start)).transpose()?;
        let end = range.end.as_ref().map(|end| self.value(end)).transpose()?;
        Ok(Object::Range { start, end, is_inclusive: matches!(range.limits, RangeLimits::Closed(_)) })
    }

    pub(super) fn converted(&mut self, operation: &str, operand: Var, to: Option<Type>, span: Span) -> Var {
        let variable = Variable { declared_type: to, ..Variable::temporary(span) };
        self.define(variable, Value::Apply(operations::named(operation), vec![operand]))
    }

    fn literal(&mut self, token: &Lit, negative: bool) -> Lowered<Var> {
        match token {
            Lit::Int(int) if int.suffix().ends_with("128") => refuse(token, "kernels have no 128-bit integers; use 64"),
            Lit::Int(_) | Lit::Float(_) | Lit::Bool(_) | Lit::Byte(_) => {
                Ok(self.define(Variable::literal(Literal { negative, token: token.clone() }), Value::Literal(None)))
            }
            _ => refuse(token, "kernels have no text; use numbers"),
        }
    }

    fn unary(&mut self, unary: &ExprUnary) -> Lowered<Var> {
        let operator = match (&unary.op, bare(&unary.expr)) {
            // The sign stays part of the literal, because `-128` fits an `i8` and `128` does not.
            (UnOp::Neg(_), Expr::Lit(literal)) => return self.literal(&literal.lit, true),
            (UnOp::Neg(_), _) => "Neg",
            _ => "Not",
        };
        let operand = self.value(&unary.expr)?;
        Ok(self.operator(operator, &[operand], [self.is_reference(&unary.expr), false], unary.op.span()))
    }

    fn binary(&mut self, binary: &ExprBinary) -> Lowered<Var> {
        let span = binary.op.span();
        if let Some(operation) = comparison(&binary.op) {
            let left = self.object(&binary.left)?;
            let right = self.object(&binary.right)?;
            return self.compare(operation, &left, &right, span);
        }
        let left = self.value(&binary.left)?;
        if let BinOp::And(_) | BinOp::Or(_) = binary.op {
            return self.short_circuit(left, matches!(binary.op, BinOp::And(_)), &binary.right);
        }
        let right = self.value(&binary.right)?;
        let references = [&binary.left, &binary.right].map(|side| self.is_reference(side));
        Ok(self.operator(operator_trait(&binary.op), &[left, right], references, span))
    }

    /// Whether an operand is spelled as a reference, or is a parameter that is one.
    pub(super) fn is_reference(&self, operand: &Expr) -> bool {
        let parameter = self.signature.parameter_named(bare(operand)).map(|index| &self.signature.parameters[index]);
        matches!(bare(operand), Expr::Reference(_)) || parameter.is_some_and(|own| own.passing == Passing::Shared)
    }

    /// Tuples that have not been built are equal field by field.
    pub(super) fn compare(&mut self, operation: &str, left: &Object, right: &Object, span: Span) -> Lowered<Var> {
        if let ("eq" | "ne", Object::Tuple(left), Object::Tuple(right)) = (operation, left, right) {
            let tests = left.iter().zip(right).map(|(left, right)| self.compare(operation, left, right, span));
            let tests = tests.collect::<Lowered<_>>()?;
            let joined = self.join(if operation == "eq" { "and" } else { "or" }, tests, span);
            return Ok(joined.unwrap_or_else(|| self.flag(operation == "eq", span)));
        }
        if matches!(operation, "eq" | "ne") && [left, right].iter().any(|side| matches!(side, Object::Slice(_))) {
            let source = "|a, b| a.len() == b.len() && a.iter().zip(b.iter()).all(|(x, y)| x == y)";
            let is_equal = self.expand(source, vec![left.clone(), right.clone()], span)?;
            let is_equal = self.operand(&is_equal, span)?;
            return Ok(if operation == "eq" { is_equal } else { self.apply("not", &[is_equal], span) });
        }
        let operands = [self.operand(left, span)?, self.operand(right, span)?];
        Ok(self.apply(operation, &operands, span))
    }

    pub(super) fn join(&mut self, operation: &str, tests: Vec<Var>, span: Span) -> Option<Var> {
        tests.into_iter().reduce(|left, right| self.apply(operation, &[left, right], span))
    }

    /// Gives `right` when `left` equals `proceed_on`, and otherwise `left`.
    pub(super) fn short_circuit(&mut self, left: Var, proceed_on: bool, right: &Expr) -> Lowered<Var> {
        let span = right.span();
        let result = self.mutable_copy(left, span);
        let condition = if proceed_on { left } else { self.apply("not", &[left], span) };
        self.when(condition, |this| this.evaluate(right, Some(result)))?;
        Ok(self.load(&Place::of(result), span))
    }

    /// In `200 as u8` the literal takes its type from the cast, so a cast of a constant is left whole for rustc.
    fn cast(&mut self, cast: &ExprCast) -> Lowered<Var> {
        check_value_type(&cast.ty)?;
        if self.is_constant(&cast.expr) && !matches!(*cast.ty, Type::Infer(_)) {
            let constant = self.constant(cast.to_token_stream());
            return Ok(self.load(&constant, cast.span()));
        }
        // The last expression of a block takes its type from the cast too, so the cast moves inside.
        if let Expr::Block(block) = bare(&cast.expr)
            && block.label.is_none()
            && let mut block = block.clone()
            && let Some(Stmt::Expr(tail, None)) = block.block.stmts.last_mut()
        {
            let ty = &cast.ty;
            *tail = syn::parse_quote!((#tail) as #ty);
            return self.value(&Expr::Block(block));
        }
        let operand = self.value(&cast.expr)?;
        Ok(self.converted("cast", operand, Some((*cast.ty).clone()), cast.as_token.span))
    }

    pub(super) fn is_constant(&self, expression: &Expr) -> bool {
        match bare(expression) {
            Expr::Lit(_) => true,
            Expr::Path(path) => path.path.get_ident().is_none_or(|name| self.lookup(name).is_none()),
            Expr::Field(field) => self.is_constant(&field.base),
            Expr::Unary(unary) => !matches!(unary.op, UnOp::Deref(_)) && self.is_constant(&unary.expr),
            Expr::Block(block) => matches!(&block.block.stmts[..], [Stmt::Expr(tail, None)] if self.is_constant(tail)),
            _ => false,
        }
    }
}

fn refuse_expression<T>(expression: &Expr) -> Lowered<T> {
    match expression {
        Expr::RawAddr(_) => refuse(expression, "kernels have no pointers; use a reference"),
        Expr::Unsafe(block) => refuse(block.unsafe_token, "kernels cannot use `unsafe`; remove the keyword"),
        Expr::Const(_) => refuse(expression, "kernels have no `const` blocks; name the value with a `const` item"),
        _ => refuse(expression, "this is outside the kernel language; compute it before `apply`, as a `#[param]`"),
    }
}
