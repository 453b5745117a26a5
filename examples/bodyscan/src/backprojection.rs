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
    /// `antennas` are those of the profiles.
    pub fn of(profiles: &Image<u64>, bins: &Bins, antennas: &[[f64; 3]], grid: &Grid) -> Result<Sums> {
        let places = Image::from_vec([antennas.len(), 1], scaled_places(bins, antennas, grid))?;
        let ([width, height, depth], side) = (grid.size, SIDE as usize);
        let shape = [width.div_ceil(side) * side * side, height.div_ceil(side), depth.div_ceil(LAYERS)];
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

/// Each run of `SIDE * SIDE` positions is the face of one brick.
#[map]
fn focus(
    p: Pos,
    lines: Table<u64>,
    antennas: Table<[f32; 3]>,
    #[param] bins: i32,
    #[param] pitch: f32,
    #[param] first_square: f32,
) -> [f32; 2 * LAYERS] {
    let x = (p.x / (SIDE * SIDE) * SIDE + p.x % SIDE) as f32 * pitch;
    let y = (p.y * SIDE + p.x / SIDE % SIDE) as f32 * pitch;
    let z = (p.z * LAYERS as i32) as f32 * pitch;
    let mut sums = [0.0f32; 2 * LAYERS];
    for antenna in 0..antennas.width() {
        let place = antennas.get(antenna);
        let (dx, dy, mut dz) = (x - place[0], y - place[1], z - place[2]);
        let across = dx.mul_add(dx, dy.mul_add(dy, -first_square));
        let start = (antenna * bins).wrapping_sub(ROUNDER.to_bits() as i32);
        // A literal bound is unrolled.
        for layer in 0..4 {
            let square = dz.mul_add(dz, across);
            let rounded = square + ROUNDER;
            let line = lines.get(start.wrapping_add(rounded.to_bits() as i32));
            let echo = sample(line, square - (rounded - ROUNDER));
            sums[layer] += echo[0];
            sums[LAYERS + layer] += echo[1];
            dz += pitch;
        }
    }
    sums
}

#[map]
fn add(a: [f32; 2 * LAYERS], b: [f32; 2 * LAYERS]) -> [f32; 2 * LAYERS] {
    std::array::from_fn(|part| a[part] + b[part])
}

#[map]
fn magnitude(p: Pos, bricks: Table<[f32; 2 * LAYERS]>, #[param] gain: f32) -> f32 {
    let (within, layer) = (p.y % SIDE * SIDE + p.x % SIDE, p.z as usize % LAYERS);
    let sums = bricks.at3(p.x / SIDE * SIDE * SIDE + within, p.y / SIDE, p.z / LAYERS as i32);
    gain * sums[layer].hypot(sums[LAYERS + layer])
}
