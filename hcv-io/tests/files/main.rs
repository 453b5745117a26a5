//! The crate as a user calls it, on files made here and, with `HCV_DATA`, on public ones.

#[cfg(feature = "dicom")]
mod dicom;
#[cfg(feature = "tiff")]
mod directories;
mod drafts;
#[cfg(all(target_arch = "x86_64", feature = "nifti"))]
mod float_mode;
mod frames;
mod images;
#[cfg(feature = "nifti")]
mod nifti;
#[cfg(feature = "tiff")]
mod ome;
#[cfg(target_os = "linux")]
mod outputs;
#[cfg(all(feature = "tiff", feature = "nifti", feature = "dicom"))]
mod public;
#[cfg(feature = "tiff")]
mod ranges;
mod regions;
#[cfg(feature = "tiff")]
mod slides;
#[cfg(feature = "tiff")]
mod stacks;
#[cfg(all(feature = "tiff", feature = "nifti"))]
mod streaming;
mod support;
#[cfg(feature = "tiff")]
mod tiff;
mod video;
#[cfg(feature = "zarr")]
mod zarr;
