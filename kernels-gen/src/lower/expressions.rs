//! Expressions that give a value, and the places that they read.

use super::{Lowered, Lowering, refuse, resolve};
use crate::ir::{Literal, Place, Root, Step, Value, Var, Variable};
use crate::operations;
use crate::syntax::check_value_type;
use proc_macro2::{Span, TokenStream};
use quote::ToTokens;
use syn::spanned::Spanned;
use syn::{BinOp, Expr, ExprBinary, ExprCast, ExprUnary, Ident, Lit, Member, Stmt, Type, UnOp};

/// Looks through parentheses and the invisible groups that `macro_rules` leaves.
pub fn bare(expression: &Expr) -> &Expr {
    match expression {
        Expr::Paren(inner) => bare(&inner.expr),
        Expr::Group(inner) => bare(&inner.expr),
        _ => expression,
    }
}

/// The operation behind an operator, with or without its `=`.
pub fn operation_name(op: &BinOp) -> &'static str {
    match op.to_token_stream().to_string().as_str() {
        "==" => "eq",
        "!=" => "ne",
        "<" => "lt",
        "<=" => "le",
        ">" => "gt",
        ">=" => "ge",
        "+" | "+=" => "add",
        "-" | "-=" => "sub",
        "*" | "*=" => "mul",
        "/" | "/=" => "div",
        "%" | "%=" => "rem",
        "<<" | "<<=" => "shl",
        ">>" | ">>=" => "shr",
        "^" | "^=" => "xor",
        "&" | "&=" | "&&" => "and",
        _ => "or",
    }
}

/// Whether the operator is `+=` or one like it.
pub fn is_compound_assignment(op: &BinOp) -> bool {
    let is_comparison = matches!(op, BinOp::Eq(_) | BinOp::Ne(_) | BinOp::Le(_) | BinOp::Ge(_));
    !is_comparison && op.to_token_stream().to_string().ends_with('=')
}

impl Lowering {
    pub(super) fn value(&mut self, expression: &Expr) -> Lowered<Var> {
        let expression = bare(expression);
        let span = expression.span();
        match expression {
            Expr::Lit(literal) => self.literal(&literal.lit, false),
            Expr::Field(field)
                if let Member::Named(name) = &field.member
                    && !self.is_constant(&field.base) =>
            {
                let position = self.value(&field.base)?;
                self.position_field(position, name)
            }
            Expr::Path(_) | Expr::Field(_) | Expr::Index(_) => {
                let place = self.place(expression)?;
                Ok(self.load(&place, span))
            }
            Expr::Unary(unary) => self.unary(unary),
            Expr::Binary(binary) if !is_compound_assignment(&binary.op) => self.binary(binary),
            Expr::Cast(cast) => self.cast(cast),
            Expr::Call(call) => self.call(call),
            Expr::MethodCall(call) if !super::control::is_control_flow(expression) => self.method_call(call),
            Expr::Tuple(tuple) if tuple.elems.len() > 12 => {
                refuse(tuple, "a tuple has at most 12 fields; use an array")
            }
            Expr::Tuple(tuple) => self.values(&tuple.elems).map(|fields| self.temporary(Value::Tuple(fields), span)),
            Expr::Array(array) => self.values(&array.elems).map(|items| self.temporary(Value::Array(items), span)),
            Expr::Repeat(repeat) => {
                let element = self.value(&repeat.expr)?;
                Ok(self.temporary(Value::Repeat(element, repeat.len.clone()), span))
            }
            _ if super::control::is_control_flow(expression) => {
                let result = self.declare(span, None);
                self.evaluate(expression, Some(result))?;
                Ok(self.load(&Place::of(result), span))
            }
            _ => refuse_expression(expression),
        }
    }

