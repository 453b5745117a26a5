//! The types that the built-in combiners take.

use super::data::{Data, for_each_tuple};
use super::fold::Combine;
use super::ops;

/// What `sum`, `min` and `max` reduce: numbers, and arrays and tuples of them, element by element.
#[diagnostic::on_unimplemented(
    message = "`sum`, `min` and `max` cannot reduce a `{Self}`",
    label = "return numbers, or name your own reduction with `combine = …, identity = …`"
)]
pub trait Reducible: Data {
    #[doc(hidden)]
    const NOTHING: Self = Self::BLANK;
    #[doc(hidden)]
    const TOP: Self;
    #[doc(hidden)]
    const BOTTOM: Self;
    #[doc(hidden)]
    fn reduce(left: Self, right: Self, combine: Combine) -> Self;
}

macro_rules! numbers {
    ($top:ident $bottom:ident: $($ty:ty)+) => {$(
        #[diagnostic::do_not_recommend]
        impl Reducible for $ty {
            const TOP: Self = Self::$top;
            const BOTTOM: Self = Self::$bottom;
            #[inline(always)]
            fn reduce(left: Self, right: Self, combine: Combine) -> Self {
                match combine {
                    Combine::Min => ops::min(left, right),
                    Combine::Max => ops::max(left, right),
                    Combine::Sum | Combine::Helper => ops::add(left, right),
                }
            }
        }
    )+};
}
numbers!(MAX MIN: u8 i8 u16 i16 u32 i32 u64 i64 usize isize);
numbers!(INFINITY NEG_INFINITY: f32 f64);

#[diagnostic::do_not_recommend]
impl<T: Reducible, const N: usize> Reducible for [T; N] {
    const TOP: Self = [T::TOP; N];
    const BOTTOM: Self = [T::BOTTOM; N];

    #[inline(always)]
    fn reduce(mut left: Self, right: Self, combine: Combine) -> Self {
        for index in 0..N {
            left[index] = T::reduce(left[index], right[index], combine);
        }
        left
    }
}

macro_rules! tuple {
    ($($name:ident $field:tt)+) => {
        #[diagnostic::do_not_recommend]
        impl<$($name: Reducible),+> Reducible for ($($name,)+) {
            const TOP: Self = ($($name::TOP,)+);
            const BOTTOM: Self = ($($name::BOTTOM,)+);
            #[inline(always)]
            fn reduce(left: Self, right: Self, combine: Combine) -> Self {
                ($($name::reduce(left.$field, right.$field, combine),)+)
            }
        }
    };
}
for_each_tuple!(tuple);

/// Every `Pixel` has this trait. A reduction of `bool`s is refused when it is compiled, since a sum of them would wrap.
#[diagnostic::do_not_recommend]
impl Reducible for bool {
    const TOP: Self = true;
    const BOTTOM: Self = false;

    fn reduce(_: Self, _: Self, _: Combine) -> Self {
        unreachable!("{}", super::require::REDUCED_BOOL)
    }
}
