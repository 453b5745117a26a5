//! What a `by_key` kernel returns: one vote, which is a key with a value, or an array of them.

use super::access::Span;
use super::copy::CopyRow;
use super::data::Data;
use super::outputs::{Split, Store};
use super::pixel::Pixel;
use super::row::Row;
use super::vector::{Simd, Varying};
use crate::data::ty::Ty;

#[diagnostic::on_unimplemented(message = "a `by_key` kernel returns `(u32, T)` or an array of those, not `{Self}`")]
pub trait Keyed: Data {
    type Item: Pixel;
    type Layout: Store<Self>;
    const VOTES: usize;
    fn first_vote(&self) -> (u32, Self::Item);
}

#[diagnostic::do_not_recommend]
impl<T: Pixel> Keyed for (u32, T) {
    type Item = T;
    type Layout = Split;
    const VOTES: usize = 1;

    #[inline(always)]
    fn first_vote(&self) -> (u32, T) {
        *self
    }
}

#[diagnostic::do_not_recommend]
impl<T: Pixel, const N: usize> Keyed for [(u32, T); N] {
    type Item = T;
    type Layout = Votes;
    const VOTES: usize = N;

    #[inline(always)]
    fn first_vote(&self) -> (u32, T) {
        self[0]
    }
}

/// A span's first votes go where single ones would, and each further set of votes follows the one before. So the row of
/// keys and the row of values look like those of a longer span, and bins take votes in any order.
pub struct Votes;

impl<T: Pixel, const N: usize> Store<[(u32, T); N]> for Votes {
    const PLANES: &'static [&'static Ty] = &[u32::TY, T::TY];
    const JOINERS: &'static [Option<CopyRow>] = &[None, None];
    /// With the span's length.
    type Rows = (Row<u32>, Row<T>, usize);

    #[inline(always)]
    unsafe fn bind(span: &Span, row: usize, rows: usize) -> Self::Rows {
        // SAFETY: the span has the rows.
        unsafe { (span.output(0, row, rows), span.output(1, row, rows), span.length) }
    }

    #[inline(always)]
    unsafe fn store(votes: &[(u32, T); N], (keys, items, length): &Self::Rows, x: usize) {
        for (index, (key, item)) in votes.iter().enumerate() {
            // SAFETY: `x` is inside the span, and the rows have room for its length in each set of votes.
            unsafe {
                keys.store(x + index * length, key);
                items.store(x + index * length, item);
            }
        }
    }

    #[inline(always)]
    unsafe fn store_block<S: Simd>(votes: &Varying<[(u32, T); N], S>, (keys, items, length): &Self::Rows, x: usize) {
        for (index, Varying((key, item))) in votes.0.iter().enumerate() {
            // SAFETY: as in `store`, for a block.
            unsafe {
                keys.store_interleaved(x + index * length, key);
                items.store_interleaved(x + index * length, item);
            }
        }
    }
}
