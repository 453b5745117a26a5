//! Keeps the largest coefficients, as whole numbers of a step.

use hcv::prelude::*;

/// A sample sums the errors of its coefficients with weights whose magnitudes total under 8.5, so with this step it is
/// off by less than 0.425, and rounds to what it was.
const FINEST_STEP: f32 = 0.1;
/// What was dropped then outweighs the rounding: it costs about 0.01 dB.
const STEPS_IN_THRESHOLD: f32 = 8.0;

/// Magnitudes are counted by their leading bits, in 128 bins to an octave from 2^-5, which rounds to no step.
const IGNORED_BITS: u32 = 16;
const FIRST_BIN: u32 = 0.031_25f32.to_bits() >> IGNORED_BITS;
const BINS: usize = 32 * 128;

#[mapreduce(sum, by_key)]
fn count_magnitudes(v: f32) -> (u32, u32) {
    ((v.abs().to_bits() >> IGNORED_BITS).wrapping_sub(FIRST_BIN), 1)
}

#[map]
fn add(a: u32, b: u32) -> u32 {
    a + b
}

#[scan(axis = x, init = 0, rev)]
fn count_from_the_top(larger: u32, count: u32) -> (u32, u32) {
    (larger + count, larger + count)
}

#[mapreduce(max)]
fn highest_edge_with(at_least_as_large: u32, p: Pos, #[param] wanted: u32) -> f32 {
    if at_least_as_large >= wanted { f32::from_bits((p.x as u32 + FIRST_BIN) << IGNORED_BITS) } else { 0.0 }
}

/// The step that goes with a threshold from [`quantise`].
#[helper]
pub fn step_for(threshold: f32) -> f32 {
    (threshold / STEPS_IN_THRESHOLD).max(FINEST_STEP)
}

#[map]
fn to_steps(v: f32, #[param] threshold: f32) -> i32 {
    let steps = (v * step_for(threshold).recip()).round_ties_even() as i32;
    if v.abs() >= threshold { steps } else { 0 }
}

#[map]
fn from_steps(steps: i32, #[param] step: f32) -> f32 {
    steps as f32 * step
}

/// The bands in steps, and the magnitude below which their coefficients were dropped. At least the fraction `keep` of
/// them is not: those within 0.8% below the last of these may stay too.
pub fn quantise(bands: &[Image<f32>], keep: f64) -> (Vec<Image<i32>>, Value<f32>) {
    let count: usize = bands.iter().map(Image::shape).map(|shape| shape.width * shape.height * shape.depth).sum();
    // With everything kept, the step must be the finest even if no coefficient is small.
    let wanted = if keep < 1.0 { (keep * count as f64).ceil() as u32 } else { u32::MAX };
    let counts = bands.iter().map(|band| count_magnitudes::apply([BINS, 1], band));
    let counts = counts.reduce(|all, one| add::apply(&all, &one)).expect("there is a lowest band");
    let threshold = highest_edge_with::apply(&count_from_the_top::apply(&counts), wanted);
    (bands.iter().map(|band| to_steps::apply(band, &threshold)).collect(), threshold)
}

/// A band's coefficients again.
pub fn restore(band: &Image<i32>, step: f32) -> Image<f32> {
    from_steps::apply(band, step)
}
