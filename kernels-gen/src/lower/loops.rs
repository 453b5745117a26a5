//! `loop`, `while` and `for`, and the counted loop that every iterator comes down to.

use super::walks::{Progression, Walk};
use super::{Lowered, Lowering, Stop, Target};
use crate::ir::{Formula, LONG_LOOP, Label, Place, Stmt, Trips, Value, Var, Variable};
use proc_macro2::Span;
use quote::quote;
use syn::spanned::Spanned;
use syn::{Block, Expr, ExprForLoop};

/// What a counted loop tells its body of each trip, beside the counter's value.
#[derive(Clone, Copy, PartialEq)]
pub enum Numbering {
    None,
    /// The value is also the trip's number. Its bounds are known, where a second count might have none.
    Counter,
    Separate,
}

impl Lowering<'_> {
    pub(super) fn open_loop(
        &mut self,
        name: &Option<syn::Label>,
        condition: Option<&Expr>,
        block: &Block,
        result: Option<Var>,
    ) -> Lowered {
        let exit = self.function.add_label();
        self.labelled(exit, |this| {
            let (body, _) = this.nested(|this| {
                this.iteration(name, exit, result, |this| {
                    condition.map(|condition| this.leave_unless(condition, exit)).transpose()?;
                    this.block(block, None)
                })
            })?;
            this.push(Stmt::Loop { body, latch: Vec::new(), trips: Trips::Open });
            Err(Stop::Diverged)
        })
    }

    pub(super) fn for_loop(&mut self, repeat: &ExprForLoop) -> Lowered {
        let span = repeat.expr.span();
        let iterable = self.object(&repeat.expr)?;
        let iterator = self.iterator(&iterable, span)?;
        let exit = self.function.add_label();
        self.labelled(exit, |this| {
            this.each(&iterator, false, span, &mut |this, item, _| {
                this.bind(&repeat.pat, &item)?;
                this.iteration(&repeat.label, exit, None, |this| this.block(&repeat.body, None))
            })
        })
    }

    fn iteration(
        &mut self,
        name: &Option<syn::Label>,
        exit: Label,
        result: Option<Var>,
        lower: impl FnOnce(&mut Self) -> Lowered,
    ) -> Lowered {
        let next = self.function.add_label();
        let target = Target { name: name.as_ref().map(|label| label.name.clone()), exit, next: Some(next), result };
        self.labelled(next, |this| this.within(target, lower))
    }

    /// Runs the body with each value of the walk, and with the number of the trip if that is wanted.
    pub(super) fn counted(
        &mut self,
        walk: &Walk,
        numbering: Numbering,
        span: Span,
        body: impl FnOnce(&mut Self, Var, Option<Var>) -> Lowered,
    ) -> Lowered {
        self.trips.push(walk.literal().map(|values| values.count));
        let run = |this: &mut Self| this.nonempty_loop(walk, numbering, span, body);
        let outcome = match walk.end.filter(|_| walk.literal().is_none()) {
            Some(end) => self.when(end.nonempty, run),
            None => run(self),
        };
        self.trips.pop();
        outcome
    }

    /// The counter is declared inside the block that ends the loop, so it stays uniform if some lanes finish early.
    fn nonempty_loop(
        &mut self,
        walk: &Walk,
        numbering: Numbering,
        span: Span,
        body: impl FnOnce(&mut Self, Var, Option<Var>) -> Lowered,
    ) -> Lowered {
        let done = self.function.add_label();
        let step = match walk.stride {
            Some(stride) => self.apply("cast_like", &[stride, walk.first], span),
            None => self.integer(1, Some(walk.first), span),
        };
        self.labelled(done, |this| {
            let variable = Variable { name: Some("counter".into()), mutable: true, ..Variable::temporary(span) };
            let counter = this.define(variable, Value::Load(Place::of(walk.first)));
            this.learn(&Place::of(counter), super::Known::Integer);
            let count = (numbering == Numbering::Separate).then(|| this.declare(span, Some(syn::parse_quote!(usize))));
            let (body, _) = this.nested(|this| {
                let current = this.load(&Place::of(counter), span);
                this.function.variables[current.0].interval = walk.literal().map(Progression::interval);
                let number = count.map(|count| this.post_increment(count, span));
                if let Some(number) = number {
                    this.function.variables[number.0].interval = walk.literal().map(|values| (0, values.count - 1));
                }
                body(this, current, number.or((numbering == Numbering::Counter).then_some(current)))
            })?;
            let (latch, _) = this.nested(|this| this.latch(walk, counter, step, done, span))?;
            let trips = this.trip_count(walk, counter);
            this.push(Stmt::Loop { body, latch, trips });
            if walk.end.is_some() { Ok(()) } else { Err(Stop::Diverged) }
        })
    }

    /// Leaves `done` after the last value, and otherwise steps the counter.
    fn latch(&mut self, walk: &Walk, counter: Var, step: Var, done: Label, span: Span) -> Lowered {
        if let Some(end) = walk.end {
            let finished = self.apply("eq", &[counter, end.last], span);
            self.when(finished, |this| this.leave(done))?;
        }
        let next = self.apply(if walk.descending { "sub" } else { "add" }, &[counter, step], span);
        self.assign(Place::of(counter), next);
        Ok(())
    }

    fn trip_count(&mut self, walk: &Walk, counter: Var) -> Trips {
        match (walk.literal(), walk.count.clone()) {
            (Some(Progression { first, step, count }), _) => Trips::Literal { counter, first, step, count },
            (None, Some(count)) => self.constant_trips(count),
            (None, None) => Trips::Open,
        }
    }

    pub(super) fn post_increment(&mut self, count: Var, span: Span) -> Var {
        let before = self.load(&Place::of(count), span);
        let one = self.integer(1, None, span);
        let after = self.apply("add", &[before, one], span);
        self.assign(Place::of(count), after);
        before
    }

    /// Has rustc decide whether the loop is long. An array is never that long, so its length counts as 0 there.
    fn constant_trips(&mut self, count: Formula) -> Trips {
        let trips = count.tokens(&self.function, &|_| quote!(0i128));
        self.function.constants.push(quote!(#trips.unsigned_abs() > #LONG_LOOP as u128));
        Trips::Constant { count, is_long: self.function.constants.len() - 1 }
    }
}
