//! Operators that read a window around each position.

mod bilateral;
mod box_mean;
mod canny;
mod chords;
mod convolution;
mod derivatives;
mod diffusion;
mod element;
mod harris;
mod median;
mod morphology;
mod separable;
mod weights;
mod window_sums;

pub use bilateral::bilateral;
pub use box_mean::box_filter;
pub use canny::canny;
pub(crate) use convolution::mask_weights;
pub use convolution::{convolve, correlate};
pub use derivatives::{laplacian, laplacian_3d, sobel, sobel_3d};
pub use diffusion::anisotropic_diffusion;
pub use element::ball;
pub use harris::harris;
pub use median::median;
pub use morphology::{close, dilate, dilate_with, erode, erode_with, open};
pub(crate) use separable::weighted_sums;
pub use separable::{gaussian, separable};
pub(crate) use window_sums::{Span, window_sums};
