//! What weighted sums of floats need so that they neither spread a NaN nor overflow on their way to a mean.

use crate::finite::{capped, is_finite};
use crate::rounding::multiply_add;
use hcv::prelude::*;

/// How far from 1 the rounded weights of a mean may add up.
const SLACK: f64 = 1e-4;

/// `sum + v * weight`. With `SKIPS`, a weight of 0 adds nothing even if `v` is not finite.
#[helper]
pub(super) fn add_weighted<R: Scalar, const SKIPS: bool>(sum: R, v: R, weight: R) -> R {
    let more = multiply_add(v, weight, sum);
    if SKIPS & (weight == R::ZERO) { sum } else { more }
}

pub(super) fn is_mean(mut weights: impl Iterator<Item = f64>) -> bool {
    let total = weights.try_fold(0.0, |total, weight| (weight >= 0.0).then_some(total + weight));
    total.is_some_and(|total| (total - 1.0).abs() < SLACK)
}

/// Whether rounding carries a mean of the largest `R` to infinity. If not, it carries no other mean there either.
pub(super) fn can_overflow<R: Scalar>(weights: impl Iterator<Item = f64>) -> bool {
    !is_finite(weights.fold(R::ZERO, |sum, weight| multiply_add(R::MAX, weight.cast(), sum)))
}

/// A mean that could overflow is taken with half of each weight, which changes no digit, and ends here.
#[map]
pub(super) fn doubled<R: Scalar>(half: R) -> R {
    if is_finite(half) { capped(half + half) } else { half }
}
