//! What animated formats share: each frame is a time point.

use super::Wanted;
use crate::error::Result;
use crate::memory;
use crate::picture::Picture;
use crate::planes::Index;
use crate::raster::{Layout, Raster};

/// `draw` turns the canvas into the next frame. `orientation` is EXIF's code.
pub fn frames(
    layout: Layout,
    count: usize,
    orientation: u8,
    wanted: Wanted,
    mut draw: impl FnMut(&mut [u8]) -> Result,
) -> Result<Vec<Picture>> {
    layout.checked_size(count)?;
    wanted.allow(count, "frames of an animation")?;
    let mut canvas = memory::zeroed(layout.checked_size(1)?)?;
    let mut pictures = Vec::new();
    for time in 0..count {
        draw(&mut canvas)?;
        let picture = Picture::from_raster(Raster::new(layout, &canvas[..]).upright(orientation)?)?;
        memory::grow(&mut pictures, 1)?;
        pictures.push(Picture { index: Index { time, ..Index::default() }, ..picture });
    }
    Ok(pictures)
}
