//! The operations that slices, enums, `&mut` parameters and assertions are lowered to.

use super::{Cursor, Site};
use crate::kernel::data::{Data, Flat, as_flat};
use crate::kernel::sequence::Sequence;
use crate::kernel::vector::registers::Baseline;
use crate::kernel::vector::width::Words1;
use crate::kernel::vector::{Simd, Varying, for_each_part};

/// An assertion.
#[inline(always)]
pub fn ensure<const E: bool>(holds: bool, cause: &'static str, site: Site, cursor: &mut Cursor<E>) {
    cursor.check(!holds, cause, site);
}

/// Tells rustc that two variables have one type.
#[inline(always)]
pub fn same_type<T>(_: T, _: T) {}

/// Tells rustc that two arrays have one length.
#[inline(always)]
pub fn same_length<T, U, const N: usize>(_: [T; N], _: [U; N]) {}

/// Whether a value fits a constant that is a pattern. Such a constant need not be `PartialEq`.
#[inline(always)]
pub fn matches<T: Data>(value: T, pattern: T) -> bool {
    #[inline(always)]
    fn parts<T: Data, S: Simd>(value: &T, pattern: &T) -> bool {
        let mut rooms = [Flat::<T, S>::uninit(); 2];
        let [first, second] = &mut rooms;
        let a = as_flat(value, first);
        let b = as_flat(pattern, second);
        let mut is_equal = true;
        let all = &raw mut is_equal;
        for_each_part!(<T, S> [a: *const u8, b: *const u8, all: *mut bool] |P, offset, _| {
            // SAFETY: the offset leads to a number or a `bool` in both, and that has the bits of its lane.
            unsafe { *all &= *a.add(offset).cast::<P::Lane>() == *b.add(offset).cast() }
        });
        is_equal
    }
    parts::<T, Words1<Baseline>>(&value, &pattern)
}

#[inline(always)]
pub fn length<K: Sequence>(sequence: K) -> usize {
    sequence.length()
}

#[inline(always)]
pub unsafe fn item<K: Sequence, const E: bool>(
    sequence: K,
    index: usize,
    site: Site,
    cursor: &mut Cursor<E>,
) -> K::Item {
    // SAFETY: a table is bound.
    unsafe { sequence.item(index, site, cursor) }
}

/// An array or an `Option`. Both have `map`, and the macro cannot always tell which of them it is called on.
#[diagnostic::on_unimplemented(message = "kernels go through the items of an array or an `Option`, not of a `{Self}`")]
pub trait Container<const N: usize>: Data {
    type Item: Data;
    type With<U: Data>: Data;
    fn holds(self) -> bool;
    fn as_array(self) -> [Self::Item; N];
    fn rebuilt<U: Data>(self, items: [U; N]) -> Self::With<U>;
    fn hold<S: Simd>(all: Varying<Self, S>) -> Varying<bool, S>;
    fn as_arrays<S: Simd>(all: Varying<Self, S>) -> Varying<[Self::Item; N], S>;
    fn all_rebuilt<U: Data, S: Simd>(all: Varying<Self, S>, items: Varying<[U; N], S>) -> Varying<Self::With<U>, S>;
}

/// Whether its items exist.
#[inline(always)]
pub fn holds<C: Container<N>, const N: usize>(container: C) -> bool {
    container.holds()
}

#[inline(always)]
pub fn as_array<C: Container<N>, const N: usize>(container: C) -> [C::Item; N] {
    container.as_array()
}

/// The container with other items.
#[inline(always)]
pub fn rebuilt<C: Container<N>, U: Data, const N: usize>(container: C, items: [U; N]) -> C::With<U> {
    container.rebuilt(items)
}

/// Marks the result of a helper with `&mut` parameters, which is `(value, entries, Changes)`.
///
/// There is an entry for each parameter: `(T,)` with the new value of a `&mut T`, and otherwise `()`.
#[derive(Clone, Copy)]
pub struct Changes;

/// The entries of a helper that changes nothing.
pub type Unchanged = ((), (), (), (), (), (), (), (), (), (), (), ());

/// Brings any helper's result into the form with entries, since a caller cannot see whether the helper has them.
///
/// rustc prefers an inherent method to a trait's, so `outcome` is that of `Unmarked` only for an unmarked result.
pub struct Returned<T>(pub T);

impl<R, Entries> Returned<(R, Entries, Changes)> {
    #[inline(always)]
    pub fn outcome(self) -> (R, Entries, Changes) {
        self.0
    }
}

pub trait Unmarked {
    type Outcome;
    fn outcome(self) -> Self::Outcome;
}

impl<R> Unmarked for Returned<R> {
    type Outcome = (R, Unchanged, Changes);

    #[inline(always)]
    fn outcome(self) -> Self::Outcome {
        (self.0, Unchanged::BLANK, Changes)
    }
}

pub trait Entry<T: Data>: Data {
    fn or(self, old: T) -> T;
    fn all_or<S: Simd>(entries: Varying<Self, S>, old: Varying<T, S>) -> Varying<T, S>;
}

/// An argument's value after the call.
#[inline(always)]
pub fn renewed<T: Data, N: Entry<T>>(entry: N, old: T) -> T {
    entry.or(old)
}
