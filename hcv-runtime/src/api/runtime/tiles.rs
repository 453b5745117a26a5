//! Evaluates an image tile by tile, and hands each tile to the caller.

use super::Runtime;
use crate::api::Image;
use crate::base::error::Error;
use crate::data::Shape;
use crate::kernel::pixel::Element;

/// A computed part of an image.
#[derive(Clone, Copy)]
pub struct Tile<'a, T> {
    /// Its first pixel's position in the image.
    pub origin: [usize; 3],
    /// Its extent.
    pub shape: Shape,
    pixels: &'a [T],
    /// The pixels from one row to the next, and from one slice to the next.
    strides: [usize; 2],
}

impl<'a, T> Tile<'a, T> {
    /// One row, counted from the tile's origin.
    ///
    /// # Panics
    /// If the tile has no such row.
    #[must_use]
    pub fn row(&self, y: usize, z: usize) -> &'a [T] {
        assert!(y < self.shape.height && z < self.shape.depth, "a tile of {} has no row ({y}, {z})", self.shape);
        &self.pixels[y * self.strides[0] + z * self.strides[1]..][..self.shape.width]
    }
}

impl<T: Element> Image<T> {
    /// Evaluates on the global runtime, tile by tile, and leaves the image pending.
    ///
    /// The tiles cover the image once. Each is made of whole cells of `grid`, cut off at the image's edges. `convert`
    /// runs on several threads, for example to compress. `consume` gets its results on this thread, in an order that
    /// does not depend on the devices or the threads. It is from top to bottom if `grid` spans a flat image's width,
    /// and from front to back if it spans a volume's slices.
    ///
    /// # Errors
    /// The first error of the evaluation or of either function.
    pub fn for_each_tile<R: Send, E: From<Error> + Send>(
        &self,
        grid: impl Into<Shape>,
        convert: impl Fn(Tile<'_, T>) -> Result<R, E> + Sync,
        consume: impl FnMut(R) -> Result<(), E>,
    ) -> Result<(), E> {
        Runtime::global()?.for_each_tile(self, grid, convert, consume)
    }
}

impl Runtime {
    /// [`Image::for_each_tile`] on this runtime.
    ///
    /// # Errors
    /// Those of [`Image::for_each_tile`].
    pub fn for_each_tile<T: Element, R: Send, E: From<Error> + Send>(
        &self,
        image: &Image<T>,
        grid: impl Into<Shape>,
        convert: impl Fn(Tile<'_, T>) -> Result<R, E> + Sync,
        mut consume: impl FnMut(R) -> Result<(), E>,
    ) -> Result<(), E> {
        self.eval(image)?;
        let (whole, grid, pixels) = (image.shape(), grid.into(), image.pixels()?);
        let step = [
            300usize.next_multiple_of(grid.width),
            300usize.next_multiple_of(grid.height),
            3usize.next_multiple_of(grid.depth),
        ];
        for z in (0..whole.depth).step_by(step[2]) {
            for y in (0..whole.height).step_by(step[1]) {
                for x in (0..whole.width).step_by(step[0]) {
                    let shape = Shape::from([
                        step[0].min(whole.width - x),
                        step[1].min(whole.height - y),
                        step[2].min(whole.depth - z),
                    ]);
                    let strides = [whole.width, whole.width * whole.height];
                    consume(convert(Tile {
                        origin: [x, y, z],
                        shape,
                        pixels: &pixels[x + y * strides[0] + z * strides[1]..],
                        strides,
                    })?)?;
                }
            }
        }
        Ok(())
    }
}
