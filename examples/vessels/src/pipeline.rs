//! From grey values to vesselness.

use hcv::prelude::*;
use hcv_vision::{Frangi, Ridges, anisotropic_diffusion, frangi};

/// Up to this many pixels across, a photograph's thinnest vessels are about one pixel in radius.
const PLAIN_WIDTH: f32 = 750.0;
/// No measurement is this large, and the square of a smaller one fits in `f32`.
const NO_DATA: f32 = 1e18;

/// What to look for. Contrasts are in standard deviations of the image, so its units do not matter.
#[derive(Clone, Debug)]
pub struct Settings {
    /// The size of a pixel.
    pub spacing: [f32; 3],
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
        let (ridges, gamma, pixels) = match shape.depth {
            1 => (Ridges::Dark, Some(0.06), (shape.width.min(shape.height) as f32 / PLAIN_WIDTH).max(1.0)),
            _ => (Ridges::Bright, None, 1.0),
        };
        let sigmas = [1.0, 2.0, 3.0].map(|scale| scale * pixels * finest(shape, spacing)).into();
        Settings { spacing, sigmas, ridges, window: [f32::MIN, f32::MAX], steps: 5, kappa: 0.1, gamma }
    }
}

/// Masked images hold NaN, infinity or a huge number where they have no data.
#[helper]
pub(crate) fn is_data(value: f32) -> bool {
    value.abs() < NO_DATA
}

/// NaN marks what is no data.
#[map]
fn windowed(value: f32, #[param] window: [f32; 2]) -> f32 {
    if is_data(value) { value.max(window[0]).min(window[1]) } else { f32::NAN }
}

#[mapreduce(sum)]
fn known(value: f32) -> u32 {
    !value.is_nan() as u32
}

#[mapreduce(sum)]
fn mean(value: f32, #[param] count: u32) -> f32 {
    if value.is_nan() { 0.0 } else { value / count as f32 }
}

#[mapreduce(sum)]
fn variance(value: f32, #[param] mean: f32, #[param] count: u32) -> f32 {
    if value.is_nan() { 0.0 } else { (value - mean) * (value - mean) / count as f32 }
}

/// What is no data takes the mean, so that it cannot outshine the vessels.
#[map]
fn standardised(value: f32, #[param] mean: f32, #[param] variance: f32) -> f32 {
    if variance > 0.0 && !value.is_nan() { (value - mean) / variance.sqrt() } else { 0.0 }
}

/// From 0 to 1, on the image's grid. It only records the work.
pub fn vesselness(image: &Image<f32>, settings: &Settings) -> Image<f32> {
    let shape = image.shape();
    let values = windowed::apply(&image.with_border(Border::Reflect), settings.window);
    let count = known::apply(&values);
    let centre = mean::apply(&values, &count);
    let standard = standardised::apply(&values, &centre, &variance::apply(&values, &centre, &count));

    let kappa = settings.kappa / finest(shape, settings.spacing);
    let smooth = anisotropic_diffusion(&standard, settings.steps, kappa, settings.spacing);
    let mut options = Frangi::default();
    (options.ridges, options.gamma, options.normalize_scales) = (settings.ridges, settings.gamma, true);
    frangi(&smooth, &settings.sigmas, settings.spacing, &options)
}
