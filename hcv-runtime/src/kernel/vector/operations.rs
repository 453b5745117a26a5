//! The operations of the kernel language that have vector code. One that has a namesake in `kernel::ops` gives its
//! bits and has the same bounds, so that rustc infers the same types.

use super::compound::{matches, precedes};
use super::lanes::{check, each_lane};
use super::registers::{Registers, bits};
use super::{Lane, Mask, Operand, Simd, Varying, is_bool, is_number};
use crate::data::Pos;
use crate::kernel::cursor::Cursor;
use crate::kernel::data::Data;
use crate::kernel::ops::{
    self, Arithmetic, Cast, Float, Integer, Sign, Signed, SignedInteger, Unsigned, UnsignedInteger, Width,
};
use crate::kernel::reducible::Reducible;
use std::ops::{BitAnd, BitOr, BitXor, Not};

/// Operations whose operands are numbers of one type. A body sees them as vectors of a `Lane`.
macro_rules! on_numbers {
    ($($bound:ident { $(fn $name:ident($($operand:ident),+) -> $result:ty = $body:expr;)+ })+) => {$($(
        #[inline(always)]
        pub fn $name<T, S: Simd>($($operand: Varying<T, S>),+) -> Varying<$result, S>
        where
            T: Data + Width + $bound<T>,
            $result: Data,
        {
            $(let $operand = $operand.numbers();)+
            $body.retype()
        }
    )+)+};
}

on_numbers! {
    Arithmetic {
        fn add(a, b) -> T = a.plus(b);
        fn sub(a, b) -> T = a.minus(b);
        fn mul(a, b) -> T = a.times_any(b);
        fn neg(a) -> T = negated(a);
        fn midpoint(a, b) -> T = halfway(a, b);
        fn fast_mul_add(a, b, c) -> T = product_plus(a, b, c);
        fn fast_mul_sub(a, b, c) -> T = product_plus(a, b, negated(c));
    }
    Sign {
        fn abs(a) -> T = a.magnitude();
    }
    Float {
        fn mul_add(a, b, c) -> T = a.fused(b, c);
        fn sqrt(a) -> T = a.root();
        fn recip(a) -> T = Varying::of(1).over(a);
        fn floor(a) -> T = a.floor();
        fn ceil(a) -> T = a.ceil();
        fn trunc(a) -> T = a.trunc();
        fn fract(a) -> T = a.minus(a.trunc());
        fn round(a) -> T = a.plus(with_sign(nearly_half(), a)).trunc();
        fn add_nearly_half(a) -> T = a.plus(nearly_half());
        fn round_ties_even(a) -> T = a.round_ties_even();
        fn copysign(a, sign) -> T = with_sign(a.magnitude(), sign);
        fn to_bits(a) -> Unsigned<T> = a;
        fn is_nan(a) -> bool = a.equal(a).not().to_mask();
        fn is_finite(a) -> bool = a.magnitude().less(Varying::of(f32::INFINITY)).to_mask();
        fn is_infinite(a) -> bool = a.magnitude().equal(Varying::of(f32::INFINITY)).to_mask();
    }
    Integer {
        fn abs_diff(a, b) -> Unsigned<T> = a.greater(b).minus(a.lesser(b));
    }
    SignedInteger {
        fn unsigned_abs(a) -> Unsigned<T> = a.magnitude();
        fn cast_unsigned(a) -> Unsigned<T> = a;
        fn is_negative(a) -> bool = a.negatives().to_mask();
        fn is_positive(a) -> bool = Varying::of(0).less(a).to_mask();
    }
    UnsignedInteger {
        fn cast_signed(a) -> Signed<T> = a;
    }
}

/// A float of twice the bits has a root that is nearer to the true one than to any other whole number.
#[inline(always)]
pub fn isqrt<T: Data + Width + Integer<T>, S: Simd>(
    a: Varying<T, S>,
    mask: Mask<S>,
    cursor: &mut Cursor<false>,
) -> Varying<T, S> {
    check(a.numbers().negatives().to_mask(), mask, cursor);
    match const { size_of::<T>() } {
        ..4 => a.numbers().to::<f32>().root().truncated().to::<T::Lane>().retype(),
        4 => a.numbers().to::<f64>().root().truncated().to::<T::Lane>().retype(),
        _ => each_lane(|lane| ops::isqrt(a.lane(lane), ("", 0), &mut { Cursor::<false>::START })),
    }
}

