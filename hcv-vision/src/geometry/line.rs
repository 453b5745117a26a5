//! Where the pixels of a resized axis lie on the old one.

use crate::rounding::is_float;
use hcv::in_default_float_mode;
use hcv::prelude::*;

/// The line `index * scale + offset`.
#[derive(Clone, Copy, Data)]
pub(super) struct Line {
    scale: f32,
    /// What rounding took from the scale.
    lost: f32,
    offset: f32,
    /// Centres lie on multiples of `0.5 / to`. This is half of that, and more than rounding moves them.
    slack: f32,
}

/// Each new pixel's centre.
pub(super) fn centres(from: usize, to: usize) -> Line {
    line(from, to, |from, to| 0.5 * (from / to) - 0.5)
}

/// The old pixel that holds each new centre. The slack settles a tie whichever way it was rounded.
pub(super) fn holders(from: usize, to: usize) -> Line {
    line(from, to, |from, to| (0.5 * from + 0.25) / to)
}

fn line(from: usize, to: usize, offset: fn(f64, f64) -> f64) -> Line {
    in_default_float_mode(|| {
        let (from, to) = (from as f64, to as f64);
        let scale = from / to;
        let lost = (scale - f64::from(scale as f32)) as f32;
        Line { scale: scale as f32, lost, offset: offset(from, to) as f32, slack: (0.25 / to) as f32 }
    })
}

/// A line's value as a pixel and the distance from it. One `f32` would leave too few bits for the distance.
#[helper]
pub(super) fn locate(index: i32, Line { scale, lost, offset, .. }: Line) -> (i32, f32) {
    let index = index as f32;
    let whole = (index * scale).floor();
    let rest = index.mul_add(scale, -whole) + index.mul_add(lost, offset);
    ((whole + rest.floor()) as i32, rest - rest.floor())
}

/// As [`locate`]. Among floats, a centre that lies on a pixel does so exactly, and gives its neighbours no weight.
#[helper]
pub(super) fn locate_centre<C: Scalar>(index: i32, line: Line) -> (i32, f32) {
    let (pixel, share) = locate(index, line);
    let is_on_pixel = is_float::<C>() & (share < line.slack);
    let is_on_next = is_float::<C>() & (share > 1.0 - line.slack);
    (pixel + is_on_next as i32, if is_on_pixel | is_on_next { 0.0 } else { share })
}

/// Locates the columns once, since every row has the same.
#[map]
pub(super) fn locate_all<C: Scalar>(p: Pos, #[param] line: Line) -> (i32, f32) {
    locate_centre::<C>(p.x, line)
}
