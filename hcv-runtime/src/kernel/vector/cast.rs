//! `as` and `From` on vectors.

use super::lanes::{any, each_lane};
use super::registers::{Registers, by_number};
use super::{Lane, Register, Simd, Varying, is_bool, is_number};
use crate::kernel::data::Data;
use crate::kernel::ops::{self, Cast};

#[inline(always)]
pub fn cast<T: Data + Cast, U: Data + Cast, S: Simd>(value: Varying<T, S>) -> Varying<U, S> {
    primitive(value)
}

#[inline(always)]
pub fn cast_like<T: Data + Cast, U: Data + Cast, S: Simd>(value: Varying<T, S>, _: Varying<U, S>) -> Varying<U, S> {
    primitive(value)
}

#[inline(always)]
pub fn convert<T: Data + Into<U>, U: Data, S: Simd>(value: Varying<T, S>) -> Varying<U, S> {
    if const { is_number::<U>() || is_bool::<U>() } {
        primitive(value)
    } else {
        each_lane(|lane| value.lane(lane).into())
    }
}

#[inline(always)]
fn primitive<T: Data, U: Data, S: Simd>(value: Varying<T, S>) -> Varying<U, S> {
    if const { is_bool::<U>() } {
        value.retype()
    } else if const { is_bool::<T>() } {
        Varying::<U::Lane, S>::from_mask(value.retype()).and(Varying::of(1)).retype()
    } else {
        value.numbers().to::<U::Lane>().retype()
    }
}

const TWO_TO_31: f64 = 2_147_483_648.0;

impl<F: Lane, S: Simd> Varying<F, S> {
    /// `self as T`
    #[inline(always)]
    pub(super) fn to<T: Lane>(self) -> Varying<T, S> {
        if const { F::NUMBER as u8 == T::NUMBER as u8 } {
            self.retype()
        } else if const { F::NUMBER.is_float() && T::NUMBER.is_float() } {
            by_number!(T; F64 => self.doubled().retype(), _ => self.retype::<f64>().halved())
        } else if const { T::NUMBER.is_float() } {
            self.integer_to_float()
        } else if const { F::NUMBER.is_float() } {
            self.float_to_integer()
        } else {
            self.resized()
        }
    }

    /// `self as T`, between integers.
    #[inline(always)]
    fn resized<T: Lane>(self) -> Varying<T, S> {
        if const { size_of::<T>() == size_of::<F>() } {
            self.retype()
        } else if const { size_of::<T>() > size_of::<F>() } {
            inlined!(
                S,
                registers!(T, S, |index| {
                    // SAFETY: the lanes of each new register are among those of `self`.
                    unsafe { S::Set::widen::<F, T>(self.as_ptr().add(index * S::Set::BYTES / size_of::<T>())) }
                })
            )
        } else {
            match const { size_of::<F>() } {
                8 => self.retype::<u64>().narrowed::<u32>().resized(),
                4 if const { size_of::<T>() == 1 } => self.low_bytes().retype(),
                4 => self.retype::<u32>().narrowed::<u16>().resized(),
                _ => self.retype::<u16>().narrowed::<u8>().retype(),
            }
        }
    }

    #[inline(always)]
    fn narrowed<Half: Lane>(self) -> Varying<Half, S> {
        self.merged(S::Set::narrow::<F>)
    }

    /// From numbers of four bytes.
    #[inline(always)]
    fn low_bytes(self) -> Varying<u8, S> {
        let word = |index: usize, part: usize| self.register(4 * index + part);
        inlined!(S, registers!(u8, S, |at| S::Set::low_bytes([word(at, 0), word(at, 1), word(at, 2), word(at, 3)])))
    }

    /// Each new register comes from two of `self`. A vector of one register stands for both.
    #[inline(always)]
    fn merged<T: Lane>(self, merge: impl Fn(Register<S>, Register<S>) -> Register<S>) -> Varying<T, S> {
        inlined!(S, registers!(T, S, |index| merge(self.register(2 * index), self.register(2 * index + 1))))
    }

    /// From `i32` or `f32`.
    #[inline(always)]
    fn doubled(self) -> Varying<f64, S> {
        inlined!(
            S,
            registers!(f64, S, |index| {
                // SAFETY: the lanes of each new register are among those of `self`.
                unsafe { S::Set::to_f64::<F>(self.as_ptr().add(index * S::Set::BYTES / 8)) }
            })
        )
    }

