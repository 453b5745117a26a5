//! The brightness that parts nuclei from their background, found on a sample of the pixels.

use crate::{quantile, spread, spread_step};
use hcv::prelude::*;
use hcv_vision::otsu;

/// The share of the pixels that hot pixels and shining debris may take.
const OUTLIERS: f32 = 0.01;
/// The background follows the troughs of the noise, so the lowest decile above it measures the noise. In those units,
/// Otsu's threshold of noise alone stays under this.
const WITHIN_NOISE: f32 = 2.5;
/// How far noise reaches above its median, over how far its lowest decile is below: 7 standard deviations, since
/// photon counts have a long tail.
const CRESTS: f32 = 5.5;

/// `lifted` is the brightness above the background.
pub fn level(lifted: &Image<f32>) -> Value<f32> {
    let Shape { width, height, .. } = lifted.shape();
    let count = (width * height).div_ceil(spread_step(width * height));
    let sample = lifted.on_host([count, 1], |values: &[f32], sample: &mut [f32]| {
        sample.iter_mut().zip(spread(values)).for_each(|(place, value)| *place = value);
    });
    let marks = sample.on_host([1, 1], |sample: &[f32], marks: &mut [[f32; 3]]| {
        let mut sample = sample.to_vec();
        marks[0] = [0.1, 0.5, 1.0 - OUTLIERS].map(|share| quantile(&mut sample, share));
    });
    let [of_most, of_all] = [true, false].map(|is_capped| otsu(&root::apply(&sample, &marks, is_capped)));
    chosen::apply(&marks, &of_most, &of_all)
}

/// On roots, a few bright nuclei do not pull the threshold above the dim ones.
#[map]
fn root(v: f32, marks: Table<[f32; 3]>, #[param] is_capped: bool) -> f32 {
    let [_, _, cap] = marks.get(0);
    (if is_capped { v.min(cap) } else { v }).max(0.0).sqrt()
}

/// If only noise is left without the outliers, then they were the nuclei, or there are none.
#[mapreduce(max)]
fn chosen([decile, median, cap]: [f32; 3], #[param] of_most: f32, #[param] of_all: f32) -> f32 {
    let (level, crests) = (of_most * of_most, median + CRESTS * (median - decile));
    if cap > 0.0 && level > WITHIN_NOISE * decile { level } else { (of_all * of_all).max(crests) }
}
