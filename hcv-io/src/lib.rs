//! Image, volume and video files for `hcv`: PNG, JPEG, BMP, WebP, PNM, PFM, TIFF, NIfTI, DICOM and Y4M.
//!
//! A file gives its right values or an error that names the cause, and is written whole or not at all.
//!
//! ```
//! # let folder = tempfile::tempdir()?;
//! # let (input, output) = (folder.path().join("in.png"), folder.path().join("out.pfm"));
//! # hcv_io::write(&input, hcv::Image::from_vec([2, 1], vec![[9u8, 9, 9], [0, 0, 250]])?)?;
//! let picture = hcv_io::read(&input)?;
//! let gray = picture.to_gray_f32()?;
//! assert_eq!(gray.pixels()?, [9.0, 28.5]);
//! hcv_io::write(&output, picture.with_pixels(gray))?; // with the input's spacing and orientation
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! [`open()`] gives pending pixels instead, for files that are larger than memory.
//!
//! TIFF, NIfTI and DICOM are behind the default features `tiff`, `nifti` and `dicom`, and OME-Zarr
//! is behind `zarr`.

#![warn(missing_docs)]
// What only the optional formats use is unused without them.
#![cfg_attr(not(all(feature = "tiff", feature = "nifti", feature = "dicom")), allow(dead_code))]

mod convert;
mod display;
mod distinct;
mod draft;
mod error;
mod format;
mod formats;
mod input;
mod levels;
mod list;
mod memory;
mod open;
mod pair;
mod picture;
mod pixels;
mod planes;
mod raster;
mod read;
mod regions;
mod stamp;
mod store;
mod streaming;
mod units;
mod vector;
mod wanted;
mod write;
mod write_options;
pub mod y4m;

pub use display::DisplayHints;
pub use distinct::check_distinct;
pub use draft::Draft;
pub use error::{Error, ErrorKind};
pub use format::Format;
pub use list::list_images;
pub use open::{open, open_all, open_at, open_each, open_nth};
pub use picture::{Orientation, Picture, Space};
pub use pixels::Pixels;
pub use planes::Index;
pub use read::{read, read_all, read_at, read_each, read_nth};
pub use write::{write, write_with};
pub use write_options::{Pyramid, WriteOptions};
