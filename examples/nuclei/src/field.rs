//! What holds for a whole field of view: its background, the level that parts nuclei from that, and their size.

use crate::level::{Levels, levels};
use crate::overview::is_held;
use crate::segment;
use crate::size::typical_radius;
use crate::tiling::Rect;
use hcv::prelude::*;
use hcv_vision::{Interpolation, box_filter, gaussian, open, pyramid_down, pyramid_up, resize};
use std::ops::RangeInclusive;

/// The diameters of a nucleus, in pixels, that the pipeline takes.
pub const DIAMETERS: RangeInclusive<f32> = 3.0..=500.0;

/// The sigma of the blur in a step down the pyramid, and in a step up.
const PYRAMID_BLUR: f32 = 1.0;
/// The share of a coarse pixel that must have been seen.
const LEAST_SEEN: f32 = 0.4;
/// The sigma of the surroundings that a nucleus must outshine, as a share of its radius.
const SURROUNDINGS: f32 = 0.6;
/// The background has this many cells along the longer side, as far as their width allows.
const CELLS: usize = 32;
/// In coarse pixels. A slide is made of many fields of view, so its light varies on a smaller scale than its own.
const CELL_WIDTHS: [usize; 2] = [8, 128];
/// The least radius that the coarse image measures well, in its own pixels.
const COARSE_RADIUS: f32 = 4.0;
/// Where nothing stands out: large enough that `segment` smooths no less than the search did.
const BLANK_RADIUS: f32 = 10.0;

/// An image with its light evened out. All of it is pending.
#[derive(Clone)]
#[cfg_attr(feature = "mpi", derive(serde::Serialize, serde::Deserialize))]
pub struct Field {
    /// The brightness above the background, or NaN where nothing was seen.
    lifted: Image<f32>,
    /// The same with less noise, at half the width and height. Whatever varies slowly is computed there. It is 0
    /// where nothing was seen nearby.
    coarse: Image<f32>,
    pub(crate) light: Light,
}

/// What takes a pass over the whole image to find.
#[derive(Clone)]
#[cfg_attr(feature = "mpi", derive(serde::Serialize, serde::Deserialize))]
pub struct Light {
    /// The background in each cell.
    cells: Image<f32>,
    levels: Levels,
}

impl Field {
    /// Takes a flat image in which nuclei are bright. A pixel that is not finite sets no level and is in no nucleus.
    pub fn new(brightness: &Image<f32>) -> Field {
        Field::lit(brightness, None)
    }

    pub(crate) fn lit(brightness: &Image<f32>, known: Option<Light>) -> Field {
        let brightness = brightness.with_border(Border::Reflect);
        let (values, weights) = weighed::apply(&brightness);
        let coarse = ratio::apply(&pyramid_down(&values), &pyramid_down(&weights));
        let (cells, known_levels) = known.map_or_else(|| (cells(&coarse), None), |it| (it.cells, Some(it.levels)));
        let background = resize(&cells, coarse.shape(), Interpolation::Linear);
        let lifted = above::apply(&brightness, &pyramid_up(&background, brightness.shape()));
        let coarse = above::apply(&coarse, &background);
        let levels = known_levels.unwrap_or_else(|| levels(&coarse, is_held(lifted.shape())));
        Field { light: Light { cells, levels }, lifted, coarse: continued::apply(&coarse) }
    }

    /// Finds the background and the levels on the global runtime, unless that is done. A slide takes two passes. Of a
    /// smaller image it also keeps what [`segment`](Self::segment) needs again.
    pub fn settle(&self) -> Result<(), hcv::Error> {
        let Light { cells, levels } = &self.light;
        hcv::eval((cells, &levels.nucleus, &levels.ground, is_held(self.lifted.shape()).then(|| self.planes())))
    }

    pub(crate) fn planes(&self) -> [&Image<f32>; 2] {
        [&self.lifted, &self.coarse]
    }

    /// A window that starts at even coordinates, with the light of the whole.
    pub(crate) fn part(&self, window: Rect) -> Field {
        let halved = Rect { start: window.start.map(|at| at / 2), end: window.end.map(|at| at.div_ceil(2)) };
        Field { lifted: window.cut(&self.lifted), coarse: halved.cut(&self.coarse), light: self.light.clone() }
    }

    /// The typical width of a nucleus in pixels, from the discs that fit in a rough mask. It [settles](Self::settle)
    /// the field first. A slide is measured in windows from all over it, until they hold enough nuclei.
    pub fn diameter(&self) -> Result<f32, hcv::Error> {
        self.settle()?;
        let radius_in = |smooth| typical_radius(smooth, &self.light.levels.nucleus, is_held(self.lifted.shape()));
        let fine = gaussian(&self.filled(), PYRAMID_BLUR);
        let radius = match radius_in(&self.coarse)? {
            Some(radius) if radius >= COARSE_RADIUS => 2.0 * radius,
            _ => radius_in(&fine)?.unwrap_or(BLANK_RADIUS),
        };
        Ok((2.0 * radius).clamp(*DIAMETERS.start(), *DIAMETERS.end()))
    }

    /// Labels from 1 in raster order, pending, for nuclei of about this diameter.
    pub fn segment(&self, diameter: f32) -> Image<u32> {
        let radius = diameter / 2.0;
        let (sigma, blurred) = (SURROUNDINGS * radius, 2.0 * PYRAMID_BLUR * PYRAMID_BLUR);
        let rest = (sigma * sigma - blurred).max(0.0).sqrt();
        let surroundings = pyramid_up(&gaussian(&self.coarse, rest / 2.0), self.lifted.shape());
        segment::labels(&self.lifted, &self.filled(), &surroundings, &self.light.levels, radius)
    }

    /// What was not seen takes the mean of its neighbours, so that it does not cut a nucleus in two.
    fn filled(&self) -> Image<f32> {
        or_nearby::apply(&self.lifted, &self.coarse)
    }
}

/// A smooth surface under the nuclei. Light varies with the field of view, so its scale is the image's.
fn cells(coarse: &Image<f32>) -> Image<f32> {
    let Shape { width, height, .. } = coarse.shape();
    let cell = (width.max(height) / CELLS).clamp(CELL_WIDTHS[0], CELL_WIDTHS[1]);
    let cells = [width.div_ceil(cell), height.div_ceil(cell)];
    let darkest = darkest::apply(cells, coarse, cells.map(|count| count as i32));
    // The opening passes over cells in which nothing was seen, and reaches further into them than the smoothing does.
    box_filter(&open(&finite_or_nan::apply(&darkest), 2), 1)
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
pub fn finite_or_nan(v: f32) -> f32 {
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
