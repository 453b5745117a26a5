//! Draws a ring around each corner.

use hcv::prelude::*;

const RADIUS: i32 = 5;
const RED: [u8; 3] = [255, 32, 32];

/// A kernel writes only its own pixel, so each pixel looks for a corner at a ring's distance.
#[stencil(radius = RADIUS)]
fn ring(pixel: [u8; 3], corners: Window<u8>) -> [u8; 3] {
    let mut on_ring = 0;
    for dy in -RADIUS..=RADIUS {
        for dx in -RADIUS..=RADIUS {
            if (dx * dx + dy * dy - RADIUS * RADIUS).abs() <= RADIUS {
                on_ring |= corners.at(dx, dy);
            }
        }
    }
    if on_ring == 0 { pixel } else { RED }
}

pub fn draw(photo: &Image<[u8; 3]>, corner_mask: &Image<u8>) -> Image<[u8; 3]> {
    ring::apply(photo, corner_mask)
}
