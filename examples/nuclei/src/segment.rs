//! From an evenly lit image to labels. Every length is a share of the nuclei's radius.

use crate::merge::merge_basins;
use hcv::prelude::*;
use hcv_vision::Connectivity::{Eight, Four};
use hcv_vision::{distance_transform, fill_holes, gaussian, label, watershed};

/// The sigma that removes texture and keeps outlines.
const DETAIL: f32 = 0.12;
/// The sigma of the surroundings that a nucleus must outshine.
const SURROUNDINGS: f32 = 0.7;
/// What is below this share of a typical nucleus's area is debris.
const SMALLEST_AREA: f32 = 0.1;

pub fn labels(lifted: &Image<f32>, level: &Value<f32>, radius: f32) -> Image<u32> {
    let detail = (DETAIL * radius).max(0.6);
    let stained = stained::apply(&gaussian(lifted, detail), &gaussian(lifted, SURROUNDINGS * radius), level);
    let mask = fill_holes(&stained, Four);
    let thickness = gaussian(&distance_transform(&mask, 1.0), detail);
    let markers = label(&marker::apply(&summit::apply(&thickness), &mask), Eight);
    let basins = watershed(&negated::apply(&thickness), &markers, Some(&mask), Four);
    merge_basins(&basins, &thickness, (SMALLEST_AREA * std::f32::consts::PI * radius * radius).max(5.0))
}

/// The second test drops the glow around a bright nucleus, and the dim seam between two.
#[map]
fn stained(v: f32, surroundings: f32, #[param] level: f32) -> u8 {
    (v > level && v > surroundings) as u8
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
