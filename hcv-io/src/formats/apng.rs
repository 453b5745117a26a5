//! Animated PNG. The `image` crate gives its frames only as 8-bit RGBA, so this drives the decoder beneath it.

use super::whole::{Codec, Header};
use super::{animation, lossless};
use crate::error::{Error, Result, error};
use crate::input::{Input, Stream};
use crate::memory;
use crate::raster::{Layout, Number, Raster};
use image::ImageFormat;
use image::metadata::Orientation;
use png::{BlendOp, DecodingError, DisposeOp, FrameControl, Transformations};
use std::ops::Range;

pub const CODEC: Codec = Codec { header, decode };

fn failure(error: DecodingError) -> Error {
    match error {
        DecodingError::IoError(error) => error.into(),
        DecodingError::LimitsExceeded => error!(Limit, "a PNG row or chunk is too large to hold"),
        _ => error!(Invalid, "PNG: {error}"),
    }
}

/// A reader that is past the headers, with the stored layout and EXIF's code of orientation.
fn reader(input: &Input) -> Result<(png::Reader<Stream>, Layout, u8)> {
    let mut decoder = png::Decoder::new(input.stream());
    decoder.set_transformations(Transformations::EXPAND);
    decoder.set_ignore_text_chunk(true);
    decoder.set_ignore_iccp_chunk(true);
    let reader = decoder.read_info().map_err(failure)?;
    let info = reader.info();
    let (colour, depth) = reader.output_color_type();
    let number = if depth == png::BitDepth::Sixteen { Number::U16 } else { Number::U8 };
    let layout = Layout::new([info.width as usize, info.height as usize], number, colour.samples());
    let orientation = info.exif_metadata.as_deref().and_then(Orientation::from_exif_chunk);
    Ok((reader, layout, orientation.map_or(1, Orientation::to_exif)))
}

fn header(input: &Input) -> Result<Header> {
    let (reader, layout, orientation) = reader(input)?;
    let frames = reader.info().animation_control.map_or(1, |control| control.num_frames as usize);
    Ok(Header { frames, ..Header::new(layout, orientation) })
}

fn decode(input: &Input, times: Range<usize>) -> Result<Vec<Raster<'static>>> {
    let (mut reader, layout, orientation) = reader(input)?;
    if reader.info().animation_control.is_none() {
        return Ok(vec![lossless::raster(lossless::decoder(input, ImageFormat::Png)?)?]);
    }
    // An image without a frame's header is a poster for viewers that know no animation.
    let mut has_poster = reader.info().frame_control.is_none();
    let mut behind = memory::zeroed::<u8>(layout.checked_size(1)?)?;
    let draw = |canvas: &mut [u8]| {
        let mut bytes = memory::zeroed(canvas.len())?;
        if std::mem::take(&mut has_poster) {
            reader.next_frame(&mut bytes).map_err(failure)?;
        }
        reader.next_frame(&mut bytes).map_err(failure)?;
        let frame = reader.info().frame_control.ok_or_else(|| error!(Invalid, "a PNG frame has no header"))?;
        canvas.copy_from_slice(&behind);
        compose(&frame, &Raster::new(layout, bytes).with_byte_order(true)?, canvas, &mut behind);
        Ok(())
    };
    animation::frames(layout, times, orientation, draw)
}

/// Draws a frame, whose rows are at the start of `patch`, and leaves in `behind` what the next one is drawn on.
fn compose(frame: &FrameControl, patch: &Raster, canvas: &mut [u8], behind: &mut [u8]) {
    let Layout { shape, number, channels } = patch.layout;
    let size = patch.layout.pixel_size();
    let rows = patch.bytes.chunks_exact(frame.width as usize * size).take(frame.height as usize);
    for (y, row) in (frame.y_offset as usize..).zip(rows) {
        let start = (y * shape.width + frame.x_offset as usize) * size;
        let target = &mut canvas[start..][..row.len()];
        if frame.blend_op == BlendOp::Over && channels.is_multiple_of(2) {
            target
                .chunks_exact_mut(size)
                .zip(row.chunks_exact(size))
                .for_each(|(under, over)| blend(under, over, number));
        } else {
            target.copy_from_slice(row);
        }
        match frame.dispose_op {
            DisposeOp::None => behind[start..][..row.len()].copy_from_slice(target),
            DisposeOp::Background => behind[start..][..row.len()].fill(0),
            DisposeOp::Previous => {}
        }
    }
}

fn blend(under: &mut [u8], over: &[u8], number: Number) {
    let size = number.size();
    let last = over.len() - size;
    let opaque = if number == Number::U8 { 255.0 } else { 65535.0 };
    let top = number.value(&over[last..]);
    if top == 0.0 {
        return;
    }
    let bottom = number.value(&under[last..]) * (1.0 - top / opaque);
    for (index, (old, new)) in under.chunks_exact_mut(size).zip(over.chunks_exact(size)).enumerate() {
        let mixed = (number.value(new) * top + number.value(old) * bottom) / (top + bottom);
        let value = if index * size == last { top + bottom } else { mixed }.round();
        match number {
            Number::U8 => old[0] = value as u8,
            _ => old.copy_from_slice(&(value as u16).to_ne_bytes()),
        }
    }
}
