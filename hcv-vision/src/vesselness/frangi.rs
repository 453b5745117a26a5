//! The best response over several scales.

use super::hessian::{TRUNCATION, hessian};
use super::tubes::{Factors, decay, line, tube};
use crate::arguments::{LONGEST_RADIUS, PerAxis, is_positive, require, used_sides};
use crate::channels::Channel;
use crate::finite::is_data;
use crate::order::greater;
use crate::point::{convert_plane, maximum};
use hcv::in_default_float_mode;
use hcv::prelude::*;

const MOST_SCALES: usize = 64;
/// While the peak of all scales is sought, this many wait for it in memory. The others are computed again.
const WAITING_SCALES: usize = 3;

/// How vessels differ from their surroundings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Ridges {
    /// As in a fundus photograph.
    Dark,
    /// As in CT or MR angiography.
    Bright,
}

/// The settings of [`frangi`]. The defaults are scikit-image's.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Frangi {
    /// Dark by default.
    pub ridges: Ridges,
    /// The larger, the more a plate is suppressed. Only in 3-D; 0.5 by default.
    pub alpha: f32,
    /// The smaller, the more a blob is suppressed; 0.5 by default.
    pub beta: f32,
    /// The norm of the Hessian below which responses fade. By default it is half of the largest at any scale.
    pub gamma: Option<f32>,
    /// Multiplies the Hessian by `sigma²`, as Frangi does, so that wide and thin vessels of one contrast respond alike.
    /// Off by default, which favours the finest scale.
    pub normalize_scales: bool,
}

impl Default for Frangi {
    fn default() -> Frangi {
        Frangi { ridges: Ridges::Dark, alpha: 0.5, beta: 0.5, gamma: None, normalize_scales: false }
    }
}

/// The faint ends of a huge value's derivatives would be finite, and pass for the strongest vessel.
#[map]
fn data_or_nan<T: Scalar>(v: T) -> f32 {
    if is_data(v) { v.cast() } else { f32::NAN }
}

fn data<T: Channel>(image: &Image<T>) -> Image<f32> {
    if const { !T::IS_FLOAT } {
        return convert_plane(image);
    }
    let border = match image.border() {
        Border::Constant(v) => Border::Constant(data_or_nan(v.cast::<T>()).into()),
        other => other,
    };
    data_or_nan::apply(image).with_border(border)
}

#[mapreduce(max)]
fn strongest<T: Scalar>(strength: T, #[param] so_far: T) -> T {
    greater(strength, so_far)
}

/// `strength` is a squared norm, and `peak` that of twice gamma.
#[map]
fn response<T: Scalar>(likeness: T, strength: f32, #[param] peak: f32) -> f32 {
    likeness.cast::<f32>() * (1.0 - decay(strength * (2.0 / peak.max(f32::MIN_POSITIVE))))
}

/// Frangi's vesselness, from 0 to 1: the best response at any of `sigmas`. A vessel answers most where sigma is about
/// its radius.
///
/// `spacing` is the size of a pixel, and `sigmas` are in its unit. `1.0` measures in pixels and looks for lines in each
/// slice; `[x, y, z]` looks for tubes in a volume. With a `Reflect` border, a spacing of 1 and rising sigmas from 1, this
/// is scikit-image's `frangi`.
///
/// A scale gives 0 within about 7 sigmas of a pixel that is not finite or has a magnitude of 2^64 or more, and the
/// default gamma comes from the rest. Memory does not grow with the number of scales.
///
/// ```
/// use hcv::prelude::*;
/// use hcv_vision::{Frangi, frangi};
///
/// let dark_line = Image::from_fn([15, 4], |x, _, _| if x == 7 { 50u8 } else { 200 });
/// let vesselness = frangi(&dark_line, &[1.0, 2.0], 1.0, &Frangi::default());
/// assert!(vesselness.pixels()?[7] > 0.8 && vesselness.pixels()?[2] < 0.01);
/// # Ok::<(), hcv::Error>(())
/// ```
#[must_use]
#[track_caller]
pub fn frangi<T: Channel>(
    image: &Image<T>,
    sigmas: &[f32],
    spacing: impl PerAxis<f32>,
    settings: &Frangi,
) -> Image<f32> {
    let (shape, spacing) = (image.shape(), spacing.per_axis());
    let Some(used) = used_sides(&spacing, shape) else {
        return Image::refused(shape, format!("`frangi` needs a finite spacing above 0, but has {spacing:?}"));
    };
    require!(
        (1..=MOST_SCALES).contains(&sigmas.len()),
        shape,
        "`frangi` takes 1 to {MOST_SCALES} sigmas, but has {}",
        sigmas.len()
    );
    let widest = (LONGEST_RADIUS as f64 / TRUNCATION) as f32 - 1.0;
    require!(
        sigmas.iter().all(|sigma| is_positive(sigma) && used.iter().all(|side| sigma / side <= widest)),
        shape,
        "`frangi` needs sigmas above 0 and up to {widest} pixels, but has {sigmas:?} at a spacing of {used:?}"
    );
    require!(
        [settings.alpha, settings.beta].iter().chain(&settings.gamma).all(is_positive),
        shape,
        "`frangi` needs a finite alpha, beta and gamma above 0, but has {settings:?}"
    );
    in_default_float_mode(|| best_response(&data(image), sigmas, used, settings)).with_border(image.border())
}

