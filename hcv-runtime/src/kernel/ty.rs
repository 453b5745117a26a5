//! The types that a kernel can hold, and their run-time descriptions.

use super::access::Taps;
use super::lanes::{LANES, Lanes};
use super::lookup::Lookup;
use super::stats::Number;
use crate::Pos;
use std::alloc::Layout;
use std::mem::offset_of;

#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Ty {
    pub(crate) form: Form,
    pub(crate) layout: Layout,
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub(crate) enum Form {
    Number(Number),
    Bool,
    Array(&'static Ty, usize),
    /// Each field with its offset.
    Tuple(&'static [(&'static Ty, usize)]),
    Window(&'static Ty),
    Table(&'static Ty),
    Pos,
}

impl Ty {
    pub const UNIT: &'static Ty = <()>::TY;

    const fn new<T>(form: Form) -> Ty {
        Ty { form, layout: Layout::new::<T>() }
    }

    pub const fn of<T: Data>(_: T) -> &'static Ty {
        T::TY
    }

    pub const fn length(&self) -> usize {
        if let Form::Array(_, length) = self.form { length } else { 0 }
    }

    /// A tuple's field, or what an array, window or table holds.
    pub const fn part(&self, field: usize) -> &'static Ty {
        match self.form {
            Form::Array(part, _) | Form::Window(part) | Form::Table(part) => part,
            Form::Tuple(fields) => fields[field].0,
            Form::Number(_) | Form::Bool | Form::Pos => Ty::UNIT,
        }
    }

    /// Of a tuple's field; 0 in anything else.
    pub(crate) const fn offset(&self, field: usize) -> usize {
        if let Form::Tuple(fields) = self.form { fields[field].1 } else { 0 }
    }

    pub const fn has_floats(&self) -> bool {
        self.has_singles() || self.holds(Number::F64)
    }

    pub const fn has_singles(&self) -> bool {
        self.holds(Number::F32)
    }

    pub(crate) const fn holds(&self, wanted: Number) -> bool {
        match self.form {
            Form::Number(number) => number as u8 == wanted as u8,
            Form::Array(part, _) | Form::Window(part) | Form::Table(part) => part.holds(wanted),
            Form::Tuple(mut fields) => {
                while let [(field, _), rest @ ..] = fields {
                    if field.holds(wanted) {
                        return true;
                    }
                    fields = rest;
                }
                false
            }
            Form::Bool | Form::Pos => false,
        }
    }

    /// The number that a pixel's channels hold; `bool` and the rest count as bytes.
    pub(crate) const fn number(&self) -> Number {
        match self.form {
            Form::Number(number) => number,
            Form::Array(part, _) => part.number(),
            _ => Number::U8,
        }
    }

    /// Whether it is a number or a flat array of numbers.
    pub(crate) const fn is_pixel(&self) -> bool {
        matches!(self.form, Form::Number(_) | Form::Array(Ty { form: Form::Number(_), .. }, _))
    }

    pub(crate) const fn size(&self) -> usize {
        self.layout.size()
    }

    pub(crate) const fn unpadded_size(&self) -> usize {
        let Form::Tuple(mut fields) = self.form else { return self.size() };
        let mut size = 0;
        while let [(field, _), rest @ ..] = fields {
            (size, fields) = (size + field.unpadded_size(), rest);
        }
        size
    }

    pub(crate) const fn channels(&self) -> usize {
        self.size() / self.number().size()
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
