//! The loops that combine a reduction's items.

use super::access::{Binder, Nearby, Span};
use super::code::{Code, Datum};
use super::cursor::{Cursor, Fault};
use super::data::Data;
use super::folding::{Quad, Running};
use super::isa::clones;
use super::rows::{Body, Rows};
use super::vector::{Mask, Simd, Varying};
use super::votes::Keyed;
use crate::data::ty::Ty;
use std::mem::MaybeUninit;
use std::slice::{from_raw_parts, from_raw_parts_mut};

pub trait Fold {
    type Item: Data;
    const COMBINER: &'static Code;
    fn identity() -> Self::Item;
    fn combine<const EXACT: bool>(left: Self::Item, right: Self::Item, cursor: &mut Cursor<EXACT>) -> Self::Item;
    fn combine_blocks<S: Simd>(
        left: Varying<Self::Item, S>,
        right: Varying<Self::Item, S>,
        mask: Mask<S>,
        cursor: &mut Cursor<false>,
    ) -> Varying<Self::Item, S>;
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Combine {
    Sum,
    Min,
    Max,
    Helper,
}

/// Takes the keys, the items, how many there are, and the bins.
type Scatter = unsafe fn(*const u32, *const u8, usize, Bins);
/// Takes a span, a row of it, and the bins. Gives the first fault as `Rows::exact` does.
type BinRow = unsafe fn(&Span, usize, Bins) -> Option<(usize, Fault)>;

/// How a thread's bins are laid out: `copies` sets of `count + 1`, where the last of each takes the dropped keys.
#[derive(Clone, Copy)]
pub(crate) struct Bins {
    pub first: *mut u8,
    pub count: usize,
    /// 1 or 4. Neighbouring pixels often share a key, and with one set each would wait for the last one's store.
    pub copies: usize,
}

pub struct Reduction {
    pub(crate) combine: Combine,
    pub(crate) item: &'static Ty,
    pub(crate) combiner: &'static Code,
    pub(crate) identity: fn() -> Datum,
    /// `left[i] = combine(left[i], right[i])`, given an instruction set and a length.
    pub(crate) zip: unsafe fn(usize, *mut u8, *const u8, usize) -> Option<Fault>,
    /// `to[i] = combine(from[2 * i], from[2 * i + 1])`, given an instruction set and the length of `to`.
    pub(crate) pair_up: unsafe fn(usize, *mut u8, *const u8, usize) -> Option<Fault>,
    /// For integers along x, whose order is free: combines a row into its first item.
    pub(crate) fold_row: Option<unsafe fn(usize, *mut u8, usize)>,
    /// Set for `by_key`.
    pub(crate) scatter: Option<Scatter>,
    /// How many items each position gives.
    pub(crate) votes: usize,
    /// For a trivial kernel by key: adds each pixel to its bin without a row of keys in between.
    pub(crate) bin_row: Option<BinRow>,
    /// For a trivial kernel to a value: computes and combines `QUAD_ROWS` rows at once.
    pub(crate) quads: Option<Rows>,
    /// For a trivial kernel along y or z: combines its items into the row that comes as a second output.
    pub(crate) running: Option<Rows>,
}

impl Reduction {
    const fn new<K: Fold>(combine: Combine) -> Reduction {
        assert!(K::Item::TY.is_flat, "{}", super::require::STORED_ENUM);
        assert!(matches!(combine, Combine::Helper) || !K::Item::TY.has_bools(), "{}", super::require::REDUCED_BOOL);
        let identity = || Datum::of(K::identity());
        let (item, combiner, zip, pair_up) = (K::Item::TY, K::COMBINER, zip::<K>, pair_up::<K>);
        Reduction {
            combine,
            item,
            combiner,
            identity,
            zip,
            pair_up,
            fold_row: None,
            scatter: None,
            votes: 1,
            bin_row: None,
            quads: None,
            running: None,
        }
    }

    pub const fn to_value<K: Body + Fold<Item = K::Output>>(combine: Combine) -> Reduction {
        let is_trivial = K::CODE.tally.is_trivial() && K::COMBINER.tally.is_trivial();
        Reduction {
            quads: if is_trivial { Some(Rows::of::<Quad<K>>().single()) } else { None },
            ..Reduction::new::<K>(combine)
        }
    }

    pub(super) const fn along<K: Body + Fold<Item = K::Output>>(axis: usize, combine: Combine) -> Reduction {
        let is_trivial = K::CODE.tally.is_trivial() && K::COMBINER.tally.is_trivial() && !K::COMBINER.tally.may_fault;
        let running = if is_trivial && axis > 0 { Some(Rows::of::<Running<K>>().single()) } else { None };
        let reduction = Reduction::new::<K>(combine);
        let is_integer = K::Item::TY.parts() == 1 && !K::Item::TY.has_floats();
        let fold_row: Option<unsafe fn(usize, *mut u8, usize)> =
            if axis == 0 && is_integer && reduction.is_order_free() { Some(fold_row::<K>) } else { None };
        Reduction { running, fold_row, ..reduction }
    }

    pub const fn by_key<K: Fold + Body<Output: Keyed<Item = <K as Fold>::Item>>>(combine: Combine) -> Reduction {
        assert!(
            !(matches!(combine, Combine::Sum) && K::Item::TY.has_floats()),
            "a float sum by key would depend on the order of the threads; sum in fixed point instead"
        );
        assert!(K::Item::TY.has_channels(), "a bin's fields must all have one type of number");
        let votes = K::Output::VOTES;
        let bin_row: Option<BinRow> = if votes == 1 && K::CODE.tally.is_trivial() { Some(bin_row::<K>) } else { None };
        Reduction { scatter: Some(scatter::<K>), votes, bin_row, ..Reduction::new::<K>(combine) }
    }

