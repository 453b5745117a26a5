//! The types that a kernel can hold.

use super::access::Taps;
use super::lookup::Lookup;
use super::vector::{Lane, Simd, Varying};
use crate::data::Pos;
use crate::data::number::Number;
use crate::data::ty::{Form, Ty};
use std::mem::offset_of;

impl Ty {
    pub const fn of<T: Data>(_: T) -> &'static Ty {
        T::TY
    }
}

/// A type that every device can hold.
#[diagnostic::on_unimplemented(
    message = "kernels cannot hold a `{Self}`",
    label = "use numbers, `bool`, and arrays and tuples of them"
)]
pub trait Data: Copy + Send + Sync + 'static {
    #[doc(hidden)]
    const TY: &'static Ty;
    /// A placeholder, for variables that are assigned before they are read.
    #[doc(hidden)]
    const BLANK: Self;
    /// One value for each lane, with a vector of its own for each part.
    #[doc(hidden)]
    type Vector<S: Simd>: Copy;
    /// What registers hold for a number. It means nothing for other types.
    #[doc(hidden)]
    type Lane: Lane;
    /// Shows the visitor each number, `bool` and handle, given the offsets of this value and of its vector.
    #[doc(hidden)]
    #[inline(always)]
    fn visit<S: Simd>(visitor: &impl Visitor<S>, in_value: usize, in_vector: usize) {
        visitor.part::<Self>(in_value, in_vector);
    }
}

pub trait Visitor<S: Simd> {
    fn part<P: Data>(&self, in_value: usize, in_vector: usize);
}

macro_rules! indivisible {
    ($(impl[$($generics:tt)*] $ty:ty = $form:expr, $blank:expr, $lane:ty, $vector:ty;)+) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Data for $ty {
            const TY: &'static Ty = &Ty::new::<Self>($form);
            const BLANK: Self = $blank;
            type Vector<S: Simd> = $vector;
            type Lane = $lane;
        }
    )+};
}

const _: () = assert!(usize::BITS == 64, "hcv needs a 64-bit target: `usize` has the same bits on every device");

indivisible! {
    impl[] u8 = Form::Number(Number::U8), 0, u8, S::Of1;
    impl[] i8 = Form::Number(Number::I8), 0, i8, S::Of1;
    impl[] u16 = Form::Number(Number::U16), 0, u16, S::Of2;
    impl[] i16 = Form::Number(Number::I16), 0, i16, S::Of2;
    impl[] u32 = Form::Number(Number::U32), 0, u32, S::Of4;
    impl[] i32 = Form::Number(Number::I32), 0, i32, S::Of4;
    impl[] u64 = Form::Number(Number::U64), 0, u64, S::Of8;
    impl[] i64 = Form::Number(Number::I64), 0, i64, S::Of8;
    impl[] usize = Form::Number(Number::U64), 0, u64, S::Of8;
    impl[] isize = Form::Number(Number::I64), 0, i64, S::Of8;
    impl[] f32 = Form::Number(Number::F32), 0.0, f32, S::Of4;
    impl[] f64 = Form::Number(Number::F64), 0.0, f64, S::Of8;
    impl[] bool = Form::Bool, false, u8, S::Flags;
    impl[] Pos = Form::Pos, Pos { x: 0, y: 0, z: 0, width: 0, height: 0, depth: 0 }, u8, S::Each<Self>;
    impl[T: Data] Taps<T> = Form::Window(T::TY), Taps::UNBOUND, u8, S::Each<Self>;
    impl[T: Data] Lookup<T> = Form::Table(T::TY), Lookup::UNBOUND, u8, S::Each<Self>;
}

#[diagnostic::do_not_recommend]
impl Data for () {
    const TY: &'static Ty = Ty::UNIT;
    const BLANK: Self = ();
    type Vector<S: Simd> = ();
    type Lane = u8;

    #[inline(always)]
    fn visit<S: Simd>(_: &impl Visitor<S>, _: usize, _: usize) {}
}

#[diagnostic::do_not_recommend]
impl<T: Data, const N: usize> Data for [T; N] {
    const TY: &'static Ty = &{
        assert!(N > 0, "an array in a kernel or an image needs at least one element");
        Ty::new::<Self>(Form::Array(T::TY, N))
    };
    const BLANK: Self = [T::BLANK; N];
    type Vector<S: Simd> = [Varying<T, S>; N];
    type Lane = u8;

    #[inline(always)]
    fn visit<S: Simd>(visitor: &impl Visitor<S>, in_value: usize, in_vector: usize) {
        let mut index = 0;
        while index < N {
            T::visit(visitor, in_value + index * size_of::<T>(), in_vector + index * size_of::<Varying<T, S>>());
            index += 1;
        }
    }
}

/// Calls a macro with the type names and field numbers of each tuple from 1 to 12 fields.
macro_rules! for_each_tuple {
    ($callback:ident) => {
        for_each_tuple!($callback [] A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 K 10 L 11);
    };
    ($callback:ident [$($done:tt)*] $name:ident $field:tt $($rest:tt)*) => {
        $callback!($($done)* $name $field);
        for_each_tuple!($callback [$($done)* $name $field] $($rest)*);
    };
    ($callback:ident [$($done:tt)*]) => {};
}
pub(crate) use for_each_tuple;

macro_rules! tuple {
    ($($name:ident $field:tt)+) => {
        #[diagnostic::do_not_recommend]
        impl<$($name: Data),+> Data for ($($name,)+) {
            const TY: &'static Ty = &Ty::new::<Self>(Form::Tuple(&[$(($name::TY, offset_of!(Self, $field))),+]));
            const BLANK: Self = ($($name::BLANK,)+);
            type Vector<S: Simd> = ($(Varying<$name, S>,)+);
            type Lane = u8;

            #[inline(always)]
            fn visit<S: Simd>(visitor: &impl Visitor<S>, in_value: usize, in_vector: usize) {
                $($name::visit(visitor, in_value + offset_of!(Self, $field), in_vector + offset_of!(Self::Vector<S>, $field));)+
            }
        }
    };
}
for_each_tuple!(tuple);
