//! One module for each format library.

mod animation;
pub mod apng;
#[cfg(any(feature = "tiff", feature = "nifti"))]
mod deflate;
#[cfg(feature = "dicom")]
pub mod dicom;
pub mod jpeg;
pub mod lossless;
#[cfg(feature = "nifti")]
pub mod nifti;
pub mod pfm;
pub mod pnm;
#[cfg(feature = "tiff")]
pub mod tiff;
pub mod webp;
pub mod whole;
#[cfg(feature = "zarr")]
pub mod zarr;

pub use crate::wanted::Wanted;