#[inline(always)]
pub fn from_bits<T: Data + Width<UnsignedBits: Data> + Float<T>, S: Simd>(a: Varying<Unsigned<T>, S>) -> Varying<T, S> {
    a.retype()
}

#[inline(always)]
fn negated<L: Lane, S: Simd>(a: Varying<L, S>) -> Varying<L, S> {
    if const { L::NUMBER.is_float() } { a.xor(Varying::of(-0.0)) } else { Varying::of(0).minus(a) }
}

#[inline(always)]
fn product_plus<L: Lane, S: Simd>(a: Varying<L, S>, b: Varying<L, S>, c: Varying<L, S>) -> Varying<L, S> {
    if const { L::NUMBER.is_float() } { a.fused(b, c) } else { a.times_any(b).plus(c) }
}

#[inline(always)]
pub(super) fn with_sign<L: Lane, S: Simd>(magnitude: Varying<L, S>, sign: Varying<L, S>) -> Varying<L, S> {
    magnitude.or(sign.and(Varying::of(-0.0)))
}

/// Adding a half would round the largest float below a half up, so rounding adds that float.
#[inline(always)]
fn nearly_half<L: Lane, S: Simd>() -> Varying<L, S> {
    Varying::of(if size_of::<L>() == 4 { 0.5f32.next_down().into() } else { 0.5f64.next_down() })
}

#[inline(always)]
fn halfway<L: Lane, S: Simd>(a: Varying<L, S>, b: Varying<L, S>) -> Varying<L, S> {
    if const { L::NUMBER.is_float() } {
        let (sum, half) = (a.plus(b), Varying::of(0.5));
        let is_finite = sum.magnitude().less(Varying::of(f32::INFINITY));
        return is_finite.blend(sum.times(half), a.times(half).plus(b.times(half)));
    }
    let rounded_down = a.and(b).plus(a.xor(b).shift_right(1));
    rounded_down.plus(rounded_down.negatives().and(a.xor(b)).and(Varying::of(1)))
}

macro_rules! extremes {
    ($($name:ident $lanes:ident $instruction:ident $winning_zero:literal, |$best:ident, $a:ident, $tie:ident| $settled:expr;)+) => {$(
        #[inline(always)]
        pub fn $name<T: Data + Width + Arithmetic<T>, S: Simd, B: Operand<T, S>>(a: Varying<T, S>, b: B) -> Varying<T, S> {
            let (a, other) = (a.numbers(), b.varying().numbers());
            if const { B::SHARED && T::Lane::NUMBER.is_float() } {
                // The instruction is right by itself unless its second operand is a NaN, or the zero that loses a tie.
                // SAFETY: a number and its lane have the same bits.
                let bound: f64 = ops::cast::<T::Lane, _>(unsafe { bits(*b.shared()) });
                if bound.abs() > 0.0 || bound.to_bits() == f64::to_bits($winning_zero) {
                    return a.$instruction(other).retype();
                }
            }
            $lanes(a, other).retype()
        }

        #[inline(always)]
        fn $lanes<L: Lane, S: Simd>(a: Varying<L, S>, b: Varying<L, S>) -> Varying<L, S> {
            if const { !L::NUMBER.is_float() } {
                return a.$instruction(b);
            }
            // The instruction gives its second operand for a NaN or a tie. The bits then settle zeros of both signs.
            let b = b.equal(b).blend(b, a);
            let ($best, $a, $tie) = (a.$instruction(b), a, a.equal(b));
            $settled
        }
    )+};
}
extremes! {
    min least_of lesser -0.0, |least, a, tie| least.or(tie.and(a));
    max greatest_of greater 0.0, |greatest, a, tie| greatest.and(tie.not().or(a));
}

