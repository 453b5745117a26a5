//! Bounds that generated code asks of a signature once, so that a bad type is one error.

use super::data::Data;
use super::outputs::{Storable, Store};
use super::pixel::Element;
use super::reducible::Reducible;
use super::scan::Scanned;
use super::votes::Keyed;

pub(super) const STORED_ENUM: &str = "a pixel, a scan's state or a reduction's value cannot hold an enum or an `Option`; store a number or a `bool` for it";
pub(super) const REDUCED_BOOL: &str =
    "`sum`, `min` and `max` cannot reduce a `bool`; return a number, as with `as u32`";

/// What lies in rows of memory must have the layout that rustc gave it.
#[track_caller]
pub const fn stored<T: Data>() {
    assert!(T::TY.is_flat, "{}", STORED_ENUM);
}

#[track_caller]
pub const fn pixel<T: Element>() {
    stored::<T>();
    assert!(size_of::<T>() > 0, "a pixel needs at least one field");
}

#[track_caller]
pub const fn outputs<T: Storable>() {
    let mut planes = <T::Layout as Store<T>>::PLANES;
    while let [plane, rest @ ..] = planes {
        assert!(plane.is_flat, "{}", STORED_ENUM);
        planes = rest;
    }
}

#[track_caller]
pub const fn scanned<T: Scanned>() {
    stored::<T>();
}

#[track_caller]
pub const fn reducible<T: Reducible>() {
    assert!(!T::TY.has_bools(), "{}", REDUCED_BOOL);
}

/// The type's description does not compile if its derive was refused, which closes the caller's gate too.
pub const fn data<T: Data>() {
    let _ = T::TY;
}

pub const fn value<T: Data>(_: T) {}
pub const fn carries<T: Carries<S>, S>() {}
pub const fn keyed<T: Keyed>() {}
pub const fn sum_by_key<T: Keyed<Item: SumsExactly>>() {}

/// Gives every use of a radius or a stride the same type error, which rustc then reports once.
pub const fn extent(pixels: i32) -> i32 {
    pixels
}

#[diagnostic::on_unimplemented(message = "a scan whose state is `{S}` returns `({S}, R)`, not `{Self}`")]
pub trait Carries<S> {}

#[diagnostic::do_not_recommend]
impl<S, R> Carries<S> for (S, R) {}

#[diagnostic::on_unimplemented(
    message = "a float sum by key would depend on the order of the threads",
    label = "sum in fixed point instead, such as `(v * 65536.0) as i64`"
)]
pub trait SumsExactly {}

macro_rules! integers {
    ($($ty:ty)+) => {$(
        #[diagnostic::do_not_recommend]
        impl SumsExactly for $ty {}
        #[diagnostic::do_not_recommend]
        impl<const N: usize> SumsExactly for [$ty; N] {}
    )+};
}
integers!(u8 i8 u16 i16 u32 i32 u64 i64);

/// Lets a type through once the constant that checks a function has compiled.
pub struct Gate<const CHECKED: bool>;

impl Gate<true> {
    /// Lets a value through.
    #[inline(always)]
    pub const fn pass<T>(value: T) -> T {
        value
    }
}

pub trait Open {
    type Through<T>;
}

impl Open for Gate<true> {
    type Through<T> = T;
}
