//! Images whose pixels are supplied on demand.

use super::Image;
use crate::base::error::Error;
use crate::data::Shape;
use crate::kernel::pixel::Element;

/// Supplies the regions of an image that an evaluation needs, such as the tiles of a file.
///
/// ```
/// use hcv::prelude::*;
///
/// struct Board;
///
/// impl hcv::Source for Board {
///     type Pixel = u8;
///
///     fn shape(&self) -> Shape {
///         [800, 800].into()
///     }
///
///     fn read(&self, origin: [usize; 3], shape: Shape, pixels: &mut [u8]) -> Result<(), hcv::SourceError> {
///         for (y, row) in pixels.chunks_mut(shape.width).enumerate() {
///             row.iter_mut().enumerate().for_each(|(x, v)| *v = ((origin[0] + x + origin[1] + y) % 2) as u8);
///         }
///         Ok(())
///     }
/// }
///
/// assert_eq!(Image::from_source(Board).crop([701, 500, 0], [3, 1]).pixels()?, [1, 0, 1]);
/// # Ok::<(), hcv::Error>(())
/// ```
pub trait Source: Send + Sync + 'static {
    /// The type of the image's pixels.
    type Pixel: Element;

    /// The extent of the whole image. It is asked once.
    fn shape(&self) -> Shape;

    /// The extent of what must be decoded at once, such as a compressed tile. Each read is then one such block, cut
    /// off at the image's edges, and an evaluation keeps recent blocks. With None, a read may be any region.
    fn block(&self) -> Option<Shape> {
        None
    }

    /// Fills `pixels` with the region of `shape` that starts at `origin`, with x running fastest. They start as zeros.
    ///
    /// Several threads call it at once. A region may be read more than once, and must give the same pixels.
    ///
    /// # Errors
    /// Any error ends the evaluation, as an [`Error::Source`] unless it is an [`Error`] itself.
    fn read(&self, origin: [usize; 3], shape: Shape, pixels: &mut [Self::Pixel]) -> Result<(), SourceError>;
}

/// Whatever stops a [`Source`].
pub type SourceError = Box<dyn std::error::Error + Send + Sync>;

impl<T: Element> Image<T> {
    /// A pending image, of which an evaluation reads only the regions that it needs.
    pub fn from_source(source: impl Source<Pixel = T>) -> Image<T> {
        let shape = source.shape();
        Image::<u8>::from_fn([1, 1], |_, _, _| 0).try_on_host(shape, move |_, out: &mut [T]| {
            let block = source.block().unwrap_or(shape);
            for z in (0..shape.depth).step_by(block.depth.max(1)) {
                for y in (0..shape.height).step_by(block.height.max(1)) {
                    for x in (0..shape.width).step_by(block.width.max(1)) {
                        let own = Shape::from([
                            block.width.min(shape.width - x),
                            block.height.min(shape.height - y),
                            block.depth.min(shape.depth - z),
                        ]);
                        // SAFETY: zeros are a pixel.
                        let mut pixels = vec![unsafe { std::mem::zeroed::<T>() }; own.pixels()];
                        source.read([x, y, z], own, &mut pixels).map_err(Error::of_source)?;
                        for (at, row) in pixels.chunks(own.width).enumerate() {
                            out[((z + at / own.height) * shape.height + y + at % own.height) * shape.width + x..]
                                [..own.width]
                                .copy_from_slice(row);
                        }
                    }
                }
            }
            Ok(())
        })
    }
}
