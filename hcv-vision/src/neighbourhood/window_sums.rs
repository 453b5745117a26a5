//! Sums over a window along one axis, at a cost that does not depend on its length.
//!
//! A window is some whole blocks, and a few pixels at each end. The sums over the blocks are the same problem on a
//! shorter line. No float is ever subtracted, so nothing cancels, and a NaN stays in the windows that hold it.
//!
//! ```text
//! pixels    . . . . . h h h|b b b b b b b b|b b b b b b b b|t t t t t . . .
//!                     head  blocks                          tail
//! ```

use crate::border::scaled_border;
use crate::channels::Channel;
use crate::rounding::{is_float, multiply_add};
use crate::runs::in_rows;
use hcv::prelude::*;

const BLOCK: i32 = 8;
/// Along x a block is the longest stride that fuses.
const BLOCK_ACROSS: i32 = 4;
/// A window is summed tap by tap while those are no more than this many bytes of sums. Along x every lane has another
/// head, so blocks cost more.
const MOST_TAP_BYTES: [usize; 3] = [200, 100, 100];
const MOST_GROWTH: usize = 4;
/// Down a column, an integer sum follows from the one before. It starts afresh after this many rows.
const RUN: usize = 32;
/// That is the quickest way for windows of these lengths.
const RUNNING_LENGTHS: std::ops::Range<i32> = 12..512;

/// The offsets from `first` to `first + length - 1`.
#[derive(Clone, Copy, Data)]
pub(crate) struct Span {
    pub first: i32,
    pub length: i32,
}

impl Span {
    #[inline]
    pub fn around(radius: usize) -> Span {
        Span { first: -(radius as i32), length: 2 * radius as i32 + 1 }
    }

    #[inline]
    fn reach(self) -> i32 {
        self.first.abs().max(self.first + self.length - 1)
    }
}

#[helper]
fn added<T: Scalar, S: Scalar>(sum: S, v: T, scale: S) -> S {
    if is_float::<S>() { multiply_add(v.cast(), scale, sum) } else { sum + v.cast() }
}

#[stencil(radius = (reach, 0))]
fn taps_across<T: Scalar, S: Scalar>(w: Window<T>, #[param] span: Span, #[param] scale: S, #[param] reach: i32) -> S {
    (span.first..span.first + span.length).fold(S::ZERO, |sum, dx| added(sum, w.at(dx, 0), scale))
}

/// `step` is one pixel along y or z.
#[stencil(radius = (0, reach * step[0], reach * step[1]))]
fn taps_down<T: Scalar, S: Scalar>(
    w: Window<T>,
    #[param] span: Span,
    #[param] scale: S,
    #[param] reach: i32,
    #[param] step: [i32; 2],
) -> S {
    (span.first..span.first + span.length).fold(S::ZERO, |sum, d| added(sum, w.at3(0, d * step[0], d * step[1]), scale))
}

#[stencil(radius = (0, reach + RUN as i32), stride = (1, RUN as i32))]
fn running_down<T: Scalar, S: Scalar>(w: Window<T>, #[param] span: Span, #[param] reach: i32) -> [S; RUN] {
    let last = span.first + span.length - 1;
    let mut sum = (span.first..last).fold(S::ZERO, |sum, dy| sum + w.at(0, dy).cast());
    let mut sums = [S::ZERO; RUN];
    for (row, whole) in sums.iter_mut().enumerate() {
        *whole = sum + w.at(0, last + row as i32).cast();
        sum = *whole - w.at(0, span.first + row as i32).cast();
    }
    sums
}

#[map]
fn shifted<T: Scalar>(source: Table<T>, p: Pos, #[param] first: i32) -> T {
    source.at3(p.x + first, p.y, p.z)
}

#[map]
fn blocks_across<T: Scalar, S: Scalar>(source: Table<T>, p: Pos, #[param] first: i32, #[param] scale: S) -> S {
    let start = p.x * BLOCK_ACROSS + first;
    (0..4).fold(S::ZERO, |sum, dx| added(sum, source.at3(start + dx, p.y, p.z), scale))
}

/// The same for numbers of 64 bits, which a table would gather one by one.
#[stencil(radius = (BLOCK_ACROSS - 1, 0), stride = (BLOCK_ACROSS, 1))]
fn strided_blocks<T: Scalar, S: Scalar>(w: Window<T>, #[param] scale: S) -> S {
    (0..4).fold(S::ZERO, |sum, dx| added(sum, w.at(dx, 0), scale))
}

/// The blocks start where the first window does, so they cover the border too.
#[map]
fn blocks_down<T: Scalar, S: Scalar>(
    source: Table<T>,
    p: Pos,
    #[param] first: i32,
    #[param] scale: S,
    #[param] step: [i32; 2],
) -> S {
    let start = (p.y * step[0] + p.z * step[1]) * (BLOCK - 1) + first;
    (0..8)
        .map(|d| start + d)
        .fold(S::ZERO, |sum, d| added(sum, source.at3(p.x, p.y + d * step[0], p.z + d * step[1]), scale))
}

