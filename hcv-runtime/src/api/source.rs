//! Images whose pixels are supplied on demand.

use super::Image;
use super::lazy::node::{Cell, Recipe, next_order};
use crate::base::error::{Error, error};
use crate::data::host::HostBuffer;
use crate::data::supplier::Supplier;
use crate::data::{Border, Shape};
use crate::kernel::pixel::Element;
use std::sync::Arc;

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

/// A source with its block, which is asked once too.
struct Erased<S>(S, Option<Shape>);

impl<S: Source> Supplier for Erased<S> {
    fn block(&self) -> Option<Shape> {
        self.1
    }

    unsafe fn read(&self, origin: [usize; 3], shape: Shape, pixels: &mut HostBuffer) -> Result<(), Error> {
        // SAFETY: the buffer holds zeros, which are a value of every pixel type.
        self.0.read(origin, shape, unsafe { pixels.as_mut_slice() }).map_err(Error::of_source)
    }
}

impl<T: Element> Image<T> {
    /// A pending image, of which an evaluation reads only the regions that it needs. Each evaluation reads them anew,
    /// until the image itself is evaluated.
    ///
    /// A shape that is too large, or a block with no pixels, gives an image whose evaluation is an error.
    pub fn from_source(source: impl Source<Pixel = T>) -> Image<T> {
        let (shape, block) = (source.shape(), source.block());
        let image = shape.checked().and_then(|_| {
            if let Some(block) = block.filter(|block| block.pixels() == 0 && shape.pixels() > 0) {
                return Err(error!(Shape, "a source of {shape} has blocks of {block}, which hold no pixels"));
            }
            let block =
                block.map(|block| [0, 1, 2].map(|axis| block.axes()[axis].min(shape.axes()[axis]).max(1)).into());
            let recipe = Recipe::Source(Arc::new(Erased(source, block)), next_order());
            Ok(Image::new(Cell::pending(shape, T::TY, recipe), Border::Clamp))
        });
        Image::or_failed(shape, image)
    }
}
