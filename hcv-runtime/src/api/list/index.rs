//! Finds the position of each value of a list. These are ordinary kernels, so every device gives the same list.
//!
//! A kernel writes only its own pixel, so each item of the list looks for its position: among the rows, among the words
//! of its row, and among the bits of its word. Two rows of eight positions, with words of four bits, would give:
//!
//! ```text
//! flags              words        word_ends    row_ends
//! 0 1 1 0  0 0 0 1   0110  1000   2  3         3  4
//! 0 0 0 0  1 0 0 0   0000  0001   0  1
//! ```

use crate::api::{Evaluate, Image, Value};
use crate::base::error::error;
use crate::data::{Border, Pos};
use crate::kernel::pixel::Element;
use crate::kernel::views::{Table, Window};
use hcv_macros::{helper, map, mapreduce, scan, stencil};

const WORD_BITS: i32 = 16;
/// The row of one item in this many is found first. In a long list that leaves little to search for the others.
const BLOCK: usize = 64;

#[derive(Clone)]
pub(super) struct Index {
    /// A bit for each position.
    words: Image<u16>,
    /// How many bits of its row are set, up to the end of each word.
    word_ends: Image<u32>,
    /// How many are set up to the end of each row, over all slices. It is one row itself.
    row_ends: Image<u32>,
    pub count: Value<u32>,
}

impl Index {
    pub fn new(flags: &Image<u8>) -> Index {
        let shape = flags.shape();
        let flags = match u32::try_from(shape.pixels()) {
            Ok(_) => flags.clone(),
            Err(_) => {
                let cause = error!(Limit, "a list comes from fewer than 2^32 positions, and not from {shape}");
                Image::or_failed(shape, Err(cause))
            }
        };
        let nibbles = list_nibbles::apply(&flags.with_border(Border::Constant(0.0)));
        let words = list_words::apply(&nibbles).with_border(Border::Clamp);
        let word_ends = list_word_ends::apply(&words);
        let row_ends = list_row_ends::apply([shape.height.saturating_mul(shape.depth), 1], &word_ends);
        Index { count: list_count::apply(&row_ends), words, word_ends, row_ends }
    }

    pub fn parts(&self) -> impl Evaluate + Copy {
        (&self.words, &self.word_ends, &self.row_ends, &self.count)
    }

    pub fn gather<T: Element>(&self, values: &Image<T>, length: usize, filler: T) -> Image<T> {
        let block_rows = list_block_rows::apply([length.div_ceil(BLOCK) + 1, 1], &self.row_ends);
        let places = list_places::apply([length, 1], &self.words, &self.word_ends, &self.row_ends, &block_rows);
        list_values::apply(&places, values, filler)
    }
}

#[stencil(radius = (3, 0), stride = (4, 1))]
fn list_nibbles(flags: Window<u8>) -> u8 {
    flags.center() | flags.at(1, 0) << 1 | flags.at(2, 0) << 2 | flags.at(3, 0) << 3
}

#[stencil(radius = (3, 0), stride = (4, 1))]
fn list_words(nibbles: Window<u8>) -> u16 {
    let low = nibbles.center() | nibbles.at(1, 0) << 4;
    let high = nibbles.at(2, 0) | nibbles.at(3, 0) << 4;
    low as u16 | (high as u16) << 8
}

#[scan(axis = x, init = 0)]
fn list_word_ends(start: u32, word: u16) -> (u32, u32) {
    let end = start + word.count_ones();
    (end, end)
}

#[scan(axis = x, init = 0)]
fn list_row_ends(start: u32, word_ends: Table<u32>, p: Pos) -> (u32, u32) {
    let height = word_ends.height().max(1);
    let end = start + last_in_row(word_ends, p.x % height, p.x / height);
    (end, end)
}

#[mapreduce(max)]
fn list_count(row_end: u32) -> u32 {
    row_end
}

#[helper]
fn last_in_row(ends: Table<u32>, y: i32, z: i32) -> u32 {
    if ends.width() > 0 { ends.at3(ends.width() - 1, y, z) } else { 0 }
}

/// The first column of a row whose end is past an item, and the item's number within that column. It is one of the
/// `span` columns from `first` on, before which there are `start` items.
#[helper]
fn search(ends: Table<u32>, [first, y, z]: [i32; 3], span: i32, start: u32, item: u32) -> (i32, u32) {
    let mut column = first;
    let mut start = start;
    let mut left = span;
    while left > 1 {
        let half = left >> 1;
        let end = ends.at3(column + half - 1, y, z);
        if end <= item {
            column += half;
            start = end;
        }
        left -= half;
    }
    (column, item - start)
}

/// The place of the set bit that has this many set bits below it.
#[helper]
fn set_bit(word: u32, below: u32) -> i32 {
    // Each holds the count of every group of 2, 4 or 8 bits, in that group's place.
    let pairs = word - (word >> 1 & 0x5555);
    let nibbles = (pairs & 0x3333) + (pairs >> 2 & 0x3333);
    let bytes = nibbles + (nibbles >> 4);
    let mut place = 0;
    let mut left = below;
    for (counts, mask, width) in [(bytes, 15, 8), (nibbles, 15, 4), (pairs, 3, 2), (word, 1, 1)] {
        let count = counts >> place & mask;
        if count <= left {
            left -= count;
            place += width;
        }
    }
    place
}

/// The row of the first item of each block, or the last row for a block past the end of the list.
#[map]
fn list_block_rows(row_ends: Table<u32>, p: Pos) -> i32 {
    search(row_ends, [0; 3], row_ends.width(), 0, p.x as u32 * BLOCK as u32).0
}

/// The position of each item, and -1 past the end of the list.
#[map]
fn list_places(
    words: Table<u16>,
    word_ends: Table<u32>,
    row_ends: Table<u32>,
    block_rows: Table<i32>,
    p: Pos,
) -> [i32; 3] {
    let item = p.x as u32;
    if item >= last_in_row(row_ends, 0, 0) {
        return [-1; 3];
    }
    let first = block_rows.get(p.x / BLOCK as i32);
    let last = block_rows.get(p.x / BLOCK as i32 + 1);
    let start = if first > 0 { row_ends.get(first - 1) } else { 0 };
    let (row, in_row) = search(row_ends, [first, 0, 0], last - first + 1, start, item);
    let (y, z) = if words.depth() == 1 { (row, 0) } else { (row % words.height(), row / words.height()) };
    let (word, in_word) = search(word_ends, [0, y, z], word_ends.width(), 0, in_row);
    [word * WORD_BITS + set_bit(words.at3(word, y, z) as u32, in_word), y, z]
}

#[map]
fn list_values<T: Element>([x, y, z]: [i32; 3], values: Table<T>, #[param] filler: T) -> T {
    if x >= 0 { values.at3(x, y, z) } else { filler }
}
