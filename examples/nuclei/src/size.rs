//! How large a typical nucleus is, from the discs that fit in a rough mask.

use crate::mask::mask;
use crate::segment::summit;
use crate::tiling::{Rect, Tiling};
use hcv::prelude::*;
use hcv_vision::distance_transform;

/// The largest hole that is filled before the nuclei's size is known, as a share of the window.
const ROUGH_HOLE: f32 = 0.001;
/// An image that is not held is measured in windows of this side.
const WINDOW: usize = 1024;
/// The search ends after this many windows, once the squares of the radii add up to `ENOUGH`.
const FEWEST_WINDOWS: usize = 8;
const ENOUGH: f64 = 2e5;

/// The median by area, which specks do not move.
pub fn typical_radius(smooth: &Image<f32>, level: &Value<f32>, is_held: bool) -> Result<Option<f32>, hcv::Error> {
    let tiling = Tiling::new(Rect::new([0; 2], smooth.shape()), if is_held { usize::MAX } else { WINDOW }, 0);
    // Multiples of the golden ratio scatter the first windows over the image.
    let mut order = Vec::from_iter(0..tiling.count());
    order.sort_by_key(|&index| (index as u32).wrapping_mul(0x9e37_79b9));
    let (mut radii, mut squares) = (Vec::new(), 0.0);
    for (seen, index) in order.into_iter().enumerate() {
        if seen >= FEWEST_WINDOWS && squares >= ENOUGH {
            break;
        }
        radii.extend(discs(&tiling.tile(index).window.cut(smooth), level).pixels()?.iter().filter(|&&r| r > 0.0));
        radii.sort_unstable_by(f32::total_cmp);
        squares = radii.iter().map(|&radius| f64::from(radius * radius)).sum();
    }
    let mut rest = squares / 2.0;
    Ok(radii.into_iter().find(|radius| {
        rest -= f64::from(radius * radius);
        rest <= 0.0
    }))
}

/// The radius at the centre of each disc, and 0 elsewhere.
fn discs(smooth: &Image<f32>, level: &Value<f32>) -> Image<f32> {
    let Shape { width, height, .. } = smooth.shape();
    // No size is known yet, so there are no surroundings to outshine.
    let rough = mask(smooth, smooth, level, ROUGH_HOLE * (width * height) as f32);
    summit::apply(&distance_transform(&rough, 1.0))
}
