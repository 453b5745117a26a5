//! Warps and transposes.

use super::{lerp, to_byte};
use hcv::prelude::*;

#[map]
pub fn transpose(source: Table<f32>, p: Pos) -> f32 {
    source.at(p.y, p.x)
}

/// Turns a quarter clockwise.
#[map]
pub fn rotate(source: Table<[u8; 3]>, p: Pos) -> [u8; 3] {
    source.at(p.y, source.height() - 1 - p.x)
}

#[helper]
fn bilinear(a: u8, b: u8, c: u8, d: u8, fx: f32, fy: f32) -> u8 {
    to_byte(lerp(lerp(a as f32, b as f32, fx), lerp(c as f32, d as f32, fx), fy))
}

#[map]
pub fn resize(source: Table<[u8; 3]>, p: Pos) -> [u8; 3] {
    let sx = (p.x as f32 + 0.5) * (source.width() as f32 / p.width as f32) - 0.5;
    let sy = (p.y as f32 + 0.5) * (source.height() as f32 / p.height as f32) - 0.5;
    let (x, y) = (sx.floor() as i32, sy.floor() as i32);
    let (fx, fy) = (sx - x as f32, sy - y as f32);
    let (a, b) = (source.at(x, y), source.at(x + 1, y));
    let (c, d) = (source.at(x, y + 1), source.at(x + 1, y + 1));
    let mut out = [0; 3];
    for i in 0..3 {
        out[i] = bilinear(a[i], b[i], c[i], d[i], fx, fy);
    }
    out
}

/// Distorts radially. The radius is 1 at half the width from the centre.
#[map]
pub fn lens_warp(source: Table<u8>, p: Pos, #[param] k1: f32, #[param] k2: f32) -> u8 {
    let (cx, cy) = (p.width as f32 / 2.0, p.height as f32 / 2.0);
    let (dx, dy) = (p.x as f32 - cx, p.y as f32 - cy);
    let r2 = (dx * dx + dy * dy) / (cx * cx);
    let scale = 1.0 + k1 * r2 + k2 * r2 * r2;
    let (sx, sy) = (cx + dx * scale, cy + dy * scale);
    let (x, y) = (sx.floor() as i32, sy.floor() as i32);
    let (fx, fy) = (sx - x as f32, sy - y as f32);
    bilinear(source.at(x, y), source.at(x + 1, y), source.at(x, y + 1), source.at(x + 1, y + 1), fx, fy)
}
