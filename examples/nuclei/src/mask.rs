//! The pixels that belong to some nucleus.

use crate::runs::{by_label, runs};
use hcv::prelude::*;
use hcv_vision::{Connectivity, label};

/// Where `brightness` is above both `level` and `surroundings`, with holes of up to `largest_hole` pixels filled.
///
/// Larger holes stay, or a gland's ring of nuclei, or the bright rim of a well, would swallow all that is within it.
pub fn mask(brightness: &Image<f32>, surroundings: &Image<f32>, level: &Value<f32>, largest_hole: f32) -> Image<u8> {
    let gaps = label(&unstained::apply(brightness, surroundings, level), Connectivity::Four);
    let shape = gaps.shape();
    let outside = gaps.try_on_host(shape, move |gaps: &[u32], outside: &mut [u8]| {
        let runs = runs(gaps, shape.width, |&gap| gap)?;
        let mut areas = by_label(&runs, |_| 0)?;
        runs.iter().for_each(|(run, gap)| areas[*gap] += run.len());
        runs.into_iter().for_each(|(run, gap)| outside[run].fill(u8::from(areas[gap] as f32 > largest_hole)));
        Ok(())
    });
    inside::apply(&outside, brightness, level)
}

/// The second test drops the glow around a bright nucleus, and the dim seam between two.
#[map]
fn unstained(v: f32, surroundings: f32, #[param] level: f32) -> u8 {
    (v <= level || v < surroundings) as u8
}

/// A hole that is as dark as the background lies between nuclei, and not within one.
#[map]
fn inside(is_outside: u8, v: f32, #[param] level: f32) -> u8 {
    (is_outside == 0 && v > 0.5 * level) as u8
}
