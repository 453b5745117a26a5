//! What holds for a whole field of view: its background, the level that parts nuclei from that, and their size.

use crate::{quantile, segment, spread};
use hcv::prelude::*;
use hcv_vision::{Connectivity, Interpolation};
use hcv_vision::{box_filter, distance_transform, fill_holes, gaussian, open, otsu, resize, threshold};
use std::ops::RangeInclusive;

/// The diameters of a nucleus, in pixels, that the pipeline takes.
pub const DIAMETERS: RangeInclusive<f32> = 3.0..=500.0;

/// An image with its light evened out. All of it is pending.
pub struct Field {
    /// The brightness above the background.
    lifted: Image<f32>,
    /// The same, with less noise.
    smooth: Image<f32>,
    /// A nucleus is brighter than this.
    level: Value<f32>,
}

impl Field {
    /// Takes a flat image in which nuclei are bright.
    pub fn new(brightness: &Image<f32>) -> Field {
        let brightness = brightness.with_border(Border::Reflect);
        let smooth = gaussian(&brightness, 1.0);
        let background = background(&smooth);
        let (lifted, smooth) = (above::apply(&brightness, &background), above::apply(&smooth, &background));
        let decile = smooth.on_host([1, 1], |values: &[f32], decile: &mut [f32]| {
            decile[0] = quantile(&mut spread(values).collect::<Vec<_>>(), 0.1);
        });
        // On roots, a few bright nuclei do not pull the threshold above the dim ones.
        let level = level::apply(&decile, &otsu(&root::apply(&smooth)));
        Field { lifted, smooth, level }
    }

    /// The typical width of a nucleus in pixels, from the discs that fit in a rough mask. It evaluates on the global
    /// runtime, and keeps what [`segment`](Self::segment) needs again.
    pub fn diameter(&self) -> Result<f32, hcv::Error> {
        let rough = fill_holes(&threshold(&self.smooth, &self.level), Connectivity::Four);
        let radii = segment::summit::apply(&distance_transform(&rough, 1.0));
        hcv::eval((&radii, &self.lifted, &self.level))?;
        let mut radii: Vec<f32> = radii.pixels()?.iter().copied().filter(|&radius| radius > 0.0).collect();
        radii.sort_unstable_by(f32::total_cmp);
        // The median by area, which specks do not move.
        let mut rest = radii.iter().map(|&radius| f64::from(radius * radius)).sum::<f64>() / 2.0;
        let median = radii.into_iter().find(|radius| {
            rest -= f64::from(radius * radius);
            rest <= 0.0
        });
        Ok((2.0 * median.unwrap_or(0.0)).clamp(*DIAMETERS.start(), *DIAMETERS.end()))
    }

    /// Labels from 1 in raster order, pending, for nuclei of about this diameter.
    pub fn segment(&self, diameter: f32) -> Image<u32> {
        segment::labels(&self.lifted, &self.level, diameter / 2.0)
    }
}

/// A smooth surface under the nuclei. Light varies with the field of view, so its scale is the image's.
fn background(smooth: &Image<f32>) -> Image<f32> {
    let Shape { width, height, .. } = smooth.shape();
    let cell = (width.max(height) / 32).max(16);
    let cells = [width.div_ceil(cell), height.div_ceil(cell)];
    let darkest = darkest::apply(cells, smooth, cells.map(|count| count as i32));
    resize(&box_filter(&open(&darkest, 2), 1), [width, height], Interpolation::Linear)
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
    v - background - 1e-5 * background.abs()
}

#[map]
fn root(v: f32) -> f32 {
    v.max(0.0).sqrt()
}

/// Where nuclei are rare or absent, Otsu's threshold falls within the noise. The background follows the troughs of
/// the noise, so its crests end at about four times the lowest decile.
#[mapreduce(max)]
fn level(decile: f32, #[param] root: f32) -> f32 {
    (root * root).max(4.0 * decile)
}