    /// From `f64` to `f32`, or to `i32` for lanes in its range.
    #[inline(always)]
    fn halved<T: Lane>(self) -> Varying<T, S> {
        self.merged(S::Set::from_f64::<T>)
    }

    /// Rounds floats towards zero. Only lanes in the range of `i32` are sure to be right.
    #[inline(always)]
    pub(super) fn truncated(self) -> Varying<i32, S> {
        by_number!(F; F64 => self.halved(), _ => inlined!(S, registers!(i32, S, |index| S::Set::f32_to_i32(self.register(index)))))
    }

    #[inline(always)]
    fn integer_to_float<T: Lane>(self) -> Varying<T, S> {
        by_number!(F;
            U64 | I64 => {
                // Few sets convert 64-bit integers, and few of those are large.
                let bias = if F::NUMBER.is_signed() { 1u64 << 31 } else { 0 };
                let is_large = Varying::of(bias + i32::MAX as u64).less(self.retype::<u64>().plus(Varying::of(bias)));
                if any(is_large.to_mask()) {
                    // LLVM would convert only the low half of a negative number that it knows to be short.
                    outlined!(S, std::hint::black_box(self).by_lanes())
                } else {
                    self.resized::<i32>().words_to()
                }
            },
            // Both terms are exact, so the sum rounds once.
            U32 => {
                let high = self.shift_right(16).retype::<i32>().words_to::<T>();
                high.times(Varying::of(65536)).plus(self.and(Self::of(0xffff)).retype::<i32>().words_to())
            },
            _ => self.resized::<i32>().words_to(),
        )
    }

    #[inline(always)]
    fn float_to_integer<T: Lane>(self) -> Varying<T, S> {
        if const { size_of::<F>() == 4 && size_of::<T>() <= 2 && !T::NUMBER.is_signed() } {
            return Self::of(T::GREATEST).lesser(self).merged::<u16>(S::Set::f32_to_u16).resized();
        }
        // `greater` turns a NaN into the lower bound, which is right if that is 0.
        let defined =
            if const { T::NUMBER.is_signed() } { self.equal(self).and(self) } else { self.greater(Self::of(0)) };
        by_number!(T;
            U64 | I64 => {
                let is_large = Self::of(TWO_TO_31).at_most(defined.magnitude());
                if any(is_large.to_mask()) { outlined!(S, self.by_lanes()) } else { defined.truncated().resized() }
            },
            U32 => {
                let is_high = Self::of(TWO_TO_31).at_most(defined);
                let low = defined.minus(is_high.and(Self::of(TWO_TO_31))).truncated();
                let top_bit = resize_flags::<F, i32, S>(is_high).and(Varying::filled(i32::MIN));
                low.or(top_bit).or(resize_flags(Self::of(2.0 * TWO_TO_31).at_most(defined))).retype()
            },
            I32 => by_number!(F;
                F32 => {
                    let is_high = Self::of(TWO_TO_31).at_most(self).retype::<i32>();
                    is_high.blend(Varying::filled(i32::MAX), defined.truncated()).retype()
                },
                _ => defined.greater(Self::of(i32::MIN)).lesser(Self::of(i32::MAX)).truncated().retype(),
            ),
            U8 | U16 => defined.lesser(Self::of(T::GREATEST)).truncated().resized(),
            _ => defined.greater(Self::of(T::LEAST)).lesser(Self::of(T::GREATEST)).truncated().resized(),
        )
    }

    #[inline(always)]
    fn by_lanes<T: Lane>(self) -> Varying<T, S> {
        each_lane(|lane| ops::cast(self.lane(lane)))
    }
}

impl<S: Simd> Varying<i32, S> {
    #[inline(always)]
    fn words_to<T: Lane>(self) -> Varying<T, S> {
        by_number!(T;
            F64 => self.doubled().retype(),
            _ => inlined!(S, registers!(T, S, |index| S::Set::i32_to_f32(self.register(index)))),
        )
    }
}

/// Flags for lanes of another size.
#[inline(always)]
pub(super) fn resize_flags<F: Lane, T: Lane, S: Simd>(flags: Varying<F, S>) -> Varying<T, S> {
    if const { size_of::<F>() == size_of::<T>() } {
        return flags.retype();
    }
    by_number!(F;
        U8 | I8 => flags.retype::<i8>().resized::<T::Bits>(),
        U16 | I16 => flags.retype::<i16>().resized(),
        U32 | I32 | F32 => flags.retype::<i32>().resized(),
        _ => flags.retype::<i64>().resized(),
    )
    .retype()
}
