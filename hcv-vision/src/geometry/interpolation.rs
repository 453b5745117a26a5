//! Values between pixels.

use crate::rounding::saturate;
use hcv::prelude::*;

/// How a value between pixels is found.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Interpolation {
    /// The nearest pixel, and the later one at a tie. It makes no new values, so it suits labels.
    Nearest,
    /// From two pixels on each axis.
    #[default]
    Linear,
    /// From four pixels on each axis, by Keys' cubic with a = -0.75.
    Cubic,
    /// The mean of the area that the new pixel covers, which shrinks without aliasing. Only for `resize`.
    Area,
}

/// The weights of the pixels at -1, 0, 1 and 2, for a position from 0 to 1.
#[helper]
pub(super) fn cubic_weights(t: f32) -> [f32; 4] {
    const A: f32 = -0.75;
    let u = 1.0 - t;
    let (before, after) = (A * t * u * u, A * u * t * t);
    let near = t.mul_add(A + 2.0, -A - 3.0).mul_add(t * t, 1.0);
    [before, near, 1.0 - before - near - after, after]
}

#[helper]
pub(super) fn mix(a: f32, b: f32, share: f32) -> f32 {
    (b - a).mul_add(share, a)
}

#[helper]
pub(super) fn mix_four(weights: [f32; 4], a: f32, b: f32, c: f32, d: f32) -> f32 {
    d.mul_add(weights[3], c.mul_add(weights[2], b.mul_add(weights[1], a * weights[0])))
}

/// The pixel at or before a coordinate, and the distance from it. NaN lies far before the image.
#[helper]
fn locate(at: f32) -> (i32, f32) {
    // Beyond every image, with room for the neighbours' coordinates.
    const FAR: f32 = (1 << 30) as f32;
    let raised = if at > -FAR { at } else { -FAR };
    let bounded = if raised < FAR { raised } else { FAR };
    (bounded.floor() as i32, bounded - bounded.floor())
}

#[helper]
fn closest(at: f32) -> i32 {
    let (pixel, rest) = locate(at);
    pixel + (rest >= 0.5) as i32
}

#[helper]
fn bilinear<T: Scalar>(source: Table<T>, x: f32, y: f32, z: i32) -> f32 {
    let ((x, across), (y, down)) = (locate(x), locate(y));
    let upper = mix(source.at3(x, y, z).cast(), source.at3(x + 1, y, z).cast(), across);
    let lower = mix(source.at3(x, y + 1, z).cast(), source.at3(x + 1, y + 1, z).cast(), across);
    mix(upper, lower, down)
}

#[helper]
fn bicubic<T: Scalar>(source: Table<T>, x: f32, y: f32, z: i32) -> f32 {
    let ((x, across), (y, down)) = (locate(x), locate(y));
    let (across, down) = (cubic_weights(across), cubic_weights(down));
    let mut sum = 0.0;
    for row in 0..4 {
        let y = y + row - 1;
        let (a, b) = (source.at3(x - 1, y, z).cast(), source.at3(x, y, z).cast());
        let (c, d) = (source.at3(x + 1, y, z).cast(), source.at3(x + 2, y, z).cast());
        sum = mix_four(across, a, b, c, d).mul_add(down[row as usize], sum);
    }
    sum
}

#[helper]
pub(super) fn nearest<T: Scalar>(source: Table<T>, x: f32, y: f32, slice: i32) -> T {
    source.at3(closest(x), closest(y), slice)
}

#[helper]
pub(super) fn linear<T: Scalar>(source: Table<T>, x: f32, y: f32, slice: i32) -> T {
    saturate(bilinear(source, x, y, slice))
}

#[helper]
pub(super) fn cubic<T: Scalar>(source: Table<T>, x: f32, y: f32, slice: i32) -> T {
    saturate(bicubic(source, x, y, slice))
}

#[helper]
pub(super) fn nearest_3d<T: Scalar>(source: Table<T>, x: f32, y: f32, z: f32) -> T {
    nearest(source, x, y, closest(z))
}

#[helper]
pub(super) fn linear_3d<T: Scalar>(source: Table<T>, x: f32, y: f32, z: f32) -> T {
    let (z, through) = locate(z);
    saturate(mix(bilinear(source, x, y, z), bilinear(source, x, y, z + 1), through))
}

#[helper]
pub(super) fn cubic_3d<T: Scalar>(source: Table<T>, x: f32, y: f32, z: f32) -> T {
    let (z, through) = locate(z);
    let (weights, mut sum, mut slice) = (cubic_weights(through), 0.0, 0);
    // Not `for`, which would be unrolled into 64 reads.
    while slice < 4 {
        sum = bicubic(source, x, y, z + slice - 1).mul_add(weights[slice as usize], sum);
        slice += 1;
    }
    saturate(sum)
}
