//! The CPU meaning of every operation of the kernel language. `opencl::source::operations` has the same list in C.
//!
//! None panics or branches: one that can fault tells the cursor and goes on with a harmless operand.

mod cast;
mod compound;
mod float;
mod integer;
mod order;
mod structure;

pub use cast::*;
pub use compound::*;
pub use float::*;
pub use integer::*;
pub use order::*;
pub use structure::*;

use super::cursor::{Cursor, Site};
use super::data::Data;

/// The integers of a type's width.
#[diagnostic::on_unimplemented(
    message = "kernels do not have this operation for `{Self}`",
    label = "use a number; if a `#[helper]` block defines it, give the operand its type in a `let`"
)]
pub trait Width: Copy {
    #[doc(hidden)]
    type UnsignedBits;
    #[doc(hidden)]
    type SignedBits;
}

macro_rules! widths {
    ($($unsigned:ty, $signed:ty: $($ty:ty)+;)+) => {$($(
        #[diagnostic::do_not_recommend]
        impl Width for $ty {
            type UnsignedBits = $unsigned;
            type SignedBits = $signed;
        }
    )+)+};
}
widths!(u8, i8: u8 i8; u16, i16: u16 i16; u32, i32: u32 i32 f32; u64, i64: u64 i64 f64; usize, isize: usize isize;);

pub(super) type Unsigned<T> = <T as Width>::UnsignedBits;
pub(super) type Signed<T> = <T as Width>::SignedBits;

/// Declares operations on a family of types `T`, as a trait and as the free functions that generated code calls.
/// With `impl`, gives their bodies for some of the types; with `for`, does both.
macro_rules! family {
    ($name:ident { $(fn $op:ident $(<$exact:ident>)? ($($argument:ident: $ty:ty),+) -> $result:ty;)+ }) => {
        #[diagnostic::on_unimplemented(message = "kernels do not have this operation for `{Self}`")]
        pub trait $name<T: Width> {
            $(#[doc(hidden)] fn $op $(<const $exact: bool>)? ($($argument: $ty),+) -> $result;)+
        }
        $(
            #[inline(always)]
            pub fn $op<T: Width + $name<T> $(, const $exact: bool)?>($($argument: $ty),+) -> $result {
                <T as $name<T>>::$op($($argument),+)
            }
        )+
    };
    (impl $name:ident for $($types:ident)+ => $functions:tt) => {
        $(family!(@impl $name $types $functions);)+
    };
    ($name:ident for $($types:ident)+ => $functions:tt) => {
        family!(@declare $name $functions);
        family!(impl $name for $($types)+ => $functions);
    };
    (@declare $name:ident { $(fn $op:ident $(<$exact:ident>)? ($($arguments:tt)+) -> $result:ty $body:block)+ }) => {
        family!($name { $(fn $op $(<$exact>)? ($($arguments)+) -> $result;)+ });
    };
    (@impl $name:ident $ty:ident { $(fn $op:ident $(<$exact:ident>)? ($($arguments:tt)+) -> $result:ty $body:block)+ }) => {
        const _: () = {
            type T = $ty;
            #[diagnostic::do_not_recommend]
            impl $name<T> for T {
                $(#[inline(always)] fn $op $(<const $exact: bool>)? ($($arguments)+) -> $result $body)+
            }
        };
    };
}
use family;

// `Scalar` has this trait, so without the prefix a user's `T::add` or `T::max` would find these.
family!(Arithmetic {
    fn hcv_add(a: T, b: T) -> T;
    fn hcv_sub(a: T, b: T) -> T;
    fn hcv_mul(a: T, b: T) -> T;
    fn hcv_neg(a: T) -> T;
    fn hcv_min(a: T, b: T) -> T;
    fn hcv_max(a: T, b: T) -> T;
    fn hcv_midpoint(a: T, b: T) -> T;
    fn hcv_fast_mul_add(a: T, b: T, c: T) -> T;
    fn hcv_div<E>(a: T, b: T, site: Site, cursor: &mut Cursor<E>) -> T;
    fn hcv_rem<E>(a: T, b: T, site: Site, cursor: &mut Cursor<E>) -> T;
    fn hcv_div_euclid<E>(a: T, b: T, site: Site, cursor: &mut Cursor<E>) -> T;
    fn hcv_rem_euclid<E>(a: T, b: T, site: Site, cursor: &mut Cursor<E>) -> T;
});
pub use {
    hcv_add as add, hcv_div as div, hcv_div_euclid as div_euclid, hcv_fast_mul_add as fast_mul_add, hcv_max as max,
    hcv_midpoint as midpoint, hcv_min as min, hcv_mul as mul, hcv_neg as neg, hcv_rem as rem,
    hcv_rem_euclid as rem_euclid, hcv_sub as sub,
};

family!(Sign {
    fn abs(a: T) -> T;
    fn signum(a: T) -> T;
});

// A CPU's exact division is as fast as an approximation that is refined to be useful.
pub use div as fast_div;

#[inline(always)]
pub fn fast_mul_sub<T: Width + Arithmetic<T>>(a: T, b: T, c: T) -> T {
    fast_mul_add(a, b, neg(c))
}

#[inline(always)]
pub fn clamp<T: Data + Width + PartialOrd, const E: bool>(
    a: T,
    low: T,
    high: T,
    site: Site,
    cursor: &mut Cursor<E>,
) -> T {
    cursor.check(!le(low, high), "`clamp` with its bounds out of order", site);
    let raised = if a < low { low } else { a };
    if raised > high { high } else { raised }
}

macro_rules! operators {
    ($($name:ident $operator:tt $bound:path => $result:ty;)+) => {$(
        #[inline(always)]
        pub fn $name<T: $bound>(a: T, b: T) -> $result {
            a $operator b
        }
    )+};
}
operators! {
    eq == PartialEq => bool;
    ne != PartialEq => bool;
    and & std::ops::BitAnd<Output = T> => T;
    or | std::ops::BitOr<Output = T> => T;
    xor ^ std::ops::BitXor<Output = T> => T;
}

#[inline(always)]
pub fn not<T: std::ops::Not<Output = T>>(a: T) -> T {
    !a
}
