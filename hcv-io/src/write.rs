//! From a picture to a file.

use crate::draft::{Draft, Sink};
use crate::error::{Error, Result, error};
use crate::format::{Format, ends_with};
use crate::formats;
use crate::picture::{Picture, usable};
use crate::raster::{Layout, Number};
use crate::streaming::{byte_count, is_small};
use crate::write_options::WriteOptions;
use hcv_output::WholeFile;
use std::path::Path;

/// No offset overflows below it.
const MOST_BYTES: usize = 1 << 48;

/// Writes an `Image`, [`Pixels`](crate::Pixels) or a [`Picture`], whole or not at all. The name decides the format.
///
/// A pending image is evaluated, and one of more than 64 MiB is streamed tile by tile and stays pending. Pixels are
/// never converted: a type that the format cannot hold is an error. TIFF and NIfTI keep spacing and orientation, and
/// TIFF keeps the display hints.
pub fn write(path: impl AsRef<Path>, picture: impl Into<Picture>) -> Result<(), Error> {
    write_with(path, picture, WriteOptions::default())
}

/// As [`write()`], with a pyramid or another layout of the tiles.
pub fn write_with(path: impl AsRef<Path>, picture: impl Into<Picture>, options: WriteOptions) -> Result<(), Error> {
    let mut draft = Draft::create(path)?;
    draft.write_picture_with(picture, options)?;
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
        self.write_picture_with(picture, WriteOptions::default())
    }

    /// As [`write_picture`](Self::write_picture), with the options of [`write_with`].
    pub fn write_picture_with(&mut self, picture: impl Into<Picture>, options: WriteOptions) -> Result<(), Error> {
        let (format, picture) = (Format::for_output(&self.path)?, picture.into());
        let written = hcv::in_default_float_mode(|| {
            check(&picture, format, options, &self.path)?;
            match &mut self.sink {
                Sink::File(file) => file.in_one_piece(|file| encode(&picture, format, options, &self.path, file)),
                #[cfg(feature = "zarr")]
                Sink::Store { folder, is_complete } if folder.path().read_dir()?.next().is_none() => {
                    formats::zarr::encode(&picture, options, &folder.path()).map(|()| *is_complete = true)
                }
                Sink::Store { .. } => Err(error!(Invalid, "a Zarr store takes one picture, and has had it")),
            }
        });
        written.map_err(|error| error.writing(&self.path))
    }
}

#[cfg_attr(not(all(feature = "tiff", feature = "nifti")), allow(unused_variables))]
fn encode(picture: &Picture, format: Format, options: WriteOptions, path: &Path, file: &mut WholeFile) -> Result {
    match format {
        Format::Png => formats::lossless::encode_png(&picture.pixels, file),
        Format::Pnm => formats::pnm::encode(picture, file),
        Format::Jpeg => formats::jpeg::encode(&picture.pixels.raster()?, file),
        Format::Pfm => file.with_seeking(|file| formats::pfm::encode(&picture.pixels, file)),
        #[cfg(feature = "tiff")]
        Format::Tiff => file.with_seeking(|file| formats::tiff::encode(picture, options, file)),
        #[cfg(feature = "nifti")]
        Format::Nifti => formats::nifti::encode(picture, ends_with(path, ".gz"), file),
        Format::Bmp | Format::WebP | Format::Dicom => unreachable!("no name stands for a format that is only read"),
        Format::Zarr => unreachable!("a store is no file"),
        #[cfg(not(all(feature = "tiff", feature = "nifti")))]
        _ => Err(format.left_out()),
    }
}

fn check(picture: &Picture, format: Format, options: WriteOptions, path: &Path) -> Result {
    let layout = picture.pixels.layout();
    match byte_count(layout) {
        0 => return Err(error!(Invalid, "an image of {} has no pixels", layout.shape)),
        MOST_BYTES.. => return Err(error!(Limit, "{layout} is past the limit of {} TiB", MOST_BYTES >> 40)),
        _ => check_fit(layout, format, path)?,
    }
    if format == Format::Jpeg
        && (layout.shape.width.max(layout.shape.height) > 65535 || layout.checked_size(1).is_err())
    {
        let holds = "JPEG is encoded whole, up to 65535 pixels a side and 4 GiB";
        return Err(error!(Limit, "{holds}, and this is {layout}; a .tif file can hold it"));
    }
    if let Some(spacing) = picture.spacing.filter(|spacing| !usable(spacing)) {
        return Err(error!(Invalid, "a spacing is positive and finite, and {spacing:?} is not"));
    }
    if options.asks_for_tiles() && !matches!(format, Format::Tiff | Format::Zarr) {
        return Err(error!(Unsupported, "only TIFF and OME-Zarr have tiles, pyramids and a choice of compression"));
    }
    options.check()?;
    // Evaluation is the likeliest step to fail, and the draft is still as it was.
    if is_small(layout) && !options.asks_for_tiles() {
        picture.pixels.raster()?;
    }
    Ok(())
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
        Format::Tiff | Format::Nifti | Format::Zarr | Format::Bmp | Format::WebP | Format::Dicom => return Ok(()),
    };
    if fits && shape.depth == 1 {
        return Ok(());
    }
    Err(error!(Unsupported, "{holds}, and this is {layout}; a .tif file can hold it"))
}
