//! From echoes to a volume, at a setting of the knobs.

use crate::backprojection::backproject;
use crate::compression::{compress, span};
use crate::geometry::{Geometry, Grid};
use crate::{Complex, Result};
use hcv::Image;

/// One measurement.
pub struct Scan {
    /// The scanner.
    pub geometry: Geometry,
    /// By row, then column, then frequency, which runs fastest.
    pub echoes: Vec<Complex>,
}

/// What trades accuracy for time.
#[derive(Clone, Copy, Debug)]
pub struct Knobs {
    /// The distance between voxels, in metres.
    pub pitch: f64,
    /// One antenna position in this many is used.
    pub subsample: usize,
}

/// A pending volume, and where its voxels are.
pub struct Reflectivity {
    /// 1 at a point that reflects all.
    pub voxels: Image<f32>,
    /// Their places.
    pub grid: Grid,
}

impl Knobs {
    /// The geometry's own pitch, and every antenna.
    pub fn finest(geometry: &Geometry) -> Knobs {
        Knobs { pitch: geometry.volume.pitch, subsample: 1 }
    }
}

impl Scan {
    /// The places of one antenna in `subsample`, and a row of echoes for each.
    pub fn subsampled(&self, subsample: usize) -> Result<(Vec<[f64; 3]>, Image<Complex>)> {
        let steps = self.geometry.sweep.steps;
        let (numbers, places): (Vec<_>, Vec<_>) = self.geometry.aperture.antennas(subsample).into_iter().unzip();
        let rows = Vec::from_iter(numbers.iter().map(|number| &self.echoes[number * steps..][..steps]));
        Ok((places, Image::from_vec([steps, rows.len()], rows.concat())?))
    }

    /// Records range compression and back-projection. Nothing runs until the result is evaluated.
    pub fn reconstruct(&self, knobs: Knobs) -> Result<Reflectivity> {
        let Geometry { sweep, volume, .. } = &self.geometry;
        let (grid, (antennas, echoes)) = (volume.grid(knobs.pitch)?, self.subsampled(knobs.subsample)?);
        let profiles = compress(&echoes, sweep, span(volume, &antennas))?;
        Ok(Reflectivity { voxels: backproject(&profiles, &antennas, &grid)?, grid })
    }
}
