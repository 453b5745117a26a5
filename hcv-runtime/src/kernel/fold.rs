//! The loops that combine a reduction's items.

use super::code::{Code, Datum};
use super::cursor::{Cursor, Fault};
use super::isa::clones;
use super::ops;
use super::ty::{Data, Ty, for_each_tuple};
use std::mem::MaybeUninit;
use std::slice::{from_raw_parts, from_raw_parts_mut};

pub trait Fold {
    type Item: Data;
    const COMBINER: &'static Code;
    fn identity() -> Self::Item;
    fn combine<const EXACT: bool>(left: Self::Item, right: Self::Item, cursor: &mut Cursor<EXACT>) -> Self::Item;
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Combine {
    Sum,
    Min,
    Max,
    Helper,
}

/// Takes the keys, the items, how many there are, and the bins.
type Scatter = unsafe fn(*const u32, *const u8, usize, *mut u8, Bins);

/// How a thread's bins are laid out: `copies` sets of `count + 1`, where the last of each takes the dropped keys.
#[derive(Clone, Copy)]
pub(crate) struct Bins {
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
    /// Set for `by_key`.
    pub(crate) scatter: Option<Scatter>,
}

impl Reduction {
    pub const fn to_value<K: Fold>(combine: Combine) -> Reduction {
        let identity = || Datum::of(K::identity());
        let (item, combiner) = (K::Item::TY, K::COMBINER);
        Reduction { combine, item, combiner, identity, zip: zip::<K>, pair_up: pair_up::<K>, scatter: None }
    }

    pub const fn by_key<K: Fold>(combine: Combine) -> Reduction {
        assert!(
            !(matches!(combine, Combine::Sum) && K::Item::TY.has_floats()),
            "a float sum by key would depend on the order of the threads; sum in fixed point instead"
        );
        Reduction { scatter: Some(scatter::<K>), ..Reduction::to_value::<K>(combine) }
    }

    /// Whether every order of combining gives the same bits.
    pub(crate) fn is_order_free(&self) -> bool {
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

unsafe fn zip<K: Fold>(isa: usize, left: *mut u8, right: *const u8, length: usize) -> Option<Fault> {
    // SAFETY: the caller gives two separate rows of `length` items.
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

unsafe fn pair_up<K: Fold>(isa: usize, to: *mut u8, from: *const u8, length: usize) -> Option<Fault> {
    // SAFETY: the caller gives room for `length` items, and twice as many elsewhere.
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

unsafe fn scatter<K: Fold>(keys: *const u32, items: *const u8, length: usize, first: *mut u8, bins: Bins) {
    let (items, first) = (items.cast::<K::Item>(), first.cast::<K::Item>());
    let sets: [_; 4] = std::array::from_fn(|set| first.wrapping_add(set % bins.copies * (bins.count + 1)));
    // SAFETY: `x` is less than `length`, and the key is limited to the spare bin.
    let add = |set: *mut K::Item, x: usize| unsafe {
        let bin = set.add((*keys.add(x) as usize).min(bins.count));
        *bin = K::combine(*bin, *items.add(x), &mut { Exact::START });
    };
    for quad in 0..length / 4 {
        sets.iter().enumerate().for_each(|(lane, &set)| add(set, 4 * quad + lane));
    }
    (length - length % 4..length).for_each(|x| add(first, x));
}

/// What `sum`, `min` and `max` reduce: numbers, and arrays and tuples of them, element by element.
#[diagnostic::on_unimplemented(
    message = "`sum`, `min` and `max` cannot reduce a `{Self}`",
    label = "return numbers, or name your own reduction with `combine = …, identity = …`"
)]
pub trait Reducible: Data {
    #[doc(hidden)]
    const NOTHING: Self = Self::BLANK;
    #[doc(hidden)]
    const TOP: Self;
    #[doc(hidden)]
    const BOTTOM: Self;
    #[doc(hidden)]
    fn reduce(left: Self, right: Self, combine: Combine) -> Self;
}

macro_rules! numbers {
    ($top:ident $bottom:ident: $($ty:ty)+) => {$(
        #[diagnostic::do_not_recommend]
        impl Reducible for $ty {
            const TOP: Self = Self::$top;
            const BOTTOM: Self = Self::$bottom;
            #[inline(always)]
            fn reduce(left: Self, right: Self, combine: Combine) -> Self {
                match combine {
                    Combine::Min => ops::min(left, right),
                    Combine::Max => ops::max(left, right),
                    Combine::Sum | Combine::Helper => ops::add(left, right),
                }
            }
        }
    )+};
}
numbers!(MAX MIN: u8 i8 u16 i16 u32 i32 u64 i64 usize isize);
numbers!(INFINITY NEG_INFINITY: f32 f64);

#[diagnostic::do_not_recommend]
impl<T: Reducible, const N: usize> Reducible for [T; N] {
    const TOP: Self = [T::TOP; N];
    const BOTTOM: Self = [T::BOTTOM; N];

    #[inline(always)]
    fn reduce(mut left: Self, right: Self, combine: Combine) -> Self {
        for index in 0..N {
            left[index] = T::reduce(left[index], right[index], combine);
        }
        left
    }
}

macro_rules! tuple {
    ($($name:ident $field:tt)+) => {
        #[diagnostic::do_not_recommend]
        impl<$($name: Reducible),+> Reducible for ($($name,)+) {
            const TOP: Self = ($($name::TOP,)+);
            const BOTTOM: Self = ($($name::BOTTOM,)+);
            #[inline(always)]
            fn reduce(left: Self, right: Self, combine: Combine) -> Self {
                ($($name::reduce(left.$field, right.$field, combine),)+)
            }
        }
    };
}
for_each_tuple!(tuple);
