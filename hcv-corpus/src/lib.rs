//! Generated pipelines, on which `hcv`'s models are trained.
//!
//! It is an internal part of the `hcv` command, and changes without notice.

#![doc(hidden)]

mod inputs;

use hcv::Evaluate;
pub use inputs::{Inputs, Noise};

/// One member of a family of similar pipelines.
pub struct Pipeline {
    pub name: &'static str,
    pub family: &'static str,
    pub apply: fn(&Inputs) -> Box<dyn Evaluate>,
}

/// Sizes that users bring, from a tile that one core's cache holds to a scan that no cache does.
pub const SIZES: [[usize; 2]; 8] =
    [[512, 512], [1920, 1080], [3840, 2160], [8192, 8192], [800, 600], [1280, 1024], [4000, 3000], [6016, 4000]];

// One template serves every type, so it has casts, parentheses and variables that some of them do not need.
#[cfg(feature = "pipelines")]
#[allow(clippy::all, unused)]
mod generated {
    use super::{Evaluate, Inputs, Pipeline};
    use hcv::prelude::*;

    include!(concat!(env!("OUT_DIR"), "/pipelines.rs"));
}

#[cfg(feature = "pipelines")]
pub use generated::PIPELINES;
