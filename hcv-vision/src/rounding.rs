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
