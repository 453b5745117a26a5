//! A source that serves a computed image, and notes what it is asked for.

use hcv::prelude::*;
use hcv::{Source, SourceError};
use std::sync::{Arc, Mutex};

/// Its origin and its shape.
type Read = ([usize; 3], Shape);

#[derive(Clone, Default)]
pub struct Reads(Arc<Mutex<Vec<Read>>>);

impl Reads {
    /// Those since the last call.
    pub fn take(&self) -> Vec<Read> {
        std::mem::take(&mut self.0.lock().unwrap())
    }

    /// The pixels of those since the last call.
    pub fn take_pixels(&self) -> usize {
        self.take().iter().map(|(_, shape)| shape.width * shape.height * shape.depth).sum()
    }
}

struct Supplied<T>(Image<T>, Option<Shape>, Reads);

impl<T: Pixel> Source for Supplied<T> {
    type Pixel = T;

    fn shape(&self) -> Shape {
        self.0.shape()
    }

    fn block(&self) -> Option<Shape> {
        self.1
    }

    fn read(&self, origin @ [x, y, z]: [usize; 3], shape: Shape, pixels: &mut [T]) -> Result<(), SourceError> {
        let (whole, all) = (self.0.shape(), self.0.pixels()?);
        assert!(x + shape.width <= whole.width && y + shape.height <= whole.height && z + shape.depth <= whole.depth);
        for (index, row) in pixels.chunks_mut(shape.width).enumerate() {
            let first = ((z + index / shape.height) * whole.height + y + index % shape.height) * whole.width + x;
            row.copy_from_slice(&all[first..][..shape.width]);
        }
        self.2.0.lock().unwrap().push((origin, shape));
        Ok(())
    }
}

/// The same pixels and border, from a source with these blocks.
pub fn supplied<T: Pixel>(image: &Image<T>, block: Option<[usize; 3]>) -> (Image<T>, Reads) {
    let reads = Reads::default();
    let source = Supplied(image.clone(), block.map(Shape::from), reads.clone());
    (Image::from_source(source).with_border(image.border()), reads)
}
