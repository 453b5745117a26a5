//! From grey values to vesselness.

use crate::contrast::in_units;
use crate::square::SquareGrid;
use hcv::prelude::*;
use hcv_vision::{Frangi, Ridges, anisotropic_diffusion, frangi};

/// From this many pixels across, and again from each doubling of it, a flat image is searched at one more scale.
const LARGE_WIDTH: usize = 2048;
/// The unit of contrast in a flat image that is no photograph, in standard deviations.
const FLAT_DEVIATIONS: f32 = 2.0;

/// What to look for.
///
/// Dark vessels in a flat image with no value below 0 absorb light, and a contrast of 1 is a step of 0.45 in the
/// logarithm. In another flat image it is two standard deviations, and in a volume one. A black surround is left out.
#[derive(Clone, Debug)]
pub struct Settings {
    /// The size of a pixel.
    pub spacing: [f32; 3],
    /// The unit vectors along which x, y and z grow. Only the angles between them matter.
    pub axes: [[f32; 3]; 3],
    /// The radii to look for, in the unit of `spacing`.
    pub sigmas: Vec<f32>,
    /// Whether vessels are dark or bright.
    pub ridges: Ridges,
    /// Values are first clamped to this range.
    pub window: [f32; 2],
    /// Steps of diffusion.
    pub steps: usize,
    /// Diffusion keeps differences between neighbours that are well above this.
    pub kappa: f32,
    /// Frangi's gamma, below which responses fade. `None` is half of the strongest.
    pub gamma: Option<f32>,
}

fn finest(shape: Shape, [x, y, z]: [f32; 3]) -> f32 {
    if shape.depth == 1 { x.min(y) } else { x.min(y).min(z) }
}

impl Settings {
    /// For faint dark vessels in a flat image, or for bright ones that stand out in a volume.
    pub fn new(shape: Shape, spacing: [f32; 3]) -> Settings {
        Settings::with_axes(shape, spacing, [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]])
    }

    /// As [`new`](Self::new), for a grid whose axes may be oblique.
    pub fn with_axes(shape: Shape, spacing: [f32; 3], axes: [[f32; 3]; 3]) -> Settings {
        let (ridges, gamma, pixels) = match shape.depth {
            1 => (Ridges::Dark, Some(0.06), octaves(shape.width.min(shape.height))),
            _ => (Ridges::Bright, None, vec![1.0, 2.0, 3.0]),
        };
        let side = finest(shape, SquareGrid::new(shape, spacing, axes).map_or(spacing, |grid| grid.spacing));
        let sigmas = pixels.into_iter().map(|pixels| pixels * side).collect();
        Settings { spacing, axes, sigmas, ridges, window: [f32::MIN, f32::MAX], steps: 5, kappa: 0.1, gamma }
    }
}

/// The finest do not follow the size, since a small image may be a part of a large one.
fn octaves(width: usize) -> Vec<f32> {
    let more = (width / LARGE_WIDTH).checked_ilog2().map_or(0, |doublings| doublings + 1);
    (0..3 + more).map(|octave| (1 << octave) as f32).collect()
}

/// From 0 to 1, on the image's grid. It only records the work.
pub fn vesselness(image: &Image<f32>, settings: &Settings) -> Image<f32> {
    let shape = image.shape();
    let Some(grid) = SquareGrid::new(shape, settings.spacing, settings.axes) else {
        return Image::refused(shape, format!("the axes {:?} lean too far to span a grid", settings.axes));
    };
    let is_flat = shape.depth == 1;
    let deviations = if is_flat { FLAT_DEVIATIONS } else { 1.0 };
    let absorbs = is_flat && settings.ridges == Ridges::Dark;
    let contrast = in_units(&image.with_border(Border::Reflect), settings.window, deviations, absorbs);

    let kappa = settings.kappa / finest(shape, grid.spacing);
    let smooth = anisotropic_diffusion(&grid.squared(&contrast), settings.steps, kappa, grid.spacing);
    let mut options = Frangi::default();
    (options.ridges, options.gamma, options.normalize_scales) = (settings.ridges, settings.gamma, true);
    grid.restored(&frangi(&smooth, &settings.sigmas, grid.spacing, &options))
}
