//! Six photo pipelines, fourteen single kernels and pairs of spellings and of constructs, as a user first writes them.
//!
//! They measure what the compiler makes of such code, so they are never rewritten to suit it.

#![allow(clippy::needless_range_loop, clippy::manual_is_multiple_of, reason = "the programs stay as first written")]

pub mod bilateral_grid;
pub mod camera_pipe;
pub mod constructs;
pub mod iir_blur;
pub mod input;
pub mod interpolate;
pub mod kernels;
pub mod local_laplacian;
pub mod nl_means;
pub mod spellings;
