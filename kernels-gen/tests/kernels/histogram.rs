//! A reduction by key.

use hcv::prelude::*;

#[mapreduce(sum, by_key)]
pub fn histogram(v: u8) -> (u32, u32) {
    (u32::from(v / 16), 1)
}
