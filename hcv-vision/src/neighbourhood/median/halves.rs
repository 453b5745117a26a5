//! The median of 16 bits, from histograms that slide down a run of one column.
//!
//! A bin for each value would be too much memory for a GPU's work-item. So the window slides twice. The first time
//! finds the upper 12 bits of each median. The second counts the lower 4, for only the upper bits that were found.

use super::{BATCH, RUN};
use crate::global::level;
use crate::runs::in_rows;
use hcv::prelude::*;

/// Each median of a run may need a group of 16 bins, and group 0 takes the pixels that no median is near.
const BINS: usize = 16 * (RUN + 1);

#[map]
fn runs<T: Scalar>(source: Table<T>, p: Pos, #[param] radius: [i32; 3]) -> [T; RUN] {
    let [rx, ry, rz] = radius;
    let top = p.y * RUN as i32;
    let rows = (source.height() - top).min(RUN as i32);
    let half = (2 * rx + 1) * (2 * ry + 1) * (2 * rz + 1) / 2;
    // The row that enters the window and the row that leaves it, in each slice.
    let changed_rows = |y: i32| {
        let sides = (0..1 + (y > 0) as i32).map(move |side| (top + y + ry - side * (2 * ry + 1), 1 - 2 * side));
        sides.flat_map(move |(row, change)| (p.z - rz..=p.z + rz).map(move |slice| (row, slice, change)))
    };
    let value = |x: i32, row: i32, slice: i32| level(source.at3(x, row, slice)) as u16;
    let batched_end = p.x - rx + (2 * rx + 1) / BATCH as i32 * BATCH as i32;
    let batches = || (p.x - rx..batched_end).step_by(BATCH);
    let batch = |first: i32, row: i32, slice: i32| [0, 1, 2, 3, 4, 5, 6, 7].map(|dx| value(first + dx, row, slice));
    let rest = |row: i32, slice: i32| (batched_end..=p.x + rx).map(move |x| value(x, row, slice));

    let mut counts = [0u16; BINS];
    let mut groups = [0u8; BINS];
    let mut uppers = [0u16; RUN];
    // Of each median, among the pixels that have its upper bits.
    let mut ranks = [0u16; RUN];
    let mut upper = 0u16;
    let mut below = 0;
    for y in -2 * ry..rows {
        for (row, slice, change) in changed_rows(y) {
            for first in batches() {
                for value in batch(first, row, slice) {
                    counts[value as usize / 16] += change as u16;
                    below += change * (value / 16 < upper) as i32;
                }
            }
            for value in rest(row, slice) {
                counts[value as usize / 16] += change as u16;
                below += change * (value / 16 < upper) as i32;
            }
        }
        if y >= 0 {
            while below > half {
                upper -= 1;
                below -= counts[upper as usize] as i32;
            }
            while below + counts[upper as usize] as i32 <= half {
                below += counts[upper as usize] as i32;
                upper += 1;
            }
            uppers[y as usize] = upper;
            ranks[y as usize] = (half - below) as u16;
            groups[upper as usize] = y as u8 + 1;
        }
    }

    counts.fill(0);
    let mut medians = [T::ZERO; RUN];
    for y in -2 * ry..rows {
        let bin = |value: u16| 16 * groups[value as usize / 16] as usize + value as usize % 16;
        for (row, slice, change) in changed_rows(y) {
            for first in batches() {
                for bin in batch(first, row, slice).map(bin) {
                    counts[bin] += change as u16;
                }
            }
            rest(row, slice).for_each(|value| counts[bin(value)] += change as u16);
        }
        if y >= 0 {
            let (upper, rank) = (uppers[y as usize], ranks[y as usize]);
            let first = 16 * groups[upper as usize] as usize;
            let mut total = 0;
            let mut median = 16 * upper as i32;
            for lower in 0..15 {
                total += counts[first + lower];
                median += (total <= rank) as i32;
            }
            medians[y as usize] = (median + T::MIN.cast::<i32>()).cast();
        }
    }
    medians
}

#[inline]
pub(super) fn cost([width, _, depth]: [usize; 3]) -> usize {
    200 + 45 * width * depth
}

pub(super) fn median<T: Scalar>(plane: &Image<T>, radius: [usize; 3]) -> Image<T> {
    let shape = plane.shape();
    let domain = Shape { height: shape.height.div_ceil(RUN), ..shape };
    in_rows::apply(shape, &runs::apply(domain, plane, radius.map(|radius| radius as i32)))
}
