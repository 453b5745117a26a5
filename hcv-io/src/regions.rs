//! What each format offers of a picture: any region of its pixels, on demand.

use crate::error::{Result, without_panic};
use crate::raster::Layout;
use bytemuck::Pod;
use hcv::{Pixel, Shape, Source, SourceError};
use std::marker::PhantomData;
use std::path::Path;
use std::sync::Arc;

pub(crate) trait Regions: Send + Sync + 'static {
    /// That of the whole picture.
    fn layout(&self) -> Layout;

    /// What is best read at once, if a smaller region costs as much.
    fn block(&self) -> Option<Shape>;

    /// Fills `bytes`, which start as zeros, with a region that has pixels. It need not follow the blocks.
    fn read(&self, origin: [usize; 3], shape: Shape, bytes: &mut [u8]) -> Result;
}

/// Regions of the file at `path`, whose pixels are `T`s.
pub(crate) struct Typed<T> {
    regions: Arc<dyn Regions>,
    path: Arc<Path>,
    pixel: PhantomData<fn() -> T>,
}

impl<T> Typed<T> {
    pub fn new(regions: Arc<dyn Regions>, path: &Path) -> Typed<T> {
        Typed { regions, path: path.into(), pixel: PhantomData }
    }
}

impl<T: Pixel + Pod> Source for Typed<T> {
    type Pixel = T;

    fn shape(&self) -> Shape {
        self.regions.layout().shape
    }

    fn block(&self) -> Option<Shape> {
        self.regions.block()
    }

    fn read(&self, origin: [usize; 3], shape: Shape, pixels: &mut [T]) -> Result<(), SourceError> {
        guarded(&*self.regions, &self.path, origin, shape, bytemuck::cast_slice_mut(pixels))
    }
}

fn guarded(
    regions: &dyn Regions,
    path: &Path,
    origin: [usize; 3],
    shape: Shape,
    bytes: &mut [u8],
) -> Result<(), SourceError> {
    if bytes.is_empty() {
        return Ok(());
    }
    let outcome = hcv::in_default_float_mode(|| without_panic(|| regions.read(origin, shape, bytes)));
    Ok(outcome.map_err(|error| error.reading(path))?)
}
