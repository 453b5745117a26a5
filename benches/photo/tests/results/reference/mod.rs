//! The pipelines as plain loops, which share no code with the kernels. Floats are combined in the kernels' order.

mod bilateral_grid;
mod camera_pipe;
mod iir_blur;
mod interpolate;
mod local_laplacian;
mod math;
mod nl_means;

pub use bilateral_grid::bilateral_grid;
pub use camera_pipe::camera_pipe;
pub use iir_blur::iir_blur;
pub use interpolate::interpolate;
pub use local_laplacian::local_laplacian;
pub use math::powf;
pub use nl_means::nl_means;
