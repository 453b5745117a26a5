//! The kernels of the conversions. Every type becomes a float first, so that few of them need compiling.

use hcv::prelude::*;

#[map]
pub fn widened<T: Scalar, F: Scalar>(grey: T) -> F {
    grey.cast()
}

#[map]
pub fn without_alpha<T: Scalar>([grey, _]: [T; 2]) -> f32 {
    grey.cast()
}

#[map]
pub fn colours<T: Scalar, const N: usize>(pixel: [T; N]) -> [f32; 3] {
    [pixel[0].cast(), pixel[1].cast(), pixel[2].cast()]
}

#[map]
pub fn thrice<T: Scalar>(grey: T) -> [T; 3] {
    [grey; 3]
}

/// BT.601. Whole weights keep a grey that is stored as colour exact.
#[helper]
pub fn luma([r, g, b]: [f64; 3]) -> f64 {
    if r == g && g == b { r } else { (299.0 * r + 587.0 * g + 114.0 * b) / 1000.0 }
}

#[map]
pub fn luma_of_floats([r, g, b]: [f32; 3]) -> f32 {
    luma([r as f64, g as f64, b as f64]) as f32
}

/// The sum of bytes is exact in `f32`, so this has the bits of [`luma`].
#[map]
pub fn luma_of_bytes([r, g, b]: [f32; 3]) -> f32 {
    (299.0 * r + 587.0 * g + 114.0 * b) / 1000.0
}

/// The least finite value, negated, and the greatest.
#[mapreduce(max)]
pub fn extremes<F: Scalar>(grey: F) -> [f64; 2] {
    finite_ends(grey.cast())
}

#[mapreduce(max)]
pub fn colour_extremes([r, g, b]: [f32; 3]) -> [f64; 2] {
    let (r, g, b) = (finite_ends(r as f64), finite_ends(g as f64), finite_ends(b as f64));
    [r[0].max(g[0]).max(b[0]), r[1].max(g[1]).max(b[1])]
}

#[helper]
fn finite_ends(value: f64) -> [f64; 2] {
    if value.is_finite() { [-value, value] } else { [f64::MIN, f64::MIN] }
}

/// The value that is black, and the levels for each step above it.
#[helper]
pub fn scale([least, greatest]: [f64; 2]) -> [f64; 2] {
    [least, if greatest > least { 255.0 / (greatest - least) } else { 0.0 }]
}

/// The scale of the first of `ranges` that holds the extremes, or else their own. It runs at one position.
#[mapreduce(max)]
pub fn fitting_scale(#[param] extremes: [f64; 2], #[param] ranges: &[[f64; 2]]) -> [f64; 2] {
    let (least, greatest) = (-extremes[0], extremes[1]);
    scale(ranges.iter().copied().find(|range| range[0] <= least && greatest <= range[1]).unwrap_or([least, greatest]))
}

#[helper]
fn level(value: f64, [least, gain]: [f64; 2], flip: u8) -> u8 {
    ((value - least) * gain + 0.5) as u8 ^ flip
}

#[map]
pub fn shown<F: Scalar>(grey: F, #[param] scale: [f64; 2], #[param] flip: u8) -> u8 {
    level(grey.cast(), scale, flip)
}

#[map]
pub fn shown_luma([r, g, b]: [f32; 3], #[param] scale: [f64; 2], #[param] flip: u8) -> u8 {
    level(luma([r as f64, g as f64, b as f64]), scale, flip)
}

#[map]
pub fn shown_colours(colour: [f32; 3], #[param] scale: [f64; 2], #[param] flip: u8) -> [u8; 3] {
    colour.map(|value| level(value as f64, scale, flip))
}

#[map]
pub fn looked_up<P: Pixel>(level: u8, table: Table<P>) -> P {
    table.get(level as i32)
}
