//! What a kernel can return, and how a row function stores it.

use super::access::Span;
use super::copy::{CopyRow, joiner};
use super::data::{Data, for_each_tuple};
use super::pixel::Element;
use super::row::Row;
use super::vector::{Simd, Varying};
use crate::data::ty::Ty;

/// How a result is laid out in rows.
pub trait Store<R: Data> {
    /// The type of each row.
    const PLANES: &'static [&'static Ty];
    /// For each row that can be planar, what interleaves it again.
    const JOINERS: &'static [Option<CopyRow>];
    type Rows: Copy;
    /// The span's outputs at this row, for blocks that cover `rows`.
    unsafe fn bind(span: &Span, row: usize, rows: usize) -> Self::Rows;
    unsafe fn store(result: &R, rows: &Self::Rows, x: usize);
    unsafe fn store_block<S: Simd>(results: &Varying<R, S>, rows: &Self::Rows, x: usize);
}

/// What a map or a stencil can return: a pixel, which gives an image, a tuple of pixels, which gives a tuple of them,
/// or an `Option` of a pixel, which gives a list.
#[diagnostic::on_unimplemented(
    message = "an image cannot hold a `{Self}`",
    label = "return a number, a `bool`, an array of one such as `[u8; 3]`, a struct with `#[derive(Data)]`, or a tuple of those"
)]
pub trait Storable: Data {
    type Layout: Store<Self>;
}

/// The result is a pixel of one image.
pub struct Single;

/// A tuple's fields go to images of their own.
pub struct Split;

/// The result goes to one interleaved row, for a reduction to combine.
pub struct Whole;

#[diagnostic::do_not_recommend]
impl<T: Element> Storable for T {
    type Layout = Single;
}

macro_rules! one_row {
    ($($store:ident $bound:ident $joiner:expr, $store_block:ident;)+) => {$(
        impl<T: $bound> Store<T> for $store {
            const PLANES: &'static [&'static Ty] = &[T::TY];
            const JOINERS: &'static [Option<CopyRow>] = &[$joiner];
            type Rows = Row<T>;

            #[inline(always)]
            unsafe fn bind(span: &Span, row: usize, rows: usize) -> Row<T> {
                // SAFETY: the span has the rows.
                unsafe { span.output(0, row, rows) }
            }

            #[inline(always)]
            unsafe fn store(result: &T, row: &Row<T>, x: usize) {
                // SAFETY: `x` is inside the row.
                unsafe { row.store(x, result) }
            }

            #[inline(always)]
            unsafe fn store_block<S: Simd>(results: &Varying<T, S>, row: &Row<T>, x: usize) {
                // SAFETY: the block is inside the row.
                unsafe { row.$store_block(x, results) }
            }
        }
    )+};
}
one_row! {
    Single Element joiner::<T>(), store_block;
    Whole Data None, store_interleaved;
}

macro_rules! tuple {
    ($($name:ident $field:tt)+) => {
        #[diagnostic::do_not_recommend]
        impl<$($name: Element),+> Storable for ($($name,)+) {
            type Layout = Split;
        }

        impl<$($name: Element),+> Store<($($name,)+)> for Split {
            const PLANES: &'static [&'static Ty] = &[$($name::TY),+];
            const JOINERS: &'static [Option<CopyRow>] = &[$(joiner::<$name>()),+];
            type Rows = ($(Row<$name>,)+);

            #[inline(always)]
            unsafe fn bind(span: &Span, row: usize, rows: usize) -> Self::Rows {
                // SAFETY: the span has the rows.
                unsafe { ($(span.output($field, row, rows),)+) }
            }

            #[inline(always)]
            unsafe fn store(result: &($($name,)+), rows: &Self::Rows, x: usize) {
                // SAFETY: `x` is inside the rows.
                unsafe { $(rows.$field.store(x, &result.$field);)+ }
            }

            #[inline(always)]
            unsafe fn store_block<S: Simd>(results: &Varying<($($name,)+), S>, rows: &Self::Rows, x: usize) {
                // SAFETY: the block is inside the rows.
                unsafe { $(rows.$field.store_block(x, &results.0.$field);)+ }
            }
        }
    };
}
for_each_tuple!(tuple);

/// An `Option` goes to two images, which a list is made from: a byte that is 1 for `Some`, and the value or else zeros.
pub struct Flagged;

#[diagnostic::do_not_recommend]
impl<T: Element> Storable for Option<T> {
    type Layout = Flagged;
}

impl<T: Element> Store<Option<T>> for Flagged {
    const PLANES: &'static [&'static Ty] = &[u8::TY, T::TY];
    const JOINERS: &'static [Option<CopyRow>] = &[None, joiner::<T>()];
    type Rows = (Row<bool>, Row<T>);

    #[inline(always)]
    unsafe fn bind(span: &Span, row: usize, rows: usize) -> Self::Rows {
        // SAFETY: the span has the rows.
        unsafe { (span.output(0, row, rows), span.output(1, row, rows)) }
    }

    #[inline(always)]
    unsafe fn store(result: &Option<T>, (flags, values): &Self::Rows, x: usize) {
        // SAFETY: `x` is inside the rows.
        unsafe {
            flags.store(x, &result.is_some());
            values.store(x, result.as_ref().unwrap_or(&T::BLANK));
        }
    }

    #[inline(always)]
    unsafe fn store_block<S: Simd>(results: &Varying<Option<T>, S>, (flags, values): &Self::Rows, x: usize) {
        // SAFETY: the block is inside the rows.
        unsafe {
            flags.store_block(x, &results.0.is_some);
            values.store_block(x, &results.0.some.0);
        }
    }
}
