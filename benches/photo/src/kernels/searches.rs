//! Small searches. The first of equal candidates wins.

use hcv::prelude::*;

#[helper]
fn squared_distance(a: [u8; 3], b: [u8; 3]) -> i32 {
    let mut sum = 0;
    for c in 0..3 {
        let d = a[c] as i32 - b[c] as i32;
        sum += d * d;
    }
    sum
}

#[map]
pub fn nearest_colour(rgb: [u8; 3], #[param] palette: [[u8; 3]; 16]) -> [u8; 3] {
    let (mut best, mut least) = (0, i32::MAX);
    for i in 0..16 {
        let distance = squared_distance(rgb, palette[i]);
        if distance < least {
            least = distance;
            best = i;
        }
    }
    palette[best]
}

#[stencil(radius = (16, 1))]
pub fn disparity(left: Window<u8>, right: Window<u8>) -> u8 {
    let (mut best, mut least) = (0, u32::MAX);
    for d in 0..16 {
        let mut cost = 0;
        for dy in -1..=1 {
            for dx in -1..=1 {
                cost += left.at(dx, dy).abs_diff(right.at(dx - d, dy)) as u32;
            }
        }
        if cost < least {
            least = cost;
            best = d;
        }
    }
    best as u8
}
