//! The shapes of windows that are not boxes.

use crate::arguments::{PerAxis, require};
use hcv::prelude::*;

/// The most pixels in the box around a window whose every pixel is visited.
pub(super) const LARGEST_WINDOW: usize = 1 << 16;

pub(super) fn is_small(radius: [usize; 3]) -> bool {
    radius.iter().all(|&radius| radius < LARGEST_WINDOW)
        && radius.iter().map(|&radius| 2 * radius as u64 + 1).product::<u64>() <= LARGEST_WINDOW as u64
}

/// A disc, or with a radius in z a ball, as a structuring element: 255 within the radius of the middle, and 0 beyond.
#[must_use]
#[track_caller]
pub fn ball(radius: impl PerAxis<usize>) -> Image<u8> {
    let radius = radius.per_axis();
    require!(is_small(radius), [1, 1], "`ball` spans up to {LARGEST_WINDOW} pixels, but has a radius of {radius:?}");
    // Over a common denominator, so that a pixel exactly on the surface is inside.
    let whole: usize = radius.iter().map(|&radius| radius.max(1)).product();
    Image::from_fn(radius.map(|radius| 2 * radius + 1), |x, y, z| {
        let squares = [x, y, z].into_iter().zip(radius).map(|(at, r)| (at.abs_diff(r) * whole / r.max(1)).pow(2));
        if squares.sum::<usize>() <= whole * whole { 255 } else { 0 }
    })
}

/// From the middle of an element to each of its pixels that is not 0.
pub(super) fn offsets(element: &Image<u8>) -> Result<Vec<[i32; 3]>, String> {
    let Shape { width, height, depth } = element.shape();
    if width.saturating_mul(height).saturating_mul(depth) > LARGEST_WINDOW {
        return Err(format!("takes an element of up to {LARGEST_WINDOW} pixels, but has {}", element.shape()));
    }
    let pixels = hcv::uncancelled(|| element.pixels()).map_err(|error| format!("has no element: {error}"))?;
    let from_middle = |at: usize, side: usize| (at % side) as i32 - (side / 2) as i32;
    let offset = |i| [from_middle(i, width), from_middle(i / width, height), from_middle(i / width / height, depth)];
    let offsets = Vec::from_iter((0..pixels.len()).filter(|&i| pixels[i] != 0).map(offset));
    if offsets.is_empty() { Err("needs an element with a pixel that is not 0".into()) } else { Ok(offsets) }
}
