//! JPEG. The `image` crate's decoder pads a truncated file with grey, so this drives the one beneath it.

use super::lossless::{colour_type, failure};
use super::whole::{Codec, Header};
use crate::error::{Error, Result, error};
use crate::input::Input;
use crate::memory;
use crate::raster::{Layout, Number, Raster};
use image::codecs::jpeg::JpegEncoder;
use image::metadata::Orientation;
use std::io::Write;
use zune_jpeg::JpegDecoder;
use zune_jpeg::errors::DecodeErrors;
use zune_jpeg::zune_core::bytestream::{ZByteReaderTrait, ZCursor};
use zune_jpeg::zune_core::{colorspace::ColorSpace, options::DecoderOptions};

pub const CODEC: Codec = Codec {
    header: |input| decoder(input.stream(), input).map(|(decoder, layout)| Header::new(layout, orientation(&decoder))),
    decode: |input, _| Ok(vec![decode(input)?]),
};

const QUALITY: u8 = 95;
/// A block of 64 pixels takes a bit at least, and subsampling can halve the blocks.
pub const MOST_PIXELS_IN_A_BYTE: usize = 1024;

pub fn refusal(error: DecodeErrors) -> Error {
    match error {
        _ if error.is_recoverable_eof() => Error::truncated(),
        DecodeErrors::Unsupported(variant) => error!(Unsupported, "JPEG: {variant:?}"),
        _ => error!(Invalid, "JPEG: {}", error.to_string().trim()),
    }
}

/// A decoder that is past the headers of `input`, with the stored layout.
fn decoder<R: ZByteReaderTrait>(reader: R, input: &Input) -> Result<(JpegDecoder<R>, Layout)> {
    // Cameras leave stray bytes between headers, which do no harm. Damage to the scans does.
    let options = DecoderOptions::default().set_strict_mode(false).set_max_width(usize::MAX).set_max_height(usize::MAX);
    let mut decoder = JpegDecoder::new_with_options(reader, options);
    decoder.decode_headers().map_err(refusal)?;
    let colours = if decoder.input_colorspace() == Some(ColorSpace::Luma) { ColorSpace::Luma } else { ColorSpace::RGB };
    decoder.set_options(options.set_strict_mode(true).jpeg_set_out_colorspace(colours));

    let (width, height) = decoder.dimensions().unwrap_or_default();
    let layout = Layout::new([width, height], Number::U8, colours.num_components());
    layout.checked_size(1)?;
    if width * height / MOST_PIXELS_IN_A_BYTE > input.len() {
        return Err(Error::truncated());
    }
    Ok((decoder, layout))
}

fn orientation(decoder: &JpegDecoder<impl ZByteReaderTrait>) -> u8 {
    decoder.exif().and_then(|exif| Orientation::from_exif_chunk(exif)).map_or(1, Orientation::to_exif)
}

fn decode(input: &Input) -> Result<Raster<'static>> {
    let content = input.content()?;
    let (mut decoder, layout) = decoder(ZCursor::new(&content), input)?;
    let hcv::Shape { width, height, .. } = layout.shape;
    let mut bytes = memory::zeroed(layout.size())?;
    // The library may hold every coefficient, in 16 bits, for blocks that reach past the edges.
    let components = decoder.info().map_or(4, |info| usize::from(info.components));
    memory::expect_need(2 * components * (width + 32) * (height + 32))?;
    decoder.decode_into(&mut bytes).map_err(refusal)?;
    Raster::new(layout, bytes).upright(orientation(&decoder))
}

pub fn encode(raster: &Raster, output: &mut dyn Write) -> Result {
    let (shape, colour) = (raster.layout.shape, colour_type(raster.layout));
    let mut encoder = JpegEncoder::new_with_quality(output, QUALITY);
    encoder.encode(&raster.bytes, shape.width as u32, shape.height as u32, colour).map_err(failure)
}
