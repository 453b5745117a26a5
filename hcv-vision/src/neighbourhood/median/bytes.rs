//! The median of 8 bits, from a histogram that slides down each column.
//!
//! All columns of a strip go through the same pixels, and count those that are in their own window. A pixel then names
//! the same bin in every lane, so one vector addition counts it for the strip's whole width.

use super::{BATCH, RUN};
use crate::global::level;
use crate::memory::is_modest;
use crate::runs::in_rows;
use hcv::prelude::*;

pub(super) const STRIP: i32 = 32;

/// A position's x is its column in the strip, its y is the strip, and its z counts the runs of all slices.
#[map]
fn strips<T: Scalar>(source: Table<T>, p: Pos, #[param] radius: [i32; 3], #[param] runs: i32) -> [T; RUN] {
    let [rx, ry, rz] = radius;
    let left = p.y * STRIP - rx;
    let top = p.z % runs * RUN as i32;
    let z = p.z / runs;
    let column = p.x as u16;
    let side = (2 * rx + 1) as u16;
    let half = ((2 * rx + 1) * (2 * ry + 1) * (2 * rz + 1) / 2) as u16;
    let mut counts = [0u16; 256];
    let mut medians = [T::ZERO; RUN];
    for y in -2 * ry..(source.height() - top).min(RUN as i32) {
        let mut count_row = |row: i32, change: u16| {
            for slice in z - rz..=z + rz {
                for first in (0..2 * rx + STRIP).step_by(BATCH) {
                    let pixels = [0, 1, 2, 3, 4, 5, 6, 7].map(|dx| source.at3(left + first + dx, row, slice));
                    let offset = (first as u16).wrapping_sub(column);
                    for index in 0..8 {
                        let is_inside = offset.wrapping_add(index) < side;
                        counts[level(pixels[index as usize]) as u8 as usize] += if is_inside { change } else { 0 };
                    }
                }
            }
        };
        count_row(top + y + ry, 1);
        if y > 0 {
            count_row(top + y - ry - 1, u16::MAX);
        }
        if y >= 0 {
            // From both ends at once, since each sum waits for the one before.
            let (mut below, mut above) = (counts[0], 0u16);
            let mut median = (below <= half) as u16;
            for bin in 1..128 {
                below += counts[bin];
                above += counts[256 - bin];
                median += (below <= half) as u16 + (above > half) as u16;
            }
            medians[y as usize] = (median as i16 + T::MIN.cast::<i16>()).cast();
        }
    }
    medians
}

#[map]
fn side_by_side<T: Scalar>(strips: Table<[T; RUN]>, p: Pos) -> [T; RUN] {
    strips.at3(p.x % STRIP, p.x / STRIP, p.z * p.height + p.y)
}

/// Whether whole strips are not far larger than the image.
#[inline]
pub(super) fn fills_strips(shape: Shape) -> bool {
    let slice = shape.width.next_multiple_of(STRIP as usize).saturating_mul(shape.height.next_multiple_of(RUN));
    is_modest(slice.saturating_mul(shape.depth), shape)
}

#[inline]
pub(super) fn cost([width, _, depth]: [usize; 3]) -> usize {
    100 + (width + STRIP as usize) * depth
}

type Strips<T> = fn([usize; 3], &Image<T>, [i32; 3], i32) -> Image<[T; RUN]>;

pub(super) fn median<T: Scalar>(plane: &Image<T>, radius: [usize; 3]) -> Image<T> {
    from_strips(plane, radius, strips::apply)
}

pub(super) fn from_strips<T: Scalar>(plane: &Image<T>, radius: [usize; 3], kernel: Strips<T>) -> Image<T> {
    let shape = plane.shape();
    let runs = shape.height.div_ceil(RUN);
    let domain = [STRIP as usize, shape.width.div_ceil(STRIP as usize), runs.saturating_mul(shape.depth)];
    let strips = kernel(domain, plane, radius.map(|radius| radius as i32), runs as i32);
    in_rows::apply(shape, &side_by_side::apply(Shape { height: runs, ..shape }, &strips))
}
