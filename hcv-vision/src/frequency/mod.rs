//! The Fourier transform, and the operators that work through it.

mod butterflies;
mod columns;
mod complex;
mod convolution;
mod correlation;
mod dft;
mod fft;
mod layout;
mod radices;
mod real;
mod roots;
mod rows;
mod segments;
mod template;

pub use convolution::fft_convolve;
pub use fft::{fft, inverse_fft};
pub use template::match_template;
