//! `loop`, `while` and `for`.

use super::expressions::bare;
use super::{Lowered, Lowering, Stop, Target, refuse};
use crate::ir::{Formula, LONG_LOOP, Label, Place, Step, Stmt, Trips, Value, Var, Variable};
use proc_macro2::Span;
use quote::quote;
use syn::spanned::Spanned;
use syn::{Block, Expr, ExprForLoop, Pat, RangeLimits};

/// The values of a `for` counter. Running to `last` inclusive means that the counter never overflows.
struct Walk {
    nonempty: Var,
    first: Var,
    last: Var,
    /// The distance between values, as a `usize`, when it is not 1.
    stride: Option<Var>,
    descending: bool,
    /// The values themselves, when the range is made of literals and is not empty.
    literal: Option<Progression>,
    count: Option<Formula>,
    /// The array that the counter indexes.
    array: Option<Place>,
    /// Each item comes with its number, as from `enumerate`.
    numbered: bool,
}

#[derive(Clone, Copy)]
struct Progression {
    first: i128,
    step: i128,
    count: i128,
}

impl Progression {
    fn last(self) -> i128 {
        self.first + self.step * (self.count - 1)
    }

    fn interval(self) -> (i128, i128) {
        (self.first.min(self.last()), self.first.max(self.last()))
    }

    fn reversed(self) -> Progression {
        Progression { first: self.last(), step: -self.step, ..self }
    }

    fn step_by(self, by: i128) -> Progression {
        Progression { step: self.step * by, count: (self.count + by - 1) / by, ..self }
    }
}

