//! `if`, `match`, and the other constructs that test a pattern.

use super::expressions::bare;
use super::objects::Object;
use super::patterns::{alternatives, borrows_mutably, has_inner_alternatives};
use super::{Lowered, Lowering, refuse};
use crate::ir::{Label, Place, Var};
use syn::spanned::Spanned;
use syn::{BinOp, Expr, ExprIf, ExprMatch, Pat};

struct Arm<'a> {
    pattern: &'a Pat,
    guard: Option<&'a Expr>,
    body: &'a Expr,
}

/// The parts of `a && let b = c && d`. A condition without a `let` is one part.
fn conjuncts(condition: &Expr) -> Vec<&Expr> {
    if let Expr::Binary(both) = bare(condition)
        && let BinOp::And(_) = both.op
        && let all = [conjuncts(&both.left), conjuncts(&both.right)].concat()
        && all.iter().any(|part| matches!(part, Expr::Let(_)))
    {
        return all;
    }
    vec![bare(condition)]
}

impl Lowering<'_> {
    /// What patterns are matched against. It is a copy, unless one of them borrows from the place itself.
    pub(super) fn subject(&mut self, expression: &Expr, patterns: &[&Pat]) -> Lowered<Object> {
        if patterns.iter().any(|pattern| borrows_mutably(pattern)) {
            self.locate(expression)
        } else {
            self.object(expression)
        }
    }

    /// Binds the names of a condition, and gives its value.
    fn test(&mut self, condition: &Expr) -> Lowered<Var> {
        let Expr::Let(test) = condition else { return self.value(condition) };
        let subject = self.subject(&test.expr, &[&test.pat])?;
        let fits = self.pattern(&test.pat, &subject, true)?;
        Ok(fits.unwrap_or_else(|| self.flag(true, test.span())))
    }

    pub(super) fn if_expression(&mut self, branch: &ExprIf, result: Option<Var>) -> Lowered {
        let then = |this: &mut Self| this.block(&branch.then_branch, result);
        let otherwise = |this: &mut Self| match &branch.else_branch {
            Some((_, otherwise)) => this.evaluate(otherwise, result),
            None => Ok(()),
        };
        let conditions = conjuncts(&branch.cond);
        if let [only] = conditions[..] {
            return self.branch_on(only, then, otherwise);
        }
        // Several tests can fail, so a flag leads all of them to the one `else`.
        let span = branch.cond.span();
        let taken = self.declare(span, None);
        self.all_of(&conditions, &mut |this| {
            let yes = this.flag(true, span);
            this.assign(Place::of(taken), yes);
            then(this)
        })?;
        let taken = self.load(&Place::of(taken), span);
        self.unless(taken, otherwise)
    }

    /// Only `then` sees the names that the condition binds.
    fn branch_on(
        &mut self,
        condition: &Expr,
        then: impl FnOnce(&mut Self) -> Lowered,
        otherwise: impl FnOnce(&mut Self) -> Lowered,
    ) -> Lowered {
        let outer = self.bindings.len();
        let fits = self.test(condition)?;
        let bound = self.bindings.split_off(outer);
        let then = |this: &mut Self| {
            this.bindings.extend(bound);
            then(this)
        };
        self.branch(fits, then, otherwise)
    }

    fn all_of(&mut self, conditions: &[&Expr], then: &mut dyn FnMut(&mut Self) -> Lowered) -> Lowered {
        let Some((first, rest)) = conditions.split_first() else { return then(self) };
        self.branch_on(first, |this| this.all_of(rest, then), |_| Ok(()))
    }

    /// The head of a `while`.
    pub(super) fn leave_unless(&mut self, condition: &Expr, exit: Label) -> Lowered {
        for part in conjuncts(condition) {
            let fits = self.test(part)?;
            self.unless(fits, |this| this.leave(exit))?;
        }
        Ok(())
    }

    pub(super) fn let_else(&mut self, pattern: &Pat, value: &Expr, otherwise: &Expr) -> Lowered {
        let subject = self.subject(value, &[pattern])?;
        let outer = self.bindings.len();
        if let Some(fits) = self.pattern(pattern, &subject, true)? {
            let bound = self.bindings.split_off(outer);
            self.unless(fits, |this| this.evaluate(otherwise, None))?;
            self.bindings.extend(bound);
        }
        Ok(())
    }

    pub(super) fn match_expression(&mut self, choice: &ExprMatch, result: Option<Var>) -> Lowered {
        let subject = self.subject(&choice.expr, &Vec::from_iter(choice.arms.iter().map(|arm| &arm.pat)))?;
        let mut arms = Vec::new();
        for arm in &choice.arms {
            let (pattern, guard) = match &arm.pat {
                Pat::Guard(guarded) => (&*guarded.pat, Some(&*guarded.guard)),
                pattern => (pattern, None),
            };
            arms.extend(alternatives(pattern).into_iter().map(|pattern| Arm { pattern, guard, body: &arm.body }));
        }
        self.arms(&arms, &subject, result)
    }

    fn arms(&mut self, arms: &[Arm], subject: &Object, result: Option<Var>) -> Lowered {
        let Some((arm, rest)) = arms.split_first() else { return Ok(()) };
        let outer = self.bindings.len();
        let fits = self.guarded(arm.pattern, arm.guard, subject)?;
        let bound = self.bindings.split_off(outer);
        let body = |this: &mut Self| {
            this.bindings.extend(bound);
            this.evaluate(arm.body, result)
        };
        match fits {
            // rustc has checked that the arms are exhaustive, so the last needs no test.
            Some(fits) if !rest.is_empty() => self.branch(fits, body, |this| this.arms(rest, subject, result)),
            _ => body(self).map(|()| self.bindings.truncate(outer)),
        }
    }

    /// Binds the names of an arm, and gives the condition under which it is taken if it has one.
    pub(super) fn guarded(&mut self, pattern: &Pat, guard: Option<&Expr>, subject: &Object) -> Lowered<Option<Var>> {
        // Rust would try the guard again with the names of each alternative.
        if guard.is_some() && has_inner_alternatives(pattern) {
            return refuse(
                pattern,
                "under a guard, alternatives that bind names must be whole patterns; move the `|` outside",
            );
        }
        Ok(match (self.pattern(pattern, subject, true)?, guard) {
            (Some(fits), Some(guard)) => Some(self.short_circuit(fits, true, guard)?),
            (None, Some(guard)) => Some(self.value(guard)?),
            (fits, None) => fits,
        })
    }
}
