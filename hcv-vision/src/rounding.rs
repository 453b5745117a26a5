//! From computed values back to pixels.

use hcv::prelude::*;

/// Folds to a constant for each `T`.
#[helper]
pub(crate) fn is_float<T: Scalar>() -> bool {
    0.5f32.cast::<T>() != T::ZERO
}

/// The nearest `T`, with ties to even. NaN gives an integer 0. Your own kernels can call it.
///
/// ```
/// assert_eq!([-3.0, 2.5, 300.0].map(hcv_vision::saturate::<u8>), [0, 2, 255]);
/// ```
#[helper]
pub fn saturate<T: Scalar>(value: f32) -> T {
    if is_float::<T>() { value.cast() } else { value.round_ties_even().cast() }
}

/// Whether a float type is `f32`. Naming `f64` in a kernel would shut some devices out for every type.
#[helper]
fn is_single<R: Scalar>() -> bool {
    R::MAX.cast::<f32>().is_finite()
}

/// `a * b + c` for either float type, in one instruction for `f32`.
#[helper]
pub(crate) fn multiply_add<R: Scalar>(a: R, b: R, c: R) -> R {
    if is_single::<R>() { a.cast::<f32>().mul_add(b.cast(), c.cast()).cast() } else { a * b + c }
}

/// [`saturate`] from either float type.
#[helper]
pub(crate) fn rounded<R: Scalar, T: Scalar>(value: R) -> T {
    if is_single::<R>() {
        saturate(value.cast())
    } else {
        // Adding 2^52 rounds an `f64`.
        let whole = (1u64 << 52).cast::<R>();
        let shift = if value < R::ZERO { R::ZERO - whole } else { whole };
        let has_fraction = !is_float::<T>() & (value < whole) & (value > R::ZERO - whole);
        if has_fraction { value + shift - shift } else { value }.cast()
    }
}

/// The value of full intensity: an integer type's largest, or 1 for a float.
#[helper]
pub(crate) fn full_scale<T: Scalar>() -> f32 {
    if is_float::<T>() { 1.0 } else { T::MAX.cast() }
}