/// The number of whole blocks that every window of this length holds.
#[helper]
fn whole_blocks(length: i32, block: i32) -> i32 {
    (length - (block - 1)) / block
}

#[stencil(radius = (reach, 0))]
fn ends_across<T: Scalar, S: Scalar>(
    w: Window<T>,
    p: Pos,
    #[param] span: Span,
    #[param] scale: S,
    #[param] reach: i32,
) -> S {
    let skipped = whole_blocks(span.length, BLOCK_ACROSS) * BLOCK_ACROSS;
    let head = !p.x & (BLOCK_ACROSS - 1);
    let mut sum = S::ZERO;
    for tap in 0..3 {
        let (before, after) = (w.at(span.first + tap, 0), w.at(span.first + skipped + tap, 0));
        sum = added(sum, if tap < head { before } else { after }, scale);
    }
    let rest = span.first + skipped + BLOCK_ACROSS - 1..span.first + span.length;
    rest.fold(sum, |sum, dx| added(sum, w.at(dx, 0), scale))
}

#[stencil(radius = (0, reach * step[0], reach * step[1]))]
fn ends_down<T: Scalar, S: Scalar>(
    w: Window<T>,
    p: Pos,
    #[param] span: Span,
    #[param] scale: S,
    #[param] reach: i32,
    #[param] step: [i32; 2],
) -> S {
    let skipped = whole_blocks(span.length, BLOCK) * BLOCK;
    let head = -(p.y * step[0] + p.z * step[1]) & (BLOCK - 1);
    (0..span.length - skipped).fold(S::ZERO, |sum, tap| {
        let d = span.first + if tap < head { tap } else { skipped + tap };
        added(sum, w.at3(0, d * step[0], d * step[1]), scale)
    })
}

#[stencil(radius = 0, upsample = (BLOCK_ACROSS, 1))]
fn widened<S: Scalar>(middles: Window<S>) -> S {
    middles.center()
}

#[map]
fn whole_across<S: Scalar>(ends: S, middle: S) -> S {
    ends + middle
}

/// This is a kernel of its own, since the CPU runs one that reads a table in shorter blocks.
#[map]
fn whole_down<S: Scalar>(ends: S, middles: Table<S>, p: Pos, #[param] step: [i32; 2]) -> S {
    let coarse = |at: i32, step: i32| if step == 0 { at } else { (at + BLOCK - 1) / BLOCK };
    ends + middles.at3(p.x, coarse(p.y, step[0]), coarse(p.z, step[1]))
}

/// At each position, the sum of the pixels at the span's offsets along an axis. Floats are multiplied by `scale` first.
pub(crate) fn window_sums<T: Scalar, S: Channel>(plane: &Image<T>, axis: usize, span: Span, scale: S) -> Image<S> {
    let reach = span.reach();
    let step = [i32::from(axis == 1), i32::from(axis == 2)];
    let block = if axis == 0 { BLOCK_ACROSS } else { BLOCK };
    let whole = Span { first: 0, length: whole_blocks(span.length, block).max(0) };
    let Shape { width, height, depth } = plane.shape();
    let mut coarse = [width, height, depth];
    let size = coarse[axis];
    coarse[axis] = size.saturating_sub(1).div_ceil(block as usize) + whole.length as usize;
    let is_short = span.length as usize * size_of::<S>().min(4) <= MOST_TAP_BYTES[axis];
    // The blocks of a window that is far longer than the image would take many times its memory.
    let is_vast = size == 0 || coarse[axis] / MOST_GROWTH > size.max(16);
    let sums = if const { !S::IS_FLOAT } && axis == 1 && RUNNING_LENGTHS.contains(&span.length) {
        in_rows::apply(plane.shape(), &running_down::<T, S>::apply(plane, span, reach))
    } else if is_short || is_vast {
        match axis {
            0 => taps_across::apply(plane, span, scale, reach),
            _ => taps_down::apply(plane, span, scale, reach, step),
        }
    } else if axis == 0 {
        // The first block starts after the first window's head, so the windows of one block's pixels share their middle.
        let first = span.first + block - 1;
        let blocks = if const { size_of::<T>() == 8 } {
            strided_blocks::apply(&shifted::apply([coarse[0] * block as usize, height, depth], plane, first), scale)
        } else {
            blocks_across::apply(coarse, plane, first, scale)
        };
        let middles = window_sums::<S, S>(&blocks, axis, whole, S::ONE);
        let middles = shifted::apply([width.div_ceil(block as usize), height, depth], &middles, 0);
        whole_across::apply(&ends_across::apply(plane, span, scale, reach), &widened::apply(plane.shape(), &middles))
    } else {
        let blocks = blocks_down::apply(coarse, plane, span.first, scale, step);
        let middles = window_sums::<S, S>(&blocks, axis, whole, S::ONE);
        whole_down::apply(&ends_down::apply(plane, span, scale, reach, step), &middles, step)
    };
    let gain = hcv::in_default_float_mode(|| f64::from(span.length) * scale.cast::<f64>());
    sums.with_border(scaled_border(plane, gain))
}
