//! What holds for a whole field of view: its background, the level that parts nuclei from that, and their size.

use crate::level::{Levels, levels};
use crate::mask::mask;
use crate::segment;
use hcv::prelude::*;
use hcv_vision::{Interpolation, box_filter, distance_transform, gaussian, open, pyramid_down, pyramid_up, resize};
use std::ops::RangeInclusive;

/// The diameters of a nucleus, in pixels, that the pipeline takes.
pub const DIAMETERS: RangeInclusive<f32> = 3.0..=500.0;

/// The sigma of the blur in a step down the pyramid, and in a step up.
const PYRAMID_BLUR: f32 = 1.0;
/// The share of a coarse pixel that must have been seen.
const LEAST_SEEN: f32 = 0.4;
/// The sigma of the surroundings that a nucleus must outshine, as a share of its radius.
const SURROUNDINGS: f32 = 0.6;
/// The largest hole that is filled before the nuclei's size is known, as a share of the image.
const ROUGH_HOLE: f32 = 0.001;
/// The least radius that the coarse image measures well, in its own pixels.
const COARSE_RADIUS: f32 = 4.0;
/// Where nothing stands out: large enough that `segment` smooths no less than the search did.
const BLANK_RADIUS: f32 = 10.0;

/// An image with its light evened out. All of it is pending.
pub struct Field {
    /// The brightness above the background, or NaN where nothing was seen.
    lifted: Image<f32>,
    /// The same with less noise, at half the width and height. Whatever varies slowly is computed there. It is 0
    /// where nothing was seen nearby.
    coarse: Image<f32>,
    levels: Levels,
}

impl Field {
    /// Takes a flat image in which nuclei are bright. A pixel that is not finite sets no level and is in no nucleus.
    pub fn new(brightness: &Image<f32>) -> Field {
        let brightness = brightness.with_border(Border::Reflect);
        let (values, weights) = weighed::apply(&brightness);
        let coarse = ratio::apply(&pyramid_down(&values), &pyramid_down(&weights));
        let background = background(&coarse);
        let lifted = above::apply(&brightness, &pyramid_up(&background, brightness.shape()));
        let coarse = above::apply(&coarse, &background);
        Field { levels: levels(&coarse), lifted, coarse: continued::apply(&coarse) }
    }

    /// The typical width of a nucleus in pixels, from the discs that fit in a rough mask. It evaluates on the global
    /// runtime, and keeps what [`segment`](Self::segment) needs again.
    pub fn diameter(&self) -> Result<f32, hcv::Error> {
        let radius = match self.typical_radius(&self.coarse)? {
            Some(radius) if radius >= COARSE_RADIUS => 2.0 * radius,
            _ => self.typical_radius(&gaussian(&self.filled(), PYRAMID_BLUR))?.unwrap_or(BLANK_RADIUS),
        };
        Ok((2.0 * radius).clamp(*DIAMETERS.start(), *DIAMETERS.end()))
    }

    /// Labels from 1 in raster order, pending, for nuclei of about this diameter.
    pub fn segment(&self, diameter: f32) -> Image<u32> {
        let radius = diameter / 2.0;
        let (sigma, blurred) = (SURROUNDINGS * radius, 2.0 * PYRAMID_BLUR * PYRAMID_BLUR);
        let rest = (sigma * sigma - blurred).max(0.0).sqrt();
        let surroundings = pyramid_up(&gaussian(&self.coarse, rest / 2.0), self.lifted.shape());
        segment::labels(&self.lifted, &self.filled(), &surroundings, &self.levels, radius)
    }

    /// What was not seen takes the mean of its neighbours, so that it does not cut a nucleus in two.
    fn filled(&self) -> Image<f32> {
        or_nearby::apply(&self.lifted, &self.coarse)
    }

    /// The median by area, which specks do not move.
    fn typical_radius(&self, smooth: &Image<f32>) -> Result<Option<f32>, hcv::Error> {
        let Shape { width, height, .. } = smooth.shape();
        // No size is known yet, so there are no surroundings to outshine.
        let rough = mask(smooth, smooth, &self.levels.nucleus, ROUGH_HOLE * (width * height) as f32);
        let radii = segment::summit::apply(&distance_transform(&rough, 1.0));
        hcv::eval((&radii, &self.lifted, &self.coarse, &self.levels.nucleus, &self.levels.ground))?;
        let mut radii = radii.into_vec()?;
        radii.retain(|&radius| radius > 0.0);
        radii.sort_unstable_by(f32::total_cmp);
        let mut rest = radii.iter().map(|&radius| f64::from(radius * radius)).sum::<f64>() / 2.0;
        Ok(radii.into_iter().find(|radius| {
            rest -= f64::from(radius * radius);
            rest <= 0.0
        }))
    }
}

/// A smooth surface under the nuclei. Light varies with the field of view, so its scale is the image's.
fn background(coarse: &Image<f32>) -> Image<f32> {
    let Shape { width, height, .. } = coarse.shape();
    let cell = (width.max(height) / 32).max(8);
    let cells = [width.div_ceil(cell), height.div_ceil(cell)];
    let darkest = darkest::apply(cells, coarse, cells.map(|count| count as i32));
    // The opening passes over cells in which nothing was seen, and reaches further into them than the smoothing does.
    resize(&box_filter(&open(&finite_or_nan::apply(&darkest), 2), 1), [width, height], Interpolation::Linear)
}

#[mapreduce(min, by_key)]
fn darkest(v: f32, p: Pos, #[param] cells: [i32; 2]) -> (u32, f32) {
    let x = (p.x as f32 * (cells[0] as f32 / p.width as f32)) as i32;
    let y = (p.y as f32 * (cells[1] as f32 / p.height as f32)) as i32;
    ((y * cells[0] + x) as u32, v)
}

#[map]
fn above(v: f32, background: f32) -> f32 {
    // The margin keeps the rounding errors of a blank image below 0.
    finite_or_nan(v - background - 1e-5 * background.abs())
}

#[map]
fn finite_or_nan(v: f32) -> f32 {
    if v.is_finite() { v } else { f32::NAN }
}

#[map]
fn weighed(v: f32) -> (f32, f32) {
    if v.is_finite() { (v, 1.0) } else { (0.0, 0.0) }
}

/// A mean of few pixels is noisier than the others, and would pull the background down.
#[map]
fn ratio(sum: f32, weight: f32) -> f32 {
    if weight >= LEAST_SEEN { sum / weight } else { f32::NAN }
}

/// Nuclei go on a little way into what was not seen, so that those which are cut stay thick and bright.
#[stencil(radius = 1)]
fn continued(w: Window<f32>) -> f32 {
    let brightest = (-1..=1).flat_map(|dy| (-1..=1).map(move |dx| w.at(dx, dy))).fold(0.0, f32::max);
    if w.center().is_nan() { brightest } else { w.center() }
}

#[map]
fn or_nearby(v: f32, coarse: Table<f32>, p: Pos) -> f32 {
    let nearby = coarse.at(p.x / 2, p.y / 2);
    if v.is_nan() { nearby } else { v }
}
