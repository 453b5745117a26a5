//! Smoothing that stops at edges.

use crate::arguments::{PerAxis, require, used_sides};
use crate::channels::{Channels, each_channel};
use crate::point::convert_plane;
use hcv::in_default_float_mode;
use hcv::prelude::*;

const MOST_STEPS: usize = 10_000;
/// The share of the longest stable time step that is taken. At the limit itself a chequerboard would never fade.
const STABILITY: f32 = 0.8;

/// Nothing flows along a difference that is not finite, as next to nothing does along a huge one.
#[helper]
fn flow(difference: f32, steepness: f32) -> f32 {
    let slope = difference * steepness;
    let flow = difference / slope.mul_add(slope, 1.0);
    if flow.is_nan() { 0.0 } else { flow }
}

/// What flows in from the two neighbours on one axis.
#[helper]
fn inflow(before: f32, centre: f32, after: f32, [rate, steepness]: [f32; 2]) -> f32 {
    rate * (flow(before - centre, steepness) + flow(after - centre, steepness))
}

#[helper]
fn diffused_in_plane<T: Scalar>(w: Window<T>, x: [f32; 2], y: [f32; 2]) -> f32 {
    let centre = w.center().cast::<f32>();
    centre
        + inflow(w.at(-1, 0).cast(), centre, w.at(1, 0).cast(), x)
        + inflow(w.at(0, -1).cast(), centre, w.at(0, 1).cast(), y)
}

#[stencil(radius = 1)]
fn diffuse<T: Scalar>(w: Window<T>, #[param] axes: [[f32; 2]; 3]) -> f32 {
    diffused_in_plane(w, axes[0], axes[1])
}

#[stencil(radius = (1, 1, 1))]
fn diffuse_3d<T: Scalar>(w: Window<T>, #[param] axes: [[f32; 2]; 3]) -> f32 {
    let through = inflow(w.at3(0, 0, -1).cast(), w.center().cast(), w.at3(0, 0, 1).cast(), axes[2]);
    diffused_in_plane(w, axes[0], axes[1]) + through
}

/// Perona and Malik's diffusion: `steps` explicit steps in which a gradient `g` conducts `1 / (1 + (g / kappa)²)`.
///
/// So gradients well under `kappa` are smoothed, and steeper ones stay. `spacing` is the size of a pixel, and `kappa` is
/// in values per unit of it. `1.0` measures in pixels and keeps a volume's slices apart; `[x, y, z]` joins them. A step
/// lasts `0.4 / Σ spacing⁻²`, which is stable. Nothing flows through a `Clamp` or `Reflect` border, nor to or from
/// a pixel that is not finite.
///
/// ```
/// use hcv::prelude::*;
///
/// let noisy_step = Image::from_vec([6, 1], vec![8u8, 12, 10, 200, 204, 202])?;
/// assert_eq!(hcv_vision::anisotropic_diffusion(&noisy_step, 10, 2.0, 1.0).pixels()?, [10, 10, 10, 202, 202, 202]);
/// # Ok::<(), hcv::Error>(())
/// ```
#[must_use]
#[track_caller]
pub fn anisotropic_diffusion<P: Channels>(
    image: &Image<P>,
    steps: usize,
    kappa: f32,
    spacing: impl PerAxis<f32>,
) -> Image<P> {
    let (shape, spacing) = (image.shape(), spacing.per_axis());
    require!(steps <= MOST_STEPS, shape, "`anisotropic_diffusion` takes up to {MOST_STEPS} steps, but has {steps}");
    let Some(used) = used_sides(&spacing, shape) else {
        return Image::refused(
            shape,
            format!("`anisotropic_diffusion` needs a finite spacing above 0, but has {spacing:?}"),
        );
    };
    require!(
        used.iter().all(|side| kappa * side >= f32::MIN_POSITIVE),
        shape,
        "`anisotropic_diffusion` needs a kappa above 0, but has {kappa}"
    );
    let axes = in_default_float_mode(|| {
        let time_step = STABILITY / used.iter().map(|side| 2.0 / (side * side)).sum::<f32>();
        spacing.map(|side| [time_step / (side * side), 1.0 / (kappa * side)])
    });
    let step = |plane: Image<f32>, _| match used.len() {
        2 => diffuse::apply(&plane, axes),
        _ => diffuse_3d::apply(&plane, axes),
    };
    each_channel::<P, P>(image, |plane| convert_plane(&(0..steps).fold(convert_plane(plane), step)))
        .with_border(image.border())
}
