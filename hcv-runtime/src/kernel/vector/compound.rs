//! The operations of `kernel::ops::compound` on vectors, and the ways into the vector of an enum.

use super::lanes::{check, select, splat};
use super::operations::{and, not, or, xor};
use super::{Mask, Operand, Simd, Varying, is_bool};
use crate::kernel::cursor::Cursor;
use crate::kernel::data::Data;
use crate::kernel::enums::Options;
use crate::kernel::ops::{Changes, Container, Entry, Unchanged, Unmarked};
use crate::kernel::sequence::Sequence;

/// A value of the lanes' type, by which rustc finds a method or an operator.
#[inline(always)]
pub fn blank_of<T: Data, S: Simd>(_: &Varying<T, S>) -> T {
    T::BLANK
}

/// The fields of the variant with this `key`. A struct has its own fields under every key.
#[diagnostic::on_unimplemented(
    message = "kernels cannot take this `{Self}` apart",
    label = "put `#[derive(Data)]` on it, and call a variant by the name that the enum gives it"
)]
pub trait Payload<const VARIANT: u64>: Data {
    type Fields<S: Simd>;
    fn fields<S: Simd>(vector: &Self::Vector<S>) -> &Self::Fields<S>;
    fn fields_mut<S: Simd>(vector: &mut Self::Vector<S>) -> &mut Self::Fields<S>;
}

#[inline(always)]
pub fn payload<const VARIANT: u64, T: Payload<VARIANT>, S: Simd>(vector: &Varying<T, S>) -> &T::Fields<S> {
    T::fields(&vector.0)
}

#[inline(always)]
pub fn payload_mut<const VARIANT: u64, T: Payload<VARIANT>, S: Simd>(vector: &mut Varying<T, S>) -> &mut T::Fields<S> {
    T::fields_mut(&mut vector.0)
}

/// The lanes that hold this variant. For a struct that is all of them.
#[inline(always)]
pub fn is<const VARIANT: u64, T: Data, S: Simd>(vector: &Varying<T, S>) -> Mask<S> {
    let Some(variant) = (const { T::TY.variant(VARIANT) }) else { return splat(true) };
    let tags = std::ptr::from_ref(vector);
    // SAFETY: an enum's vector starts with that of its tag, which is a mask for an `Option` and otherwise of lanes.
    unsafe {
        if const { T::TY.part(0).has_bools() } {
            let is_some = *tags.cast::<Mask<S>>();
            return if variant.tag == 1 { is_some } else { not(is_some) };
        }
        (*tags.cast::<Varying<T::Lane, S>>()).equal(Varying::of(variant.tag as i64)).to_mask()
    }
}

#[inline(always)]
pub fn ensure<S: Simd>(holds: Mask<S>, mask: Mask<S>, cursor: &mut Cursor<false>) -> Varying<(), S> {
    check(not(holds), mask, cursor);
    Varying(())
}

#[inline(always)]
pub fn same_type<T: Data, S: Simd>(_: Varying<T, S>, _: Varying<T, S>) -> Varying<(), S> {
    Varying(())
}

#[inline(always)]
pub fn same_length<T: Data, U: Data, S: Simd, const N: usize>(
    _: Varying<[T; N], S>,
    _: Varying<[U; N], S>,
) -> Varying<(), S> {
    Varying(())
}

/// The lanes in which all parts are equal.
#[inline(always)]
pub fn matches<T: Data, S: Simd>(value: Varying<T, S>, pattern: Varying<T, S>) -> Mask<S> {
    compare_parts(value, pattern)[1]
}

/// The derived order, in which the first parts that are not equal decide.
#[inline(always)]
pub(super) fn precedes<T: Data, S: Simd>(a: Varying<T, S>, b: Varying<T, S>, or_equals: bool) -> Mask<S> {
    let [is_less, is_equal] = compare_parts(a, b);
    if or_equals { or(is_less, is_equal) } else { is_less }
}

/// The lanes in which `a` is less, and those in which it is equal.
#[inline(always)]
fn compare_parts<T: Data, S: Simd>(a: Varying<T, S>, b: Varying<T, S>) -> [Mask<S>; 2] {
    let mut found = [splat::<_, S>(false), splat(true)];
    let so_far = (&raw mut found).cast::<u8>();
    let (a, b) = ((&raw const a).cast::<u8>(), (&raw const b).cast::<u8>());
    for_each_part!(<T, S> [a: *const u8, b: *const u8, so_far: *mut u8] |P, _, offset| {
        // SAFETY: the offset leads to a vector of `P` in both, and `so_far` points to the two masks.
        unsafe {
            let [is_less, is_equal] = &mut *so_far.cast::<[Mask<S>; 2]>();
            let (less, equal) = if const { is_bool::<P>() } {
                let (a, b) = (*a.add(offset).cast::<Mask<S>>(), *b.add(offset).cast());
                (and(not(a), b), not(xor(a, b)))
            } else {
                let (a, b) = (*a.add(offset).cast::<Varying<P::Lane, S>>(), *b.add(offset).cast());
                (a.less(b).to_mask(), a.equal(b).to_mask())
            };
            (*is_less, *is_equal) = (or(*is_less, and(*is_equal, less)), and(*is_equal, equal));
        }
    });
    found
}

