//! What the random kernels and the sweep share.

mod fixed;

pub use fixed::Fixed;
