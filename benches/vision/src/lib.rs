//! A case for each of `hcv-vision`'s operators, and the images that they read.

pub mod cases;
pub mod inputs;
mod letterbox;
pub mod outcome;

use hcv_bench::Result;
