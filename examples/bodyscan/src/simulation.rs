//! Simulated echoes of point scatterers, with no shadows, noise or loss with range.

use crate::geometry::Geometry;
use crate::scan::Scan;
use crate::{Complex, Result, phasor, times};
use hcv::prelude::*;

/// One position computes this many frequencies, from two sines and cosines for each scatterer.
const BAND: usize = 16;

/// Its x, y and z, and the share of the amplitude that it reflects.
pub type Scatterer = [f32; 4];

/// What the scanner would measure. The geometry in the result is marked as simulated.
pub fn simulate(geometry: &Geometry, scatterers: Vec<Scatterer>) -> Result<Scan> {
    let (mut geometry, sweep) = (geometry.clone(), geometry.sweep);
    geometry.simulated = true;
    let places = Vec::from_iter(geometry.aperture.antennas(1).iter().map(|(_, place)| place.map(|at| at as f32)));
    let count = places.len();
    let (places, scatterers) =
        (Image::from_vec([count, 1], places)?, Image::from_vec([scatterers.len(), 1], scatterers)?);
    let phases = [sweep.phase_per_metre(0.0) as f32, sweep.phase_step() as f32];
    let bands = reflect::apply([count, sweep.steps.div_ceil(BAND)], &places, &scatterers, phases);
    Ok(Scan { echoes: by_antenna::apply([sweep.steps, count], &bands).into_vec()?, geometry })
}

/// `phases` is the first frequency's phase for each metre, and what each step adds.
#[map]
fn reflect(
    p: Pos,
    antennas: Table<[f32; 3]>,
    scatterers: Table<Scatterer>,
    #[param] phases: [f32; 2],
) -> [f32; 2 * BAND] {
    let (antenna, first) = (antennas.get(p.x), phases[0] + phases[1] * (p.y * BAND as i32) as f32);
    let mut sums = [0.0; 2 * BAND];
    for scatterer in 0..scatterers.width() {
        let [x, y, z, strength] = scatterers.get(scatterer);
        let range = ((x - antenna[0]).powi(2) + (y - antenna[1]).powi(2) + (z - antenna[2]).powi(2)).sqrt();
        let ((cos, sin), turn) = (phasor(-first * range), phasor(-phases[1] * range));
        let mut echo = (strength * cos, strength * sin);
        // A literal bound is unrolled.
        for step in 0..16 {
            sums[2 * step] += echo.0;
            sums[2 * step + 1] += echo.1;
            echo = times(echo, turn);
        }
    }
    sums
}

#[map]
fn by_antenna(p: Pos, bands: Table<[f32; 2 * BAND]>) -> Complex {
    let (band, step) = (bands.at(p.y, p.x / BAND as i32), p.x as usize % BAND);
    [band[2 * step], band[2 * step + 1]]
}
