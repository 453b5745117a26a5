//! Arithmetic on ranges.

use super::range::Range;
use crate::data::ty::{Form, Ty};
use crate::kernel::ir::Op;

/// An operation on numbers. `first` is the type of its first operand, and `is_square` says that its first two are one
/// variable.
pub struct Arithmetic<'a> {
    pub op: Op,
    pub ty: &'static Ty,
    pub first: &'static Ty,
    pub operands: &'a [Range],
    pub is_square: bool,
}

impl Arithmetic<'_> {
    pub fn may_fault(&self) -> bool {
        use Op::*;
        let ends = |index: usize| self.operands[index].whole_ends();
        let holds = |index: usize, value: f64| ends(index)[0] <= value && value <= ends(index)[1];
        match self.op {
            Clamp => !is_always(Le, self.operands[1], self.operands[2], self.first.has_floats()),
            _ if self.first.has_floats() => false,
            Div | Rem | DivEuclid | RemEuclid | FastDiv | WrappingDiv | WrappingRem | DivCeil => {
                holds(1, 0.0) || (holds(1, -1.0) && holds(0, Range::any(self.first).ends()[0]))
            }
            Isqrt => ends(0)[0] < 0.0,
            Ilog2 | RangeStep | Ensure => ends(0)[0] < 1.0,
            _ => false,
        }
    }

    /// None if it could be anything.
    pub fn result(&self) -> Option<Range> {
        use Op::*;
        let is_float = self.first.has_floats();
        let &[a, ref others @ ..] = self.operands else { return None };
        let (b, c) = (others.first().copied().unwrap_or(a), others.last().copied().unwrap_or(a));
        Some(match self.op {
            Eq | Ne | Lt | Le | Gt | Ge => {
                let can_fail = !is_always(self.op, a, b, is_float);
                let is_never = is_always(opposite(self.op), a, b, is_float) && !a.may_be_nan && !b.may_be_nan;
                Range::between(f64::from(!can_fail), f64::from(!is_never))
            }
            Not if self.ty.form == Form::Bool => Range::point(1.0).minus(a),
            And if self.ty.form == Form::Bool => a.min(b),
            Or if self.ty.form == Form::Bool => a.max(b),
            Min => a.min(b),
            Max => a.max(b),
            Clamp if !self.may_fault() => {
                Range { may_be_nan: a.may_be_nan, ..without_nan(a).max(without_nan(b)).min(without_nan(c)) }
            }
            Cast | CastLike | Convert | CastSigned | CastUnsigned => self.cast(a),
            _ if is_float && self.ty.has_floats() => self.of_floats(a, b, c)?,
            _ if is_float => return None,
            _ => self.of_integers(a, b, c)?,
        })
    }

    fn cast(&self, a: Range) -> Range {
        match (self.first.has_floats(), self.ty.has_floats()) {
            (_, true) => a.as_float(self.ty, 0.0),
            (false, false) => a.as_integer(self.ty),
            (true, false) => {
                let [least, most] = Range::any(self.ty).ends();
                let whole = truncated(a, 1.0).within(least, most);
                if a.may_be_nan { whole.either(Range::point(0.0)) } else { whole }.as_integer(self.ty)
            }
        }
    }

    fn product(&self, a: Range, b: Range) -> Range {
        if self.is_square { a.abs().through(|end| end * end) } else { a.times(b) }
    }

    fn of_floats(&self, a: Range, b: Range, c: Range) -> Option<Range> {
        use Op::*;
        if let Sin | Cos | Tanh = self.op {
            return Some(self.wave(a).as_float(self.ty, 1.0));
        }
        if !self.operands.iter().all(|operand| operand.is_moderate(true)) {
            return None;
        }
        let mut largest = 0.0;
        let exact = match self.op {
            Neg => return Some(a.negated()),
            Abs => return Some(a.abs()),
            Floor => return Some(a.rounded(f64::floor, -1.0, 0.0)),
            Ceil => return Some(a.rounded(f64::ceil, 0.0, 1.0)),
            Trunc => return Some(truncated(a, 1.0)),
            Round => return Some(a.rounded(f64::round, -0.5, 0.5)),
            RoundTiesEven => return Some(a.rounded(f64::round_ties_even, -0.5, 0.5)),
            Add => a.plus(b),
            Sub => a.minus(b),
            Mul => self.product(a, b),
            MulAdd | FastMulAdd | FastMulSub => {
                let product = self.product(a, b);
                largest = product.magnitude();
                if self.op == FastMulSub { product.minus(c) } else { product.plus(c) }
            }
            Div | FastDiv => a.times(b.inverse()?),
            Recip => a.inverse()?,
            Midpoint => a.plus(b).times(Range::point(0.5)),
            Sqrt => Range { may_be_nan: a.may_be_nan || a.ends()[0] < 0.0, ..a.through(|end| end.max(0.0).sqrt()) },
            Hypot => {
                [a, b].map(|own| own.abs().through(|end| end * end)).into_iter().reduce(Range::plus)?.through(f64::sqrt)
            }
            Exp => a.through(f64::exp),
            Atan => a.through(f64::atan),
            ToRadians => a.times(Range::point(1f64.to_radians())),
            _ => return None,
        };
        Some(exact.as_float(self.ty, largest))
    }

    /// These functions stay within 1, and rise no faster than their argument.
    fn wave(&self, a: Range) -> Range {
        let [low, high] = a.ends();
        // The error of a far argument's reduction is not bounded here.
        if a.magnitude() > 1e4 {
            return Range { may_be_nan: a.may_be_nan || !a.is_moderate(true), ..Range::between(-1.0, 1.0) };
        }
        let middle = f64::midpoint(low, high);
        let value = match self.op {
            Op::Sin => middle.sin(),
            Op::Cos => middle.cos(),
            _ => middle.tanh(),
        };
        let near = Range::between(value - (high - middle), value + (high - middle));
        Range { may_be_nan: a.may_be_nan, ..near }.within(-1.0, 1.0)
    }

    fn of_integers(&self, a: Range, b: Range, c: Range) -> Option<Range> {
        use Op::*;
        let ([low, high], [least, most]) = (a.whole_ends(), b.whole_ends());
        let [lowest, highest] = Range::any(self.ty).ends();
        let shift = b.only().filter(|&by| (0..8 * self.ty.size() as i128).contains(&by)).map(|by| (by as f64).exp2());
        let is_followed = self.operands.iter().all(|operand| operand.is_moderate(false));
        let exact = match self.op {
            And | Or | Xor if let (Some(a), Some(b)) = (a.only(), b.only()) => {
                return Some(Range::integer(
                    self.ty,
                    if self.op == And {
                        a & b
                    } else if self.op == Or {
                        a | b
                    } else {
                        a ^ b
                    },
                ));
            }
            And if low >= 0.0 || least >= 0.0 => {
                let bounds = [[low, high], [least, most]].into_iter().filter(|[low, _]| *low >= 0.0);
                Range::between(0.0, bounds.map(|[_, high]| high).reduce(f64::min)?)
            }
            Rem | WrappingRem | RemEuclid if least > 0.0 => {
                let laps = [low, high].map(|end| (end / least).floor());
                let is_positive = low >= 0.0 || self.op == RemEuclid;
                match is_followed && is_positive && least == most && laps[0] == laps[1] {
                    true => a.minus(Range::point(laps[0] * least)),
                    false => Range::between(if is_positive { 0.0 } else { 1.0 - most }, most - 1.0),
                }
            }
            _ if !is_followed => return None,
            Add | WrappingAddSigned => a.plus(b),
            Sub => a.minus(b),
            Neg => a.negated(),
            Mul => self.product(a, b),
            FastMulAdd => a.times(b).plus(c),
            Abs | UnsignedAbs => a.abs(),
            AbsDiff => a.minus(b).abs(),
            SaturatingAdd | SaturatingAddSigned => a.plus(b).within(lowest, highest),
            SaturatingSub => a.minus(b).within(lowest, highest),
            Shl | WrappingShl => a.times(Range::point(shift?)),
            Shr | WrappingShr => quotient(DivEuclid, a, Range::point(shift?)),
            Div | WrappingDiv | FastDiv | DivEuclid | DivCeil if least > 0.0 => quotient(self.op, a, b),
            RangeStep => a.within(1.0, highest),
            RangeLast => match (a.only(), b.only(), c.only()) {
                (Some(first), Some(bound), Some(step @ 1..)) => Range::point((bound - (bound - first) % step) as f64),
                _ => a.either(b),
            },
            _ => return None,
        };
        Some(exact.as_integer(self.ty))
    }
}