    /// Whether every order of combining gives the same bits.
    pub(crate) const fn is_order_free(&self) -> bool {
        match self.combine {
            Combine::Sum => !self.item.has_floats(),
            Combine::Min | Combine::Max => true,
            Combine::Helper => false,
        }
    }
}

/// A combiner's operands are overwritten, so there is no second run: it is always exact, which costs nothing unless
/// it can fault.
type Exact = Cursor<true>;

/// # Safety
/// The processor has `isa`, and the rows are separate, with `length` items each.
unsafe fn zip<K: Fold>(isa: usize, left: *mut u8, right: *const u8, length: usize) -> Option<Fault> {
    // SAFETY: as the caller promises.
    unsafe { zip_rows::clone::<K>(isa, from_raw_parts_mut(left.cast(), length), from_raw_parts(right.cast(), length)) }
}

clones!(zip_rows<K: Fold>(left: &mut [K::Item], right: &[K::Item]) -> Option<Fault>);

#[inline(always)]
unsafe fn zip_rows<K: Fold>(left: &mut [K::Item], right: &[K::Item]) -> Option<Fault> {
    let mut cursor = Exact::START;
    for (left, &right) in left.iter_mut().zip(right) {
        *left = K::combine(*left, right, &mut cursor);
    }
    cursor.fault
}

/// # Safety
/// The processor has `isa`, `to` has room for `length` items, and `from` holds twice as many elsewhere.
unsafe fn pair_up<K: Fold>(isa: usize, to: *mut u8, from: *const u8, length: usize) -> Option<Fault> {
    // SAFETY: as the caller promises.
    unsafe { pair_rows::clone::<K>(isa, from_raw_parts_mut(to.cast(), length), from_raw_parts(from.cast(), length)) }
}

clones!(pair_rows<K: Fold>(to: &mut [MaybeUninit<K::Item>], from: &[[K::Item; 2]]) -> Option<Fault>);

#[inline(always)]
unsafe fn pair_rows<K: Fold>(to: &mut [MaybeUninit<K::Item>], from: &[[K::Item; 2]]) -> Option<Fault> {
    let mut cursor = Exact::START;
    for (to, &[left, right]) in to.iter_mut().zip(from) {
        to.write(K::combine(left, right, &mut cursor));
    }
    cursor.fault
}

/// # Safety
/// The processor has `isa`, and the row has `length` items, at least one.
unsafe fn fold_row<K: Fold>(isa: usize, row: *mut u8, length: usize) {
    // SAFETY: as the caller promises.
    unsafe { row.cast::<K::Item>().write(fold_items::clone::<K>(isa, from_raw_parts(row.cast(), length))) }
}

clones!(fold_items<K: Fold>(items: &[K::Item]) -> K::Item);

#[inline(always)]
unsafe fn fold_items<K: Fold>(items: &[K::Item]) -> K::Item {
    let mut result = K::identity();
    for &item in items {
        result = K::combine(result, item, &mut { Exact::START });
    }
    result
}

/// Adds what `item` gives for each `x` to its bin, until it gives nothing.
#[inline(always)]
unsafe fn fill_bins<K: Fold>(
    bins: Bins,
    length: usize,
    mut item: impl FnMut(usize) -> Option<(u32, K::Item)>,
) -> Option<()> {
    let first = bins.first.cast::<K::Item>();
    let sets = [0, 1, 2, 3].map(|set| first.wrapping_add(if bins.copies == 1 { 0 } else { set * (bins.count + 1) }));
    let mut add = |set: *mut K::Item, x: usize| {
        let (key, item) = item(x)?;
        // SAFETY: the key is limited to the spare bin.
        let bin = unsafe { &mut *set.add((key as usize).min(bins.count)) };
        *bin = K::combine(*bin, item, &mut { Exact::START });
        Some(())
    };
    for x in (0..length / 4).map(|quad| 4 * quad) {
        add(sets[0], x)?;
        add(sets[1], x + 1)?;
        add(sets[2], x + 2)?;
        add(sets[3], x + 3)?;
    }
    (length - length % 4..length).try_for_each(|x| add(first, x))
}

unsafe fn scatter<K: Fold>(keys: *const u32, items: *const u8, length: usize, bins: Bins) {
    // SAFETY: both rows have `length` entries.
    unsafe { fill_bins::<K>(bins, length, |x| Some((*keys.add(x), *items.cast::<K::Item>().add(x)))) };
}

unsafe fn bin_row<K: Fold + Body<Output: Keyed<Item = <K as Fold>::Item>>>(
    span: &Span,
    row: usize,
    bins: Bins,
) -> Option<(usize, Fault)> {
    let (mut nearby, mut cursor): (Nearby, _) = ([MaybeUninit::uninit(); _], Exact::START);
    // SAFETY: the back end bound the span, and `x` is less than its length.
    unsafe {
        let inputs = K::bind(&mut Binder::new(span, row, &mut nearby));
        let item = |x| {
            cursor.x = x;
            let mut result = K::Output::BLANK;
            K::pixel(&inputs, &mut cursor, &mut result);
            Some(result.first_vote()).filter(|_| !cursor.trouble)
        };
        // In its own copy of the loop, a key that is a byte needs no limit.
        #[allow(clippy::if_same_then_else)]
        if bins.count >= 256 {
            fill_bins::<K>(bins, span.length, item)
        } else {
            fill_bins::<K>(bins, span.length, item)
        };
    }
    cursor.fault.map(|fault| (cursor.x, fault))
}
