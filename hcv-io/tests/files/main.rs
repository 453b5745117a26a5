//! The crate as a user calls it, on files made here and, with `HCV_DATA`, on public ones.

mod drafts;
mod images;
mod support;
#[cfg(feature = "tiff")]
mod tiff;
mod video;
