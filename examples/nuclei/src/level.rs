//! The brightness that parts nuclei from their background, found on a sample of the pixels.

use crate::field::finite_or_nan;
use crate::{quantile, spread_step};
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
/// The sample of a slide is this many times larger, since most of it may be bare glass.
const SLIDE_SAMPLE: usize = 8;

/// Heights above the background, which follows the troughs of the noise.
#[derive(Clone)]
#[cfg_attr(feature = "mpi", derive(serde::Serialize, serde::Deserialize))]
pub struct Levels {
    /// The middle of the noise.
    pub ground: Value<f32>,
    /// A nucleus is brighter than this.
    pub nucleus: Value<f32>,
}

/// `lifted` is the brightness above the background, or NaN where nothing was seen.
pub fn levels(lifted: &Image<f32>, is_held: bool) -> Levels {
    let Shape { width, height, .. } = lifted.shape();
    let step = spread_step(width * height / if is_held { 1 } else { SLIDE_SAMPLE });
    let sample = finite_or_nan::apply(&sampled::apply([(width * height).div_ceil(step), 1], lifted, step as u32));
    let marks = sample.on_host([1, 1], |sample: &[f32], marks: &mut [[f32; 3]]| {
        let mut sample = Vec::from_iter(sample.iter().copied().filter(|v| !v.is_nan()));
        marks[0] = [0.1, 0.5, 1.0 - OUTLIERS].map(|share| quantile(&mut sample, share));
    });
    let [of_most, of_all] = [true, false].map(|is_capped| otsu(&root::apply(&sample, &marks, is_capped)));
    Levels { ground: ground::apply(&marks), nucleus: chosen::apply(&marks, &of_most, &of_all) }
}

/// Every `step`th pixel in raster order. As a reduction it needs only a tile at a time.
#[mapreduce(max, by_key)]
fn sampled(v: f32, p: Pos, #[param] step: u32) -> (u32, f32) {
    // The float finds the nearest sample, and the integers tell whether this is it, even where they wrap.
    let nearest = ((p.y as f32 * p.width as f32 + p.x as f32) * (1.0 / step as f32) + 0.5) as u32;
    let index = (p.y as u32).wrapping_mul(p.width as u32).wrapping_add(p.x as u32);
    (if nearest.wrapping_mul(step) == index { nearest } else { u32::MAX }, v)
}

/// In a crowded image the median lies within nuclei, but the lowest decile is still about halfway up the noise.
#[mapreduce(max)]
fn ground([decile, median, _]: [f32; 3]) -> f32 {
    median.min(2.0 * decile.max(0.0))
}

/// On roots, a few bright nuclei do not pull the threshold above the dim ones.
#[map]
fn root(v: f32, marks: Table<[f32; 3]>, #[param] is_capped: bool) -> f32 {
    let [_, _, cap] = marks.get(0);
    if v.is_nan() { v } else { (if is_capped { v.min(cap) } else { v }).max(0.0).sqrt() }
}

/// If only noise is left without the outliers, then they were the nuclei, or there are none.
#[mapreduce(max)]
fn chosen([decile, median, cap]: [f32; 3], #[param] of_most: f32, #[param] of_all: f32) -> f32 {
    let (level, crests) = (of_most * of_most, median + CRESTS * (median - decile));
    if cap > 0.0 && level > WITHIN_NOISE * decile { level } else { (of_all * of_all).max(crests) }
}
