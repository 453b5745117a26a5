//! What an operator looks at: a projection, a depth map and the reflecting surfaces.

use crate::scan::Reflectivity;
use hcv::prelude::*;

/// The projection is black this far below its brightest voxel.
const RANGE_DB: f32 = 24.0;

/// Pending views of a volume along z.
pub struct Views {
    /// The strongest reflectivity behind each pixel.
    pub strength: Image<f32>,
    /// The same in decibels, as a picture.
    pub projection: Image<u8>,
    /// The z of the strongest voxel in metres, or infinity where it is below the threshold.
    pub depth: Image<f32>,
    /// The volume with 0 for all but the peaks along z that reach the threshold.
    pub surfaces: Image<f32>,
}

impl Views {
    /// `threshold_db` is how far below the brightest voxel a surface may be.
    pub fn of(Reflectivity { voxels, grid }: &Reflectivity, threshold_db: f32) -> Views {
        let (strength, layer) = strongest::apply(voxels);
        let (peak, share) = (brightest::apply(&strength), 10f32.powf(-threshold_db / 20.0));
        Views {
            projection: decibels::apply(&strength, &peak),
            depth: metres::apply(&strength, &layer, &peak, share, [grid.origin[2] as f32, grid.pitch as f32]),
            surfaces: crests::apply(&voxels.with_border(Border::Constant(0.0)), &peak, share),
            strength,
        }
    }
}

/// The RMS difference between two volumes' strongest reflectivities along z, as a percentage of the RMS of `truth`'s.
/// `found` is interpolated to `truth`'s pixels.
pub fn error_percent(found: &Reflectivity, truth: &Reflectivity) -> Result<f64, hcv::Error> {
    let corner = [0, 1].map(|axis| ((truth.grid.origin[axis] - found.grid.origin[axis]) / found.grid.pitch) as f32);
    let step = (truth.grid.pitch / found.grid.pitch) as f32;
    let [found, truth] = [found, truth].map(|volume| strongest::apply(&volume.voxels).0);
    let [error, whole] = squares::apply(&truth, &found, corner, step).get()?;
    Ok(100.0 * (error / whole).sqrt())
}

/// The nearer wins a tie, so that the order does not matter.
#[helper]
fn stronger(a: (f32, i32), b: (f32, i32)) -> (f32, i32) {
    if a.0 > b.0 || (a.0 == b.0 && a.1 < b.1) { a } else { b }
}

#[mapreduce(combine = stronger, identity = (0.0, i32::MAX), axis = z)]
fn strongest(v: f32, p: Pos) -> (f32, i32) {
    (v, p.z)
}

#[mapreduce(max)]
fn brightest(v: f32) -> f32 {
    v
}

#[map]
fn decibels(v: f32, #[param] peak: f32) -> u8 {
    (255.5 + 255.0 * 20.0 / RANGE_DB * (v / peak).log10()) as u8
}

#[map]
fn metres(v: f32, layer: i32, #[param] peak: f32, #[param] share: f32, #[param] axis: [f32; 2]) -> f32 {
    if v >= share * peak { axis[0] + axis[1] * layer as f32 } else { f32::INFINITY }
}

#[stencil(radius = (0, 0, 1))]
fn crests(w: Window<f32>, #[param] peak: f32, #[param] share: f32) -> f32 {
    let v = w.center();
    if v >= share * peak && v > w.at3(0, 0, -1) && v >= w.at3(0, 0, 1) { v } else { 0.0 }
}

#[mapreduce(sum)]
fn squares(truth: f32, p: Pos, found: Table<f32>, #[param] corner: [f32; 2], #[param] step: f32) -> [f64; 2] {
    let (x, y) = (corner[0] + step * p.x as f32, corner[1] + step * p.y as f32);
    let (column, row, right, down) = (x.floor() as i32, y.floor() as i32, x - x.floor(), y - y.floor());
    let above = (1.0 - right) * found.at(column, row) + right * found.at(column + 1, row);
    let below = (1.0 - right) * found.at(column, row + 1) + right * found.at(column + 1, row + 1);
    [(((1.0 - down) * above + down * below - truth) as f64).powi(2), (truth as f64).powi(2)]
}
