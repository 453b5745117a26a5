//! A scan that runs backwards along y.

use hcv::prelude::*;

#[scan(axis = y, init = 0.0, rev)]
pub fn decay(level: f32, v: u8, #[param] keep: f32) -> (f32, u8) {
    let next = (level * keep).max(v as f32);
    (next, next as u8)
}
