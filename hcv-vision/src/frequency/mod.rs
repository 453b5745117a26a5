//! The Fourier transform, and the operators that work through it.

mod columns;
mod convolution;
mod correlation;
mod dft;
mod fft;
mod planes;
mod radices;
mod real;
mod roots;
mod rows;
mod segments;
mod template;

pub use convolution::fft_convolve;
pub use fft::{fft, inverse_fft};
pub use template::match_template;
