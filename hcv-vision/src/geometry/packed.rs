//! Linear resizing of bytes. A read at a computed column is fetched lane by lane, and costs little more for a word than
//! for a byte. So eight rows are packed into a word first, and one such read serves them all.

use super::interpolation::mix;
use super::line::{Line, centres, locate};
use crate::rounding::saturate;
use hcv::prelude::*;

/// The rows between the starts of words. Words overlap by one, so that both rows of a result are in one.
const STEP: i32 = 7;

/// With one pixel of the border on each side.
#[map]
fn pack<T: Scalar>(source: Table<T>, p: Pos) -> u64 {
    let (mut low, mut high) = (0, 0);
    for row in 0..4 {
        low |= (source.at3(p.x - 1, p.y * STEP + row - 1, p.z).cast::<u8>() as u32) << (8 * row);
        high |= (source.at3(p.x - 1, p.y * STEP + row + 3, p.z).cast::<u8>() as u32) << (8 * row);
    }
    low as u64 | (high as u64) << 32
}

#[map]
fn pick<W: Scalar>(words: Table<W>, p: Pos, #[param] columns: Line) -> (W, W) {
    let x = locate(p.x, columns).0;
    (words.at3(x + 1, p.y, p.z), words.at3(x + 2, p.y, p.z))
}

/// Between a word's lowest two bytes.
#[helper]
fn mix_rows<T: Scalar>(word: u64, share: f32) -> f32 {
    let rows = word as u32;
    mix(rows.cast::<T>().cast::<f32>(), (rows >> 8).cast::<T>().cast(), share)
}

#[map]
fn unpack<T: Scalar>(left: Table<u64>, right: Table<u64>, p: Pos, #[param] columns: Line, #[param] rows: Line) -> T {
    let (y, down) = locate(p.y, rows);
    let (word, shift) = ((y + 1) / STEP, (y + 1) % STEP * 8);
    let before = mix_rows::<T>(left.at3(p.x, word, p.z) >> shift, down);
    let after = mix_rows::<T>(right.at3(p.x, word, p.z) >> shift, down);
    saturate(mix(before, after, locate(p.x, columns).1))
}

/// `T` has 8 bits, and the depth stays.
pub(super) fn resize<T: Scalar>(plane: &Image<T>, to: Shape) -> Image<T> {
    let from = plane.shape();
    let (columns, rows) = (centres(from.width, to.width), centres(from.height, to.height));
    let height = from.height / STEP as usize + 1;
    let words = pack::apply([from.width + 2, height, to.depth], plane);
    let (left, right) = pick::apply(Shape { height, ..to }, &words, columns);
    unpack::<T>::apply(to, &left, &right, columns, rows)
}
