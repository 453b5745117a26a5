//! A simulated scene with known disparities: a wall, a floor, a leaning board, a post and a disc that swings.

use crate::{Pair, Truth};
use hcv::prelude::*;

/// The size of the sample.
pub const SIZE: [usize; 2] = [448, 336];
/// The scene repeats after this many frames.
pub const PERIOD: usize = 30;

/// The pending views and truth of one frame. Disparities stay below a seventh of the width.
pub fn frame(size: [usize; 2], number: usize) -> (Pair, Truth) {
    let swing = (2 * (number % PERIOD)).abs_diff(PERIOD) as f32 / PERIOD as f32;
    let [left, right] = [0.0, 1.0].map(|camera| view::apply(size, camera, swing));
    let pair = Pair::new(left, right).expect("the size is not empty");
    (pair, Truth::new(&seen_by_both::apply(size, swing), 1.0, None))
}

/// The nearest surface at a pixel of camera 0 (left) or 1: its number, its disparity and its own x coordinate.
#[helper]
fn surface(x: f32, camera: f32, swing: f32, p: Pos) -> (u32, f32, f32) {
    let width = p.width as f32;
    let (x, y) = (x / width, p.y as f32 / p.height as f32);
    let disparities = [0.02, 0.02 + 0.2 * (y - 0.65), 0.05 + 0.03 * y, 0.1, 0.125];
    let centres = [0.0, 0.0, 0.33, 0.84, 0.4 + 0.2 * swing];
    let mut nearest = (0, 0.0, 0.0);
    for number in 0..5 {
        let (disparity, u) = (disparities[number], x + camera * disparities[number] - centres[number]);
        let covers = match number {
            0 | 1 => true,
            2 => u.abs() < 0.16 && y > 0.15,
            3 => u.abs() < 0.03,
            _ => u * u + 0.5625 * (y - 0.45) * (y - 0.45) < 0.0144,
        };
        if covers && disparity * width > nearest.1 {
            nearest = (number as u32, disparity * width, u * width);
        }
    }
    nearest
}

/// From -0.5 to 0.5.
#[helper]
fn noise(x: i32, y: i32, seed: u32) -> f32 {
    let mixed = (x as u32).wrapping_mul(0x9e37_79b1) ^ (y as u32).wrapping_mul(0x85eb_ca77) ^ (seed << 20);
    let mixed = (mixed ^ (mixed >> 15)).wrapping_mul(0xc2b2_ae3d);
    ((mixed ^ (mixed >> 13)).wrapping_mul(0x27d4_eb2f) >> 16) as f32 / 65536.0 - 0.5
}

/// Noise that is continuous, so that both cameras see one texture between their pixels.
#[helper]
fn grain(u: f32, v: f32, seed: u32) -> f32 {
    let (x, y, across, down) = (u.floor() as i32, v.floor() as i32, u - u.floor(), v - v.floor());
    let top = noise(x, y, seed) * (1.0 - across) + noise(x + 1, y, seed) * across;
    let bottom = noise(x, y + 1, seed) * (1.0 - across) + noise(x + 1, y + 1, seed) * across;
    top * (1.0 - down) + bottom * down
}

/// Each surface's colour, then the contrast of its texture.
const PAINTS: [[f32; 4]; 5] = [
    [170.0, 185.0, 205.0, 9.0],
    [140.0, 110.0, 80.0, 30.0],
    [80.0, 150.0, 100.0, 14.0],
    [220.0, 195.0, 90.0, 20.0],
    [200.0, 80.0, 70.0, 24.0],
];

#[map]
fn view(#[param] camera: f32, #[param] swing: f32, p: Pos) -> [u8; 3] {
    let (number, _, u) = surface(p.x as f32, camera, swing, p);
    let ([r, g, b, contrast], v) = (PAINTS[number as usize], p.y as f32);
    let texture = grain(u / 3.0, v / 3.0, number) + 2.0 * grain(u / 17.0, v / 17.0, number + 8);
    let shade = contrast * texture + 6.0 * noise(p.x, p.y, 16 + camera as u32);
    [r, g, b].map(|channel| (channel + shade) as u8)
}

#[map]
fn seen_by_both(#[param] swing: f32, p: Pos) -> f32 {
    let (number, disparity, _) = surface(p.x as f32, 0.0, swing, p);
    let x = p.x as f32 - disparity;
    if x >= 0.0 && surface(x, 1.0, swing, p).0 == number { disparity } else { 0.0 }
}
