//! Quotients and remainders of vectors. No set divides integers, so they are multiplied or go through floats.

use super::lanes::{any, check, each_lane};
use super::operations::with_sign;
use super::registers::{Registers, by_number};
use super::{Lane, Mask, Operand, Simd, Varying};
use crate::kernel::cursor::Cursor;
use crate::kernel::data::Data;
use crate::kernel::ops::{self, Arithmetic, Float, Integer, UnsignedInteger, Width, cast};

/// Declares a division. `$integers` has the quotient and the remainder that round towards zero, and the divisor.
macro_rules! divisions {
    ($($name:ident: $floats:ident, |$quotient:pat_param, $remainder:pat_param, $divisor:pat_param| $integers:expr;)+) => {$(
        #[inline(always)]
        pub fn $name<T: Data + Width + Arithmetic<T>, S: Simd>(
            a: Varying<T, S>,
            b: impl Operand<T, S>,
            mask: Mask<S>,
            cursor: &mut Cursor<false>,
        ) -> Varying<T, S> {
            let (a, divisor) = (a.numbers(), b.varying().numbers());
            if const { T::Lane::NUMBER.is_float() } {
                return $floats(a, divisor, ops::$name).retype();
            }
            let (($quotient, $remainder), $divisor) = (quotient_and_remainder(a, b, mask, cursor), divisor);
            $integers.retype()
        }
    )+};
}

divisions! {
    div: instruction, |quotient, _, _| quotient;
    rem: remainder, |_, remainder, _| remainder;
    div_euclid: lanes, |quotient, remainder, divisor| {
        let towards_divisor = divisor.negatives().or(Varying::of(1));
        quotient.minus(remainder.negatives().and(towards_divisor))
    };
    rem_euclid: positive_remainder, |_, remainder, divisor| remainder.plus(remainder.negatives().and(divisor.magnitude_if_signed()));
}

/// Declares a division of integers alone. `$result` has the quotient and the remainder.
macro_rules! integer_divisions {
    ($($name:ident: $bound:ident, |$quotient:pat_param, $remainder:pat_param| $result:expr;)+) => {$(
        #[inline(always)]
        pub fn $name<T: Data + Width + $bound<T>, S: Simd>(
            a: Varying<T, S>,
            b: impl Operand<T, S>,
            mask: Mask<S>,
            cursor: &mut Cursor<false>,
        ) -> Varying<T, S> {
            // The exact form also takes the quotient that overflows, and lets it wrap.
            let ($quotient, $remainder) = quotient_and_remainder(a.numbers(), b, mask, cursor);
            $result.retype()
        }
    )+};
}

integer_divisions! {
    wrapping_div: Integer, |quotient, _| quotient;
    wrapping_rem: Integer, |_, remainder| remainder;
    div_ceil: UnsignedInteger, |quotient, remainder| quotient.plus(remainder.lesser(Varying::of(1)));
}

#[inline(always)]
pub fn is_multiple_of<T: Data + Width + UnsignedInteger<T>, S: Simd>(
    a: Varying<T, S>,
    b: impl Operand<T, S>,
) -> Mask<S> {
    // Whatever the quotient by zero is, its product is zero.
    a.numbers().equal(quotient(a.numbers(), b).times_any(b.varying().numbers())).to_mask()
}

// A CPU's exact division is as fast as an approximation that is refined to be useful.
pub use div as fast_div;

/// `a / b`, where `a` was converted from an `F` and `b` is a positive constant. Brisebarre, Muller and Raina proved that
/// one correction gives the rounded quotient, if nothing overflows or underflows.
#[inline(always)]
pub fn div_converted<T: Data + Width + Float<T>, F: Data, S: Simd>(
    a: Varying<T, S>,
    b: Varying<T, S>,
    _: Varying<F, S>,
) -> Varying<T, S> {
    let (a, b) = (a.numbers(), b.numbers());
    if const { !S::Set::FUSES || F::Lane::NUMBER.is_float() } {
        return a.over(b).retype();
    }
    let reciprocal = Varying::of(1).over(b);
    let estimate = a.times(reciprocal);
    estimate.fused(Varying::of(0).minus(b), a).fused(reciprocal, estimate).retype()
}

type Scalar<L> = fn(L, L, crate::kernel::cursor::Site, &mut Cursor<false>) -> L;

#[inline(always)]
fn instruction<L: Lane, S: Simd>(a: Varying<L, S>, b: Varying<L, S>, _: Scalar<L>) -> Varying<L, S> {
    a.over(b)
}

/// `a % b` for floats. While the quotient is small, one fused step gives the remainder exactly.
#[inline(always)]
fn remainder<L: Lane, S: Simd>(a: Varying<L, S>, b: Varying<L, S>, _: Scalar<L>) -> Varying<L, S> {
    let (size, divisor) = (a.magnitude(), b.magnitude());
    let quotient = size.over(divisor).trunc();
    let is_usual = quotient.less(Varying::of(1 << 22)).and(divisor.less(Varying::of(f32::INFINITY)));
    // Beside a tiny divisor, the rest could be a denormal, which a runtime may flush.
    let is_usual = is_usual.and(Varying::of(1e-30f32).less(divisor));
    if any(is_usual.not().to_mask()) {
        return outlined!(S, lanes(a, b, ops::rem));
    }
    let rest = Varying::of(0).minus(quotient).fused(divisor, size);
    // The quotient may have been rounded up to a whole number.
    with_sign(rest.plus(rest.less(Varying::of(0)).and(divisor)), a)
}

