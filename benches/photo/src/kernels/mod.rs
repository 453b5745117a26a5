//! Fourteen single kernels, as someone who knows nothing about the compiler writes them.

pub mod colour;
pub mod lookups;
pub mod searches;
pub mod sensor;
pub mod warps;

use hcv::prelude::*;

#[helper]
fn lerp(a: f32, b: f32, t: f32) -> f32 {
    a + (b - a) * t
}

#[helper]
fn to_byte(v: f32) -> u8 {
    v.round().clamp(0.0, 255.0) as u8
}
