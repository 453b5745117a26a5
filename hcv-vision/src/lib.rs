//! Everyday image operators, written in `hcv`'s kernel language.
//!
//! An operator is a function from images to a pending image. So it fuses with other operators and with your own
//! kernels, and gives the same bits on every device.
//!
//! - Reads outside an image follow its [border](hcv::Border), and the result inherits that border. [`clahe`] always
//!   mirrors. The connectivity operators read nothing outside, and nor does a [`resize`] by area or with antialiasing.
//! - An argument that cannot be used gives an image whose evaluation is an [`hcv::Error::Argument`] that names it.
//! - [`measure`] and [`label_iteratively`] evaluate their inputs at once, and operators that take a mask, a template or
//!   a structuring element evaluate that.
//! - An operator that takes [`Channels`] treats each channel by itself, unless it says otherwise.
//! - Weighted sums are computed in the channels' [`Real`](Channel::Real) type. Colour spaces, [`bilateral`], [`canny`],
//!   [`harris`], [`project_mean`], diffusion and [`frangi`] always use `f32`. Operators that only compare or move
//!   pixels are exact for all types.
//! - A pixel that is not finite spoils only the outputs that depend on it, and [`otsu`] and [`frangi`] pass over it.
//! - Integer results are rounded to the nearest, with ties to even, and saturate. Pyramids, [`rgb_to_gray`] of 8 or
//!   16 bits and [`resize`] to half round ties up, as OpenCV does. Antialiased bytes and YUV are within 0.55 of exact.
//!
//! ```
//! use hcv::Image;
//! use hcv_vision::{Connectivity, gaussian, label, measure, otsu, threshold};
//!
//! let is_spot = |x: usize, y: usize| (x % 16).abs_diff(8) < 4 && y.abs_diff(8) < 4;
//! let photo = Image::from_fn([32, 16], |x, y, _| if is_spot(x, y) { 200u8 } else { 20 });
//! let smooth = gaussian(&photo, 1.0);
//! let labels = label(&threshold(&smooth, &otsu(&smooth)), Connectivity::Eight);
//! let spots = measure(&labels, &photo)?;
//! assert_eq!((spots.len(), spots[1].centroid), (2, [24.0, 8.0, 0.0]));
//! # Ok::<(), hcv::Error>(())
//! ```

#![warn(missing_docs)]

// Kernels are generic, and functions that are not generic are `#[inline]`, so a build compiles only what it calls.

mod arguments;
mod border;
mod channels;
mod connectivity;
mod counting;
mod finite;
mod frequency;
mod geometry;
mod global;
mod memory;
mod neighbourhood;
mod order;
mod point;
mod rounding;
mod runs;
mod vesselness;

pub use arguments::PerAxis;
pub use channels::{Channel, Channels, channel};
pub use connectivity::*;
pub use frequency::*;
pub use geometry::*;
pub use global::*;
pub use neighbourhood::*;
pub use point::*;
pub use rounding::saturate;
pub use vesselness::*;
