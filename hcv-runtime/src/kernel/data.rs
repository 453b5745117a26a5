//! The types that a kernel can hold.

use super::access::Taps;
use super::lookup::Lookup;
use super::ops::Changes;
use super::vector::{Lane, Simd, Varying};
use crate::data::Pos;
use crate::data::layout::arranged;
use crate::data::names::Names;
use crate::data::number::Number;
use crate::data::ty::{Form, Ty};
use std::mem::{MaybeUninit, offset_of};

impl Ty {
    pub const fn of<T: Data>(_: T) -> &'static Ty {
        T::TY
    }
}

/// A type that a kernel can hold: a number, `bool`, `Option` or `Ordering`, an array or a tuple of such types, or a
/// struct or an enum with [`#[derive(Data)]`](macro@crate::Data). Do not implement it by hand.
#[diagnostic::on_unimplemented(
    message = "kernels cannot hold a `{Self}`",
    label = "put `#[derive(Data)]` on a struct or an enum of your own; otherwise use numbers, arrays and tuples"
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
    /// What registers hold for a number or for an enum's tag. It means nothing for other types.
    #[doc(hidden)]
    type Lane: Lane;
    /// Shows the visitor each number, `bool` and handle, given the offsets of this value and of its vector.
    #[doc(hidden)]
    #[inline(always)]
    fn visit<S: Simd>(visitor: &impl Visitor<S>, in_value: usize, in_vector: usize) {
        visitor.part::<Self>(in_value, in_vector);
    }
    /// Writes the value in the layout of `TY`.
    ///
    /// # Safety
    /// `to` has the room and the alignment of `TY`.
    #[doc(hidden)]
    #[inline(always)]
    unsafe fn flatten(value: &Self, to: *mut u8) {
        // SAFETY: a type that keeps this default is flat.
        unsafe { to.cast::<Self>().write(*value) }
    }
    /// # Safety
    /// `from` holds a value in the layout of `TY`.
    #[doc(hidden)]
    #[inline(always)]
    unsafe fn unflatten(from: *const u8) -> Self {
        // SAFETY: as in `flatten`.
        unsafe { from.cast::<Self>().read() }
    }
}

/// Room for a `T` in the layout of its `Ty`. Its vector has a whole register for each part, so that is enough.
pub(crate) type Flat<T, S> = MaybeUninit<Varying<T, S>>;

/// The address of the value in the layout of its `Ty`, which is in `room` if it had to be flattened.
#[inline(always)]
pub(crate) fn as_flat<T: Data, S: Simd>(value: &T, room: &mut Flat<T, S>) -> *const u8 {
    if const { T::TY.is_flat } {
        return std::ptr::from_ref(value).cast();
    }
    // SAFETY: the room is large enough, and aligned as a register is.
    unsafe { T::flatten(value, room.as_mut_ptr().cast()) };
    room.as_ptr().cast()
}

/// What `#[derive(Data)]` is on.
pub trait Derived {}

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

macro_rules! empty {
    ($($ty:ty = $blank:expr;)+) => {$(
        #[diagnostic::do_not_recommend]
        impl Data for $ty {
            const TY: &'static Ty = Ty::UNIT;
            const BLANK: Self = $blank;
            type Vector<S: Simd> = ();
            type Lane = u8;

            #[inline(always)]
            fn visit<S: Simd>(_: &impl Visitor<S>, _: usize, _: usize) {}
        }
    )+};
}
empty! {
    () = ();
    Changes = Changes;
}

#[diagnostic::do_not_recommend]
impl<T: Data, const N: usize> Data for [T; N] {
    const TY: &'static Ty = &{
        assert!(N > 0, "an array in a kernel or an image needs at least one element");
        Ty::of_array(T::TY, N)
    };
    const BLANK: Self = [T::BLANK; N];
    type Vector<S: Simd> = [Varying<T, S>; N];
    type Lane = u8;

    #[inline(always)]
    fn visit<S: Simd>(visitor: &impl Visitor<S>, in_value: usize, in_vector: usize) {
        let mut index = 0;
        while index < N {
            T::visit(
                visitor,
                in_value + index * const { T::TY.size() },
                in_vector + index * size_of::<Varying<T, S>>(),
            );
            index += 1;
        }
    }

    #[inline(always)]
    unsafe fn flatten(array: &Self, to: *mut u8) {
        for (index, element) in array.iter().enumerate() {
            // SAFETY: the room has a place for each element.
            unsafe { T::flatten(element, to.add(index * T::TY.size())) }
        }
    }

    #[inline(always)]
    unsafe fn unflatten(from: *const u8) -> Self {
        // SAFETY: each element is in its place.
        std::array::from_fn(|index| unsafe { T::unflatten(from.add(index * T::TY.size())) })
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
            const TY: &'static Ty = &Ty::of_fields::<Self>(&arranged([$(($name::TY, offset_of!(Self, $field))),+]), Names::None);
            const BLANK: Self = ($($name::BLANK,)+);
            type Vector<S: Simd> = ($(Varying<$name, S>,)+);
            type Lane = u8;

            #[inline(always)]
            fn visit<S: Simd>(visitor: &impl Visitor<S>, in_value: usize, in_vector: usize) {
                $($name::visit(visitor, in_value + const { Self::TY.offset($field) }, in_vector + offset_of!(Self::Vector<S>, $field));)+
            }

            #[inline(always)]
            unsafe fn flatten(tuple: &Self, to: *mut u8) {
                // SAFETY: the room has a place for each field.
                unsafe { $($name::flatten(&tuple.$field, to.add(const { Self::TY.offset($field) }));)+ }
            }

            #[inline(always)]
            unsafe fn unflatten(from: *const u8) -> Self {
                // SAFETY: each field is in its place.
                unsafe { ($($name::unflatten(from.add(const { Self::TY.offset($field) })),)+) }
            }
        }
    };
}
for_each_tuple!(tuple);
