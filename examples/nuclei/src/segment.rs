//! From an evenly lit image to labels. Every length is a share of the nuclei's radius.

use crate::level::Levels;
use crate::mask::mask;
use crate::merge::merge_basins;
use crate::outline::trim;
use hcv::prelude::*;
use hcv_vision::Connectivity::{Eight, Four};
use hcv_vision::{distance_transform, gaussian, label, watershed};

/// The sigma that removes texture and keeps outlines.
const DETAIL: f32 = 0.15;
/// The mask is too wide by at most that sigma and this many pixels.
const RIM: f32 = 1.5;
/// What is below this share of a typical nucleus's area is debris.
const SMALLEST_AREA: f32 = 0.1;

/// `lifted` is NaN where nothing was seen, and `filled` is the same with a guess there.
pub fn labels(
    lifted: &Image<f32>,
    filled: &Image<f32>,
    surroundings: &Image<f32>,
    levels: &Levels,
    radius: f32,
) -> Image<u32> {
    let (detail, area) = ((DETAIL * radius).max(0.6), std::f32::consts::PI * radius * radius);
    let mask = mask(&gaussian(filled, detail), surroundings, &levels.nucleus, area);
    let thickness = gaussian(&distance_transform(&mask, 1.0), detail);
    let markers = label(&marker::apply(&summit::apply(&thickness), &mask), Eight);
    let basins = watershed(&negated::apply(&thickness), &markers, Some(&mask), Four);
    let nuclei = merge_basins(&basins, &thickness, (SMALLEST_AREA * area).max(5.0));
    trim(&nuclei, &thickness, lifted, &levels.ground, detail + RIM)
}

/// The value where no neighbour is higher, and 0 elsewhere.
#[stencil(radius = 1)]
pub fn summit(w: Window<f32>) -> f32 {
    let mut is_highest = true;
    for dy in -1..=1 {
        for dx in -1..=1 {
            is_highest &= w.center() >= w.at(dx, dy);
        }
    }
    if is_highest { w.center() } else { 0.0 }
}

#[map]
fn marker(summit: f32, mask: u8) -> u8 {
    if summit > 0.0 { mask } else { 0 }
}

#[map]
fn negated(v: f32) -> f32 {
    -v
}
