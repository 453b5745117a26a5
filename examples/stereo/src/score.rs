//! Compares a disparity map with the truth.

use crate::Result;
use hcv::prelude::*;

const UNSCORED: f32 = -1.0;

/// True disparities. A pixel that is not scored holds a negative number.
#[derive(Clone)]
pub struct Truth(Image<f32>);

impl Truth {
    /// Takes values that are the disparity times `scale`, and 0 or no finite number where it is unknown. With a mask,
    /// only pixels where it is 255 are scored.
    pub fn new(stored: &Image<f32>, scale: f32, mask: Option<&Image<u8>>) -> Truth {
        let truth = unscaled::apply(stored, scale);
        Truth(mask.map_or_else(|| truth.clone(), |mask| masked::apply(&truth, mask)))
    }

    /// Takes another map as the truth, at every pixel.
    pub fn dense(disparity: Image<f32>) -> Truth {
        Truth(disparity)
    }

    /// The disparities.
    pub fn image(&self) -> &Image<f32> {
        &self.0
    }

    /// The percentage of scored pixels that are off by more than 1.
    pub fn error(&self, disparity: &Image<f32>) -> Result<f64> {
        let counts = bad_and_scored::apply(disparity, &self.0);
        match counts.get()? {
            [_, 0] => Err("no pixel can be scored: the truth is 0 or the mask is below 255 everywhere".into()),
            [bad, scored] => Ok(100.0 * bad as f64 / scored as f64),
        }
    }
}

#[map]
fn unscaled(stored: f32, #[param] scale: f32) -> f32 {
    if stored.is_finite() && stored > 0.0 { stored / scale } else { UNSCORED }
}

#[map]
fn masked(truth: f32, mask: u8) -> f32 {
    if mask == 255 { truth } else { UNSCORED }
}

#[mapreduce(sum)]
fn bad_and_scored(disparity: f32, truth: f32) -> [u64; 2] {
    let is_scored = truth >= 0.0;
    [(is_scored && (disparity - truth).abs() > 1.0) as u64, is_scored as u64]
}
