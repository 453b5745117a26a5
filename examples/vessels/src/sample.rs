//! A simulated angiogram: three winding vessels, a ball and a sheet, all equally bright, in noise.

use hcv::prelude::*;
use std::f32::consts::TAU;

/// Millimetres. The slices are thicker than the pixels are wide, as they often are.
pub const SPACING: [f32; 3] = [0.5, 0.5, 1.0];
/// The ball's centre, as shares of the extents.
pub const BALL: [f32; 3] = [0.25, 0.8, 0.5];
/// Where the sheet cuts y, as a share of the height.
pub const SHEET: f32 = 0.96;
/// Of the vessels, in millimetres.
pub const RADII: [f32; 3] = [0.7, 1.1, 1.7];

/// The y and z at which a vessel passes `x`, all as shares of the extents.
pub fn course(vessel: usize, x: f32) -> [f32; 2] {
    let turn = TAU * x + 2.0 * vessel as f32;
    [0.12 + 0.21 * vessel as f32 + 0.06 * turn.sin(), 0.5 + 0.2 * turn.cos()]
}

/// The scene, stretched to this many voxels.
pub fn draw(shape: [usize; 3]) -> Image<f32> {
    let size = [0, 1, 2].map(|axis| shape[axis] as f32 * SPACING[axis]);
    let share = |index: usize, axis: usize| index as f32 / shape[axis] as f32;
    let courses = Vec::from_iter((0..shape[0]).map(|x| [0, 1, 2].map(|vessel| course(vessel, share(x, 0)))));
    let mut random = fastrand::Rng::with_seed(1);
    Image::from_fn(shape, |x, y, z| {
        let place = [share(x, 0), share(y, 1), share(z, 2)];
        let gap = |axis: usize, other: f32| ((place[axis] - other) * size[axis]).powi(2);
        let to_vessel =
            |vessel: usize| (gap(1, courses[x][vessel][0]) + gap(2, courses[x][vessel][1])).sqrt() - RADII[vessel];
        let to_ball = (gap(0, BALL[0]) + gap(1, BALL[1]) + gap(2, BALL[2])).sqrt() - 0.1 * size[1];
        let nearest = (0..3).map(to_vessel).fold(to_ball.min(gap(1, SHEET).sqrt() - 0.6), f32::min);
        100.0 + 300.0 * (0.5 - nearest).clamp(0.0, 1.0) + 120.0 * (random.f32() - random.f32())
    })
}
