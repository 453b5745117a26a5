//! The types that a kernel can hold.

use super::access::Taps;
use super::lanes::{LANES, Lanes};
use super::lookup::Lookup;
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
    /// One value for each lane, with every number in an array of its own so that lanes are contiguous.
    #[doc(hidden)]
    type Spread: Copy;
    #[doc(hidden)]
    const BLANK_SPREAD: Self::Spread;
    #[doc(hidden)]
    fn read_lane(spread: &Self::Spread, lane: usize, value: &mut Self);
    /// The value is mixed with `zero`, for the reason that `Lanes::update` gives.
    #[doc(hidden)]
    fn write_lane(spread: &mut Self::Spread, lane: usize, value: &Self, zero: u64);
    #[doc(hidden)]
    fn mix(value: &mut Self, zero: u64);
}

macro_rules! indivisible {
    ($(impl[$($generics:tt)*] $ty:ty = $form:expr, $blank:expr, $mix:expr;)+) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Data for $ty {
            const TY: &'static Ty = &Ty::new::<Self>($form);
            const BLANK: Self = $blank;
            type Spread = [Self; LANES];
            const BLANK_SPREAD: Self::Spread = [Self::BLANK; LANES];
            #[inline(always)]
            fn read_lane(spread: &Self::Spread, lane: usize, value: &mut Self) {
                *value = spread[lane];
            }
            #[inline(always)]
            fn write_lane(spread: &mut Self::Spread, lane: usize, value: &Self, zero: u64) {
                spread[lane] = $mix(*value, zero);
            }
            #[inline(always)]
            fn mix(value: &mut Self, zero: u64) {
                *value = $mix(*value, zero);
            }
        }
    )+};
}

const _: () = assert!(usize::BITS == 64, "hcv needs a 64-bit target: `usize` has the same bits on every device");

indivisible! {
    impl[] u8 = Form::Number(Number::U8), 0, |v, zero| v ^ zero as u8;
    impl[] i8 = Form::Number(Number::I8), 0, |v, zero| v ^ zero as i8;
    impl[] u16 = Form::Number(Number::U16), 0, |v, zero| v ^ zero as u16;
    impl[] i16 = Form::Number(Number::I16), 0, |v, zero| v ^ zero as i16;
    impl[] u32 = Form::Number(Number::U32), 0, |v, zero| v ^ zero as u32;
    impl[] i32 = Form::Number(Number::I32), 0, |v, zero| v ^ zero as i32;
    impl[] u64 = Form::Number(Number::U64), 0, |v, zero| v ^ zero;
    impl[] i64 = Form::Number(Number::I64), 0, |v, zero| v ^ zero as i64;
    impl[] usize = Form::Number(Number::U64), 0, |v, zero| v ^ zero as usize;
    impl[] isize = Form::Number(Number::I64), 0, |v, zero| v ^ zero as isize;
    impl[] f32 = Form::Number(Number::F32), 0.0, |v: f32, zero| f32::from_bits(v.to_bits() ^ zero as u32);
    impl[] f64 = Form::Number(Number::F64), 0.0, |v: f64, zero| f64::from_bits(v.to_bits() ^ zero);
    impl[] bool = Form::Bool, false, |v, zero| v ^ (zero != 0);
    impl[] () = Form::Tuple(&[]), (), |v, _| v;
    impl[] Pos = Form::Pos, Pos { x: 0, y: 0, z: 0, width: 0, height: 0, depth: 0 }, |v, _| v;
    impl[T: Data] Taps<T> = Form::Window(T::TY), Taps::UNBOUND, |v, _| v;
    impl[T: Data] Lookup<T> = Form::Table(T::TY), Lookup::UNBOUND, |v, _| v;
}

#[diagnostic::do_not_recommend]
impl<T: Data, const N: usize> Data for [T; N] {
    const TY: &'static Ty = &{
        assert!(N > 0, "an array in a kernel or an image needs at least one element");
        Ty::new::<Self>(Form::Array(T::TY, N))
    };
    const BLANK: Self = [T::BLANK; N];
    type Spread = [Lanes<T>; N];
    const BLANK_SPREAD: Self::Spread = [Lanes::ZERO; N];

    #[inline(always)]
    fn read_lane(spread: &Self::Spread, lane: usize, value: &mut Self) {
        let mut index = 0;
        while index < N {
            T::read_lane(&spread[index].0, lane, &mut value[index]);
            index += 1;
        }
    }

    #[inline(always)]
    fn write_lane(spread: &mut Self::Spread, lane: usize, value: &Self, zero: u64) {
        let mut index = 0;
        while index < N {
            T::write_lane(&mut spread[index].0, lane, &value[index], zero);
            index += 1;
        }
    }

    #[inline(always)]
    fn mix(value: &mut Self, zero: u64) {
        let mut index = 0;
        while index < N {
            T::mix(&mut value[index], zero);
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
            type Spread = ($(Lanes<$name>,)+);
            const BLANK_SPREAD: Self::Spread = ($(Lanes::<$name>::ZERO,)+);
            #[inline(always)]
            fn read_lane(spread: &Self::Spread, lane: usize, value: &mut Self) {
                $($name::read_lane(&spread.$field.0, lane, &mut value.$field);)+
            }
            #[inline(always)]
            fn write_lane(spread: &mut Self::Spread, lane: usize, value: &Self, zero: u64) {
                $($name::write_lane(&mut spread.$field.0, lane, &value.$field, zero);)+
            }
            #[inline(always)]
            fn mix(value: &mut Self, zero: u64) {
                $($name::mix(&mut value.$field, zero);)+
            }
        }
    };
}
for_each_tuple!(tuple);
