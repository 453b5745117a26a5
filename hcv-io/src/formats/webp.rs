//! WebP, still or animated. The `image` crate does not tell how many frames there are, so this drives the decoder
//! beneath it.

use super::{Wanted, animation};
use crate::error::{Error, Result, error};
use crate::memory;
use crate::picture::Picture;
use crate::raster::{Layout, Number};
use image::metadata::Orientation;
use image_webp::{DecodingError, WebPDecoder};
use std::io::Cursor;

fn failure(error: DecodingError) -> Error {
    match error {
        DecodingError::IoError(error) => error.into(),
        DecodingError::ImageTooLarge => error!(Limit, "WebP: {error}"),
        DecodingError::UnsupportedFeature(_) => error!(Unsupported, "WebP: {error}"),
        _ => error!(Invalid, "WebP: {error}"),
    }
}

pub fn decode(content: &[u8], wanted: Wanted) -> Result<Vec<Picture>> {
    // The lossy decoder would go on with zeros after a cut.
    if u32::from_le_bytes([content[4], content[5], content[6], content[7]]) as usize > content.len() - 8 {
        return Err(Error::truncated());
    }
    let mut decoder = WebPDecoder::new(Cursor::new(content)).map_err(failure)?;
    decoder.set_memory_limit(content.len());
    let (width, height) = decoder.dimensions();
    let layout = Layout::new([width as usize, height as usize], Number::U8, if decoder.has_alpha() { 4 } else { 3 });
    let exif = decoder.exif_metadata().map_err(failure)?.unwrap_or_default();
    let orientation = Orientation::from_exif_chunk(exif.strip_prefix(b"Exif\0\0").unwrap_or(&exif));
    let is_animated = decoder.is_animated();
    if is_animated {
        // Viewers clear a frame to transparent, whatever colour the file suggests.
        decoder.set_background_color([0; 4]).map_err(failure)?;
    }
    let count = if is_animated { decoder.num_frames() as usize } else { 1 };
    animation::frames(layout, count, orientation.map_or(1, Orientation::to_exif), wanted, |canvas| {
        // The library holds a canvas, a frame and its planes.
        memory::expect_need(4 * canvas.len())?;
        if is_animated { decoder.read_frame(canvas).map(drop) } else { decoder.read_image(canvas) }.map_err(failure)
    })
}
