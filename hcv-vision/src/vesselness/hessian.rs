//! Second derivatives at a scale, as scikit-image takes them: a first derivative of a Gaussian of half the variance,
//! and then another. Sampled, that is far more accurate near one pixel than the Gaussian's own second derivative.

use crate::border::scaled_border;
use crate::neighbourhood::weighted_sums;
use hcv::prelude::*;
use std::collections::HashMap;

/// Taps end this many standard deviations out, where they are under 1e-5 of the largest.
pub(super) const TRUNCATION: f64 = 5.0;
/// Any narrower, the taps are those of a central difference.
const NARROWEST: f64 = 0.25;

/// What the two rounds do along one axis.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Rounds {
    Smooth,
    SlopeFirst,
    SlopeSecond,
    Curvature,
}

/// One axis's taps. Slopes are per `sigma`, so that a shape gives the same Hessian at whatever size.
struct Taps {
    bell: Vec<f32>,
    slope: Vec<f32>,
    bell_then_bell: Vec<f32>,
    bell_then_slope: Vec<f32>,
}

impl Taps {
    /// `sigma` is in pixels.
    fn new(sigma: f64) -> Taps {
        let half = (sigma * std::f64::consts::FRAC_1_SQRT_2).max(NARROWEST);
        let reach = (TRUNCATION * half).ceil() as i32;
        let offsets = || (-reach..=reach).map(f64::from);
        let heights = || offsets().map(|d| libm::exp(-0.5 * d * d / (half * half)));
        let total: f64 = heights().sum();
        let bell = Vec::from_iter(heights().map(|height| height / total));
        // Under a pixel, as across thick slices, the samples lose the Gaussian's variance, and slopes would vanish.
        let variance = if sigma < 1.0 { offsets().zip(&bell).map(|(d, tap)| d * d * tap).sum() } else { half * half };
        let slope = Vec::from_iter(offsets().zip(&bell).map(|(d, tap)| sigma * d * tap / variance));

        let joint_reach = ((TRUNCATION * sigma).ceil() as i32).max(2).min(2 * reach);
        let after_bell = |second: &[f64]| {
            let product = |d: i32, i: i32| Some(bell[(i + reach) as usize] * second.get((d - i + reach) as usize)?);
            let tap = |d: i32| (-reach..=reach).filter_map(|i| product(d, i)).sum::<f64>() as f32;
            (-joint_reach..=joint_reach).map(tap).collect()
        };
        let narrowed = |taps: &[f64]| taps.iter().map(|&tap| tap as f32).collect();
        Taps {
            bell_then_bell: after_bell(&bell),
            bell_then_slope: after_bell(&slope),
            bell: narrowed(&bell),
            slope: narrowed(&slope),
        }
    }
}

/// A slope's tap of 0 may spread a NaN, but only to where the other entries have one too.
#[inline]
fn along(plane: &Image<f32>, axis: usize, taps: &[f32]) -> Image<f32> {
    let mut all = [const { Vec::new() }; 3];
    all[axis].extend(taps.iter().copied().map(f64::from));
    weighted_sums::<f32, false>(plane, &all)
}

/// The entries at `pairs` of axes, times `sigma²`. `sigmas` has one width in pixels for each axis in use.
///
/// Entries share the passes of their outer axes. Two rounds are one pass unless the first is a slope, which the border
/// then continues without changing its sign.
#[inline]
pub(super) fn hessian<const N: usize>(plane: &Image<f32>, sigmas: &[f64], pairs: [[usize; 2]; N]) -> [Image<f32>; N] {
    let taps = Vec::from_iter(sigmas.iter().map(|&sigma| Taps::new(sigma)));
    let (mut slopes, mut passes) = (HashMap::new(), HashMap::new());
    pairs.map(|[first, second]| {
        let (mut image, mut history) = (plane.clone(), Vec::new());
        for (axis, taps) in taps.iter().enumerate().rev() {
            let rounds = match (axis == first, axis == second) {
                (false, false) => Rounds::Smooth,
                (true, false) => Rounds::SlopeFirst,
                (false, true) => Rounds::SlopeSecond,
                (true, true) => Rounds::Curvature,
            };
            let differentiated = |taps: &[f32]| along(&image, axis, taps).with_border(scaled_border(&image, 0.0));
            let outer = history.clone();
            let slope = || slopes.entry(outer).or_insert_with(|| differentiated(&taps.slope));
            history.push(rounds);
            let pass = passes.entry(history.clone()).or_insert_with(|| match rounds {
                Rounds::Smooth => along(&image, axis, &taps.bell_then_bell),
                Rounds::SlopeFirst => along(slope(), axis, &taps.bell),
                Rounds::SlopeSecond => differentiated(&taps.bell_then_slope),
                Rounds::Curvature => along(slope(), axis, &taps.slope),
            });
            image = pass.clone();
        }
        image
    })
}