/// `sides` has the spacing of each axis in use.
#[inline]
fn best_response(plane: &Image<f32>, sigmas: &[f32], sides: &[f32], settings: &Frangi) -> Image<f32> {
    let Frangi { ridges, alpha, beta, gamma, normalize_scales } = *settings;
    let sign = if ridges == Ridges::Dark { 1.0 } else { -1.0 };
    let mut sigmas = sigmas.to_vec();
    sigmas.sort_by(f32::total_cmp);
    let measures = |&sigma: &f32| {
        let weight = if normalize_scales { 1.0 } else { (sigma * sigma * sigma * sigma).recip() };
        let factors = Factors { sign, weight, plate: 0.5 / (alpha * alpha), blob: 0.5 / (beta * beta) };
        let widths = Vec::from_iter(sides.iter().map(|&side| f64::from(sigma) / f64::from(side)));
        if sides.len() == 2 {
            let [xx, yy, xy] = hessian(plane, &widths, [[0, 0], [1, 1], [1, 0]]);
            return line::apply(plane, &xx, &yy, &xy, factors);
        }
        let [xx, yy, zz, xy, xz, yz] = hessian(plane, &widths, [[0, 0], [1, 1], [2, 2], [1, 0], [2, 0], [2, 1]]);
        tube::apply(plane, &xx, &yy, &zz, &xy, &xz, &yz, factors)
    };
    if let Some(gamma) = gamma {
        let respond = |(likeness, strength)| response::apply(&likeness, &strength, 4.0 * gamma * gamma);
        return best(sigmas.iter().map(measures).map(respond));
    }

    // Blurring only lowers a plain Hessian's peak, so then the finest scale has it. Otherwise any scale may, and the
    // widest are the ones that wait, since they cost the most.
    let (searched, waiting, others) = if normalize_scales {
        let (finer, widest) = sigmas.split_at(sigmas.len().saturating_sub(WAITING_SCALES));
        (finer, widest, finer)
    } else {
        (&[][..], &sigmas[..1], &sigmas[1..])
    };
    let raised = |peak: Option<Value<f32>>, strength: &Image<f32>| match peak {
        Some(peak) => Some(strongest::apply(strength, &peak)),
        None => Some(strongest::apply(strength, 0.0)),
    };
    let peak = searched.iter().fold(None, |peak, sigma| raised(peak, &measures(sigma).1));
    let waiting = Vec::from_iter(waiting.iter().map(measures));
    let peak = waiting.iter().map(|(_, strength)| strength).fold(peak, raised).expect("there is a scale");
    let scales = waiting.into_iter().chain(others.iter().map(measures));
    best(scales.map(|(likeness, strength)| response::apply(&likeness, &strength, &peak)))
}

/// Each image is folded in as soon as it is recorded, so none has to wait for a later one.
fn best(images: impl Iterator<Item = Image<f32>>) -> Image<f32> {
    images.reduce(|best, next| maximum(&best, &next)).expect("there is a scale")
}