fn without_nan(range: Range) -> Range {
    Range { may_be_nan: false, ..range }
}

/// Rounds towards zero, which moves a value by at most `step`.
fn truncated(a: Range, step: f64) -> Range {
    let [low, high] = a.ends();
    a.rounded(f64::trunc, if high > 0.0 { -step } else { 0.0 }, if low < 0.0 { step } else { 0.0 })
}

/// Of integers, by a positive divisor.
fn quotient(op: Op, a: Range, b: Range) -> Range {
    let ([low, high], [least, most]) = (a.whole_ends(), b.whole_ends());
    let round = match op {
        Op::DivEuclid => f64::floor,
        Op::DivCeil => f64::ceil,
        _ => f64::trunc,
    };
    let corners = [low / least, low / most, high / least, high / most].map(|corner| Range::point(round(corner)));
    let plain = corners.into_iter().fold(corners[0], Range::either);
    if least != most || plain.only().is_some() {
        return plain;
    }
    let step = (least - 1.0) / least;
    let (falls, rises) = (
        op == Op::DivEuclid || (op != Op::DivCeil && high > 0.0),
        op == Op::DivCeil || (op != Op::DivEuclid && low < 0.0),
    );
    a.times(Range::point(least.recip())).plus(Range::between(-step * f64::from(falls), step * f64::from(rises)))
}

