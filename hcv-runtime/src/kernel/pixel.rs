//! What an image can hold.

use super::data::Data;
use super::ops::{Arithmetic, Cast, Width};
use super::overload::Primitive;
use super::reducible::Reducible;
use std::fmt::Debug;
use std::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Rem, RemAssign, Sub, SubAssign};

/// What an image can hold: a [`Scalar`] or a `bool`, an array of one, or a struct with
/// [`#[derive(Data)]`](macro@crate::Data) that holds no enum. Do not implement it by hand.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a pixel type",
    label = "a pixel is a number, a `bool`, an array of one such as `[u8; 3]`, or a struct with `#[derive(Data)]`"
)]
pub trait Element: Data {}

/// An [`Element`] that can also be compared, printed and reduced. A struct is one if it is `PartialEq` and `Debug`.
///
/// ```
/// use hcv::prelude::*;
///
/// #[stencil(radius = 1)]
/// fn shift<P: Pixel>(w: Window<P>) -> P {
///     w.at(1, 0)
/// }
///
/// assert_eq!(shift::apply(&Image::from_vec([2, 1], vec![[1u8, 2], [3, 4]])?).pixels()?, [[3, 4]; 2]);
/// # Ok::<(), hcv::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a pixel type",
    label = "use a number, a `bool`, an array of one, or a struct with `#[derive(Data, PartialEq, Debug)]`"
)]
pub trait Pixel: Element + Reducible + PartialEq + Debug {}

/// One of `u8`, `i8`, `u16`, `i16`, `u32`, `i32`, `u64`, `i64`, `f32` and `f64`. Sealed.
///
/// ```
/// use hcv::prelude::*;
///
/// #[map]
/// fn share_of_max<T: Scalar>(v: T) -> f32 {
///     v.cast::<f32>() / T::MAX.cast::<f32>()
/// }
///
/// assert_eq!(share_of_max::apply(&Image::from_vec([2, 1], vec![0u8, 255])?).pixels()?, [0.0, 1.0]);
/// assert_eq!(share_of_max::apply(&Image::from_vec([1, 1], vec![i16::MAX])?).pixels()?, [1.0]);
/// # Ok::<(), hcv::Error>(())
/// ```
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
    + Primitive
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

macro_rules! pixels {
    ($([$($generics:tt)*] $ty:ty),+) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Element for $ty {}
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Pixel for $ty {}
    )+};
}
pixels!([] bool, [const N: usize] [bool; N], [T: Scalar, const N: usize] [T; N]);

macro_rules! scalars {
    ($($ty:ty)+) => {$(
        pixels!([] $ty);
        impl Scalar for $ty {
            const ZERO: Self = 0 as $ty;
            const ONE: Self = 1 as $ty;
            const MIN: Self = <$ty>::MIN;
            const MAX: Self = <$ty>::MAX;
        }
    )+};
}
scalars!(u8 i8 u16 i16 u32 i32 u64 i64 f32 f64);
