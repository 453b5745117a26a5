//! The kernels of the `wavelet` command, which its tests and benchmarks call too.

#![warn(missing_docs)]

pub mod quantiser;
pub mod transform;
