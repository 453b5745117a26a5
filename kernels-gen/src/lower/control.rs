//! Statements, assignments and jumps.

use super::expressions::{bare, is_compound_assignment, operator_trait};
use super::objects::Object;
use super::patterns::{borrows_mutably, is_rest};
use super::{Lowered, Lowering, Target, refuse, resolve};
use crate::ir::{Place, Step, Var};
use crate::syntax::check_ascription;
use quote::ToTokens;
use std::borrow::Cow;
use syn::spanned::Spanned;
use syn::{Block, Expr, ExprBinary, ExprBlock, ExprBreak, ExprMacro, Lifetime, Local, Pat, Stmt};

/// Whether [`Lowering::evaluate`] lowers the expression itself.
pub fn is_control_flow(expression: &Expr) -> bool {
    use Expr::{Block, Break, Continue, If, Loop, Match, Return};
    matches!(expression, Block(_) | Break(_) | Continue(_) | If(_) | Loop(_) | Match(_) | Return(_))
}

/// The length that `let [a, b] = …` gives its array. The IR would not tell rustc.
fn pattern_length(pattern: &Pat) -> Option<usize> {
    let Pat::Slice(slice) = pattern else { return None };
    let is_whole = !slice.elems.iter().any(is_rest);
    (is_whole && !borrows_mutably(pattern)).then_some(slice.elems.len())
}

