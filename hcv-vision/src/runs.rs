//! Runs of a column. A kernel that shares work between rows computes several at once, as the elements of one pixel.

use hcv::prelude::*;

/// An image of `N` times as many rows, in which each element has a row.
#[stencil(radius = 0, upsample = (1, N as i32))]
pub(crate) fn in_rows<T: Scalar, const N: usize>(runs: Window<[T; N]>, p: Pos) -> T {
    runs.center()[p.y as usize % N]
}
