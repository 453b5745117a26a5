//! Kernels joined with their combiners, for those that are so short that storing their items would be most of the time.

use super::Role;
use super::access::Binder;
use super::code::{Code, Described};
use super::copy::CopyRow;
use super::cursor::Cursor;
use super::data::Data;
use super::fold::Fold;
use super::outputs::Whole;
use super::row::Row;
use super::rows::Body;
use super::stats::Stats;
use super::vector::ops::Stride;
use super::vector::{Mask, Simd, Varying};
use crate::data::ty::Ty;

pub(crate) const QUAD_ROWS: usize = 4;

/// A kernel with the first two levels of its reduction, which then never reach memory.
pub(super) struct Quad<K>(K);

impl<K: Described> Described for Quad<K> {
    const CODE: &'static Code = K::CODE;
}

impl<K: Body + Fold<Item = K::Output>> Body for Quad<K> {
    type Inputs = [K::Inputs; QUAD_ROWS];
    type Output = K::Output;
    type Store = Whole;
    const STATS: Stats = K::STATS;
    const INPUTS: &'static [(Role, &'static Ty)] = K::INPUTS;
    const LOADERS: &'static [Option<CopyRow>] = K::LOADERS;
    const IS_OPTIMISED: bool = K::IS_OPTIMISED;

    #[inline(always)]
    unsafe fn bind(binder: &mut Binder<'_>) -> Self::Inputs {
        // SAFETY: the span has all four rows.
        unsafe {
            [
                binder.bind_and_descend::<K>(),
                binder.bind_and_descend::<K>(),
                binder.bind_and_descend::<K>(),
                binder.bind_and_descend::<K>(),
            ]
        }
    }

    #[inline(always)]
    unsafe fn pixel<const EXACT: bool>(inputs: &Self::Inputs, cursor: &mut Cursor<EXACT>, result: &mut K::Output) {
        let mut items = [K::Output::BLANK; QUAD_ROWS];
        for (inputs, item) in inputs.iter().zip(&mut items) {
            // SAFETY: the cursor is inside the rows.
            unsafe { K::pixel(inputs, cursor, item) };
        }
        let [a, b, c, d] = items;
        let (upper, lower) = (K::combine(a, b, cursor), K::combine(c, d, cursor));
        *result = K::combine(upper, lower, cursor);
    }

    #[inline(always)]
    unsafe fn block<S: Simd>(
        [a, b, c, d]: &Self::Inputs,
        mask: Mask<S>,
        cursor: &mut Cursor<false>,
    ) -> Varying<K::Output, S> {
        // SAFETY: the block is inside the rows.
        unsafe {
            let upper = K::combine_blocks(K::block(a, mask, cursor), K::block(b, mask, cursor), mask, cursor);
            let lower = K::combine_blocks(K::block(c, mask, cursor), K::block(d, mask, cursor), mask, cursor);
            K::combine_blocks(upper, lower, mask, cursor)
        }
    }
}

/// A kernel that adds its items to what the earlier rows or slices of its lines have given.
pub(super) struct Running<K>(K);

impl<K: Described> Described for Running<K> {
    const CODE: &'static Code = K::CODE;
}

impl<K: Body + Fold<Item = K::Output>> Body for Running<K> {
    type Inputs = (Row<K::Output>, K::Inputs);
    type Output = K::Output;
    type Store = Whole;
    const STATS: Stats = K::STATS;
    const INPUTS: &'static [(Role, &'static Ty)] = K::INPUTS;
    const LOADERS: &'static [Option<CopyRow>] = K::LOADERS;
    const IS_OPTIMISED: bool = K::IS_OPTIMISED;

    #[inline(always)]
    unsafe fn bind(binder: &mut Binder<'_>) -> Self::Inputs {
        // SAFETY: the back end gives such a kernel the earlier results.
        unsafe { (binder.earlier_results(), K::bind(binder)) }
    }

    #[inline(always)]
    unsafe fn pixel<const EXACT: bool>(
        (earlier, inputs): &Self::Inputs,
        cursor: &mut Cursor<EXACT>,
        result: &mut K::Output,
    ) {
        // SAFETY: the cursor is inside the rows.
        unsafe {
            K::pixel(inputs, cursor, result);
            *result = K::combine(earlier.pixel(cursor), *result, cursor);
        }
    }

    #[inline(always)]
    unsafe fn block<S: Simd>(
        (earlier, inputs): &Self::Inputs,
        mask: Mask<S>,
        cursor: &mut Cursor<false>,
    ) -> Varying<K::Output, S> {
        // SAFETY: the block is inside the rows.
        unsafe { K::combine_blocks(earlier.block(cursor.x, Stride::<1>), K::block(inputs, mask, cursor), mask, cursor) }
    }
}
