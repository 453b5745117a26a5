//! The values that a number takes over a box of positions.
//!
//! A range is a linear function of the position, plus an interval. With an interval alone, `x - x.floor()` would be as
//! wide as the box.

use crate::data::number::Number;
use crate::data::ty::{Form, Ty};

/// Larger integers are not followed, so that the rounding of an `f64` stays far below `SLACK`.
const LARGEST_INTEGER: f64 = (1u64 << 36) as f64;
const SLACK: f64 = 1e-3;
/// Several roundings of an `f32`, as a share of the result.
const ROUNDING: f64 = 1.0 / (1 << 20) as f64;
/// Floats beyond these may overflow, or be flushed to zero.
const LARGEST_FLOAT: f64 = 1e37;
const SMALLEST_FLOAT: f64 = 1e-37;

#[derive(Clone, Copy, PartialEq)]
pub struct Range {
    /// How much it rises from the box's centre to its far end, on each axis.
    pub slopes: [f64; 3],
    pub rest: [f64; 2],
    pub may_be_nan: bool,
}

impl Range {
    pub fn between(low: f64, high: f64) -> Range {
        Range { slopes: [0.0; 3], rest: [low, high], may_be_nan: false }
    }

    pub fn point(value: f64) -> Range {
        Range::between(value, value)
    }

    pub fn position(axis: usize, along: &std::ops::Range<usize>) -> Range {
        let (first, last) = (along.start as f64, (along.end - 1) as f64);
        let mut range = Range::point(f64::midpoint(first, last));
        range.slopes[axis] = (last - first) / 2.0;
        range
    }

    /// A `bool` is 0 or 1.
    pub fn any(ty: &Ty) -> Range {
        match ty.form {
            Form::Bool => Range::between(0.0, 1.0),
            Form::Number(number) if !number.is_float() => {
                Range::between(*number.range().start() as f64, *number.range().end() as f64)
            }
            _ => Range { may_be_nan: true, ..Range::between(f64::NEG_INFINITY, f64::INFINITY) },
        }
    }

    pub fn integer(ty: &Ty, value: i128) -> Range {
        Range::point(ty.number().wrapped(value) as f64).as_integer(ty)
    }

    pub fn float(ty: &Ty, value: f64) -> Range {
        match value {
            _ if value.is_nan() => Range::any(ty),
            _ if value.abs() < SMALLEST_FLOAT => Range::between(value.min(0.0), value.max(0.0)),
            _ => Range::point(value),
        }
    }

    /// # Safety
    /// A number or a `bool` of this type is at the address.
    pub unsafe fn at(address: *const u8, ty: &Ty) -> Range {
        // SAFETY: as the caller promises.
        unsafe {
            match ty.number() {
                Number::F32 => Range::float(ty, address.cast::<f32>().read().into()),
                Number::F64 => Range::float(ty, address.cast::<f64>().read()),
                integer => Range::integer(ty, integer.read(address)),
            }
        }
    }

    pub fn ends(self) -> [f64; 2] {
        let sway = self.sway();
        [self.rest[0] - sway, self.rest[1] + sway]
    }

    /// The ends of an integer.
    pub fn whole_ends(self) -> [f64; 2] {
        let [low, high] = self.ends();
        [(low - SLACK).ceil(), (high + SLACK).floor()]
    }

    /// The one value of an integer.
    pub fn only(self) -> Option<i128> {
        let [low, high] = self.whole_ends();
        (low == high).then_some(low as i128)
    }

    pub fn magnitude(self) -> f64 {
        let [low, high] = self.ends();
        high.max(-low)
    }

    /// Whether arithmetic can follow it.
    pub fn is_moderate(self, is_float: bool) -> bool {
        self.magnitude() <= if is_float { LARGEST_FLOAT } else { LARGEST_INTEGER }
    }

    fn sway(self) -> f64 {
        self.slopes.iter().map(|slope| slope.abs()).sum()
    }

    /// The result of an operation on integers, which may have wrapped.
    pub fn as_integer(self, ty: &Ty) -> Range {
        let ([low, high], any) = (self.whole_ends(), Range::any(ty));
        match self.is_moderate(false) && any.rest[0] <= low && high <= any.rest[1] {
            true if self.sway() == 0.0 => Range::between(low, high),
            true => Range { may_be_nan: false, ..self },
            false => any,
        }
    }

