//! Back-projection: each voxel adds up what every antenna saw at its range.
//!
//! Work goes by bricks of voxels rather than by rows, because voxels that are close read the same cache lines.

use crate::Result;
use crate::compression::{Profiles, sample};
use crate::geometry::Grid;
use hcv::prelude::*;

/// A brick's width and height.
const SIDE: i32 = 8;
/// A brick's depth. One position computes them all, and so reads each antenna's place once for them.
const LAYERS: usize = 8;
/// Adding this to an `f32` below 2²² rounds it to a whole number, which is then in the low bits.
const ROUNDER: f32 = 12_582_912.0;

/// The magnitude of each voxel's reflectivity. `antennas` are those of the profiles' rows.
pub fn backproject(profiles: &Profiles, antennas: &[[f64; 3]], grid: &Grid) -> Result<Image<f32>> {
    let places = Image::from_vec([antennas.len(), 1], scaled_places(profiles, antennas, grid))?;
    let ([width, height, depth], side) = (grid.size, SIDE as usize);
    let shape = [width.div_ceil(side) * side * side, height.div_ceil(side), depth.div_ceil(LAYERS)];
    let pitch = (profiles.scale * grid.pitch) as f32;
    let bricks = focus::apply(shape, &profiles.lines, &places, pitch, profiles.first_square as f32);
    Ok(unbrick::apply(grid.size, &bricks))
}

/// The antennas' places from the first voxel, in the profiles' units.
pub fn scaled_places(profiles: &Profiles, antennas: &[[f64; 3]], grid: &Grid) -> Vec<[f32; 3]> {
    let scaled = |at: &[f64; 3]| std::array::from_fn(|axis| (profiles.scale * (at[axis] - grid.origin[axis])) as f32);
    antennas.iter().map(scaled).collect()
}

/// Each run of `SIDE * SIDE` positions is the face of one brick.
#[map]
fn focus(
    p: Pos,
    lines: Table<u64>,
    antennas: Table<[f32; 3]>,
    #[param] pitch: f32,
    #[param] first_square: f32,
) -> [f32; LAYERS] {
    let x = (p.x / (SIDE * SIDE) * SIDE + p.x % SIDE) as f32 * pitch;
    let y = (p.y * SIDE + p.x / SIDE % SIDE) as f32 * pitch;
    let z = (p.z * LAYERS as i32) as f32 * pitch;
    let (mut re, mut im) = ([0.0f32; LAYERS], [0.0f32; LAYERS]);
    for antenna in 0..antennas.width() {
        let place = antennas.get(antenna);
        let (dx, dy, front) = (x - place[0], y - place[1], z - place[2]);
        let across = dx.mul_add(dx, dy.mul_add(dy, -first_square));
        // A literal bound is unrolled.
        for layer in 0..8 {
            let dz = (layer as f32).mul_add(pitch, front);
            let square = dz.mul_add(dz, across);
            let rounded = square + ROUNDER;
            let bin = (rounded.to_bits() as i32).wrapping_sub(ROUNDER.to_bits() as i32);
            let echo = sample(lines.at(bin, antenna), square - (rounded - ROUNDER));
            re[layer] += echo[0];
            im[layer] += echo[1];
        }
    }
    for layer in 0..8 {
        re[layer] = re[layer].hypot(im[layer]);
    }
    re
}

#[map]
fn unbrick(p: Pos, bricks: Table<[f32; LAYERS]>) -> f32 {
    let within = p.y % SIDE * SIDE + p.x % SIDE;
    bricks.at3(p.x / SIDE * SIDE * SIDE + within, p.y / SIDE, p.z / LAYERS as i32)[p.z as usize % LAYERS]
}
