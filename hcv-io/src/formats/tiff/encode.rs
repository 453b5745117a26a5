//! Writes TIFF, a page for each slice.

use super::imagej::describe;
use crate::error::{Error, Result, error};
use crate::memory;
use crate::picture::Picture;
use crate::pixels::Pixels;
use bytemuck::Pod;
use hcv::{Image, Pixel};
use std::io::{self, Cursor, Seek, SeekFrom, Write};
use tiff::TiffError;
use tiff::encoder::colortype::{self, ColorType};
use tiff::encoder::{Compression, DeflateLevel, Rational, TiffEncoder, TiffValue};
use tiff::tags::{ExtraSamples, PhotometricInterpretation as Photometric, ResolutionUnit, Tag};

fn failure(error: TiffError) -> Error {
    match error {
        TiffError::IoError(error) => error.into(),
        _ => error!(Invalid, "TIFF: {error}"),
    }
}

/// The encoder seeks, which a pipe cannot, so the file is made in memory. Running out of that is an error.
#[derive(Default)]
struct InMemory(Cursor<Vec<u8>>);

impl Write for InMemory {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        memory::grow(self.0.get_mut(), bytes.len()).map_err(|_| io::ErrorKind::OutOfMemory)?;
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Seek for InMemory {
    fn seek(&mut self, place: SeekFrom) -> io::Result<u64> {
        self.0.seek(place)
    }
}

/// Pixels per millimetre, with all the digits that two `u32` can hold.
fn resolution(spacing: f64) -> Rational {
    let ratio = spacing.min(spacing.recip());
    let smaller = (f64::from(u32::MAX) * ratio).floor().max(1.0);
    let (smaller, larger) = (smaller as u32, (smaller / ratio).round() as u32);
    if spacing < 1.0 { Rational { n: larger, d: smaller } } else { Rational { n: smaller, d: larger } }
}

/// The tags that show grey as ImageJ's tables do: the photometric interpretation, and any colour map.
fn grey_tags(picture: &Picture) -> (Photometric, Option<Vec<u16>>) {
    let inverted = picture.display.inverted;
    let Some(table) = &picture.display.table else {
        return (if inverted { Photometric::WhiteIsZero } else { Photometric::BlackIsZero }, None);
    };
    let flip = if inverted { 255 } else { 0 };
    let map = (0..3 * 256).map(|entry| u16::from(table[(entry % 256) ^ flip][entry / 256]) * 257).collect();
    // Other readers expect a palette to have an entry for each value.
    (
        if matches!(picture.pixels, Pixels::U8(_)) { Photometric::RGBPalette } else { Photometric::BlackIsZero },
        Some(map),
    )
}

fn pages<C: ColorType<Inner: Pod>>(image: &Image<impl Pixel + Pod>, picture: &Picture) -> Result<Vec<u8>>
where
    [C::Inner]: TiffValue,
{
    let (shape, channels) = (image.shape(), picture.pixels.channels());
    let mut file = InMemory::default();
    // Compressed also because ImageJ takes the pages of an uncompressed stack to be adjacent.
    let compression = Compression::Deflate(DeflateLevel::Fast);
    let mut encoder = TiffEncoder::new(&mut file).map_err(failure)?.with_compression(compression);
    let mut description = describe(picture);
    let (photometric, map) = grey_tags(picture);
    for slice in image.pixels()?.chunks_exact(shape.width * shape.height) {
        let mut page = encoder.new_image::<C>(shape.width as u32, shape.height as u32).map_err(failure)?;
        if channels.is_multiple_of(2) {
            page.extra_samples(&[ExtraSamples::UnassociatedAlpha]).map_err(failure)?;
        }
        if channels < 3 {
            page.encoder().write_tag(Tag::PhotometricInterpretation, photometric.to_u16()).map_err(failure)?;
            if let Some(map) = &map {
                page.encoder().write_tag(Tag::ColorMap, &map[..]).map_err(failure)?;
            }
        }
        if let Some(text) = description.take() {
            page.encoder().write_tag(Tag::ImageDescription, text.as_str()).map_err(failure)?;
        }
        if let Some([x, y, _]) = picture.spacing {
            page.resolution_unit(ResolutionUnit::None);
            page.x_resolution(resolution(x));
            page.y_resolution(resolution(y));
        }
        page.write_data(bytemuck::cast_slice(slice)).map_err(failure)?;
    }
    Ok(file.0.into_inner())
}

pub fn encode(picture: &Picture, output: &mut dyn Write) -> Result {
    let file = match &picture.pixels {
        Pixels::U8(image) => pages::<colortype::Gray8>(image, picture),
        Pixels::I8(image) => pages::<colortype::GrayI8>(image, picture),
        Pixels::U16(image) => pages::<colortype::Gray16>(image, picture),
        Pixels::I16(image) => pages::<colortype::GrayI16>(image, picture),
        Pixels::U32(image) => pages::<colortype::Gray32>(image, picture),
        Pixels::I32(image) => pages::<colortype::GrayI32>(image, picture),
        Pixels::U64(image) => pages::<colortype::Gray64>(image, picture),
        Pixels::I64(image) => pages::<colortype::GrayI64>(image, picture),
        Pixels::F32(image) => pages::<colortype::Gray32Float>(image, picture),
        Pixels::F64(image) => pages::<colortype::Gray64Float>(image, picture),
        Pixels::GrayAlpha8(image) => pages::<colortype::Gray8>(image, picture),
        Pixels::GrayAlpha16(image) => pages::<colortype::Gray16>(image, picture),
        Pixels::Rgb8(image) => pages::<colortype::RGB8>(image, picture),
        Pixels::Rgb16(image) => pages::<colortype::RGB16>(image, picture),
        Pixels::RgbF32(image) => pages::<colortype::RGB32Float>(image, picture),
        Pixels::Rgba8(image) => pages::<colortype::RGB8>(image, picture),
        Pixels::Rgba16(image) => pages::<colortype::RGB16>(image, picture),
        Pixels::RgbaF32(image) => pages::<colortype::RGB32Float>(image, picture),
    };
    Ok(output.write_all(&file?)?)
}