    /// The result of an operation on floats, whose terms were as large as `magnitude`.
    pub fn as_float(self, ty: &Ty, magnitude: f64) -> Range {
        let error = magnitude.max(self.magnitude()) * ROUNDING + SMALLEST_FLOAT;
        let widened = self.plus(Range::between(-error, error));
        match self.is_moderate(true) && magnitude <= LARGEST_FLOAT {
            // Rounding keeps the sign, so a sum of squares has a root.
            true if self.sway() == 0.0 && self.rest[0] >= 0.0 => widened.within(0.0, f64::INFINITY),
            true => widened,
            false => Range::any(ty),
        }
    }

    pub fn either(self, other: Range) -> Range {
        let may_be_nan = self.may_be_nan | other.may_be_nan;
        let (slopes, a, b) = match self.slopes == other.slopes {
            true => (self.slopes, self.rest, other.rest),
            false => ([0.0; 3], self.ends(), other.ends()),
        };
        Range { slopes, rest: [a[0].min(b[0]), a[1].max(b[1])], may_be_nan }
    }

    /// Clamps it.
    pub fn within(self, least: f64, most: f64) -> Range {
        let [low, high] = self.ends();
        if least <= low && high <= most { self } else { self.through(|end| end.max(least).min(most)) }
    }

    /// For a function that only rises or only falls.
    pub fn through(self, function: impl Fn(f64) -> f64) -> Range {
        let [a, b] = self.ends().map(function);
        Range { may_be_nan: self.may_be_nan, ..Range::between(a.min(b), a.max(b)) }
    }

    /// For a function that rises, and moves its argument by between `least` and `most`.
    pub fn rounded(self, function: fn(f64) -> f64, least: f64, most: f64) -> Range {
        if self.sway() == 0.0 { self.through(function) } else { self.plus(Range::between(least, most)) }
    }

    pub fn plus(self, other: Range) -> Range {
        Range {
            slopes: [0, 1, 2].map(|axis| self.slopes[axis] + other.slopes[axis]),
            rest: [0, 1].map(|end| self.rest[end] + other.rest[end]),
            may_be_nan: self.may_be_nan | other.may_be_nan,
        }
    }

    pub fn negated(self) -> Range {
        Range { slopes: self.slopes.map(|slope| -slope), rest: [-self.rest[1], -self.rest[0]], ..self }
    }

    pub fn minus(self, other: Range) -> Range {
        self.plus(other.negated())
    }

    pub fn abs(self) -> Range {
        match self.ends() {
            [low, _] if low >= 0.0 => self,
            [_, high] if high < 0.0 => self.negated(),
            _ => Range { may_be_nan: self.may_be_nan, ..Range::between(0.0, self.magnitude()) },
        }
    }

    pub fn times(self, other: Range) -> Range {
        let products = |[a, b]: [f64; 2], [c, d]: [f64; 2]| {
            [(a * c).min(a * d).min(b * c).min(b * d), (a * c).max(a * d).max(b * c).max(b * d)]
        };
        let may_be_nan = self.may_be_nan | other.may_be_nan;
        let is_narrow = |own: &Range| own.sway() == 0.0 && own.rest[1] - own.rest[0] <= SLACK * own.magnitude();
        let Some((line, factor)) = [(self, other), (other, self)].into_iter().find(|(_, factor)| is_narrow(factor))
        else {
            return Range { slopes: [0.0; 3], rest: products(self.ends(), other.ends()), may_be_nan };
        };
        let middle = f64::midpoint(factor.rest[0], factor.rest[1]);
        let spread = line.sway() * (factor.rest[1] - middle);
        let [low, high] = products(line.rest, factor.rest);
        Range { slopes: line.slopes.map(|slope| slope * middle), rest: [low - spread, high + spread], may_be_nan }
    }

    /// None if it may be zero.
    pub fn inverse(self) -> Option<Range> {
        let [low, high] = self.ends();
        (low > 0.0 || high < 0.0).then(|| self.through(f64::recip))
    }

    /// The lesser of the two. A NaN gives the other.
    pub fn min(self, other: Range) -> Range {
        let ([low, high], [other_low, other_high]) = (self.ends(), other.ends());
        let mut least = match (high <= other_low, other_high <= low) {
            (true, _) => self,
            (_, true) => other,
            _ => Range::between(low.min(other_low), high.min(other_high)),
        };
        for (own, next) in [(self, other), (other, self)] {
            least = if own.may_be_nan { least.either(next) } else { least };
        }
        Range { may_be_nan: self.may_be_nan & other.may_be_nan, ..least }
    }

    pub fn max(self, other: Range) -> Range {
        self.negated().min(other.negated()).negated()
    }
}
