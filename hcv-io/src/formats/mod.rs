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

use crate::error::{Result, error};
use std::fmt::Display;

/// How many pictures the caller takes.
#[derive(Clone, Copy, PartialEq)]
pub enum Wanted {
    One,
    All,
}

impl Wanted {
    /// Decoders ask as soon as they know the count.
    pub fn allow(self, count: usize, what: impl Display) -> Result {
        if self == Wanted::One && count > 1 {
            return Err(error!(Several, "one image or volume is needed, but it holds {count} {what}"));
        }
        Ok(())
    }
}
