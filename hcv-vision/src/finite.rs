//! Pixels that are not ordinary numbers: NaN, the infinities, and the huge values that mark missing data.

use crate::order::{greater, lesser};
use crate::rounding::is_float;
use hcv::prelude::*;

/// 2^64, from which a square overflows an `f32`.
const NO_DATA: f32 = 1.844_674_4e19;

#[helper]
#[allow(clippy::eq_op)]
pub(crate) fn is_nan<T: Scalar>(v: T) -> bool {
    v != v
}

#[helper]
pub(crate) fn is_finite<T: Scalar>(v: T) -> bool {
    (T::MIN <= v) & (v <= T::MAX)
}

/// The nearest finite value, for a mean of finite pixels that rounding has carried too far.
#[helper]
pub(crate) fn capped<T: Scalar>(v: T) -> T {
    greater(lesser(v, T::MAX), T::MIN)
}

/// The value to multiply by `weight`: 0 if that is 0, since the product would be NaN for a pixel that is not finite.
#[helper]
pub(crate) fn weighed<T: Scalar, R: Scalar>(v: T, weight: R) -> R {
    if is_float::<T>() & (weight == R::ZERO) { R::ZERO } else { v.cast() }
}

/// False for a float that is not finite, or is as large as the values that files use for missing data.
#[helper]
pub(crate) fn is_data<T: Scalar>(v: T) -> bool {
    !is_float::<T>() | (v.cast::<f32>().abs() < NO_DATA)
}