/// The comparison that holds where this one does not, unless there is a NaN.
pub fn opposite(op: Op) -> Op {
    match op {
        Op::Eq => Op::Ne,
        Op::Ne => Op::Eq,
        Op::Lt => Op::Ge,
        Op::Ge => Op::Lt,
        Op::Le => Op::Gt,
        _ => Op::Le,
    }
}

fn is_always(op: Op, a: Range, b: Range, is_float: bool) -> bool {
    let (a_ends, b_ends) = if is_float { (a.ends(), b.ends()) } else { (a.whole_ends(), b.whole_ends()) };
    // A difference of integers also cancels what both have of the position.
    let [low, high] = match is_float || !(a.is_moderate(false) && b.is_moderate(false)) {
        true => [a_ends[0] - b_ends[1], a_ends[1] - b_ends[0]],
        false => a.minus(b).whole_ends(),
    };
    let holds = match op {
        Op::Eq => low == 0.0 && high == 0.0,
        Op::Ne => return low > 0.0 || high < 0.0,
        Op::Lt => high < 0.0,
        Op::Le => high <= 0.0,
        Op::Gt => low > 0.0,
        _ => low >= 0.0,
    };
    holds && !a.may_be_nan && !b.may_be_nan
}

/// The two operands of a comparison, where it is known to hold.
pub fn narrowed(op: Op, a: Range, b: Range, is_float: bool) -> [Range; 2] {
    let (a_ends, b_ends) = if is_float { (a.ends(), b.ends()) } else { (a.whole_ends(), b.whole_ends()) };
    let step = f64::from(!is_float && matches!(op, Op::Lt | Op::Gt));
    let (least, most) = (f64::NEG_INFINITY, f64::INFINITY);
    match op {
        Op::Lt | Op::Le => [a.within(least, b_ends[1] - step), b.within(a_ends[0] + step, most)],
        Op::Gt | Op::Ge => [a.within(b_ends[0] + step, most), b.within(least, a_ends[1] - step)],
        _ => [a, b],
    }
}
