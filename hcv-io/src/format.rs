//! Tells formats apart, by content for reading and by name for writing.

use crate::error::{Error, Result, error};
use crate::store::is_named_as_store;
use std::path::Path;

/// A format of images or volumes.
///
/// ```
/// assert_eq!(hcv_io::Format::for_output("mask.PNG")?, hcv_io::Format::Png);
/// # Ok::<(), hcv_io::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// `.png`
    Png,
    /// `.jpg`, `.jpeg`
    Jpeg,
    /// `.pgm`, `.ppm`, `.pnm`; PBM and PAM are only read.
    Pnm,
    /// `.pfm`
    Pfm,
    /// `.tif`, `.tiff`
    Tiff,
    /// `.nii`, `.nii.gz`
    Nifti,
    /// DICOM, which is only read.
    Dicom,
    /// BMP, which is only read.
    Bmp,
    /// WebP, which is only read.
    WebP,
    /// `.zarr`: a folder of OME-Zarr, with the feature `zarr`.
    Zarr,
}

const ENDINGS: [(&str, Format); 11] = [
    (".png", Format::Png),
    (".jpg", Format::Jpeg),
    (".jpeg", Format::Jpeg),
    (".pgm", Format::Pnm),
    (".ppm", Format::Pnm),
    (".pnm", Format::Pnm),
    (".pfm", Format::Pfm),
    (".tif", Format::Tiff),
    (".tiff", Format::Tiff),
    (".nii", Format::Nifti),
    (".nii.gz", Format::Nifti),
];

/// How much of a file [`Format::of_content`] needs.
pub(crate) const SIGNATURE_LENGTH: u64 = 132;
pub(crate) const GZIP: &[u8] = b"\x1f\x8b";

pub(crate) fn ends_with(path: &Path, ending: &str) -> bool {
    path.to_string_lossy().to_lowercase().ends_with(ending)
}

pub(crate) fn is_xml(start: &[u8]) -> bool {
    let text = start.strip_prefix("\u{feff}".as_bytes()).unwrap_or(start);
    text.starts_with(b"<?xml") || text.starts_with(b"<OME")
}

impl Format {
    /// The format that [`write`](crate::write()) gives a file of this name, or the error that it would return.
    pub fn for_output(path: impl AsRef<Path>) -> Result<Format, Error> {
        let path = path.as_ref();
        if is_named_as_store(path) {
            return if cfg!(feature = "zarr") { Ok(Format::Zarr) } else { Err(Format::Zarr.left_out().writing(path)) };
        }
        let known = ENDINGS.into_iter().find(|(ending, _)| ends_with(path, ending));
        known.map(|(_, format)| format).ok_or_else(|| {
            let endings = ENDINGS.map(|(ending, _)| ending).join(", ");
            let store = if cfg!(feature = "zarr") { ", .zarr" } else { "" };
            error!(Unsupported, "the name must end in one of {endings}{store}").writing(path)
        })
    }

    pub(crate) fn of_content(start: &[u8]) -> Result<Format> {
        let has = |place: usize, magic: &[u8]| start.get(place..).is_some_and(|rest| rest.starts_with(magic));
        let foreign = |name: &str| Err(error!(Unsupported, "{name} is not supported"));
        match start {
            [] => Err(error!(Invalid, "the file is empty")),
            // Before TIFF, whose header a DICOM file may carry in its preamble.
            _ if has(128, b"DICM") => Ok(Format::Dicom),
            [0x89, b'P', b'N', b'G', ..] => Ok(Format::Png),
            [0xff, 0xd8, 0xff, ..] => Ok(Format::Jpeg),
            [b'P', b'1'..=b'7', space, ..] if space.is_ascii_whitespace() || *space == b'#' => Ok(Format::Pnm),
            [b'P', b'f' | b'F', space, ..] if space.is_ascii_whitespace() => Ok(Format::Pfm),
            [b'I', b'I', 42 | 43, 0, ..] | [b'M', b'M', 0, 42 | 43, ..] => Ok(Format::Tiff),
            // The header's length, 348 or 540, in either byte order.
            [0x5c, 1, 0, 0, ..] | [0, 0, 1, 0x5c, ..] | [0x1c, 2, 0, 0, ..] | [0, 0, 2, 0x1c, ..] => Ok(Format::Nifti),
            _ if has(0, GZIP) => Ok(Format::Nifti),
            // With no preamble, a file starts at an element of group 2 or 8.
            [2 | 8, 0, _, 0, ..] => Ok(Format::Dicom),
            _ if has(0, b"YUV4MPEG2") => Err(error!(Unsupported, "it is a Y4M video, and not an image")),
            _ if has(0, b"GIF8") => foreign("GIF"),
            _ if has(0, b"BM") && has(6, &[0; 4]) => Ok(Format::Bmp),
            _ if has(0, b"RIFF") && has(8, b"WEBP") => Ok(Format::WebP),
            // An OME-TIFF set may keep its XML in a companion file.
            _ if is_xml(start) => Ok(Format::Tiff),
            _ if has(4, b"ftyp") => foreign("HEIF, AVIF or MP4"),
            _ if has(4, b"jP  ") => foreign("JPEG 2000"),
            _ => Err(error!(Unsupported, "it is not a PNG, JPEG, BMP, WebP, PNM, PFM, TIFF, NIfTI or DICOM file")),
        }
    }

    /// The error for a format whose cargo feature is off.
    pub(crate) fn left_out(self) -> Error {
        error!(Unsupported, "this program was built without hcv-io's feature `{}`", format!("{self:?}").to_lowercase())
    }
}
