//! Helpers that stand for functions of the standard library, where only rustc can tell those from a user's.

use super::data::Data;
use hcv_macros::helper;
use std::cmp::Ordering;
use std::marker::PhantomData;

#[helper]
pub fn lesser<T: Data + Ord>(a: T, b: T) -> T {
    if b < a { b } else { a }
}

#[helper]
pub fn greater<T: Data + Ord>(a: T, b: T) -> T {
    if b < a { a } else { b }
}

#[helper]
pub fn exchanged<T: Data>(a: &mut T, b: &mut T) {
    std::mem::swap(a, b);
}

#[helper]
pub fn replaced<T: Data>(place: &mut T, new: T) -> T {
    std::mem::replace(place, new)
}

#[helper]
pub fn taken<T: Data + Default>(place: &mut T) -> T {
    std::mem::take(place)
}

/// Two functions have one type only if they are the same function.
#[diagnostic::on_unimplemented(
    message = "a kernel can only call functions that are marked `#[helper]`",
    label = "put `#[helper]` on this function, or compute its value before `apply` and pass it as a `#[param]`"
)]
pub trait Is<Standard> {
    /// Always `H`. Going through it makes another function one error, with no others in its wake.
    type Then<H>;
}

#[diagnostic::do_not_recommend]
impl<F> Is<F> for F {
    type Then<H> = H;
}

/// What a name such as `min` resolves to if no helper has it. It must then be the standard function, which `H` copies.
pub struct Imported<H>(PhantomData<H>);

impl<H> Imported<H> {
    #[inline(always)]
    pub fn __hcv_named<F: Is<G>, G>(_: G, _: F) -> PhantomData<F::Then<H>> {
        PhantomData
    }
}

/// What a helper of such a name does in the place of `Imported`.
pub trait Named: Sized {
    #[inline(always)]
    fn __hcv_named<F, G>(_: G, _: F) -> PhantomData<Self> {
        PhantomData
    }
}

impl<T> Named for T {}

/// Compiles only if a name such as `zip`, which the macro has expanded, is the standard function.
pub fn is_import<F>(_: F, _: F) -> bool {
    true
}

macro_rules! array_methods {
    ($($marker:ident: fn $name:ident$(<$bound:ident>)?($($parameters:tt)+) -> $result:ty $body:block)+) => {
        $(#[helper] pub fn $name<T: Data $(+ $bound)?, const N: usize>($($parameters)+) -> $result $body)+

        /// Answers for an array, where a method of its own was taken for a user's. Its receivers go by value, so rustc
        /// prefers it to the markers that every type has.
        pub trait ArrayMethods<T, const N: usize>: Sized {
            $(#[inline(always)] fn $marker(self) -> PhantomData<$name<T, N>> { PhantomData })+
        }
    };
}

array_methods! {
    __hcv_method_len: fn len(all: [T; N]) -> usize { all.len() }
    __hcv_method_is_empty: fn is_empty(all: [T; N]) -> bool { all.is_empty() }
    __hcv_method_first: fn first(all: [T; N]) -> Option<T> { all.first().copied() }
    __hcv_method_last: fn last(all: [T; N]) -> Option<T> { all.last().copied() }
    __hcv_method_get: fn get(all: [T; N], index: usize) -> Option<T> { all.get(index).copied() }
    __hcv_method_contains: fn contains<PartialEq>(all: [T; N], wanted: T) -> bool { all.contains(&wanted) }
    __hcv_method_fill: fn fill(all: &mut [T; N], value: T) -> () { all.fill(value) }
    __hcv_method_swap: fn swap_two(all: &mut [T; N], i: usize, j: usize) -> () { all.swap(i, j) }
    __hcv_method_reverse: fn reverse(all: &mut [T; N]) -> () { all.reverse() }
}

impl<T, const N: usize> ArrayMethods<T, N> for [T; N] {}

#[helper]
pub fn opposite(ordering: Ordering) -> Ordering {
    match ordering {
        Ordering::Less => Ordering::Greater,
        Ordering::Equal => Ordering::Equal,
        Ordering::Greater => Ordering::Less,
    }
}

/// The same for an `Ordering`.
pub trait OrderingMethods: Sized {
    #[inline(always)]
    fn __hcv_method_reverse(self) -> PhantomData<opposite> {
        PhantomData
    }
}

impl OrderingMethods for Ordering {}

/// A constant that is an array or a slice, as an array. `N` is its length.
#[inline(always)]
pub const fn whole<T, const N: usize>(all: &[T]) -> &[T; N] {
    all.first_chunk().expect("the macro passes the length")
}
