//! The median of 16 bits, from a histogram of each byte. The strips are those of `bytes`.
//!
//! The lower bytes are counted only for pixels that have the median's upper byte. Both histograms slide, but the second
//! is counted afresh in a row where that byte changes in some column of the strip.

use super::bytes::{STRIP, from_strips};
use super::{BATCH, RUN};
use crate::global::level;
use hcv::prelude::*;

#[map]
#[allow(clippy::needless_range_loop)]
fn strips<T: Scalar>(source: Table<T>, p: Pos, #[param] radius: [i32; 3], #[param] runs: i32) -> [T; RUN] {
    let [rx, ry, rz] = radius;
    let left = p.y * STRIP - rx;
    let top = p.z % runs * RUN as i32;
    let z = p.z / runs;
    let column = p.x as u16;
    let side = (2 * rx + 1) as u16;
    let half = ((2 * rx + 1) * (2 * ry + 1) * (2 * rz + 1) / 2) as u16;
    let batches =
        || (z - rz..=z + rz).flat_map(|slice| (0..2 * rx + STRIP).step_by(BATCH).map(move |first| (first, slice)));
    let batch = |first: i32, row: i32, slice: i32| {
        [0, 1, 2, 3, 4, 5, 6, 7].map(|dx| level(source.at3(left + first + dx, row, slice)) as u16)
    };
    let is_inside = |first: i32, index: u16| (first as u16).wrapping_sub(column).wrapping_add(index) < side;
    let (mut uppers, mut lowers) = ([0u16; 256], [0u16; 256]);
    // No pixel has this byte.
    let mut upper = 256u16;
    let mut medians = [T::ZERO; RUN];
    for y in -2 * ry..(source.height() - top).min(RUN as i32) {
        for leaves in 0..1 + (y > 0) as i32 {
            let (row, change) = (top + y + ry - leaves * (2 * ry + 1), (1 - 2 * leaves) as u16);
            for (first, slice) in batches() {
                let pixels = batch(first, row, slice);
                for index in 0..8 {
                    let (pixel, change) = (pixels[index as usize], if is_inside(first, index) { change } else { 0 });
                    uppers[(pixel >> 8) as usize] += change;
                    lowers[pixel as u8 as usize] += if pixel >> 8 == upper { change } else { 0 };
                }
            }
        }
        if y >= 0 {
            let (mut found, mut below, mut total) = (0u16, 0u16, 0u16);
            for bin in 0..255 {
                total += uppers[bin];
                found += (total <= half) as u16;
                below = if total <= half { total } else { below };
            }
            if found != upper {
                lowers.fill(0);
                for row in top + y - ry..=top + y + ry {
                    for (first, slice) in batches() {
                        let pixels = batch(first, row, slice);
                        for index in 0..8 {
                            let pixel = pixels[index as usize];
                            lowers[pixel as u8 as usize] += (is_inside(first, index) & (pixel >> 8 == found)) as u16;
                        }
                    }
                }
            }
            upper = found;
            let mut median = upper << 8;
            for bin in 0..255 {
                below += lowers[bin];
                median += (below <= half) as u16;
            }
            medians[y as usize] = (median as i32 + T::MIN.cast::<i32>()).cast();
        }
    }
    medians
}

/// At worst, where every row is counted afresh.
#[inline]
pub(super) fn cost([width, height, depth]: [usize; 3]) -> usize {
    60 + (width + STRIP as usize) * (height + 4) * depth / 4
}

pub(super) fn median<T: Scalar>(plane: &Image<T>, radius: [usize; 3]) -> Image<T> {
    from_strips(plane, radius, strips::apply)
}
