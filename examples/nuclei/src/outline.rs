//! The mask is smoothed and cut low, so that it finds dim nuclei whole. That makes bright ones too wide. This draws each
//! outline again, on the image's own pixels and at half of that nucleus's own height.

use crate::runs::{Run, by_label, runs};
use hcv::prelude::*;

/// A little under a half, since blur pulls the half-height contour of a round shape inwards.
const EDGE: f64 = 0.47;
/// In heavy noise the edge is lower still: what is within this many deviations of the height may well belong.
const DEVIATIONS: f64 = 1.5;
/// A hot pixel deviates most of all, and its surroundings must still be taken from it.
const LOWEST_EDGE: f64 = 0.25;
/// A nucleus's height is its mean where it is at least this share of its greatest thickness.
const CORE: f32 = 0.5;
/// Of its 8 neighbours, a bright pixel of the rim needs this many bright ones, or it is a speck.
const SPECK: usize = 2;
/// With this many bright neighbours, a dim pixel is a pinhole.
const PINHOLE: usize = 6;
/// What has fewer pixels left was a hot pixel.
pub const SMALLEST_AREA: usize = 5;

/// A label, and the bits of the height above the ground. To save memory, the lowest byte of those is the thickness.
type Site = [u32; 2];
/// The rim's thickness, in the steps of that byte.
const RIM_STEPS: u32 = 16;

#[map]
fn site(label: u32, thickness: f32, lifted: f32, #[param] ground: f32, #[param] rim: f32) -> Site {
    let steps = (thickness * (RIM_STEPS as f32 / rim)) as u8;
    [label, (lifted - ground).to_bits() & !0xff | steps as u32]
}

fn thickness(site: &Site) -> u32 {
    site[1] & 0xff
}

fn height(site: &Site) -> f32 {
    f32::from_bits(site[1] & !0xff)
}

/// Takes from each nucleus the dim pixels that are less than `rim` thick, and all that are NaN in `lifted`. The labels
/// stay in raster order, with no gap.
pub fn trim(
    labels: &Image<u32>,
    thickness: &Image<f32>,
    lifted: &Image<f32>,
    ground: &Value<f32>,
    rim: f32,
) -> Image<u32> {
    let shape = labels.shape();
    site::apply(labels, thickness, lifted, ground, rim).try_on_host(shape, move |sites: &[Site], labels: &mut [u32]| {
        let runs = runs(sites, shape.width, |site| site[0])?;
        let edges = edges(sites, &runs)?;
        let mut areas = by_label(&runs, |_| 0)?;
        for (run, label) in &runs {
            let y = run.start / shape.width;
            for index in run.clone() {
                let is_kept = if self::thickness(&sites[index]) >= RIM_STEPS {
                    !height(&sites[index]).is_nan()
                } else {
                    is_within(sites, shape, [index - y * shape.width, y], edges[*label])
                };
                labels[index] = is_kept.into();
                areas[*label] += usize::from(is_kept);
            }
        }
        let mut numbers = by_label(&runs, |_| 0)?;
        let mut count = 0;
        for (run, label) in runs {
            if numbers[label] == 0 && areas[label] >= SMALLEST_AREA && labels[run.clone()].contains(&1) {
                count += 1;
                numbers[label] = count;
            }
            labels[run].iter_mut().for_each(|is_kept| *is_kept *= numbers[label]);
        }
        Ok(())
    })
}

/// The height of each label's outline.
fn edges(sites: &[Site], runs: &[Run]) -> Result<Vec<f32>, hcv::Error> {
    let mut thickest = by_label(runs, |_| 0)?;
    for (run, label) in runs {
        thickest[*label] = sites[run.clone()].iter().map(thickness).fold(thickest[*label], u32::max);
    }
    let mut cores = by_label(runs, |_| [0.0; 3])?;
    for (run, label) in runs {
        let core = sites[run.clone()].iter().filter(|site| thickness(site) as f32 >= CORE * thickest[*label] as f32);
        let heights = core.map(|site| f64::from(height(site))).filter(|height| !height.is_nan());
        let add = |[count, sum, squares]: [f64; 3], height| [count + 1.0, sum + height, squares + height * height];
        cores[*label] = heights.fold(cores[*label], add);
    }
    by_label(runs, |label| {
        let [count, sum, squares] = cores[label];
        let mean = sum / count;
        let deviation = (squares / count - mean * mean).max(0.0).sqrt();
        (mean - DEVIATIONS * deviation).max(LOWEST_EDGE * mean).min(EDGE * mean) as f32
    })
}

/// Neighbours outvote a lone pixel, or noise would fray the outline.
fn is_within(sites: &[Site], Shape { width, height: rows, .. }: Shape, [x, y]: [usize; 2], edge: f32) -> bool {
    let own = height(&sites[y * width + x]);
    let mut bright = 0;
    for row in [y.saturating_sub(1), y, (y + 1).min(rows - 1)] {
        for column in [x.saturating_sub(1), x, (x + 1).min(width - 1)] {
            bright += usize::from(height(&sites[row * width + column]) > edge);
        }
    }
    if own > edge { bright > SPECK } else { !own.is_nan() && bright >= PINHOLE }
}