/// `if a < b { a } else { b }`
#[inline(always)]
pub fn if_less<T: Data + PartialOrd, S: Simd>(a: Varying<T, S>, b: Varying<T, S>) -> Varying<T, S> {
    if const { is_number::<T>() } {
        a.numbers().lesser(b.numbers()).retype()
    } else {
        super::lanes::select(lt(a, b), a, b)
    }
}

/// `if a > b { a } else { b }`
#[inline(always)]
pub fn if_greater<T: Data + PartialOrd, S: Simd>(a: Varying<T, S>, b: Varying<T, S>) -> Varying<T, S> {
    if const { is_number::<T>() } {
        a.numbers().greater(b.numbers()).retype()
    } else {
        super::lanes::select(gt(a, b), a, b)
    }
}

#[inline(always)]
pub fn clamp<T: Data + Width + PartialOrd, S: Simd, Low: Operand<T, S>, High: Operand<T, S>>(
    a: Varying<T, S>,
    low: Low,
    high: High,
    mask: Mask<S>,
    cursor: &mut Cursor<false>,
) -> Varying<T, S> {
    let (lows, highs) = (low.varying().numbers(), high.varying().numbers());
    if const { !(Low::SHARED && High::SHARED) } || !ops::le(*low.shared(), *high.shared()) {
        check(lows.at_most(highs).not().to_mask(), mask, cursor);
    }
    highs.lesser(lows.greater(a.numbers())).retype()
}

macro_rules! saturating {
    ($($name:ident)+) => {$(
        #[inline(always)]
        pub fn $name<T: Data + Width + Integer<T>, S: Simd>(a: Varying<T, S>, b: Varying<T, S>) -> Varying<T, S> {
            let (a, b) = (a.numbers(), b.numbers());
            // SAFETY: a number and its lane have the same bits.
            let lane = |a, b| unsafe { bits(ops::$name::<T>(bits(a), bits(b))) };
            inlined!(S, registers!(T::Lane, S, |index| S::Set::$name::<T::Lane>(a.register(index), b.register(index), lane)))
                .retype()
        }
    )+};
}
saturating!(saturating_add saturating_sub);

macro_rules! shifts {
    ($($name:ident $shared:ident;)+) => {$(
        #[inline(always)]
        pub fn $name<T: Data + Width + Integer<T>, U: Data + Cast, S: Simd, By: Operand<U, S>>(a: Varying<T, S>, by: By) -> Varying<T, S> {
            let (a, most) = (a.numbers(), 8 * size_of::<T>() as u32 - 1);
            if const { By::SHARED } {
                a.$shared(ops::cast::<U, u32>(*by.shared()) & most).retype()
            } else if const { size_of::<T>() < 4 } {
                // Few sets shift narrow lanes by distances of their own.
                a.to::<i32>().$name(by.varying().numbers().to::<i32>().and(Varying::of(most))).to::<T::Lane>().retype()
            } else {
                a.$name(by.varying().numbers().to::<T::Lane>().and(Varying::of(most))).retype()
            }
        }
    )+};
}
shifts! {
    shl shift_left;
    shr shift_right;
}

macro_rules! powers {
    ($($name:ident $bound:ident $power:ty;)+) => {$(
        #[inline(always)]
        pub fn $name<T: Data + Width + $bound<T>, S: Simd, P: Operand<$power, S>>(a: Varying<T, S>, power: P) -> Varying<T, S> {
            if const { !P::SHARED } {
                return each_lane(|lane| ops::$name(a.lane(lane), power.lane(lane)));
            }
            let power = i64::from(*power.shared());
            let (mut product, mut square, mut rest) = (Varying::of(1), a.numbers(), power.unsigned_abs());
            while rest != 0 {
                product = if rest & 1 == 1 { product.times_any(square) } else { product };
                (square, rest) = (square.times_any(square), rest >> 1);
            }
            if power < 0 { Varying::of(1).over(product) } else { product }.retype()
        }
    )+};
}
powers! {
    powi Float i32;
    pow Integer u32;
}

