//! Keeps the largest coefficients, as whole numbers of a step.

use crate::transform::samples;
use hcv::prelude::*;

/// A sample sums the errors of its coefficients with weights whose magnitudes total under 8.5, so with this step it is
/// off by less than 0.425, and rounds to what it was.
const FINEST_STEP: f32 = 0.1;
/// What was dropped then outweighs the rounding: it costs about 0.01 dB.
const STEPS_IN_THRESHOLD: f32 = 8.0;

/// It rounds to no step.
const LEAST_COUNTED: f32 = 0.031_25;
/// Magnitudes are counted by their leading bits, in 128 bins to an octave.
const IGNORED_BITS: u32 = 16;
const FIRST_BIN: u32 = LEAST_COUNTED.to_bits() >> IGNORED_BITS;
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

/// The magnitude below which the bands' coefficients are dropped. At least the fraction `keep` of them is not: those
/// within 0.8% below the last of these may stay too.
pub fn threshold(bands: &[Image<f32>], keep: f64) -> Value<f32> {
    let count: usize = bands.iter().map(|band| samples(band.shape())).sum();
    // With everything kept, the step must be the finest even if no coefficient is small.
    let wanted = if keep < 1.0 { (keep * count as f64).ceil() as u32 } else { u32::MAX };
    let counts = bands.iter().map(|band| count_magnitudes::apply([BINS, 1], band));
    let counts = counts.reduce(|all, one| add::apply(&all, &one)).expect("there is a lowest band");
    highest_edge_with::apply(&count_from_the_top::apply(&counts), wanted)
}

/// The step that goes with a [`threshold`].
pub fn step_for(threshold: f32) -> f32 {
    (threshold / STEPS_IN_THRESHOLD).max(FINEST_STEP)
}

/// What is kept of a band.
#[derive(Debug, Default, PartialEq)]
pub struct Sparse {
    /// The zeros before each value.
    pub gaps: Vec<u32>,
    /// In steps.
    pub values: Vec<i32>,
}

impl Sparse {
    /// Only the few that are kept are rounded, so the band is never stored a second time.
    pub fn of(band: &[f32], threshold: f32) -> Result<Sparse, hcv::Error> {
        let (mut sparse, mut next, scale) = (Sparse::default(), 0, step_for(threshold).recip());
        let least = threshold.max(LEAST_COUNTED);
        // Most blocks keep nothing, and testing a whole one takes a few vector instructions.
        let keeps_any = |block: &[f32]| block.iter().fold(false, |any, v| any | (v.abs() >= least));
        for (index, block) in band.chunks(32).enumerate().filter(|(_, block)| keeps_any(block)) {
            let mut kept = block.iter().rev().fold(0u32, |mask, v| mask << 1 | u32::from(v.abs() >= least));
            hcv::reserve(&mut sparse.gaps, block.len())?;
            hcv::reserve(&mut sparse.values, block.len())?;
            while kept != 0 {
                let at = 32 * index + kept.trailing_zeros() as usize;
                let steps = (band[at] * scale).round_ties_even() as i32;
                if steps != 0 {
                    sparse.gaps.push((at - next) as u32);
                    sparse.values.push(steps);
                    next = at + 1;
                }
                kept &= kept - 1;
            }
        }
        Ok(sparse)
    }

    /// The band again, pending. None if it does not fit `shape`.
    pub fn restore(self, shape: Shape, step: f32) -> Option<Image<f32>> {
        let Sparse { gaps, values } = self;
        let length: u64 = gaps.iter().map(|&gap| u64::from(gap) + 1).sum();
        let values = Image::from_vec([gaps.len(), 1], values).ok().filter(|_| length <= samples(shape) as u64)?;
        Some(values.on_host(shape, move |values, band: &mut [f32]| {
            let mut next = 0;
            for (&gap, &steps) in gaps.iter().zip(values) {
                band[next + gap as usize] = steps as f32 * step;
                next += gap as usize + 1;
            }
        }))
    }
}