impl Lowering<'_> {
    /// Lowers an expression, and assigns its value to `result` if that is wanted.
    pub(super) fn evaluate(&mut self, expression: &Expr, result: Option<Var>) -> Lowered {
        let expression = bare(expression);
        match expression {
            Expr::Block(block) => return self.block_expression(block, result),
            Expr::If(branch) => return self.if_expression(branch, result),
            Expr::Match(choice) => return self.match_expression(choice, result),
            Expr::Loop(repeat) => return self.open_loop(&repeat.label, None, &repeat.body, result),
            Expr::While(repeat) => self.open_loop(&repeat.label, Some(&repeat.cond), &repeat.body, None)?,
            Expr::ForLoop(repeat) => self.for_loop(repeat)?,
            Expr::Break(jump) => return self.break_expression(jump),
            Expr::Continue(jump) => {
                let target = self.target(&jump.label, jump)?;
                return self.leave(target.next.unwrap_or(target.exit));
            }
            Expr::Return(jump) => {
                if let Some(value) = &jump.expr {
                    self.evaluate(value, Some(self.frame.result))?;
                }
                return self.leave(self.frame.exit);
            }
            Expr::Assign(assignment) => {
                let value = self.object(&assignment.right)?;
                self.assign_to(&assignment.left, &value)?;
            }
            Expr::Binary(binary) if is_compound_assignment(&binary.op) => self.compound_assignment(binary)?,
            Expr::MethodCall(call) if result.is_none() => return self.method_call(call, false).map(drop),
            _ => {
                let ty = result.and_then(|result| self.function.variable(result).declared_type.clone());
                let object = self.object_of_type(expression, ty.as_ref())?;
                return self.deliver(&object, result, expression.span());
            }
        }
        self.unit(result)
    }

    /// Assigns the object to `result`, if a result is wanted.
    pub(super) fn deliver(&mut self, object: &Object, result: Option<Var>, span: proc_macro2::Span) -> Lowered {
        if let Some(result) = result {
            let value = self.stored(object, span)?;
            self.assign(Place::of(result), value);
        }
        Ok(())
    }

    fn block_expression(&mut self, block: &ExprBlock, result: Option<Var>) -> Lowered {
        let Some(label) = &block.label else { return self.block(&block.block, result) };
        let exit = self.function.add_label();
        let target = Target { name: Some(label.name.clone()), exit, next: None, result };
        self.labelled(exit, |this| this.within(target, |this| this.block(&block.block, result)))
    }

    fn break_expression(&mut self, jump: &ExprBreak) -> Lowered {
        let &Target { exit, result, .. } = self.target(&jump.label, jump)?;
        match &jump.expr {
            Some(value) => self.evaluate(value, result)?,
            None => self.unit(result)?,
        }
        self.leave(exit)
    }

    /// For numbers, Rust evaluates the right side of `+=` before the left.
    fn compound_assignment(&mut self, binary: &ExprBinary) -> Lowered {
        let right = self.value(&binary.right)?;
        let place = self.assignable(&binary.left)?;
        let left = self.load(&place, binary.left.span());
        let references = [false, self.is_reference(&binary.right)];
        let value = self.operator(operator_trait(&binary.op), &[left, right], references, binary.op.span());
        self.assign(place, value);
        Ok(())
    }

    pub(super) fn block(&mut self, block: &Block, result: Option<Var>) -> Lowered {
        let bindings = self.bindings.len();
        match self.statements(block)? {
            Some(tail) => self.evaluate(&tail, result)?,
            None => self.unit(result)?,
        }
        self.bindings.truncate(bindings);
        Ok(())
    }

    /// What a block's last expression gives. The IR has no scope here, so that may use the block's variables.
    pub(super) fn block_object(&mut self, block: &Block) -> Lowered<Object> {
        let bindings = self.bindings.len();
        let object = self.statements(block)?.map_or(Ok(Object::UNIT), |tail| self.object(&tail))?;
        self.bindings.truncate(bindings);
        Ok(object)
    }

    /// Lowers all of a block but its last expression, which it gives.
    fn statements<'b>(&mut self, block: &'b Block) -> Lowered<Option<Cow<'b, Expr>>> {
        let (statements, tail) = match &block.stmts[..] {
            [statements @ .., Stmt::Expr(tail, None)] => (statements, Some(Cow::Borrowed(tail))),
            [statements @ .., Stmt::Macro(tail)] if tail.semi_token.is_none() => {
                (statements, Some(Cow::Owned(Expr::Macro(ExprMacro { attrs: Vec::new(), mac: tail.mac.clone() }))))
            }
            statements => (statements, None),
        };
        for statement in statements {
            match statement {
                Stmt::Local(local) => self.local(local)?,
                Stmt::Expr(expression, _) => self.evaluate(expression, None)?,
                Stmt::Macro(call) => _ = self.macro_call(&call.mac)?,
                Stmt::Item(item) => return refuse(item, "declare this outside the macro's arguments"),
            }
        }
        Ok(tail)
    }

    pub(super) fn within(&mut self, target: Target, lower: impl FnOnce(&mut Self) -> Lowered) -> Lowered {
        self.targets.push(target);
        let outcome = lower(self);
        self.targets.pop();
        outcome
    }

    fn target(&self, label: &Option<Lifetime>, jump: impl ToTokens) -> Lowered<&Target> {
        let named = self.targets.iter().filter_map(|target| Some((&target.name.as_ref()?.ident, target)));
        let target = match label {
            Some(label) => resolve(&label.ident, named),
            None => self.targets.iter().rfind(|target| target.next.is_some()),
        };
        target.map_or_else(|| refuse(jump, "there is no such loop to leave"), Ok)
    }

    fn unit(&mut self, result: Option<Var>) -> Lowered {
        let Some(var) = result else { return Ok(()) };
        self.deliver(&Object::UNIT, result, self.function.variable(var).span)
    }

    fn local(&mut self, local: &Local) -> Lowered {
        let ty = if let Pat::Type(typed) = &local.pat { Some(&*typed.ty) } else { None };
        ty.map(check_ascription).transpose()?;
        let Some(init) = &local.init else { return self.bind_later(&local.pat, None) };
        let object = match &init.diverge {
            Some((_, otherwise)) => return self.let_else(&local.pat, &init.expr, otherwise),
            None if matches!(local.pat, Pat::Wild(_)) => return self.evaluate(&init.expr, None),
            None if ty.is_some() => self.object_of_type(&init.expr, ty)?,
            None if let Some(length) = pattern_length(&local.pat) => {
                self.object_of_type(&init.expr, Some(&syn::parse_quote!([_; #length])))?
            }
            None => self.subject(&init.expr, &[&local.pat])?,
        };
        let object = match object {
            Object::Closure(closure) => Object::Closure(self.with_witnesses(closure)),
            other => other,
        };
        self.bind(&local.pat, &object)
    }

    fn assign_to(&mut self, target: &Expr, source: &Object) -> Lowered {
        let span = target.span();
        let (parts, step): (_, fn(usize) -> Step) = match bare(target) {
            Expr::Infer(_) => return Ok(()),
            Expr::Tuple(tuple) => (&tuple.elems, Step::Field),
            Expr::Array(array) => (&array.elems, Step::Element),
            _ => {
                let place = self.assignable(target)?;
                let value = self.stored(source, span)?;
                self.assign(place, value);
                return Ok(());
            }
        };
        for (index, part) in parts.iter().enumerate() {
            let source = self.part(source, step(index), span)?;
            self.assign_to(part, &source)?;
        }
        Ok(())
    }
}
