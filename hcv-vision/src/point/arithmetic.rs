//! Arithmetic on two images of one shape.

use crate::arguments::require;
use crate::channels::Channels;
use crate::order::extreme;
use crate::rounding::{is_float, saturate};
use hcv::prelude::*;

#[track_caller]
fn each_pair<P: Channels>(
    name: &str,
    [a, b]: [&Image<P>; 2],
    operator: impl Fn(&Image<P::Channel>, &Image<P::Channel>) -> Image<P::Channel>,
) -> Image<P> {
    let (shape, other) = (a.shape(), b.shape());
    require!(shape == other, shape, "`{name}` needs images of one shape, but has {shape} and {other}");
    let (a, b) = (P::split(a), P::split(b));
    P::merge(|channel| operator(&a[channel], &b[channel]))
}

#[map]
fn sum<T: Scalar>(a: T, b: T) -> T {
    if is_float::<T>() {
        a + b
    } else if b < T::ZERO {
        extreme::<T, true>(a, T::MIN - b) + b
    } else {
        extreme::<T, false>(a, T::MAX - b) + b
    }
}

/// `a + b`. Integers saturate.
#[must_use]
#[track_caller]
pub fn add<P: Channels>(a: &Image<P>, b: &Image<P>) -> Image<P> {
    each_pair("add", [a, b], sum::apply)
}

#[helper]
fn saturating_sub<T: Scalar>(a: T, b: T) -> T {
    if is_float::<T>() {
        a - b
    } else if b < T::ZERO {
        extreme::<T, false>(a, T::MAX + b) - b
    } else {
        extreme::<T, true>(a, T::MIN + b) - b
    }
}

#[map]
fn difference<T: Scalar>(a: T, b: T) -> T {
    saturating_sub(a, b)
}

/// `a - b`. Integers saturate.
#[must_use]
#[track_caller]
pub fn subtract<P: Channels>(a: &Image<P>, b: &Image<P>) -> Image<P> {
    each_pair("subtract", [a, b], difference::apply)
}

#[map]
fn distance<T: Scalar>(a: T, b: T) -> T {
    if a < b { saturating_sub(b, a) } else { saturating_sub(a, b) }
}

/// `|a - b|`. Signed integers saturate.
#[must_use]
#[track_caller]
pub fn abs_diff<P: Channels>(a: &Image<P>, b: &Image<P>) -> Image<P> {
    each_pair("abs_diff", [a, b], distance::apply)
}

#[map]
fn either<T: Scalar, const GREATEST: bool>(a: T, b: T) -> T {
    extreme::<T, GREATEST>(a, b)
}

/// The lesser of `a` and `b`, and `b` if either is NaN.
#[must_use]
#[track_caller]
pub fn minimum<P: Channels>(a: &Image<P>, b: &Image<P>) -> Image<P> {
    each_pair("minimum", [a, b], either::<_, false>::apply)
}

/// The greater of `a` and `b`, and `b` if either is NaN.
#[must_use]
#[track_caller]
pub fn maximum<P: Channels>(a: &Image<P>, b: &Image<P>) -> Image<P> {
    each_pair("maximum", [a, b], either::<_, true>::apply)
}

#[map]
fn product<T: Scalar>(a: T, b: T, #[param] scale: f32) -> T {
    saturate(a.cast::<f32>() * b.cast::<f32>() * scale)
}

/// `a * b * scale`, computed in `f32`.
#[must_use]
#[track_caller]
pub fn multiply<P: Channels>(a: &Image<P>, b: &Image<P>, scale: f32) -> Image<P> {
    require!(scale.is_finite(), a.shape(), "`multiply` needs a finite scale, but has {scale}");
    each_pair("multiply", [a, b], |a, b| product::apply(a, b, scale))
}

#[map]
fn quotient<T: Scalar>(a: T, b: T, #[param] scale: f32) -> T {
    if b == T::ZERO && !is_float::<T>() { T::ZERO } else { saturate(a.cast::<f32>() * scale / b.cast::<f32>()) }
}

/// `a * scale / b`, computed in `f32`. An integer divided by 0 gives 0.
#[must_use]
#[track_caller]
pub fn divide<P: Channels>(a: &Image<P>, b: &Image<P>, scale: f32) -> Image<P> {
    require!(scale.is_finite(), a.shape(), "`divide` needs a finite scale, but has {scale}");
    each_pair("divide", [a, b], |a, b| quotient::apply(a, b, scale))
}

#[map]
fn weighted<T: Scalar>(a: T, b: T, #[param] weights: [f32; 2]) -> T {
    saturate(a.cast::<f32>().mul_add(weights[0], b.cast::<f32>() * weights[1]))
}

/// `a * weight_a + b * weight_b`, computed in `f32`.
#[must_use]
#[track_caller]
pub fn blend<P: Channels>(a: &Image<P>, weight_a: f32, b: &Image<P>, weight_b: f32) -> Image<P> {
    require!(
        weight_a.is_finite() && weight_b.is_finite(),
        a.shape(),
        "`blend` needs finite weights, but has {weight_a} and {weight_b}"
    );
    each_pair("blend", [a, b], |a, b| weighted::apply(a, b, [weight_a, weight_b]))
}
