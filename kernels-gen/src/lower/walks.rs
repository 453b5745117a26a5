//! The values that a loop's counter takes, and what `rev`, `step_by`, `skip` and `take` make of them.

use super::Lowering;
use crate::ir::{Formula, Var};
use proc_macro2::Span;

/// Running to `last` inclusive means that the counter never overflows.
#[derive(Clone)]
pub struct Walk {
    pub first: Var,
    /// `None` for a range without an end.
    pub end: Option<End>,
    /// The distance between values, as a `usize`, when it is not 1.
    pub stride: Option<Var>,
    pub descending: bool,
    /// The values themselves, when they are literals and there is at least one.
    literal: Option<Progression>,
    pub count: Option<Formula>,
}

#[derive(Clone, Copy)]
pub struct End {
    pub nonempty: Var,
    pub last: Var,
}

#[derive(Clone, Copy)]
pub struct Progression {
    pub first: i128,
    pub step: i128,
    pub count: i128,
}

/// The count of a range without an end.
const ENDLESS: i128 = u64::MAX as i128;

impl Progression {
    fn at(self, index: i128) -> i128 {
        self.first + self.step * index
    }

    fn last(self) -> i128 {
        self.at(self.count - 1)
    }

    pub fn interval(self) -> (i128, i128) {
        (self.first.min(self.last()), self.first.max(self.last()))
    }
}

impl Walk {
    pub fn literal(&self) -> Option<Progression> {
        self.literal.filter(|_| self.end.is_some())
    }

    pub fn reversed(self) -> Walk {
        let Some(end) = self.end else { return self };
        let literal = self.literal.map(|values| Progression { first: values.last(), step: -values.step, ..values });
        Walk {
            first: end.last,
            end: Some(End { last: self.first, ..end }),
            descending: !self.descending,
            literal,
            ..self
        }
    }
}

fn method(name: &'static str, left: Formula, right: Formula) -> Formula {
    Formula::Method(name, Box::new(left), Box::new(right))
}

impl Lowering<'_> {
    /// An operation that only steers a loop.
    pub(super) fn steer(&mut self, operation: &str, operands: &[Var], span: Span) -> Var {
        let var = self.apply(operation, operands, span);
        self.function.variables[var.0].bookkeeping = true;
        var
    }

    pub(super) fn walk(&mut self, first: Var, end: Option<Var>, inclusive: bool, span: Span) -> Walk {
        let from = self.function.variable(first).clone();
        // A start that was computed from a counter, such as `i - 1`, may seem negative but be unsigned and wrap.
        let start = from.exact().filter(|&start| start >= 0 || from.formula.is_some());
        let values = |count: i128| start.filter(|_| count > 0).map(|first| Progression { first, step: 1, count });
        let endless = Walk { first, end: None, stride: None, descending: false, literal: values(ENDLESS), count: None };
        let Some(end) = end else { return endless };
        let nonempty = self.steer(if inclusive { "le" } else { "lt" }, &[first, end], span);
        let mut last = end;
        if !inclusive {
            let one = self.integer(1, None, span);
            last = self.steer("sub", &[end, one], span);
        }
        let literal = start.zip(self.exact(end)).and_then(|(first, end)| values(end - first + i128::from(inclusive)));
        let count = from.formula.zip(self.function.variable(end).formula.clone()).map(|(from, to)| {
            method("wrapping_add", method("wrapping_sub", to, from), Formula::Number(inclusive.into()))
        });
        Walk { end: Some(End { nonempty, last }), literal, count, ..endless }
    }

    /// Whether each value is also the number of its trip.
    pub(super) fn counts_from_zero(&self, walk: &Walk) -> bool {
        self.exact(walk.first) == Some(0) && !walk.descending && walk.stride.is_none()
    }

    /// The number of values, as a `usize`.
    pub(super) fn walk_length(&mut self, walk: &Walk, span: Span) -> Var {
        let (Some(End { nonempty, last }), None) = (walk.end, walk.literal) else {
            return self.size(walk.literal().map_or(ENDLESS, |values| values.count), span);
        };
        let one = self.size(1, span);
        let distance = self.steer("abs_diff", &[walk.first, last], span);
        let mut steps = self.steer("cast_like", &[distance, one], span);
        if let Some(stride) = walk.stride {
            steps = self.steer("div", &[steps, stride], span);
        }
        let count = self.steer("saturating_add", &[steps, one], span);
        let any = self.steer("cast_like", &[nonempty, one], span);
        self.steer("mul", &[count, any], span)
    }

    /// The value at an index, which is a `usize`. It is meaningless beyond the last.
    pub(super) fn value_at(&mut self, walk: &Walk, index: Var, span: Span) -> Var {
        let distance = walk.stride.map_or(index, |stride| self.steer("mul", &[index, stride], span));
        let distance = self.steer("cast_like", &[distance, walk.first], span);
        let value = self.steer(if walk.descending { "sub" } else { "add" }, &[walk.first, distance], span);
        self.function.variables[value.0].interval = None;
        value
    }

    pub(super) fn stepped(&mut self, walk: Walk, by: Var, span: Span) -> Walk {
        let known = self.exact(by).filter(|&by| (1..=i128::from(u32::MAX)).contains(&by));
        let checked = self.apply("range_step", &[by], span);
        let stride = walk.stride.map_or(checked, |stride| self.apply("saturating_mul", &[stride, checked], span));
        let end =
            walk.end.map(|end| End { last: self.apply("range_last", &[walk.first, end.last, stride], span), ..end });
        let literal = walk.literal.zip(known).and_then(|(values, by)| {
            Some(Progression { step: values.step.checked_mul(by)?, count: (values.count + by - 1) / by, ..values })
        });
        let count = walk.count.clone().zip(known).map(|(count, by)| {
            method("wrapping_div", method("wrapping_add", count, Formula::Number(by - 1)), Formula::Number(by))
        });
        Walk { end, stride: Some(stride), literal, count, ..walk }
    }

    pub(super) fn skipped(&mut self, walk: Walk, count: Var, span: Span) -> Walk {
        let length = self.walk_length(&walk, span);
        let end = walk.end.map(|end| End { nonempty: self.steer("lt", &[count, length], span), ..end });
        let first = self.value_at(&walk, count, span);
        let literal = walk.literal.zip(self.small_count(count)).filter(|(values, count)| *count < values.count);
        let literal = literal.map(|(values, count)| Progression {
            first: values.at(count),
            count: values.count - count,
            ..values
        });
        let rest = walk
            .count
            .clone()
            .zip(self.small_count(count))
            .map(|(all, count)| method("wrapping_sub", all, Formula::Number(count)));
        Walk { first, end, literal, count: rest, ..walk }
    }

    pub(super) fn taken(&mut self, walk: Walk, count: Var, span: Span) -> Walk {
        let length = self.walk_length(&walk, span);
        let length = self.steer("min", &[length, count], span);
        let zero = self.size(0, span);
        let one = self.size(1, span);
        let nonempty = self.steer("lt", &[zero, length], span);
        let index = self.steer("sub", &[length, one], span);
        let last = self.value_at(&walk, index, span);
        let most = self.small_count(count).filter(|&count| count > 0);
        let literal =
            walk.literal.zip(most).map(|(values, most)| Progression { count: values.count.min(most), ..values });
        Walk { end: Some(End { nonempty, last }), literal, count: most.map(Formula::Number), ..walk }
    }

    fn small_count(&self, count: Var) -> Option<i128> {
        self.exact(count).filter(|count| (0..=i128::from(u32::MAX)).contains(count))
    }
}
