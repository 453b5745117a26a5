//! What weighted sums of floats need so that they neither spread a NaN nor overflow on their way to a mean.

use crate::finite::{capped, is_finite, weighed};
use crate::rounding::multiply_add;
use hcv::prelude::*;

/// How far from 1 the rounded weights of a mean may add up.
const SLACK: f64 = 1e-4;

/// `sum + v * weight`. With `SKIPS`, a weight of 0 adds nothing even if `v` is not finite.
#[helper]
pub(super) fn add_unrolled<const SKIPS: bool>(sum: f32, v: f32, weight: f32) -> f32 {
    let more = v.mul_add(weight, sum);
    if SKIPS & (weight == 0.0) { sum } else { more }
}

/// The same in a loop, where a choice between sums takes twice as long as one between pixels.
#[helper]
pub(super) fn add_looped<R: Scalar, const SKIPS: bool>(sum: R, v: R, weight: R) -> R {
    multiply_add(if SKIPS { weighed::<R, R>(v, weight) } else { v }, weight, sum)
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
