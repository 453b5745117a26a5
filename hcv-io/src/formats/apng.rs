//! Animated PNG. The `image` crate gives its frames only as 8-bit RGBA, so this drives the decoder beneath it.

use super::{Wanted, animation};
use crate::error::{Error, Result, error};
use crate::memory;
use crate::picture::Picture;
use crate::raster::{Layout, Number, Raster};
use image::metadata::Orientation;
use png::{BlendOp, DecodingError, DisposeOp, FrameControl, Transformations};
use std::io::Cursor;

fn failure(error: DecodingError) -> Error {
    match error {
        DecodingError::IoError(error) => error.into(),
        DecodingError::LimitsExceeded => error!(Limit, "a PNG row or chunk is too large to hold"),
        _ => error!(Invalid, "PNG: {error}"),
    }
}

/// Gives `None` for a PNG that is no animation.
pub fn decode(content: &[u8], wanted: Wanted) -> Result<Option<Vec<Picture>>> {
    let mut decoder = png::Decoder::new(Cursor::new(content));
    decoder.set_transformations(Transformations::EXPAND);
    decoder.set_ignore_text_chunk(true);
    decoder.set_ignore_iccp_chunk(true);
    let mut reader = decoder.read_info().map_err(failure)?;
    let info = reader.info();
    let Some(control) = info.animation_control else { return Ok(None) };
    let (colour, depth) = reader.output_color_type();
    let number = if depth == png::BitDepth::Sixteen { Number::U16 } else { Number::U8 };
    let layout = Layout::new([info.width as usize, info.height as usize], number, colour.samples());
    let orientation = info.exif_metadata.as_deref().and_then(Orientation::from_exif_chunk);

    // An image without a frame's header is a poster for viewers that know no animation.
    let mut has_poster = info.frame_control.is_none();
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
    let code = orientation.map_or(1, Orientation::to_exif);
    animation::frames(layout, control.num_frames as usize, code, wanted, draw).map(Some)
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
