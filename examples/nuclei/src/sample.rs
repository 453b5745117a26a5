//! A simulated fluorescence image whose nuclei are known: unevenly lit, noisy, and with pairs that overlap.

use hcv::prelude::*;

/// The side of a tile, in pixels.
const TILE: i32 = 56;

/// This many tiles across and down. Every third has two nuclei, and the others one.
pub fn draw(tiles: [usize; 2]) -> Image<u16> {
    paint::apply(tiles.map(|count| count * TILE as usize))
}

/// How many nuclei [`draw`] gives.
pub fn count([across, down]: [usize; 2]) -> usize {
    across * down + (across * down).div_ceil(3)
}

/// From 0 to 1.
#[helper]
fn random(seed: i32, draw: u32) -> f32 {
    let mut bits = (seed as u32).wrapping_mul(16).wrapping_add(draw);
    for _ in 0..3 {
        bits = (bits ^ bits >> 15).wrapping_add(1).wrapping_mul(0x9e37_79b1);
    }
    (bits >> 8) as f32 / 16_777_216.0
}

#[map]
fn paint(p: Pos) -> u16 {
    let tile = p.y / TILE * (p.width / TILE) + p.x / TILE;
    let x = (p.x % TILE - TILE / 2) as f32 + 12.0 * random(tile, 0) - 6.0;
    let y = (p.y % TILE - TILE / 2) as f32 + 12.0 * random(tile, 1) - 6.0;
    let (sin, cos) = (std::f32::consts::PI * random(tile, 2)).sin_cos();
    let (along, aside) = (x * cos + y * sin, y * cos - x * sin);
    let radius = 8.0 + 2.5 * random(tile, 3);
    let aside = if tile % 3 == 0 { aside.abs() - 0.9 * radius } else { aside };
    let cover = (0.5 * (radius - (along / (1.0 + 0.5 * random(tile, 4))).hypot(aside)) + 0.5).clamp(0.0, 1.0);
    let pixel = p.y * p.width + p.x;
    let noise = 150.0 * (random(pixel, 5) + random(pixel, 6));
    (300.0 + 1.5 * p.x as f32 + noise + cover * (900.0 + 900.0 * random(tile, 7))) as u16
}
