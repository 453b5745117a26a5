//! What the random kernels and the sweep share.

mod fixed;
pub mod types;

pub use fixed::Fixed;
