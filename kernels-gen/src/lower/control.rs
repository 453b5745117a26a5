//! Statements, assignments and branches.

use super::expressions::{bare, is_compound_assignment, operation_name, refuse_macro};
use super::{Lowered, Lowering, Target, refuse, resolve};
use crate::ir::{Place, Step, Value, Var};
use quote::ToTokens;
use syn::spanned::Spanned;
use syn::{Block, Expr, ExprBinary, ExprBlock, ExprBreak, ExprIf, ExprMethodCall, Lifetime, Local, Pat, Stmt};

/// Whether [`Lowering::evaluate`] lowers the expression itself.
pub fn is_control_flow(expression: &Expr) -> bool {
    use Expr::{Assign, Binary, Block, Break, Continue, ForLoop, If, Loop, Match, Return, While};
    match expression {
        Binary(binary) => is_compound_assignment(&binary.op),
        Expr::MethodCall(call) => is_swap(call),
        Assign(_) | Block(_) | Break(_) | Continue(_) | ForLoop(_) | If(_) | Loop(_) | Match(_) | Return(_)
        | While(_) => true,
        _ => false,
    }
}

/// Takes `let (a, b) = (x, y)` apart. As a tuple, both values would differ between lanes if either one does.
fn fields<'a>(pattern: &'a Pat, value: &'a Expr) -> Vec<(&'a Pat, &'a Expr)> {
    match (pattern, bare(value)) {
        (Pat::Tuple(names), Expr::Tuple(values))
            if names.elems.len() == values.elems.len()
                && !names.elems.iter().any(|name| matches!(name, Pat::Rest(_))) =>
        {
            names.elems.iter().zip(&values.elems).flat_map(|(pattern, value)| fields(pattern, value)).collect()
        }
        _ => vec![(pattern, value)],
    }
}

fn is_swap(call: &ExprMethodCall) -> bool {
    call.method == "swap" && call.args.len() == 2
}

impl Lowering {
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
                    self.evaluate(value, Some(self.function.result))?;
                }
                return self.leave(self.exit);
            }
            Expr::Assign(assignment) => {
                let value = self.value(&assignment.right)?;
                self.assign_to(&assignment.left, &Place::of(value))?;
            }
            Expr::Binary(binary) if is_compound_assignment(&binary.op) => self.compound_assignment(binary)?,
            Expr::MethodCall(call) if is_swap(call) => self.swap(call)?,
            _ => {
                let value = self.value(expression)?;
                if let Some(result) = result {
                    self.assign(Place::of(result), value);
                }
                return Ok(());
            }
        }
        self.unit(result);
        Ok(())
    }

    fn block_expression(&mut self, block: &ExprBlock, result: Option<Var>) -> Lowered {
        let Some(label) = &block.label else { return self.block(&block.block, result) };
        let exit = self.function.add_label();
        let target = Target { name: Some(label.name.clone()), exit, next: None, result };
        self.labelled(exit, |this| this.within(target, |this| this.block(&block.block, result)))
    }

    fn if_expression(&mut self, branch: &ExprIf, result: Option<Var>) -> Lowered {
        let condition = self.value(&branch.cond)?;
        let otherwise = |this: &mut Self| match &branch.else_branch {
            Some((_, otherwise)) => this.evaluate(otherwise, result),
            None => Ok(()),
        };
        self.branch(condition, |this| this.block(&branch.then_branch, result), otherwise)
    }

    fn break_expression(&mut self, jump: &ExprBreak) -> Lowered {
        let &Target { exit, result, .. } = self.target(&jump.label, jump)?;
        match &jump.expr {
            Some(value) => self.evaluate(value, result)?,
            None => self.unit(result),
        }
        self.leave(exit)
    }

    /// For numbers, Rust evaluates the right side of `+=` before the left.
    fn compound_assignment(&mut self, binary: &ExprBinary) -> Lowered {
        let right = self.value(&binary.right)?;
        let place = self.assignable(&binary.left)?;
        let left = self.load(&place, binary.left.span());
        let value = self.apply(operation_name(&binary.op), &[left, right], binary.op.span());
        self.assign(place, value);
        Ok(())
    }

    pub(super) fn block(&mut self, block: &Block, result: Option<Var>) -> Lowered {
        let bindings = self.bindings.len();
        let (statements, tail) = match &block.stmts[..] {
            [statements @ .., Stmt::Expr(tail, None)] => (statements, Some(tail)),
            statements => (statements, None),
        };
        for statement in statements {
            match statement {
                Stmt::Local(local) => self.local(local)?,
                Stmt::Expr(expression, _) => self.evaluate(expression, None)?,
                Stmt::Macro(call) => refuse_macro(&call.mac)?,
                Stmt::Item(_) => unreachable!("items were hoisted"),
            }
        }
        match tail {
            Some(tail) => self.evaluate(tail, result)?,
            None => self.unit(result),
        }
        self.bindings.truncate(bindings);
        Ok(())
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

    /// Assigns `()` to `result`, if a result is wanted.
    fn unit(&mut self, result: Option<Var>) {
        if let Some(result) = result {
            let unit = self.temporary(Value::Tuple(Vec::new()), self.function.variable(result).span);
            self.assign(Place::of(result), unit);
        }
    }

    fn local(&mut self, local: &Local) -> Lowered {
        let Some(init) = &local.init else { return self.bind_later(&local.pat, None) };
        if let Some((token, _)) = &init.diverge {
            return refuse(token, "kernels have no `let … else`; use `match` or `if`");
        }
        self.check_ascription(&local.pat)?;
        let fields = fields(&local.pat, &init.expr);
        let values = self.values(fields.iter().map(|(_, field)| *field))?;
        fields.iter().zip(values).try_for_each(|((pattern, _), value)| self.bind(pattern, &Place::of(value)))
    }

    fn assignable(&mut self, target: &Expr) -> Lowered<Place> {
        let place = self.place(target)?;
        if place.variable().is_some_and(|var| self.function.variable(var).mutable) {
            return Ok(place);
        }
        refuse(target, "only a `let mut` variable, or an element of one, can be assigned in a kernel")
    }

    fn swap(&mut self, call: &ExprMethodCall) -> Lowered {
        let array = self.assignable(&call.receiver)?;
        let indices = self.values(&call.args)?;
        let span = call.method.span();
        let [first, second] = [0, 1].map(|which| array.then(Step::Index(indices[which], span)));
        let values = [self.load(&first, span), self.load(&second, span)];
        self.assign(first, values[1]);
        self.assign(second, values[0]);
        Ok(())
    }

    fn assign_to(&mut self, target: &Expr, source: &Place) -> Lowered {
        let (parts, step): (_, fn(usize) -> Step) = match bare(target) {
            Expr::Infer(_) => return Ok(()),
            Expr::Tuple(tuple) => (&tuple.elems, Step::Field),
            Expr::Array(array) => (&array.elems, Step::Element),
            _ => {
                let value = self.load(source, target.span());
                let place = self.assignable(target)?;
                self.assign(place, value);
                return Ok(());
            }
        };
        parts.iter().enumerate().try_for_each(|(index, part)| self.assign_to(part, &source.then(step(index))))
    }
}
