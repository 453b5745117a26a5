//! Back-projection: each voxel adds up what every antenna saw at its range.
//!
//! Work goes by bricks of voxels rather than by rows, because voxels that are close read the same cache lines.

use crate::Result;
use crate::compression::{Bins, sample};
use crate::geometry::Grid;
use hcv::prelude::*;

/// A brick's width and height.
const SIDE: i32 = 4;
/// A brick's depth. One position computes them all, and so reads each antenna's place once for them.
const LAYERS: usize = 4;
/// Adding this to an `f32` below 2²² rounds it to a whole number, which is then in the low bits.
const ROUNDER: f32 = 12_582_912.0;

/// Each voxel's complex sum over some of the antennas.
pub struct Sums {
    /// The real parts of a brick's layers, and then the imaginary ones.
    bricks: Image<[f32; 2 * LAYERS]>,
    antennas: usize,
}

impl Sums {
    /// `antennas` are those of the profiles. They are taken in pairs, which keeps more reads in flight on a GPU, so
    /// an odd number needs a silent profile after the last.
    pub fn of(profiles: &Image<u64>, bins: &Bins, antennas: &[[f64; 3]], grid: &Grid) -> Result<Sums> {
        // Two wide reads cost less than three narrow ones.
        let packed = |place: [f32; 3]| {
            let [x, y, z] = place.map(|at| u64::from(at.to_bits()));
            [y << 32 | x, z]
        };
        let places = scaled_places(bins, antennas, grid).into_iter().map(packed);
        let count = antennas.len().next_multiple_of(2);
        let places = Image::from_vec([count, 1], places.cycle().take(count).collect())?;
        let ([width, height, depth], side) = (grid.size, SIDE as usize);
        let shape = [height.next_multiple_of(side) * side, width.div_ceil(side), depth.div_ceil(LAYERS)];
        let (pitch, first_square) = ((bins.scale * grid.pitch) as f32, bins.first_square as f32);
        let bricks = focus::apply(shape, profiles, &places, bins.count as i32, pitch, first_square);
        Ok(Sums { bricks, antennas: antennas.len() })
    }

    /// The sums over the antennas of both. It evaluates `self`, which then lets go of its profiles.
    pub fn and(self, more: Sums) -> Result<Sums> {
        hcv::eval(&self.bricks)?;
        Ok(Sums { bricks: add::apply(&self.bricks, &more.bricks), antennas: self.antennas + more.antennas })
    }

    /// The magnitude of each voxel's mean.
    pub fn magnitudes(&self, grid: &Grid) -> Image<f32> {
        magnitude::apply(grid.size, &self.bricks, 1.0 / self.antennas as f32)
    }
}

/// The antennas' places from the first voxel, in the units of the bins.
pub fn scaled_places(bins: &Bins, antennas: &[[f64; 3]], grid: &Grid) -> Vec<[f32; 3]> {
    let scaled = |at: &[f64; 3]| std::array::from_fn(|axis| (bins.scale * (at[axis] - grid.origin[axis])) as f32);
    antennas.iter().map(scaled).collect()
}

/// Each run of `SIDE * SIDE` positions is the face of one brick. A row of positions goes down the grid, so that two rows,
/// which a GPU takes together, are side by side: ranges change least across an upright scanner.
#[map]
fn focus(
    p: Pos,
    lines: Table<u64>,
    antennas: Table<[u64; 2]>,
    #[param] bins: i32,
    #[param] pitch: f32,
    #[param] first_square: f32,
) -> [f32; 2 * LAYERS] {
    let (column, row) = (p.y * SIDE + p.x % SIDE, p.x / SIDE);
    let (x, y, z) = (column as f32 * pitch, row as f32 * pitch, (p.z * LAYERS as i32) as f32 * pitch);
    let mut sums = [0.0f32; 2 * LAYERS];
    for pair in 0..antennas.width() / 2 {
        // A literal bound is unrolled.
        for member in 0..2 {
            let antenna = 2 * pair + member;
            let [xy, depth] = antennas.get(antenna);
            let (dx, dy) = (x - f32::from_bits(xy as u32), y - f32::from_bits((xy >> 32) as u32));
            let front = z - f32::from_bits(depth as u32);
            let across = dx.mul_add(dx, dy.mul_add(dy, -first_square));
            let start = (antenna * bins).wrapping_sub(ROUNDER.to_bits() as i32);
            for layer in 0..4 {
                let dz = if layer == 0 { front } else { (layer as f32).mul_add(pitch, front) };
                let square = dz.mul_add(dz, across);
                let rounded = square + ROUNDER;
                let line = lines.get(start.wrapping_add(rounded.to_bits() as i32));
                let echo = sample(line, square - (rounded - ROUNDER));
                sums[layer] += echo[0];
                sums[LAYERS + layer] += echo[1];
            }
        }
    }
    sums
}

#[map]
fn add(a: [f32; 2 * LAYERS], b: [f32; 2 * LAYERS]) -> [f32; 2 * LAYERS] {
    let mut sums = a;
    for part in 0..sums.len() {
        sums[part] += b[part];
    }
    sums
}

#[map]
fn magnitude(p: Pos, bricks: Table<[f32; 2 * LAYERS]>, #[param] gain: f32) -> f32 {
    let sums = bricks.at3(p.y * SIDE + p.x % SIDE, p.x / SIDE, p.z / LAYERS as i32);
    let layer = p.z as usize % LAYERS;
    gain * sums[layer].hypot(sums[LAYERS + layer])
}
