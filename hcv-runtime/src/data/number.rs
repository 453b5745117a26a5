//! The types of number.

use std::ops::RangeInclusive;

/// A type of number in [`Stats`](crate::Stats). `usize` counts as `U64`, and `bool` as `U8`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Number {
    /// `u8`
    U8,
    /// `i8`
    I8,
    /// `u16`
    U16,
    /// `i16`
    I16,
    /// `u32`
    U32,
    /// `i32`
    I32,
    /// `u64`
    U64,
    /// `i64`
    I64,
    /// `f32`
    F32,
    /// `f64`
    F64,
}

pub(crate) const NUMBERS: usize = Number::F64 as usize + 1;

impl Number {
    pub(crate) const ALL: [Number; NUMBERS] = {
        use Number::{F32, F64, I8, I16, I32, I64, U8, U16, U32, U64};
        [U8, I8, U16, I16, U32, I32, U64, I64, F32, F64]
    };

    pub(crate) const fn size(self) -> usize {
        [1, 1, 2, 2, 4, 4, 8, 8, 4, 8][self as usize]
    }

    pub(crate) const fn is_float(self) -> bool {
        matches!(self, Number::F32 | Number::F64)
    }

    /// Of an integer.
    pub(crate) fn range(self) -> RangeInclusive<i128> {
        let bits = 8 * self.size();
        let least = if self.is_signed() { -(1 << (bits - 1)) } else { 0 };
        least..=least + (1 << bits) - 1
    }

    /// What `as` makes of an integer.
    pub(crate) fn wrapped(self, value: i128) -> i128 {
        let spare = 128 - 8 * self.size();
        if self.is_signed() { value << spare >> spare } else { ((value as u128) << spare >> spare) as i128 }
    }

    /// # Safety
    /// An integer of this type is at the address.
    pub(crate) unsafe fn read(self, at: *const u8) -> i128 {
        // SAFETY: as the caller promises.
        self.wrapped(unsafe {
            match self.size() {
                1 => at.read().into(),
                2 => at.cast::<u16>().read().into(),
                4 => at.cast::<u32>().read().into(),
                _ => at.cast::<u64>().read().into(),
            }
        })
    }

    pub(crate) const fn is_signed(self) -> bool {
        !matches!(self, Number::U8 | Number::U16 | Number::U32 | Number::U64)
    }
}
