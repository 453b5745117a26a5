//! What a slice stands for: a kernel's `#[param]`, which is a table of one row, or an array that a helper was given.

use super::cursor::{Cursor, Site};
use super::data::Data;
use super::lookup::Lookup;
use super::ops;
use super::vector::ops::{Block, Offsets, Stride, cast, element, lt, not, read, running_lanes, splat};
use super::vector::{Mask, Operand, Shared, Simd, Varying, check};

#[diagnostic::on_unimplemented(
    message = "a helper's slice cannot be a `{Self}`",
    label = "pass an array or a `#[param]`"
)]
pub trait Sequence: Data {
    type Item: Data;

    fn length(&self) -> usize;

    unsafe fn item<const EXACT: bool>(&self, index: usize, site: Site, cursor: &mut Cursor<EXACT>) -> Self::Item;

    unsafe fn items<S: Simd, K: Operand<Self, S>, I: Operand<usize, S>>(
        sequence: K,
        index: I,
        mask: Mask<S>,
        cursor: &mut Cursor<false>,
    ) -> Varying<Self::Item, S>;
}

#[diagnostic::do_not_recommend]
impl<T: Data, const N: usize> Sequence for [T; N] {
    type Item = T;

    #[inline(always)]
    fn length(&self) -> usize {
        N
    }

    #[inline(always)]
    unsafe fn item<const EXACT: bool>(&self, index: usize, site: Site, cursor: &mut Cursor<EXACT>) -> T {
        *ops::index(self, index, site, cursor)
    }

    #[inline(always)]
    unsafe fn items<S: Simd, K: Operand<Self, S>, I: Operand<usize, S>>(
        array: K,
        index: I,
        mask: Mask<S>,
        cursor: &mut Cursor<false>,
    ) -> Varying<T, S> {
        if const { K::SHARED } {
            let mut offsets = Offsets::none();
            let first = Offsets::index(array.shared(), index.varying(), &mut offsets, mask, cursor);
            // SAFETY: `first` is what the index led to in this array.
            unsafe { offsets.load(array.shared(), first) }
        } else if const { I::SHARED } {
            check(splat(*index.shared() >= N), mask, cursor);
            array.varying().0[(*index.shared()).min(N - 1)]
        } else {
            element(&array.varying(), index.varying(), mask, cursor)
        }
    }
}

#[diagnostic::do_not_recommend]
impl<T: Data> Sequence for Lookup<T> {
    type Item = T;

    #[inline(always)]
    fn length(&self) -> usize {
        self.size[0] as u32 as usize
    }

    #[inline(always)]
    unsafe fn item<const EXACT: bool>(&self, index: usize, site: Site, cursor: &mut Cursor<EXACT>) -> T {
        let is_inside = index < self.length();
        cursor.check(!is_inside, "an index out of range", site);
        if is_inside {
            // SAFETY: the table is bound, and holds this many flattened values.
            unsafe { T::unflatten(self.pixels.cast::<u8>().add(index * const { T::TY.size() })) }
        } else {
            T::BLANK
        }
    }

    #[inline(always)]
    unsafe fn items<S: Simd, K: Operand<Self, S>, I: Operand<usize, S>>(
        table: K,
        index: I,
        mask: Mask<S>,
        cursor: &mut Cursor<false>,
    ) -> Varying<T, S> {
        if const { !(K::SHARED && T::TY.is_flat && T::TY.size() > 0) } {
            // SAFETY: the table is bound.
            return running_lanes(mask, cursor, |lane, cursor| unsafe {
                table.lane(lane).item(index.lane(lane), ("", 0), cursor)
            });
        }
        let table = *table.shared();
        check(not(lt(index.varying(), splat(table.length()))), mask, cursor);
        let columns = cast::<usize, i32, S>(index.varying());
        // SAFETY: the table is bound, and the read brings each column inside it.
        unsafe { read(table, &columns, Shared(&0), Shared(&0), Block(mask, Stride::<1>, cursor)) }
    }
}