    pub(super) fn values<'a>(&mut self, expressions: impl IntoIterator<Item = &'a Expr>) -> Lowered<Vec<Var>> {
        expressions.into_iter().map(|expression| self.value(expression)).collect()
    }

    pub(super) fn place(&mut self, expression: &Expr) -> Lowered<Place> {
        match bare(expression) {
            Expr::Path(path) => Ok(match path.path.get_ident().and_then(|name| self.lookup(name)) {
                Some(var) => Place::of(var),
                None if path.path.is_ident("None") => return refuse(path, NO_ENUMS),
                None => self.constant(path.to_token_stream()),
            }),
            Expr::Field(field) if let Member::Unnamed(index) = &field.member => {
                Ok(self.place(&field.base)?.then(Step::Field(index.index as usize)))
            }
            Expr::Field(field) if self.is_constant(&field.base) => Ok(self.constant(field.to_token_stream())),
            Expr::Index(access) => {
                let array = self.place(&access.expr)?;
                let index = self.value(&access.index)?;
                Ok(array.then(Step::Index(index, access.index.span())))
            }
            other => self.value(other).map(Place::of),
        }
    }

    pub(super) fn lookup(&self, name: &Ident) -> Option<Var> {
        resolve(name, self.bindings.iter().map(|(bound, var)| (bound, *var)))
    }

    pub(super) fn constant(&mut self, tokens: TokenStream) -> Place {
        self.function.constants.push(tokens);
        Place { root: Root::Constant(self.function.constants.len() - 1), steps: Vec::new() }
    }

    pub(super) fn position_field(&mut self, position: Var, field: &Ident) -> Lowered<Var> {
        let is_field = ["x", "y", "z", "width", "height", "depth"].iter().any(|name| field == name);
        if !is_field || !self.function.variable(position).spatial {
            return refuse(field, "kernels have no structs but `Pos`; use a tuple or an array");
        }
        Ok(self.apply(&format!("pos_{field}"), &[position], field.span()))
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
        let operation = match (&unary.op, bare(&unary.expr)) {
            // The sign stays part of the literal, because `-128` fits an `i8` and `128` does not.
            (UnOp::Neg(_), Expr::Lit(literal)) => return self.literal(&literal.lit, true),
            (UnOp::Neg(_), _) => "neg",
            (UnOp::Not(_), _) => "not",
            _ => return refuse(unary, "kernels have no references; use the value"),
        };
        let operand = self.value(&unary.expr)?;
        Ok(self.apply(operation, &[operand], unary.op.span()))
    }

    fn binary(&mut self, binary: &ExprBinary) -> Lowered<Var> {
        let left = self.value(&binary.left)?;
        if let BinOp::And(_) | BinOp::Or(_) = binary.op {
            return self.short_circuit(left, matches!(binary.op, BinOp::And(_)), &binary.right);
        }
        let right = self.value(&binary.right)?;
        Ok(self.apply(operation_name(&binary.op), &[left, right], binary.op.span()))
    }

    /// Gives `right` when `left` equals `proceed_on`, and otherwise `left`.
    pub(super) fn short_circuit(&mut self, left: Var, proceed_on: bool, right: &Expr) -> Lowered<Var> {
        let span = right.span();
        let result = self.define(Variable { mutable: true, ..Variable::temporary(span) }, Value::Load(Place::of(left)));
        let condition = if proceed_on { left } else { self.apply("not", &[left], span) };
        self.branch(condition, |this| this.evaluate(right, Some(result)), |_| Ok(()))?;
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

    fn is_constant(&self, expression: &Expr) -> bool {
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

pub const NO_ENUMS: &str = "kernels have no enums or structs; use a tuple, with a `bool` for a missing value";

fn refuse_expression<T>(expression: &Expr) -> Lowered<T> {
    match expression {
        Expr::Macro(call) => refuse_macro(&call.mac),
        Expr::Reference(_) | Expr::RawAddr(_) => refuse(expression, "kernels have no references; use the value"),
        Expr::Closure(_) => refuse(expression, "kernels have no closures; write a `#[helper]` function"),
        Expr::Struct(_) => refuse(expression, "kernels have no structs; use a tuple or an array"),
        Expr::Range(_) => refuse(expression, "a range can only follow `for … in`; there are no slices"),
        Expr::Let(_) => refuse(expression, "kernels have no `if let` or `while let`; use `match`"),
        Expr::Unsafe(block) => refuse(block.unsafe_token, "kernels cannot use `unsafe`; remove the keyword"),
        Expr::Const(_) => refuse(expression, "kernels have no `const` blocks; name the value with a `const` item"),
        _ => refuse(expression, "this is outside the kernel language; compute it before `apply`, as a `#[param]`"),
    }
}

pub fn refuse_macro<T>(call: &syn::Macro) -> Lowered<T> {
    let name = call.path.segments.last().map(|segment| segment.ident.to_string()).unwrap_or_default();
    let remedy = match name.as_str() {
        "vec" => "use a fixed-size array",
        "matches" => "use `match`",
        "print" | "println" | "eprintln" | "dbg" => "return the value as an image to look at it",
        "panic" | "assert" | "assert_eq" | "debug_assert" | "unreachable" | "todo" => {
            "return a value that marks the case"
        }
        _ => "write it out, or make it a `#[helper]` function",
    };
    refuse(call, format!("kernels cannot call `{name}!`; {remedy}"))
}
