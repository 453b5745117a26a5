//! Vessel enhancement: anisotropic diffusion, then Frangi's vesselness at several scales.
//!
//! ```no_run
//! use hcv::prelude::*;
//! use vessels::{Settings, sample, vesselness};
//!
//! let volume = sample::draw([128, 128, 48]);
//! let pending: Image<f32> = vesselness(&volume, &Settings::new(volume.shape(), sample::SPACING));
//! ```

#![warn(missing_docs)]

mod contrast;
mod fundus;
mod pipeline;
pub mod sample;
mod square;

pub use fundus::fundus_vesselness;
pub use pipeline::{Settings, vesselness};
pub use square::SquareGrid;
