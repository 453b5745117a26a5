//! From echoes to a volume, at a setting of the knobs.

use crate::backprojection::Sums;
use crate::compression::{Bins, envelopes, profiles};
use crate::geometry::{Geometry, Grid};
use crate::{Complex, Result};
use hcv::Image;

/// Antennas are taken in batches whose profiles fit in this many bytes.
const PROFILE_BYTES: usize = 256 << 20;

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
    /// Records range compression and back-projection. The last batch of antennas, which for most scanners is the only
    /// one, stays pending.
    pub fn reconstruct(&self, knobs: Knobs) -> Result<Reflectivity> {
        self.reconstruct_within(knobs, PROFILE_BYTES)
    }

    /// The same with batches of another size.
    pub fn reconstruct_within(&self, knobs: Knobs, profile_bytes: usize) -> Result<Reflectivity> {
        let Geometry { sweep, aperture, volume, .. } = &self.geometry;
        let (grid, bins) = (volume.grid(knobs.pitch)?, Bins::of(&self.geometry)?);
        let sums_of = |batch: &[(usize, [f64; 3])]| {
            let (mut rows, mut places) = (Vec::new(), Vec::new());
            hcv::reserve(&mut rows, batch.len() * sweep.steps)?;
            hcv::reserve(&mut places, batch.len())?;
            for (number, place) in batch {
                rows.extend_from_slice(&self.echoes[number * sweep.steps..][..sweep.steps]);
                places.push(*place);
            }
            let echoes = Image::from_vec([sweep.steps, batch.len()], rows)?;
            Sums::of(&profiles(&envelopes(&echoes, sweep, &bins), &bins), &bins, &places, &grid)
        };
        let antennas = aperture.antennas(knobs.subsample);
        let batches = antennas.chunks((profile_bytes / size_of::<u64>() / bins.count).max(1)).map(sums_of);
        let sums = batches.reduce(|sums, more| sums?.and(more?)).expect("the first antenna is always kept")?;
        Ok(Reflectivity { voxels: sums.magnitudes(&grid), grid })
    }
}
