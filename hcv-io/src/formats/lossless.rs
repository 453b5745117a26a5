//! PNG and BMP, through the `image` crate.

use super::whole::{Codec, Header};
use crate::error::{Error, Result, error};
use crate::input::Input;
use crate::memory;
use crate::pixels::Pixels;
use crate::raster::{Layout, MAX_BYTES, Number, Raster};
use crate::streaming::{Rows, is_small};
use image::codecs::png::PngEncoder;
use image::{ExtendedColorType as Colour, ImageDecoder, ImageEncoder, ImageError, ImageFormat, ImageReader};
use std::io::Write;

pub const BMP: Codec = Codec {
    header: |input| Ok(Header::new(layout(&decoder(input, ImageFormat::Bmp)?), 1)),
    decode: |input, _| Ok(vec![raster(decoder(input, ImageFormat::Bmp)?)?]),
};

pub fn failure(error: ImageError) -> Error {
    match error {
        ImageError::IoError(error) => error.into(),
        ImageError::Limits(_) => error!(Limit, "its header asks for more than the limit of {} GiB", MAX_BYTES >> 30),
        ImageError::Unsupported(_) => error!(Unsupported, "{error}"),
        _ => error!(Invalid, "{error}"),
    }
}

pub fn decoder(input: &Input, format: ImageFormat) -> Result<impl ImageDecoder> {
    ImageReader::with_format(input.stream(), format).into_decoder().map_err(failure)
}

pub fn layout(decoder: &impl ImageDecoder) -> Layout {
    let ((width, height), colour) = (decoder.dimensions(), decoder.color_type());
    let number = if colour.bytes_per_pixel() == colour.channel_count() { Number::U8 } else { Number::U16 };
    Layout::new([width as usize, height as usize], number, colour.channel_count().into())
}

pub fn raster(mut decoder: impl ImageDecoder) -> Result<Raster<'static>> {
    let layout = layout(&decoder);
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

pub fn encode_png(pixels: &Pixels, output: &mut dyn Write) -> Result {
    let layout = pixels.layout();
    let [Ok(width), Ok(height)] = [layout.shape.width, layout.shape.height].map(i32::try_from) else {
        return Err(error!(Unsupported, "PNG holds up to {} pixels a side, and this is {layout}", i32::MAX));
    };
    let (width, height) = (width as u32, height as u32);
    if !is_small(layout) {
        return stream_png(pixels, png::Encoder::new(output, width, height));
    }
    let raster = pixels.raster()?;
    // The library compresses into a growing buffer, and may do it twice. It copies samples of 16 bits first.
    memory::expect_need((3 + layout.number.size()) * raster.bytes.len())?;
    PngEncoder::new(output).write_image(&raster.bytes, width, height, colour_type(layout)).map_err(failure)
}

fn stream_png(pixels: &Pixels, mut encoder: png::Encoder<&mut dyn Write>) -> Result {
    use png::{BitDepth, ColorType::*};
    let failure = |error| match error {
        png::EncodingError::IoError(error) => error.into(),
        _ => error!(Invalid, "PNG: {error}"),
    };
    encoder.set_color([Grayscale, GrayscaleAlpha, Rgb, Rgba][pixels.channels() - 1]);
    encoder.set_depth(if pixels.layout().number == Number::U8 { BitDepth::Eight } else { BitDepth::Sixteen });
    encoder.set_compression(png::Compression::Fast);
    let mut file = encoder.write_header().map_err(failure)?;
    let mut samples = file.stream_writer_with_size(1 << 18).map_err(failure)?;
    Rows { pixels, big_endian: true }.in_order(Ok, |bytes| Ok(samples.write_all(&bytes)?))?;
    samples.finish().map_err(failure)?;
    file.finish().map_err(failure)
}
