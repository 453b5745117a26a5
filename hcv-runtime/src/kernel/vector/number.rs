//! Vectors of numbers, with one method for each instruction.
//!
//! A comparison here gives flags of the numbers' own size, and `blend` takes such flags. So an operation that is built
//! from several steps never resizes a mask.

use super::registers::{Registers, bits};
use super::{Mask, Register, Simd, Varying};
use crate::data::number::Number;
use crate::kernel::data::Data;
use crate::kernel::ops::{self, Arithmetic, Cast, Width, cast};

/// One of the ten numbers that registers hold.
pub trait Lane: Data + Cast + Width + Arithmetic<Self> + PartialOrd {
    const NUMBER: Number;
    /// Every bit is set.
    const ONES: Self;
    const LEAST: Self;
    const GREATEST: Self;
    /// The unsigned integer of the same size.
    type Bits: Lane;
}

macro_rules! lanes {
    ($($ty:ident $number:ident $bits:ident $ones:expr;)+) => {$(
        impl Lane for $ty {
            const NUMBER: Number = Number::$number;
            const ONES: Self = $ones;
            const LEAST: Self = $ty::MIN;
            const GREATEST: Self = $ty::MAX;
            type Bits = $bits;
        }
    )+};
}
lanes! {
    u8 U8 u8 !0;
    i8 I8 u8 !0;
    u16 U16 u16 !0;
    i16 I16 u16 !0;
    u32 U32 u32 !0;
    i32 I32 u32 !0;
    u64 U64 u64 !0;
    i64 I64 u64 !0;
    f32 F32 u32 f32::from_bits(!0);
    f64 F64 u64 f64::from_bits(!0);
}

/// Each is an instruction, with what it does to one lane where a set has no such instruction.
macro_rules! methods {
    ($($name:ident = $instruction:ident |$a:ident $(, $b:ident)?| $lane:expr;)+) => {$(
        #[inline(always)]
        pub(super) fn $name(self $(, $b: Self)?) -> Self {
            let operands = [&self $(, &$b)?];
            let (first, last) = (operands[0], operands[operands.len() - 1]);
            inlined!(S, registers!(L, S, |index| {
                let lane = |$a: L, _other: L| {
                    $(let $b = _other;)?
                    $lane
                };
                S::Set::$instruction::<L>(first.register(index), last.register(index), lane)
            }))
        }
    )+};
}

#[inline(always)]
fn flag<L: Lane>(is_set: bool) -> L {
    if is_set { L::ONES } else { L::BLANK }
}

#[inline(always)]
fn bitwise<L: Lane>(a: L, b: L, operation: impl Fn(u64, u64) -> u64) -> L {
    // SAFETY: a number and its bits have one size.
    unsafe { bits::<L::Bits, L>(cast(operation(cast(bits::<L, L::Bits>(a)), cast(bits::<L, L::Bits>(b))))) }
}

#[inline(always)]
fn shifted_right<L: Lane>(a: L, by: L) -> L {
    if L::NUMBER.is_signed() {
        cast(cast::<L, i64>(a).wrapping_shr(cast(by)))
    } else {
        cast(cast::<L, u64>(a).wrapping_shr(cast(by)))
    }
}

/// An `f64` holds an `f32`, and rounds its root, exactly enough.
#[inline(always)]
fn as_double<L: Lane>(a: L, function: impl Fn(f64) -> f64) -> L {
    cast(function(cast(a)))
}

impl<L: Lane, S: Simd> Varying<L, S> {
    pub(super) const REGISTERS: usize = size_of::<Self>() / S::Set::BYTES;

    #[inline(always)]
    pub(super) fn unset() -> Self {
        // SAFETY: registers can hold any bits.
        unsafe { std::mem::zeroed() }
    }

    /// The index is below `REGISTERS`.
    #[inline(always)]
    pub(super) fn register(&self, index: usize) -> Register<S> {
        // SAFETY: the vector is an array of registers, and the remainder is inside it.
        unsafe { *std::ptr::from_ref(self).cast::<Register<S>>().add(index % Self::REGISTERS) }
    }

    #[inline(always)]
    pub(super) fn set_register(&mut self, index: usize, register: Register<S>) {
        // SAFETY: as for `register`.
        unsafe { *std::ptr::from_mut(self).cast::<Register<S>>().add(index % Self::REGISTERS) = register }
    }

    #[inline(always)]
    pub(super) fn as_ptr(&self) -> *const L {
        std::ptr::from_ref(self).cast()
    }

    #[inline(always)]
    pub(super) fn filled(value: L) -> Self {
        inlined!(S, registers!(L, S, |index| S::Set::splat(value)))
    }

    /// Filled with a number that is cast to `L`.
    #[inline(always)]
    pub(super) fn of(value: impl Cast) -> Self {
        Self::filled(cast(value))
    }

