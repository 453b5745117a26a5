//! Where the pixels of a resized axis lie on the old one.

use hcv::prelude::*;

/// The line `index * scale + offset`, as `[scale, what rounding took from it, offset]`.
pub(super) type Line = [f32; 3];

fn line(scale: f64, offset: f64) -> Line {
    [scale as f32, (scale - f64::from(scale as f32)) as f32, offset as f32]
}

/// Each new pixel's first edge, counted from the old axis's.
pub(super) fn edges(from: usize, to: usize) -> Line {
    line(from as f64 / to as f64, 0.0)
}

/// Each new pixel's centre.
pub(super) fn centres(from: usize, to: usize) -> Line {
    let scale = from as f64 / to as f64;
    line(scale, 0.5 * scale - 0.5)
}

/// The old pixel that holds each new centre. Centres lie on multiples of `0.5 / to`, so half of that settles a tie
/// whichever way it was rounded.
pub(super) fn holders(from: usize, to: usize) -> Line {
    line(from as f64 / to as f64, (0.5 * from as f64 + 0.25) / to as f64)
}

/// A line's value as a pixel and the distance from it. One `f32` would leave too few bits for the distance.
#[helper]
pub(super) fn locate(index: i32, [scale, lost, offset]: Line) -> (i32, f32) {
    let index = index as f32;
    let whole = (index * scale).floor();
    let rest = index.mul_add(scale, -whole) + index.mul_add(lost, offset);
    ((whole + rest.floor()) as i32, rest - rest.floor())
}
