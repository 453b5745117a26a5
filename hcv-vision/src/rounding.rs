//! From computed values back to pixels.

use hcv::prelude::*;

/// Folds to a constant for each `T`.
#[helper]
pub(crate) fn is_float<T: Scalar>() -> bool {
    0.5f32.cast::<T>() != T::ZERO
}

/// The nearest `T`, with ties to even. NaN gives an integer 0. Your own kernels can call it.
#[helper]
pub fn saturate<T: Scalar>(value: f32) -> T {
    if is_float::<T>() { value.cast() } else { value.round_ties_even().cast() }
}

/// The value of full intensity: an integer type's largest, or 1 for a float.
#[helper]
pub(crate) fn full_scale<T: Scalar>() -> f32 {
    if is_float::<T>() { 1.0 } else { T::MAX.cast() }
}
