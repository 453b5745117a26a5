//! PNG and BMP, through the `image` crate.

use crate::error::{Error, Result, error};
use crate::memory;
use crate::raster::{Layout, MAX_BYTES, Number, Raster};
use image::codecs::png::PngEncoder;
use image::{ExtendedColorType as Colour, ImageDecoder, ImageEncoder, ImageError, ImageFormat, ImageReader};
use std::io::{Cursor, Write};

pub fn failure(error: ImageError) -> Error {
    match error {
        ImageError::IoError(error) => error.into(),
        ImageError::Limits(_) => error!(Limit, "its header asks for more than the limit of {} GiB", MAX_BYTES >> 30),
        ImageError::Unsupported(_) => error!(Unsupported, "{error}"),
        _ => error!(Invalid, "{error}"),
    }
}

pub fn decode(content: &[u8], format: ImageFormat) -> Result<Raster<'static>> {
    raster(ImageReader::with_format(Cursor::new(content), format).into_decoder().map_err(failure)?)
}

pub fn raster(mut decoder: impl ImageDecoder) -> Result<Raster<'static>> {
    let ((width, height), colour) = (decoder.dimensions(), decoder.color_type());
    let number = if colour.bytes_per_pixel() == colour.channel_count() { Number::U8 } else { Number::U16 };
    let layout = Layout::new([width as usize, height as usize], number, colour.channel_count().into());
    let mut bytes = memory::zeroed(layout.checked_size(1)?)?;
    let orientation = decoder.orientation().map_err(failure)?;
    decoder.read_image(&mut bytes).map_err(failure)?;
    Raster::new(layout, bytes).upright(orientation.to_exif())
}

/// For samples of `u8` or `u16`.
pub fn colour_type(layout: Layout) -> Colour {
    let by_channels = match layout.number {
        Number::U8 => [Colour::L8, Colour::La8, Colour::Rgb8, Colour::Rgba8],
        _ => [Colour::L16, Colour::La16, Colour::Rgb16, Colour::Rgba16],
    };
    by_channels[layout.channels - 1]
}

pub fn encode_png(raster: &Raster, output: &mut dyn Write) -> Result {
    let layout = raster.layout;
    let (width, height) = (layout.shape.width as u32, layout.shape.height as u32);
    // The library compresses into a growing buffer, and may do it twice. It copies samples of 16 bits first.
    memory::expect_need((3 + layout.number.size()) * raster.bytes.len())?;
    PngEncoder::new(output).write_image(&raster.bytes, width, height, colour_type(layout)).map_err(failure)
}
