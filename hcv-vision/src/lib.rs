//! Everyday image operators, written in `hcv`'s kernel language.
//!
//! An operator is a function from images to a pending image. So it fuses with other operators and with your own
//! kernels, and gives the same bits on every device.
//!
//! - Reads outside an image follow its [border](hcv::Border), and the result inherits that border.
//! - An argument that cannot be used gives an image whose evaluation is an error that names it.
//! - An operator that takes [`Channels`] treats each channel by itself.
//! - Results are rounded to the nearest integer, with ties to even, and saturate.

#![warn(missing_docs)]

// Kernels are generic, and functions that are not generic are `#[inline]`, so a build compiles only what it calls.

mod arguments;
mod channels;
mod point;
mod rounding;

pub use arguments::PerAxis;
pub use channels::{Channel, Channels};
pub use point::*;
pub use rounding::saturate;