#[inline(always)]
fn positive_remainder<L: Lane, S: Simd>(a: Varying<L, S>, b: Varying<L, S>, divide: Scalar<L>) -> Varying<L, S> {
    let rest = remainder(a, b, divide);
    rest.less(Varying::of(0)).blend(rest.plus(b.magnitude()), rest)
}

/// The caller has checked the lanes that run, so a fault here is ignored.
#[inline(always)]
fn lanes<L: Lane, S: Simd>(a: Varying<L, S>, b: Varying<L, S>, divide: Scalar<L>) -> Varying<L, S> {
    each_lane(|lane| divide(a.lane(lane), b.lane(lane), ("", 0), &mut { Cursor::START }))
}

#[inline(always)]
fn faults<L: Lane, S: Simd>(a: Varying<L, S>, b: Varying<L, S>) -> Mask<S> {
    let by_zero = b.equal(Varying::of(0));
    if const { !L::NUMBER.is_signed() } {
        return by_zero.to_mask();
    }
    by_zero.or(a.equal(Varying::filled(L::LEAST)).and(b.equal(Varying::filled(L::ONES)))).to_mask()
}

/// Of integers, rounded towards zero.
#[inline(always)]
fn quotient_and_remainder<T: Data, S: Simd>(
    a: Varying<T::Lane, S>,
    b: impl Operand<T, S>,
    mask: Mask<S>,
    cursor: &mut Cursor<false>,
) -> (Varying<T::Lane, S>, Varying<T::Lane, S>) {
    let divisor = b.varying().numbers();
    check(faults(a, divisor), mask, cursor);
    let quotient = quotient(a, b);
    (quotient, a.minus(quotient.times_any(divisor)))
}

#[inline(always)]
fn quotient<T: Data, S: Simd, B: Operand<T, S>>(a: Varying<T::Lane, S>, b: B) -> Varying<T::Lane, S> {
    let divisor = b.varying().numbers();
    if const { size_of::<T>() == 8 } {
        lanes(a, divisor, ops::div)
    } else if const { B::SHARED } {
        // SAFETY: a number and its lane have the same bits.
        by_shared(a, unsafe { super::registers::bits(*b.shared()) })
    } else if const { size_of::<T>() == 4 } {
        // A quotient that is not whole is further from a whole number than a float of twice the bits can round.
        a.to::<f64>().over(divisor.to()).to()
    } else {
        a.to::<f32>().over(divisor.to()).truncated().to()
    }
}

#[inline(always)]
fn by_shared<L: Lane, S: Simd>(a: Varying<L, S>, divisor: L) -> Varying<L, S> {
    let divisor: i64 = cast(divisor);
    let (size, unsigned) = (divisor.unsigned_abs().max(1) as u32, a.magnitude_if_signed().retype::<L::Bits>());
    let quotient: Varying<L, S> = by_number!(L;
        U8 | I8 => by_reciprocal(unsigned.to::<u16>(), size).to(),
        _ => by_reciprocal(unsigned, size).retype(),
    );
    if const { !L::NUMBER.is_signed() } {
        return quotient;
    }
    let is_negative = a.negatives().xor(Varying::of(divisor >> 63));
    quotient.xor(is_negative).minus(is_negative)
}

/// Up to here, two roundings move a quotient by less than half a step of its dividend.
const LARGEST_IN_FLOATS: u32 = (1 << 21) - 1;

/// Granlund and Montgomery's division of unsigned numbers by a multiplication. LLVM works out the factor at compile
/// time for a constant, and once for a row for a param.
#[inline(always)]
fn by_reciprocal<L: Lane, S: Simd>(a: Varying<L, S>, divisor: u32) -> Varying<L, S> {
    if divisor.is_power_of_two() {
        return a.shift_right(divisor.trailing_zeros());
    }
    // Most sums are far below their type's limit. LLVM drops the test where it can prove that.
    if const { size_of::<L>() == 4 } && !any(Varying::filled(LARGEST_IN_FLOATS).less(a.retype()).to_mask()) {
        // The half keeps a rounded product from falling below a whole quotient.
        let floats = a.retype::<i32>().to::<f32>().plus(Varying::of(0.5));
        return floats.times(Varying::filled(1.0 / divisor as f32)).truncated().retype();
    }
    let (bits, divisor) = (8 * size_of::<L>() as u32, u64::from(divisor.max(3)));
    let shift = divisor.ilog2();
    let short_factor = (1 << (bits + shift)) / divisor + 1;
    if (short_factor * divisor) - (1 << (bits + shift)) <= 1 << shift {
        return a.times_high(Varying::of(short_factor)).shift_right(shift);
    }
    let factor = (((2 << shift) - divisor) << bits) / divisor + 1;
    let high = a.times_high(Varying::of(factor));
    a.minus(high).shift_right(1).plus(high).shift_right(shift)
}

impl<L: Lane, S: Simd> Varying<L, S> {
    /// Flags in the lanes below zero.
    #[inline(always)]
    pub(super) fn negatives(self) -> Self {
        if const { L::NUMBER.is_signed() } { self.less(Self::of(0)) } else { Self::of(0) }
    }

    #[inline(always)]
    fn magnitude_if_signed(self) -> Self {
        if const { L::NUMBER.is_signed() } { self.magnitude() } else { self }
    }

    /// As `times`, for bytes too, which no set multiplies.
    #[inline(always)]
    pub(super) fn times_any(self, other: Self) -> Self {
        if const { size_of::<L>() == 1 } { self.to::<u16>().times(other.to()).to() } else { self.times(other) }
    }
}
