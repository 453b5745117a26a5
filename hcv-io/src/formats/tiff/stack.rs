//! The planes of one picture, read by region.

use super::calibration::Calibration;
use super::chunks::Area;
use super::page::Page;
use crate::error::{Error, Result, error};
use crate::input::Input;
use crate::memory;
use crate::raster::{Layout, Raster};
use crate::regions::Regions;
use hcv::Shape;
use std::sync::{Arc, OnceLock};

pub type SharedPlane = Arc<OnceLock<Result<Raster<'static>>>>;

pub struct Slice {
    pub page: Arc<Page>,
    /// How many bytes behind the page's own plane it lies.
    pub shift: usize,
    /// The one sample of each pixel that it takes, or else it takes all.
    pub band: Option<usize>,
    /// The whole plane, where all of its bands are read at once and would each decode it again.
    pub shared: Option<SharedPlane>,
}

impl Slice {
    fn layout(&self) -> Layout {
        if self.band.is_some() { Layout { channels: 1, ..self.page.layout } } else { self.page.layout }
    }

    fn read(&self, input: &Input, area: Area, bytes: &mut [u8]) -> Result {
        let (Some(band), Some(shared)) = (self.band, &self.shared) else {
            return self.page.read(input, self.shift, self.band, area, bytes);
        };
        let whole = shared.get_or_init(|| {
            let mut pixels = memory::zeroed(self.page.layout.size())?;
            self.page.read(input, self.shift, None, area, &mut pixels)?;
            Ok(Raster::new(self.page.layout, pixels))
        });
        whole.as_ref().map(|whole| whole.copy_channel(band, bytes)).map_err(Error::clone)
    }
}

pub struct Stack {
    pub slices: Vec<Slice>,
    /// That of the volume, before the calibration.
    pub stored: Layout,
    pub calibration: Option<Calibration>,
    /// What errors call it, if the file holds more.
    name: Option<String>,
}

impl Stack {
    pub fn new(slices: Vec<Slice>, calibration: Option<&Calibration>, name: Option<String>) -> Result<Stack> {
        let first = slices[0].layout();
        if let Some(other) = slices.iter().map(Slice::layout).find(|&other| other != first) {
            return Err(error!(Invalid, "one volume has a slice of {first} and a slice of {other}"));
        }
        let calibration = calibration.filter(|function| function.layout(first).is_some()).cloned();
        let stack = Stack { stored: first.with_depth(slices.len()), slices, calibration, name };
        for (z, slice) in stack.slices.iter().enumerate().filter(|(_, slice)| slice.shift == 0) {
            slice.page.chunks.check_end().map_err(|error| stack.blame(z, error))?;
        }
        Ok(stack)
    }

    fn blame(&self, z: usize, error: Error) -> Error {
        let file = self.slices[z].page.directory().file.name.clone();
        let parts = [(self.slices.len() > 1).then(|| format!("slice {z}")), self.name.clone(), file];
        parts.into_iter().flatten().fold(error, Error::within)
    }

    fn read_slice(&self, slice: &Slice, input: &Input, area: Area, bytes: &mut [u8]) -> Result {
        let Some(calibration) = &self.calibration else { return slice.read(input, area, bytes) };
        let layout = Layout { shape: area.size.into(), ..self.stored };
        let mut stored = memory::zeroed(layout.size())?;
        slice.read(input, area, &mut stored)?;
        bytes.copy_from_slice(&calibration.applied(Raster::new(layout, stored))?.bytes);
        Ok(())
    }
}

impl Regions for Stack {
    fn layout(&self) -> Layout {
        self.calibration.as_ref().and_then(|function| function.layout(self.stored)).unwrap_or(self.stored)
    }

    fn block(&self) -> Option<Shape> {
        self.slices.iter().find_map(|slice| slice.page.block())
    }

    fn read(&self, [x, y, first]: [usize; 3], shape: Shape, bytes: &mut [u8]) -> Result {
        let area = Area { origin: [x, y], size: [shape.width, shape.height] };
        for (z, bytes) in (first..).zip(bytes.chunks_exact_mut(bytes.len() / shape.depth)) {
            let slice = &self.slices[z];
            let outcome =
                slice.page.directory().file.input.unchanged(|input| self.read_slice(slice, input, area, bytes));
            outcome.map_err(|error| self.blame(z, error))?;
        }
        Ok(())
    }
}
