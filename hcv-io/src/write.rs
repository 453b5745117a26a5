//! From a picture to a file.

use crate::draft::Draft;
use crate::error::{Error, Result, error};
use crate::format::{Format, ends_with};
use crate::formats;
use crate::picture::{Picture, usable};
use crate::raster::{Layout, Number};
use std::path::Path;

/// Writes an `Image`, [`Pixels`](crate::Pixels) or a [`Picture`], whole or not at all. The name decides the format.
///
/// A pending image is evaluated. Pixels are never converted: a type that the format cannot hold is an error. TIFF and
/// NIfTI keep spacing and orientation, and TIFF keeps the display hints.
pub fn write(path: impl AsRef<Path>, picture: impl Into<Picture>) -> Result<(), Error> {
    let mut draft = Draft::create(path)?;
    draft.write_picture(picture)?;
    draft.commit()
}

impl Draft {
    /// Encodes as [`write`](crate::write()) does, so that a program can commit its outputs once all are made.
    ///
    /// ```
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("mask.png");
    /// let mut draft = hcv_io::Draft::create(&path)?;
    /// draft.write_picture(hcv::Image::from_vec([2, 1], vec![0u8, 255])?)?;
    /// assert!(!path.exists());
    /// draft.commit()?;
    /// assert_eq!(hcv_io::read(&path)?.to_gray8()?.pixels()?, [0, 255]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn write_picture(&mut self, picture: impl Into<Picture>) -> Result<(), Error> {
        let format = Format::for_output(&self.path)?;
        hcv::in_default_float_mode(|| self.encode(&picture.into(), format)).map_err(|error| error.writing(&self.path))
    }

    fn encode(&mut self, picture: &Picture, format: Format) -> Result {
        let layout = picture.pixels.layout();
        layout.checked_size(1)?;
        check_fit(layout, format, &self.path)?;
        if let Some(spacing) = picture.spacing.filter(|spacing| !usable(spacing)) {
            return Err(error!(Invalid, "a spacing is positive and finite, and {spacing:?} is not"));
        }
        let raster = picture.pixels.raster()?;
        match format {
            Format::Png => formats::lossless::encode_png(&raster, self),
            Format::Pnm => formats::pnm::encode(raster, &picture.display, self),
            Format::Jpeg => formats::jpeg::encode(&raster, self),
            Format::Pfm => formats::pfm::encode(raster, self),
            #[cfg(feature = "tiff")]
            Format::Tiff => formats::tiff::encode(picture, self),
            #[cfg(feature = "nifti")]
            Format::Nifti => formats::nifti::encode(picture, ends_with(&self.path, ".gz"), self),
            Format::Bmp | Format::WebP | Format::Dicom => unreachable!("no name stands for a format that is only read"),
            #[cfg(not(all(feature = "tiff", feature = "nifti")))]
            _ => Err(format.left_out()),
        }
    }
}

fn check_fit(layout: Layout, format: Format, path: &Path) -> Result {
    let Layout { shape, number, channels } = layout;
    let (whole, opaque) = (matches!(number, Number::U8 | Number::U16), matches!(channels, 1 | 3));
    let (fits, holds) = match format {
        Format::Png => (whole, "PNG holds flat images of u8 or u16"),
        Format::Jpeg => (number == Number::U8 && opaque, "JPEG holds flat images of u8 or [u8; 3]"),
        Format::Pnm if ends_with(path, ".pgm") => (whole && channels == 1, "PGM holds flat grey images of u8 or u16"),
        Format::Pnm if ends_with(path, ".ppm") => (whole && channels == 3, "PPM holds flat RGB images of u8 or u16"),
        Format::Pnm => (whole && opaque, "PNM holds flat grey or RGB images of u8 or u16"),
        Format::Pfm => (number == Number::F32 && opaque, "PFM holds flat images of f32 or [f32; 3]"),
        Format::Tiff | Format::Nifti | Format::Bmp | Format::WebP | Format::Dicom => return Ok(()),
    };
    if fits && shape.depth == 1 {
        return Ok(());
    }
    Err(error!(Unsupported, "{holds}, and this is {layout}; a .tif file can hold it"))
}