macro_rules! comparisons {
    ($($name:ident $bound:ident |$a:ident, $b:ident| $flags:expr, $by_parts:expr;)+) => {$(
        #[inline(always)]
        pub fn $name<T: Data + $bound, S: Simd>($a: Varying<T, S>, $b: Varying<T, S>) -> Mask<S> {
            if const { is_number::<T>() } {
                let ($a, $b) = ($a.numbers(), $b.numbers());
                $flags.to_mask()
            } else if const { is_bool::<T>() } {
                let ($a, $b) = (super::cast::cast::<bool, S::Flag, S>($a.retype()), super::cast::cast($b.retype::<bool>()));
                $flags.to_mask()
            } else if const { !T::TY.has_handles() } {
                $by_parts
            } else {
                each_lane(|lane| ops::$name($a.lane(lane), $b.lane(lane)))
            }
        }
    )+};
}
comparisons! {
    eq PartialEq |a, b| Varying::equal(a, b), matches(a, b);
    ne PartialEq |a, b| Varying::equal(a, b).not(), not(matches(a, b));
    lt PartialOrd |a, b| Varying::less(a, b), precedes(a, b, false);
    le PartialOrd |a, b| Varying::at_most(a, b), precedes(a, b, true);
    gt PartialOrd |a, b| Varying::less(b, a), precedes(b, a, false);
    ge PartialOrd |a, b| Varying::at_most(b, a), precedes(b, a, true);
}

macro_rules! logic {
    ($($name:ident $bound:ident ($($b:ident)?);)+) => {$(
        #[inline(always)]
        pub fn $name<T: Data + $bound<Output = T>, S: Simd>(a: Varying<T, S> $(, $b: Varying<T, S>)?) -> Varying<T, S> {
            if const { is_bool::<T>() } {
                a.retype::<S::Flag>().$name($($b.retype())?).retype()
            } else {
                a.numbers().$name($($b.numbers())?).retype()
            }
        }
    )+};
}
logic! {
    and BitAnd (b);
    or BitOr (b);
    xor BitXor (b);
    not Not ();
}

/// The combiners of the built-in reductions, which go through arrays and tuples number by number.
macro_rules! combiners {
    ($($name:ident $combine:expr;)+) => {$(
        #[inline(always)]
        pub fn $name<T: Reducible, S: Simd>(mut a: Varying<T, S>, b: Varying<T, S>) -> Varying<T, S> {
            let (to, from) = ((&raw mut a).cast::<u8>(), (&raw const b).cast::<u8>());
            for_each_part!(<T, S> [to: *mut u8, from: *const u8] |P, _, in_vector| {
                // SAFETY: every part of a `Reducible` is a number, and the offset leads to its vector in both.
                unsafe {
                    let to = to.add(in_vector).cast::<Varying<P::Lane, S>>();
                    *to = $combine(*to, *from.add(in_vector).cast());
                }
            });
            a
        }
    )+};
}
combiners! {
    total Varying::plus;
    least least_of;
    greatest greatest_of;
}

/// A `Pos` in generated code is that of the row's first pixel.
#[inline(always)]
pub fn pos_x<S: Simd>(position: Pos, cursor: &Cursor<false>) -> Varying<i32, S> {
    Varying::filled(cursor.column(position))
        .plus(Varying::columns().times(Varying::of(cursor.factor)))
        // Knowing that it is not negative, LLVM divides it with fewer steps.
        .and(Varying::filled(i32::MAX))
}

/// Columns that have the same remainders as those of `pos_x`, and that change from block to block only if they must.
#[inline(always)]
pub fn pos_x_modulo<S: Simd>(position: Pos, period: usize, cursor: &Cursor<false>) -> Varying<i32, S> {
    let advance = if S::COLUMNS.is_multiple_of(period) { cursor.advance } else { 0 };
    pos_x(position, &Cursor { x: cursor.x - advance, ..*cursor })
}

#[inline(always)]
pub fn first_lane<T: Data, S: Simd>(vector: &Varying<T, S>) -> T {
    vector.lane(0)
}

/// Gives a literal the type of a vector's lanes.
#[inline(always)]
pub fn like<T: Data, S: Simd>(_: &Varying<T, S>, literal: T) -> T {
    literal
}