    // `lesser` and `greater` give their second operand unless the first is strictly less or greater. Shifts take a
    // distance below the number's bits, and those ending in `_all` one that is the same in every lane.
    methods! {
        plus = add |a, b| ops::add(a, b);
        minus = sub |a, b| ops::sub(a, b);
        times = mul |a, b| ops::mul(a, b);
        times_high = mul_high |a, b| cast(cast::<L, u64>(a).wrapping_mul(cast(b)).wrapping_shr(8 * size_of::<L>() as u32));
        over = div |a, b| cast(cast::<L, f64>(a) / cast::<L, f64>(b));
        lesser = min |a, b| if a < b { a } else { b };
        greater = max |a, b| if a > b { a } else { b };
        and = and |a, b| bitwise(a, b, |a, b| a & b);
        or = or |a, b| bitwise(a, b, |a, b| a | b);
        xor = xor |a, b| bitwise(a, b, |a, b| a ^ b);
        shl = shl |a, b| bitwise(a, b, |a, b| a.wrapping_shl(b as u32));
        shr = shr |a, b| shifted_right(a, b);
        shl_all = shl_all |a, b| bitwise(a, b, |a, b| a.wrapping_shl(b as u32));
        shr_all = shr_all |a, b| shifted_right(a, b);
        equal = eq |a, b| flag(a == b);
        less = lt |a, b| flag(a < b);
        float_at_most = le |a, b| flag(a <= b);
        magnitude = abs |a| if L::NUMBER.is_float() { as_double(a, f64::abs) } else { cast(cast::<L, i64>(a).wrapping_abs()) };
        root = sqrt |a| as_double(a, f64::sqrt);
        floor = floor |a| as_double(a, f64::floor);
        ceil = ceil |a| as_double(a, f64::ceil);
        trunc = trunc |a| as_double(a, f64::trunc);
        round_ties_even = round_ties_even |a| as_double(a, f64::round_ties_even);
    }

    #[inline(always)]
    pub(super) fn not(self) -> Self {
        self.xor(Self::filled(L::ONES))
    }

    #[inline(always)]
    pub(super) fn at_most(self, other: Self) -> Self {
        if const { L::NUMBER.is_float() } { self.float_at_most(other) } else { other.less(self).not() }
    }

    /// `self * b + c` for floats, with one rounding.
    #[inline(always)]
    pub(super) fn fused(self, b: Self, c: Self) -> Self {
        inlined!(
            S,
            registers!(L, S, |index| {
                S::Set::mul_add::<L>([self.register(index), b.register(index), c.register(index)], ops::fast_mul_add)
            })
        )
    }

    /// Takes `a` where these flags are set, and `b` elsewhere.
    #[inline(always)]
    pub(super) fn blend(self, a: Self, b: Self) -> Self {
        inlined!(
            S,
            registers!(L, S, |index| S::Set::select::<L>(self.register(index), a.register(index), b.register(index)))
        )
    }

    /// No set shifts bytes, so they move in pairs, and what crossed into a neighbour is cleared.
    #[inline(always)]
    pub(super) fn shift_left(self, by: u32) -> Self {
        if const { size_of::<L>() > 1 } {
            return self.shl_all(Self::of(by));
        }
        self.in_pairs(|pairs| S::Set::shl_all::<u16>(pairs, S::Set::splat(by as u16), |a, by| a << by))
            .and(Self::of(0xffu8 << by))
    }

    #[inline(always)]
    pub(super) fn shift_right(self, by: u32) -> Self {
        if const { size_of::<L>() > 1 } {
            return self.shr_all(Self::of(by));
        }
        let moved = self.in_pairs(|pairs| S::Set::shr_all::<u16>(pairs, S::Set::splat(by as u16), |a, by| a >> by));
        let unsigned = moved.and(Self::of(0xffu8 >> by));
        let sign = Self::of(0x80u8 >> by);
        if const { L::NUMBER.is_signed() } { unsigned.xor(sign).minus(sign) } else { unsigned }
    }

    #[inline(always)]
    fn in_pairs(self, operation: impl Fn(Register<S>) -> Register<S>) -> Self {
        inlined!(S, registers!(L, S, |index| operation(self.register(index))))
    }

    /// These flags as a mask.
    #[inline(always)]
    pub(super) fn to_mask(self) -> Mask<S> {
        super::cast::resize_flags::<L, S::Flag, S>(self).retype()
    }

    /// A mask as flags of this size.
    #[inline(always)]
    pub(super) fn from_mask(mask: Mask<S>) -> Self {
        super::cast::resize_flags::<S::Flag, L, S>(mask.retype())
    }
}

impl<S: Simd> Varying<i32, S> {
    /// Each lane's distance from the first column of the block.
    #[inline(always)]
    pub(super) fn columns() -> Self {
        let numbers: &[i32; 256] = &const {
            let mut numbers = [0; 256];
            let mut lane = 0;
            while lane < 256 {
                numbers[lane] = (lane % S::COLUMNS) as i32;
                lane += 1;
            }
            numbers
        };
        // SAFETY: no block has more than 256 lanes.
        unsafe { numbers.as_ptr().cast::<Self>().read_unaligned() }
    }
}
