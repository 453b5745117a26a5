//! WebP, still or animated. The `image` crate does not tell how many frames there are, so this drives the decoder
//! beneath it.

use super::animation;
use super::whole::{Codec, Header};
use crate::error::{Error, Result, error};
use crate::input::{Input, Stream};
use crate::memory;
use crate::raster::{Layout, Number, Raster};
use image::metadata::Orientation;
use image_webp::{DecodingError, WebPDecoder};
use std::ops::Range;

pub const CODEC: Codec = Codec { header, decode };

fn failure(error: DecodingError) -> Error {
    match error {
        DecodingError::IoError(error) => error.into(),
        DecodingError::ImageTooLarge => error!(Limit, "WebP: {error}"),
        DecodingError::UnsupportedFeature(_) => error!(Unsupported, "WebP: {error}"),
        _ => error!(Invalid, "WebP: {error}"),
    }
}

/// A decoder that is past the headers, with the stored layout and EXIF's code of orientation.
fn decoder(input: &Input) -> Result<(WebPDecoder<Stream>, Layout, u8)> {
    let mut length = [0; 4];
    input.read(4, &mut length)?;
    // The lossy decoder would go on with zeros after a cut.
    input.check_holds(8, u32::from_le_bytes(length) as usize)?;
    let mut decoder = WebPDecoder::new(input.stream()).map_err(failure)?;
    decoder.set_memory_limit(input.len());
    let (width, height) = decoder.dimensions();
    let layout = Layout::new([width as usize, height as usize], Number::U8, if decoder.has_alpha() { 4 } else { 3 });
    let exif = decoder.exif_metadata().map_err(failure)?.unwrap_or_default();
    let orientation = Orientation::from_exif_chunk(exif.strip_prefix(b"Exif\0\0").unwrap_or(&exif));
    Ok((decoder, layout, orientation.map_or(1, Orientation::to_exif)))
}

fn header(input: &Input) -> Result<Header> {
    let (decoder, layout, orientation) = decoder(input)?;
    let frames = if decoder.is_animated() { decoder.num_frames() as usize } else { 1 };
    Ok(Header { frames, ..Header::new(layout, orientation) })
}

fn decode(input: &Input, times: Range<usize>) -> Result<Vec<Raster<'static>>> {
    let (mut decoder, layout, orientation) = decoder(input)?;
    let is_animated = decoder.is_animated();
    if is_animated {
        // Viewers clear a frame to transparent, whatever colour the file suggests.
        decoder.set_background_color([0; 4]).map_err(failure)?;
    }
    animation::frames(layout, times, orientation, |canvas| {
        // The library holds a canvas, a frame and its planes.
        memory::expect_need(4 * canvas.len())?;
        if is_animated { decoder.read_frame(canvas).map(drop) } else { decoder.read_image(canvas) }.map_err(failure)
    })
}