/// Only an array can differ between lanes, and its length does not.
#[inline(always)]
pub fn length<K: Sequence, S: Simd>(_: &Varying<K, S>) -> usize {
    K::TY.length()
}

#[inline(always)]
pub unsafe fn item<K: Sequence, S: Simd>(
    sequence: impl Operand<K, S>,
    index: impl Operand<usize, S>,
    mask: Mask<S>,
    cursor: &mut Cursor<false>,
) -> Varying<K::Item, S> {
    // SAFETY: a table is bound.
    unsafe { K::items(sequence, index, mask, cursor) }
}

#[inline(always)]
pub fn holds<C: Container<N>, S: Simd, const N: usize>(all: Varying<C, S>) -> Mask<S> {
    C::hold(all)
}

#[inline(always)]
pub fn as_array<C: Container<N>, S: Simd, const N: usize>(all: Varying<C, S>) -> Varying<[C::Item; N], S> {
    C::as_arrays(all)
}

#[inline(always)]
pub fn rebuilt<C: Container<N>, U: Data, S: Simd, const N: usize>(
    all: Varying<C, S>,
    items: Varying<[U; N], S>,
) -> Varying<C::With<U>, S> {
    C::all_rebuilt(all, items)
}

#[inline(always)]
pub fn renewed<T: Data, N: Entry<T>, S: Simd>(entries: Varying<N, S>, old: Varying<T, S>) -> Varying<T, S> {
    N::all_or(entries, old)
}

/// Writes each function with `#[inline(always)]`, which vector code needs to get the caller's instruction set.
macro_rules! inline {
    ($($function:item)+) => { $(#[inline(always)] $function)+ };
}

#[diagnostic::do_not_recommend]
impl<T: Data, const N: usize> Container<N> for [T; N] {
    type Item = T;
    type With<U: Data> = [U; N];
    inline! {
        fn holds(self) -> bool { true }
        fn as_array(self) -> Self { self }
        fn rebuilt<U: Data>(self, items: [U; N]) -> [U; N] { items }
        fn hold<S: Simd>(_: Varying<Self, S>) -> Mask<S> { splat(true) }
        fn as_arrays<S: Simd>(all: Varying<Self, S>) -> Varying<Self, S> { all }
        fn all_rebuilt<U: Data, S: Simd>(_: Varying<Self, S>, items: Varying<[U; N], S>) -> Varying<[U; N], S> { items }
    }
}

#[diagnostic::do_not_recommend]
impl<T: Data> Container<1> for Option<T> {
    type Item = T;
    type With<U: Data> = Option<U>;
    inline! {
        fn holds(self) -> bool { self.is_some() }
        fn as_array(self) -> [T; 1] { [self.unwrap_or(T::BLANK)] }
        fn rebuilt<U: Data>(self, [item]: [U; 1]) -> Option<U> { self.and(Some(item)) }
        fn hold<S: Simd>(all: Varying<Self, S>) -> Mask<S> { all.0.is_some }
        fn as_arrays<S: Simd>(all: Varying<Self, S>) -> Varying<[T; 1], S> { Varying([all.0.some.0]) }
        fn all_rebuilt<U: Data, S: Simd>(all: Varying<Self, S>, items: Varying<[U; 1], S>) -> Varying<Option<U>, S> {
            select(all.0.is_some, Varying(Options { is_some: all.0.is_some, some: (items.0[0],) }), splat(None))
        }
    }
}

impl<T: Data> Entry<T> for () {
    inline! {
        fn or(self, old: T) -> T { old }
        fn all_or<S: Simd>(_: Varying<(), S>, old: Varying<T, S>) -> Varying<T, S> { old }
    }
}

impl<T: Data> Entry<T> for (T,) {
    inline! {
        fn or(self, _: T) -> T { self.0 }
        fn all_or<S: Simd>(entries: Varying<Self, S>, _: Varying<T, S>) -> Varying<T, S> { entries.0.0 }
    }
}

/// As `kernel::ops::Returned`.
pub struct Returned<T: Data, S: Simd>(pub Varying<T, S>);

impl<R: Data, Entries: Data, S: Simd> Returned<(R, Entries, Changes), S> {
    #[inline(always)]
    pub fn outcome(self) -> Varying<(R, Entries, Changes), S> {
        self.0
    }
}

impl<R: Data, S: Simd> Unmarked for Returned<R, S> {
    type Outcome = Varying<(R, Unchanged, Changes), S>;

    #[inline(always)]
    fn outcome(self) -> Self::Outcome {
        Varying((self.0, splat(Unchanged::BLANK), Varying(())))
    }
}
