//! Values between pixels.

use crate::finite::is_finite;
use crate::order::{greater, lesser};
use crate::rounding::{is_float, multiply_add, rounded};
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
    /// A triangle that widens as the image shrinks, so that it does not alias. Only for `resize`.
    ///
    /// It reads nothing outside the image, and gives the weight of what is missing to the other pixels. Bytes are
    /// within 0.52 of the exact result, so a tie may go either way.
    Triangle,
    /// As [`Triangle`](Self::Triangle), with Lanczos' filter of three lobes. It is sharper, and overshoots at edges.
    Lanczos,
}

/// The slope of the cubic at a distance of 1.
pub(super) const KEYS: f32 = -0.75;

/// The weights of the pixels at -1, 1 and 2, for a position from 0 to 1. The pixel at 0 has the rest.
#[helper]
fn cubic_weights(t: f32) -> [f32; 3] {
    let u = 1.0 - t;
    [KEYS * t * u * u, u.mul_add(KEYS + 2.0, -KEYS - 3.0).mul_add(u * u, 1.0), KEYS * u * t * t]
}

/// `share` of the way from `a` to `b`, in an image of `C`s. Only one of floats can hold what needs care.
#[helper]
pub(super) fn mix<C: Scalar, R: Scalar>(a: R, b: R, share: f32) -> R {
    let step = b - a;
    let stepped = multiply_add(step, share.cast(), a);
    if !is_float::<C>() {
        return stepped;
    }
    // A step from an infinity, or across the whole range, would give a wrong value.
    let summed = multiply_add(b, share.cast(), a * (1.0 - share).cast());
    let mixed = if is_finite(stepped) { stepped } else { summed };
    if share == 0.0 { a } else { mixed }
}

/// As steps from `b`, so that the weights' rounding leaves a flat image flat.
#[helper]
pub(super) fn mix_four<C: Scalar, R: Scalar>([a, b, c, d]: [R; 4], share: f32) -> R {
    let [before, next, after] = cubic_weights(share);
    let mixed =
        multiply_add(d - b, after.cast(), multiply_add(c - b, next.cast(), multiply_add(a - b, before.cast(), b)));
    if is_float::<C>() & (share == 0.0) { b } else { mixed }
}

/// The pixel at or before a coordinate, and the distance from it. NaN lies far before the image.
#[helper]
fn locate(at: f32) -> (i32, f32) {
    // Beyond every image, with room for the neighbours' coordinates.
    const FAR: f32 = (1 << 30) as f32;
    let bounded = lesser(greater(at, -FAR), FAR);
    (bounded.floor() as i32, bounded - bounded.floor())
}

#[helper]
fn closest(at: f32) -> i32 {
    // Doubling is exact, where adding a half is not. NaN lies far before the image.
    let halves = greater(at + at, f32::MIN).floor() as i32;
    (halves >> 1) + (halves & 1)
}

#[helper]
fn bilinear<T: Scalar, R: Scalar>(source: Table<T>, x: f32, y: f32, z: i32) -> R {
    let ((x, across), (y, down)) = (locate(x), locate(y));
    let upper = mix::<T, R>(source.at3(x, y, z).cast(), source.at3(x + 1, y, z).cast(), across);
    let lower = mix::<T, R>(source.at3(x, y + 1, z).cast(), source.at3(x + 1, y + 1, z).cast(), across);
    mix::<T, R>(upper, lower, down)
}

#[helper]
fn cubic_row<T: Scalar, R: Scalar>(source: Table<T>, x: i32, y: i32, z: i32, across: f32) -> R {
    mix_four::<T, R>([-1, 0, 1, 2].map(|dx| source.at3(x + dx, y, z).cast()), across)
}

#[helper]
fn bicubic<T: Scalar, R: Scalar>(source: Table<T>, x: f32, y: f32, z: i32) -> R {
    let ((x, across), (y, down)) = (locate(x), locate(y));
    mix_four::<T, R>([-1, 0, 1, 2].map(|dy| cubic_row(source, x, y + dy, z, across)), down)
}

#[helper]
#[allow(clippy::extra_unused_type_parameters)]
pub(super) fn nearest<T: Scalar, R: Scalar>(source: Table<T>, x: f32, y: f32, slice: i32) -> T {
    source.at3(closest(x), closest(y), slice)
}

#[helper]
pub(super) fn linear<T: Scalar, R: Scalar>(source: Table<T>, x: f32, y: f32, slice: i32) -> T {
    rounded(bilinear::<T, R>(source, x, y, slice))
}

#[helper]
pub(super) fn cubic<T: Scalar, R: Scalar>(source: Table<T>, x: f32, y: f32, slice: i32) -> T {
    rounded(bicubic::<T, R>(source, x, y, slice))
}

#[helper]
pub(super) fn nearest_3d<T: Scalar, R: Scalar>(source: Table<T>, x: f32, y: f32, z: f32) -> T {
    nearest::<T, R>(source, x, y, closest(z))
}

#[helper]
pub(super) fn linear_3d<T: Scalar, R: Scalar>(source: Table<T>, x: f32, y: f32, z: f32) -> T {
    let (z, through) = locate(z);
    rounded(mix::<T, R>(bilinear(source, x, y, z), bilinear(source, x, y, z + 1), through))
}

#[helper]
pub(super) fn cubic_3d<T: Scalar, R: Scalar>(source: Table<T>, x: f32, y: f32, z: f32) -> T {
    let (z, through) = locate(z);
    let (mut a, mut b, mut c, mut d, mut slice) = (R::ZERO, R::ZERO, R::ZERO, R::ZERO, z - 1);
    // Not `for`, which would be unrolled into 64 reads.
    while slice <= z + 2 {
        (a, b, c, d, slice) = (b, c, d, bicubic(source, x, y, slice), slice + 1);
    }
    rounded(mix_four::<T, R>([a, b, c, d], through))
}
