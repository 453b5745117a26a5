//! What animated formats share: each frame is drawn on those before it.

use crate::error::Result;
use crate::memory;
use crate::raster::{Layout, Raster};
use std::ops::Range;

/// `draw` turns the canvas into the next frame. `orientation` is EXIF's code.
pub fn frames(
    layout: Layout,
    times: Range<usize>,
    orientation: u8,
    mut draw: impl FnMut(&mut [u8]) -> Result,
) -> Result<Vec<Raster<'static>>> {
    let mut canvas = memory::zeroed(layout.checked_size(1)?)?;
    let mut frames = memory::room(times.len())?;
    for time in 0..times.end {
        draw(&mut canvas)?;
        if times.contains(&time) {
            frames.push(Raster::new(layout, memory::copied(&canvas)?).upright(orientation)?);
        }
    }
    Ok(frames)
}
