//! Kernels of every pattern.

use crate::helpers::{gcd, peak, row_sum, smooth};
use hcv::prelude::*;

/// A colour.
pub type Rgb = [u8; 3];

const RADIUS: i32 = 1;

/// The brightest channel, scaled.
#[map]
#[must_use]
pub fn value(colour: Rgb, #[param] gain: f32) -> f32 {
    f32::from(peak(colour)) * gain
}

/// The colour in reverse, and its class.
#[map]
#[must_use]
pub fn classify([r, g, b]: Rgb) -> (Rgb, u8) {
    const DARK: u8 = 16;
    let class = match r {
        0..DARK => 0,
        level if level > g => 1,
        _ => 2,
    };
    ([b, g, r], class)
}

/// A table, mirrored.
#[map]
#[must_use]
pub fn flip<T: Pixel>(p: Pos, t: Table<T>) -> T {
    t.at(p.width - 1 - p.x, p.y)
}

/// Every other pixel of a blur.
#[stencil(radius = RADIUS, stride = 2, fast_math)]
#[must_use]
pub fn shrink(w: Window<f32>) -> f32 {
    smooth(w) + w.at(0, 1).exp()
}

/// A box filter along rows.
#[stencil(radius = (reach, 0))]
#[must_use]
pub fn box_sum<T: Scalar>(w: Window<T>, #[param] reach: i32) -> T {
    row_sum(w, reach)
}

/// The divisor that all pixels share.
#[mapreduce(combine = gcd, identity = 0)]
#[must_use]
pub fn common_divisor(v: u32) -> u32 {
    v
}

/// The sum, and the sum of squares.
#[mapreduce(sum)]
#[must_use]
pub fn moments(v: f32) -> [f32; 2] {
    [v, v * v]
}

/// How often each level occurs.
#[mapreduce(sum, by_key)]
#[must_use]
pub fn histogram(v: u8) -> (u32, u32) {
    (v.into(), 1)
}

/// The sum of the column so far.
#[scan(axis = y, init = 0)]
#[must_use]
pub fn running_sum(sum: u32, v: u8) -> (u32, u32) {
    let sum = sum + u32::from(v);
    (sum, sum)
}

/// The state of [`last_peak()`], and its output.
pub type Step = (u8, u8);

/// The greatest value from here to the end of the row.
#[scan(axis = x, init = 0, rev)]
#[must_use]
pub fn last_peak(peak: u8, v: u8) -> Step {
    (peak.max(v), peak.max(v))
}

/// The two halves of a byte.
pub type Nibbles = (u8, u8);

/// Splits each pixel, at twice the size.
///
/// # Results
///
/// The high half comes first in [`Nibbles`].
#[stencil(radius = 0, upsample = 2)]
#[must_use]
pub fn enlarged_nibbles(w: Window<u8>) -> Nibbles {
    (w.center() >> 4, w.center() & 15)
}

#[map]
fn invert(v: u8) -> u8 {
    !v
}

/// A private kernel that is only ever applied.
#[must_use]
pub fn negative(image: &Image<u8>) -> Image<u8> {
    invert::apply(image)
}
