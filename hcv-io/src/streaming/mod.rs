//! Hands an image to an encoder part by part, so that no output needs to fit in memory.

mod cells;
mod halve;
mod rows;

#[cfg(any(feature = "tiff", feature = "zarr"))]
pub use cells::{Cell, Cells};
pub use rows::Rows;

use crate::error::Result;
use crate::pixels::Pixels;
use crate::raster::Layout;
use bytemuck::Pod;
use hcv::{Image, Pixel, Shape};
use std::any::Any;

/// An output of up to this many bytes is evaluated whole, and so stays computed for its other readers.
const MOST_WHOLE: usize = 64 << 20;

/// A computed part of an image, as bytes.
pub struct Part<'a> {
    pub origin: [usize; 3],
    pub shape: Shape,
    /// The row of a y and a z, which count from the origin.
    pub row: &'a dyn Fn(usize, usize) -> &'a [u8],
}

/// The pixels of a shape. It saturates.
fn count(shape: Shape) -> usize {
    shape.width.saturating_mul(shape.height).saturating_mul(shape.depth)
}

pub fn byte_count(layout: Layout) -> usize {
    count(layout.shape).saturating_mul(layout.pixel_size())
}

pub fn is_small(layout: Layout) -> bool {
    byte_count(layout) <= MOST_WHOLE
}

/// The runtime's code is generic, and would otherwise be compiled for each pixel type times each encoder.
pub type Converted = Box<dyn Any + Send>;
pub type Convert<'a> = &'a (dyn Fn(Part) -> Result<Converted> + Sync);
pub type Consume<'a> = &'a mut dyn FnMut(Converted) -> Result;

pub fn tiles_of<T: Pixel + Pod>(image: &Image<T>, grid: Shape, convert: Convert, consume: Consume) -> Result {
    let convert = |tile: hcv::Tile<'_, T>| {
        convert(Part { origin: tile.origin, shape: tile.shape, row: &|y, z| bytemuck::cast_slice(tile.row(y, z)) })
    };
    image.for_each_tile(grid, convert, consume)
}

/// As [`Image::for_each_tile`]. With no grid, the image is evaluated whole, and is the only part.
fn for_each_part<R: Send + 'static>(
    pixels: &Pixels,
    grid: Option<Shape>,
    convert: impl Fn(Part) -> Result<R> + Sync,
    mut consume: impl FnMut(R) -> Result,
) -> Result {
    let Some(grid) = grid else {
        let raster = pixels.raster()?;
        let (shape, length) = (raster.layout.shape, raster.layout.shape.width * raster.layout.pixel_size());
        let row = |y, z| &raster.bytes[(z * shape.height + y) * length..][..length];
        return consume(convert(Part { origin: [0; 3], shape, row: &row })?);
    };
    pixels.for_each_tile(grid, &|part| Ok(Box::new(convert(part)?)), &mut |converted| {
        consume(*converted.downcast().expect("it is what `convert` gave"))
    })
}
