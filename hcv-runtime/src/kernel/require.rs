//! Bounds that generated code asks of a signature once, so that a bad type is one error.

use super::data::Data;
use super::outputs::{Keyed, Storable};
use super::pixel::Pixel;
use super::reducible::Reducible;
use super::scan::Scanned;

pub const fn data<T: Data>() {}
pub const fn pixel<T: Pixel>() {}
pub const fn outputs<T: Storable>() {}
pub const fn reducible<T: Reducible>() {}
pub const fn scanned<T: Scanned>() {}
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

pub trait Open {
    type Through<T>;
}

impl Open for Gate<true> {
    type Through<T> = T;
}
