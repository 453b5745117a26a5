//! The standard library's enums that a kernel can hold, in the form that `#[derive(Data)]` gives a user's.
//!
//! Scalar code holds Rust's own enum. Vectors and devices hold a tag and every payload, of which the unused ones are
//! zero. Two enums are therefore equal if all their parts are.

use super::data::{Data, Visitor};
use super::vector::ops::Payload;
use super::vector::{Mask, Simd, Varying};
use crate::data::layout::in_order;
use crate::data::names::{Names, Variant, key};
use crate::data::ty::Ty;
use std::cmp::Ordering;
use std::mem::offset_of;

/// The vector of an `Option`. The tag of any enum comes first.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Options<T: Data, S: Simd> {
    pub(super) is_some: Mask<S>,
    pub(super) some: (Varying<T, S>,),
}

#[diagnostic::do_not_recommend]
impl<T: Data> Data for Option<T> {
    const TY: &'static Ty = &Ty::flattened(
        &in_order([(bool::TY, 0), (&Ty::flattened(&[(T::TY, 0)], Names::Fields(&["0"])), 0)]),
        Names::Variants(&[
            Variant { name: "None", tag: 0, payload: None },
            Variant { name: "Some", tag: 1, payload: Some(1) },
        ]),
    );
    const BLANK: Self = None;
    type Vector<S: Simd> = Options<T, S>;
    type Lane = u8;

    #[inline(always)]
    fn visit<S: Simd>(visitor: &impl Visitor<S>, in_value: usize, in_vector: usize) {
        bool::visit(visitor, in_value, in_vector);
        T::visit(visitor, in_value + const { Self::TY.offset(1) }, in_vector + offset_of!(Options<T, S>, some));
    }

    #[inline(always)]
    unsafe fn flatten(option: &Self, to: *mut u8) {
        // SAFETY: the room has a place for the tag and one for the payload.
        unsafe {
            to.write_bytes(0, const { Self::TY.size() });
            if let Some(value) = option {
                to.write(1);
                T::flatten(value, to.add(const { Self::TY.offset(1) }));
            }
        }
    }

    #[inline(always)]
    unsafe fn unflatten(from: *const u8) -> Self {
        // SAFETY: the tag and the payload are in their places.
        unsafe { if from.read() == 0 { None } else { Some(T::unflatten(from.add(const { Self::TY.offset(1) }))) } }
    }
}

impl<T: Data> Payload<{ key("Some") }> for Option<T> {
    type Fields<S: Simd> = (Varying<T, S>,);

    #[inline(always)]
    fn fields<S: Simd>(options: &Options<T, S>) -> &Self::Fields<S> {
        &options.some
    }

    #[inline(always)]
    fn fields_mut<S: Simd>(options: &mut Options<T, S>) -> &mut Self::Fields<S> {
        &mut options.some
    }
}

#[diagnostic::do_not_recommend]
impl Data for Ordering {
    const TY: &'static Ty = &Ty::of_tags(
        i8::TY,
        &[
            Variant { name: "Less", tag: -1, payload: None },
            Variant { name: "Equal", tag: 0, payload: None },
            Variant { name: "Greater", tag: 1, payload: None },
        ],
    );
    const BLANK: Self = Ordering::Equal;
    type Vector<S: Simd> = S::Of1;
    type Lane = i8;

    #[inline(always)]
    fn visit<S: Simd>(visitor: &impl Visitor<S>, in_value: usize, in_vector: usize) {
        i8::visit(visitor, in_value, in_vector);
    }

    #[inline(always)]
    unsafe fn flatten(ordering: &Self, to: *mut u8) {
        // SAFETY: the room is that of an `i8`.
        unsafe { i8::flatten(&(*ordering as i8), to) }
    }

    #[inline(always)]
    unsafe fn unflatten(from: *const u8) -> Self {
        // SAFETY: it holds an `i8`.
        unsafe { i8::unflatten(from) }.cmp(&0)
    }
}

/// Lets `as` take an enum without payloads, by way of its tag. The caller says what it calls the module `ops`.
#[doc(hidden)]
#[macro_export]
macro_rules! __cast_by_tag {
    ($owner:ident :: $ops:ident, $ty:ty, $tag:ty) => {
        #[diagnostic::do_not_recommend]
        impl $owner::$ops::Cast for $ty {
            #[inline(always)]
            fn cast_to<U: $owner::$ops::Cast>(value: Self) -> U {
                $owner::$ops::cast(value as $tag)
            }
            fn cast_u64(_: u64) -> Self {
                ::core::unreachable!("rustc allows no cast to an enum")
            }
            fn cast_i64(_: i64) -> Self {
                <Self as $owner::$ops::Cast>::cast_u64(0)
            }
            fn cast_f32(_: f32) -> Self {
                <Self as $owner::$ops::Cast>::cast_u64(0)
            }
            fn cast_f64(_: f64) -> Self {
                <Self as $owner::$ops::Cast>::cast_u64(0)
            }
        }
    };
}
__cast_by_tag!(super::ops, Ordering, i8);
