//! Bayer mosaics and YUV.

use hcv::prelude::*;

#[helper]
fn mean2(a: u8, b: u8) -> u8 {
    (a as u32 + b as u32).div_ceil(2) as u8
}

#[helper]
fn mean4(a: u8, b: u8, c: u8, d: u8) -> u8 {
    ((a as u32 + b as u32 + c as u32 + d as u32 + 2) / 4) as u8
}

/// Interpolates an RGGB mosaic bilinearly.
#[stencil(radius = 1)]
pub fn demosaic(w: Window<u8>, p: Pos) -> [u8; 3] {
    let (left, right, up, down) = (w.at(-1, 0), w.at(1, 0), w.at(0, -1), w.at(0, 1));
    let cross = mean4(left, right, up, down);
    let corners = mean4(w.at(-1, -1), w.at(1, -1), w.at(-1, 1), w.at(1, 1));
    match (p.x & 1, p.y & 1) {
        (0, 0) => [w.center(), cross, corners],
        (1, 0) => [mean2(left, right), w.center(), mean2(up, down)],
        (0, 1) => [mean2(up, down), w.center(), mean2(left, right)],
        _ => [corners, cross, w.center()],
    }
}

#[helper]
fn clip(v: i32) -> u8 {
    ((v + 128) >> 8).clamp(0, 255) as u8
}

/// Uses the limited range of BT.601.
#[map]
pub fn nv12_to_rgb(luma: u8, chroma: Table<[u8; 2]>, p: Pos) -> [u8; 3] {
    let [u, v] = chroma.at(p.x / 2, p.y / 2);
    let (y, u, v) = (luma as i32 - 16, u as i32 - 128, v as i32 - 128);
    [clip(298 * y + 409 * v), clip(298 * y - 100 * u - 208 * v), clip(298 * y + 516 * u)]
}
