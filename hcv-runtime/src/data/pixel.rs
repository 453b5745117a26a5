//! What an image can hold.

use crate::kernel::fold::Reducible;
use crate::kernel::ops::{Arithmetic, Cast, Width};
use std::fmt::Debug;
use std::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Rem, RemAssign, Sub, SubAssign};

/// A [`Scalar`], or an array of one. Sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a pixel type",
    label = "a pixel is one of `u8` to `i64`, `f32` and `f64`, or an array of one"
)]
pub trait Pixel: Reducible + PartialEq + Debug {}

/// One of `u8`, `i8`, `u16`, `i16`, `u32`, `i32`, `u64`, `i64`, `f32` and `f64`. Sealed.
pub trait Scalar:
    Pixel
    + PartialOrd
    + Default
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Rem<Output = Self>
    + AddAssign
    + SubAssign
    + MulAssign
    + DivAssign
    + RemAssign
    + Width
    + Arithmetic<Self>
    + Cast
{
    /// 0
    const ZERO: Self;
    /// 1
    const ONE: Self;
    /// The type's own `MIN`, which for a float is finite.
    const MIN: Self;
    /// The type's own `MAX`, which for a float is finite.
    const MAX: Self;

    /// `self as U`
    #[must_use]
    #[inline]
    fn cast<U: Scalar>(self) -> U {
        Self::cast_to(self)
    }
}

macro_rules! scalars {
    ($($ty:ty)+) => {$(
        #[diagnostic::do_not_recommend]
        impl Pixel for $ty {}
        impl Scalar for $ty {
            const ZERO: Self = 0 as $ty;
            const ONE: Self = 1 as $ty;
            const MIN: Self = <$ty>::MIN;
            const MAX: Self = <$ty>::MAX;
        }
    )+};
}
scalars!(u8 i8 u16 i16 u32 i32 u64 i64 f32 f64);

#[diagnostic::do_not_recommend]
impl<T: Scalar, const N: usize> Pixel for [T; N] {}
