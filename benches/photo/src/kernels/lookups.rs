//! Powers and lookups.

use super::{lerp, to_byte};
use hcv::prelude::*;

#[helper]
fn encode(v: f32) -> f32 {
    if v <= 0.0031308 { 12.92 * v } else { 1.055 * v.powf(1.0 / 2.4) - 0.055 }
}

#[map]
pub fn srgb_gamma(linear: [f32; 3]) -> [f32; 3] {
    let mut out = [0.0; 3];
    for c in 0..3 {
        out[c] = encode(linear[c]);
    }
    out
}

/// Gives the cell of the cube, and the place in that cell.
#[helper]
fn locate(v: u8) -> (i32, f32) {
    let position = v as f32 / 255.0 * 16.0;
    let cell = (position as i32).min(15);
    (cell, position - cell as f32)
}

#[helper]
fn mix(a: [f32; 3], b: [f32; 3], t: f32) -> [f32; 3] {
    [lerp(a[0], b[0], t), lerp(a[1], b[1], t), lerp(a[2], b[2], t)]
}

/// The cube has 17 colours along each axis, whose channels run from 0 to 1.
#[map]
pub fn colour_cube(rgb: [u8; 3], cube: Table<[f32; 3]>) -> [u8; 3] {
    let ((r, fr), (g, fg), (b, fb)) = (locate(rgb[0]), locate(rgb[1]), locate(rgb[2]));
    let c00 = mix(cube.at3(r, g, b), cube.at3(r + 1, g, b), fr);
    let c10 = mix(cube.at3(r, g + 1, b), cube.at3(r + 1, g + 1, b), fr);
    let c01 = mix(cube.at3(r, g, b + 1), cube.at3(r + 1, g, b + 1), fr);
    let c11 = mix(cube.at3(r, g + 1, b + 1), cube.at3(r + 1, g + 1, b + 1), fr);
    let colour = mix(mix(c00, c10, fg), mix(c01, c11, fg), fb);
    [to_byte(colour[0] * 255.0), to_byte(colour[1] * 255.0), to_byte(colour[2] * 255.0)]
}
