//! Interleaved colour.

use super::to_byte;
use hcv::prelude::*;

const SEPIA: [[f32; 3]; 3] = [[0.393, 0.769, 0.189], [0.349, 0.686, 0.168], [0.272, 0.534, 0.131]];

#[map]
pub fn alpha_blend(top: [u8; 4], bottom: [u8; 4]) -> [u8; 4] {
    let alpha = top[3] as u32;
    let mut out = [0; 4];
    for c in 0..3 {
        out[c] = ((top[c] as u32 * alpha + bottom[c] as u32 * (255 - alpha) + 127) / 255) as u8;
    }
    out[3] = (alpha + (bottom[3] as u32 * (255 - alpha) + 127) / 255) as u8;
    out
}

/// The hue is in degrees, and the other two run from 0 to 1.
#[map]
pub fn rgb_to_hsv(rgb: [u8; 3]) -> [f32; 3] {
    let (r, g, b) = (rgb[0] as f32 / 255.0, rgb[1] as f32 / 255.0, rgb[2] as f32 / 255.0);
    let max = r.max(g).max(b);
    let delta = max - r.min(g).min(b);
    let mut hue = if delta == 0.0 {
        0.0
    } else if max == r {
        60.0 * ((g - b) / delta)
    } else if max == g {
        60.0 * ((b - r) / delta + 2.0)
    } else {
        60.0 * ((r - g) / delta + 4.0)
    };
    if hue < 0.0 {
        hue += 360.0;
    }
    let saturation = if max == 0.0 { 0.0 } else { delta / max };
    [hue, saturation, max]
}

#[stencil(radius = 2)]
pub fn box_blur(w: Window<[u8; 3]>) -> [u8; 3] {
    let mut out = [0; 3];
    for c in 0..3 {
        let mut sum = 0;
        for dy in -2..=2 {
            for dx in -2..=2 {
                sum += w.at(dx, dy)[c] as u32;
            }
        }
        out[c] = ((sum + 12) / 25) as u8;
    }
    out
}

#[map]
pub fn sepia(rgb: [u8; 3]) -> [u8; 3] {
    let mut out = [0; 3];
    for row in 0..3 {
        let mut sum = 0.0;
        for c in 0..3 {
            sum += SEPIA[row][c] * rgb[c] as f32;
        }
        out[row] = to_byte(sum);
    }
    out
}
