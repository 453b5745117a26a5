//! A map with a param, casts and a method.

use hcv::prelude::*;

#[map]
pub fn brighten(v: u8, #[param] gain: f32) -> u8 {
    (v as f32 * gain + 0.5).min(255.0) as u8
}