impl Lowering {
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
                    if let Some(condition) = condition {
                        let condition = this.value(condition)?;
                        this.branch(condition, |_| Ok(()), |this| this.leave(exit))?;
                    }
                    this.block(block, None)
                })
            })?;
            this.push(Stmt::Loop { body, latch: Vec::new(), trips: Trips::Open });
            Err(Stop::Diverged)
        })
    }

    pub(super) fn for_loop(&mut self, repeat: &ExprForLoop) -> Lowered {
        let walk = match bare(&repeat.expr) {
            Expr::MethodCall(call) if call.method == "enumerate" => {
                Walk { numbered: true, ..self.walk(&call.receiver)? }
            }
            iterable => self.walk(iterable)?,
        };
        let exit = self.function.add_label();
        let run = |this: &mut Self| this.counted(&walk, repeat, exit);
        self.labelled(exit, |this| match walk.literal {
            Some(_) => run(this),
            None => this.branch(walk.nonempty, run, |_| Ok(())),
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

    /// The counter is declared inside the block that ends the loop, so it stays uniform if some lanes finish early.
    fn counted(&mut self, walk: &Walk, repeat: &ExprForLoop, exit: Label) -> Lowered {
        let span = repeat.expr.span();
        let done = self.function.add_label();
        let step = match walk.stride {
            Some(stride) => self.apply("cast_like", &[stride, walk.first], span),
            None => self.integer(1, Some(walk.first), span),
        };
        self.labelled(done, |this| {
            let variable = Variable { name: Some("counter".into()), mutable: true, ..Variable::temporary(span) };
            let counter = this.define(variable, Value::Load(Place::of(walk.first)));
            // Where it can, `enumerate` gives the counter itself, whose bounds are known. A second count has none.
            let counter_is_number = walk.array.is_some() && !walk.descending && walk.stride.is_none();
            let needs_count = walk.numbered && !counter_is_number;
            let count = needs_count.then(|| this.declare(span, Some(syn::parse_quote!(usize))));
            let (body, _) = this.nested(|this| {
                this.bind_item(walk, &repeat.pat, counter, count, span)?;
                this.iteration(&repeat.label, exit, None, |this| this.block(&repeat.body, None))
            })?;
            let (latch, _) = this.nested(|this| this.latch(walk, counter, step, done, span))?;
            let trips = this.trips(walk, counter);
            this.push(Stmt::Loop { body, latch, trips });
            Ok(())
        })
    }

    /// Binds the pattern of a `for` to this trip's item.
    fn bind_item(&mut self, walk: &Walk, pattern: &Pat, counter: Var, count: Option<Var>, span: Span) -> Lowered {
        let current = self.load(&Place::of(counter), span);
        self.function.variables[current.0].interval = walk.literal.map(Progression::interval);
        let item = walk.array.as_ref().map_or(Place::of(current), |array| array.then(Step::Index(current, span)));
        if !walk.numbered {
            return self.bind(pattern, &item);
        }
        let number = count.map_or(current, |count| self.post_increment(count, span));
        self.bind_numbered(pattern, number, &item)
    }

    /// Leaves `done` after the last value, and otherwise steps the counter.
    fn latch(&mut self, walk: &Walk, counter: Var, step: Var, done: Label, span: Span) -> Lowered {
        let finished = self.apply("eq", &[counter, walk.last], span);
        self.branch(finished, |this| this.leave(done), |_| Ok(()))?;
        let next = self.apply(if walk.descending { "sub" } else { "add" }, &[counter, step], span);
        self.assign(Place::of(counter), next);
        Ok(())
    }

    fn trips(&mut self, walk: &Walk, counter: Var) -> Trips {
        match (walk.literal, walk.count.clone()) {
            (Some(Progression { first, step, count }), _) => Trips::Literal { counter, first, step, count },
            (None, Some(count)) => self.constant_trips(count),
            (None, None) => Trips::Open,
        }
    }

    fn post_increment(&mut self, count: Var, span: Span) -> Var {
        let before = self.load(&Place::of(count), span);
        let one = self.integer(1, None, span);
        let after = self.apply("add", &[before, one], span);
        self.assign(Place::of(count), after);
        before
    }

    /// Binds `(number, item)` without building the tuple, in which the number would vary by lane if the item does.
    fn bind_numbered(&mut self, pattern: &Pat, number: Var, item: &Place) -> Lowered {
        match pattern {
            Pat::Tuple(pair)
                if pair.elems.len() == 2 && !pair.elems.iter().any(|part| matches!(part, Pat::Rest(_))) =>
            {
                self.bind(&pair.elems[0], &Place::of(number))?;
                self.bind(&pair.elems[1], item)
            }
            _ => refuse(pattern, "name both parts of what `enumerate` gives: write `(index, item)`"),
        }
    }

    /// Has rustc decide whether the loop is long. An array is never that long, so its length counts as 0 there.
    fn constant_trips(&mut self, count: Formula) -> Trips {
        let trips = count.tokens(&self.function, &|_| quote!(0i128));
        self.function.constants.push(quote!(#trips.unsigned_abs() > #LONG_LOOP as u128));
        Trips::Constant { count, is_long: self.function.constants.len() - 1 }
    }

    fn walk(&mut self, iterable: &Expr) -> Lowered<Walk> {
        let span = iterable.span();
        match bare(iterable) {
            Expr::Range(range) => {
                let (Some(start), Some(end)) = (&range.start, &range.end) else {
                    return refuse(range, "a `for` range needs both ends; for an endless one, use `loop`");
                };
                let start = self.value(start)?;
                let end = self.value(end)?;
                Ok(self.range(start, end, matches!(range.limits, RangeLimits::Closed(_)), span))
            }
            Expr::MethodCall(call) if call.method == "into_iter" => self.walk(&call.receiver),
            Expr::MethodCall(call) if call.method == "rev" => {
                let walk = self.walk(&call.receiver)?;
                let literal = walk.literal.map(Progression::reversed);
                Ok(Walk { first: walk.last, last: walk.first, descending: !walk.descending, literal, ..walk })
            }
            Expr::MethodCall(call) if call.method == "step_by" && call.args.len() == 1 => {
                let walk = self.walk(&call.receiver)?;
                let by = self.value(&call.args[0])?;
                Ok(self.step_by(walk, by, call.method.span()))
            }
            Expr::MethodCall(call) if call.method == "enumerate" => {
                refuse(&call.method, "`enumerate` must come last in a kernel; loop over the indices instead")
            }
            Expr::MethodCall(call) if call.method == "iter" => {
                refuse(&call.method, "kernels have no references; use `into_iter`, or the array itself")
            }
            Expr::MethodCall(call) if call.method == "zip" => {
                refuse(&call.method, "`for` takes a range or an array; loop over `0..array.len()` and index")
            }
            array => self.array_walk(array, span),
        }
    }

    fn array_walk(&mut self, array: &Expr, span: Span) -> Lowered<Walk> {
        let var = self.value(array)?;
        let start = self.integer(0, None, span);
        let length = self.apply("len", &[var], span);
        if let Expr::Array(written) = array {
            let elements = written.elems.len() as i128;
            self.function.variables[length.0].interval = Some((elements, elements));
        }
        Ok(Walk { array: Some(Place::of(var)), ..self.range(start, length, false, span) })
    }

    fn range(&mut self, first: Var, end: Var, inclusive: bool, span: Span) -> Walk {
        let nonempty = self.apply(if inclusive { "le" } else { "lt" }, &[first, end], span);
        let mut last = end;
        if !inclusive {
            let one = self.integer(1, None, span);
            last = self.apply("sub", &[end, one], span);
            self.function.variables[last.0].bookkeeping = true;
        }
        self.function.variables[nonempty.0].bookkeeping = true;
        let from = self.function.variable(first);
        let to = self.function.variable(end);
        // A start that was computed from a counter, such as `i - 1`, may seem negative but be unsigned and wrap.
        let start = from.exact().filter(|&start| start >= 0 || from.formula.is_some());
        let literal = start.zip(to.exact()).map(|(first, end)| Progression {
            first,
            step: 1,
            count: end - first + i128::from(inclusive),
        });
        let count = from.formula.clone().zip(to.formula.clone()).map(|(from, to)| {
            method("wrapping_add", method("wrapping_sub", to, from), Formula::Number(inclusive.into()))
        });
        let literal = literal.filter(|values| values.count > 0);
        Walk { nonempty, first, last, stride: None, descending: false, literal, count, array: None, numbered: false }
    }

    fn step_by(&mut self, walk: Walk, by: Var, span: Span) -> Walk {
        let known = self.function.variable(by).exact().filter(|&by| (1..=i128::from(u32::MAX)).contains(&by));
        let checked = self.apply("range_step", &[by], span);
        let stride = walk.stride.map_or(checked, |stride| self.apply("saturating_mul", &[stride, checked], span));
        let last = self.apply("range_last", &[walk.first, walk.last, stride], span);
        let literal = walk.literal.zip(known).map(|(values, by)| values.step_by(by));
        let count = walk.count.clone().zip(known).map(|(count, by)| {
            method("wrapping_div", method("wrapping_add", count, Formula::Number(by - 1)), Formula::Number(by))
        });
        Walk { last, stride: Some(stride), literal, count, ..walk }
    }
}

fn method(name: &'static str, left: Formula, right: Formula) -> Formula {
    Formula::Method(name, Box::new(left), Box::new(right))
}
