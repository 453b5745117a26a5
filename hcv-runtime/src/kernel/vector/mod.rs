//! What a kernel's vector form is made of.
//!
//! The vector form computes a block of neighbouring pixels, one in each lane. A value that differs between lanes is a
//! [`Varying`]: a number fills one or more registers, an array or a tuple is one vector for each part, and a `bool` is
//! a mask. The form is generic over a [`Simd`], which is an instruction set with a number of lanes.
//!
//! Lanes that a branch has switched off go on computing, with any values. So no operation here can trap, every
//! address is brought into range before it is used, and a fault counts only in the lanes of the mask.

/// Runs an expression as a function of its own with the instruction set enabled, for LLVM to inline once it is short.
///
/// Each such function is optimised once, and not again at every use, which keeps a user's build quick.
macro_rules! inlined {
    ($simd:ty, $work:expr) => {
        <<$simd as $crate::kernel::vector::Simd>::Set as $crate::kernel::vector::registers::Registers>::inlined(
            #[inline(always)]
            || $work,
        )
    };
}

/// Runs a rare path out of line. It copies what it captures, so the caller's values can stay in registers.
macro_rules! outlined {
    ($simd:ty, $work:expr) => {{
        std::hint::cold_path();
        <<$simd as $crate::kernel::vector::Simd>::Set as $crate::kernel::vector::registers::Registers>::outlined(
            #[inline(always)]
            move || $work,
        )
    }};
}

/// As `outlined`, for a long path. LLVM may inline one function with target features into another whatever its
/// attributes say, so this goes through a function that has none.
macro_rules! apart {
    ($simd:ty, $work:expr) => {
        $crate::kernel::vector::never_inlined(move || outlined!($simd, $work))
    };
}

#[cold]
#[inline(never)]
fn never_inlined<R>(work: impl FnOnce() -> R) -> R {
    work()
}

/// A vector of numbers, from an expression for each of its registers.
macro_rules! registers {
    ($lane:ty, $simd:ty, |$index:ident| $register:expr) => {{
        let mut vector = $crate::kernel::vector::Varying::<$lane, $simd>::unset();
        let mut $index = 0;
        while $index < $crate::kernel::vector::Varying::<$lane, $simd>::REGISTERS {
            vector.set_register($index, $register);
            $index += 1;
        }
        vector
    }};
}

/// Runs the body for each number, `bool` or handle in a type, with its offsets in a value and in a vector of values.
///
/// A closure cannot be generic over the part's type, so the body names what it captures.
macro_rules! for_each_part {
    (<$ty:ty, $simd:ident $(, $generic:ident: $bound:path)*> [$($capture:ident: $capture_ty:ty),*]
        |$part:ident, $in_value:pat_param, $in_vector:pat_param| $body:expr) => {{
        struct Visitor<$($generic),*>(($($capture_ty,)*), std::marker::PhantomData<($($generic,)*)>);
        impl<$simd: $crate::kernel::vector::Simd, $($generic: $bound),*> $crate::kernel::data::Visitor<$simd>
            for Visitor<$($generic),*>
        {
            #[inline(always)]
            fn part<$part: $crate::kernel::data::Data>(&self, $in_value: usize, $in_vector: usize) {
                let ($($capture,)*) = self.0;
                $body
            }
        }
        let visitor = Visitor::<$($generic),*>(($($capture,)*), std::marker::PhantomData);
        <$ty as $crate::kernel::data::Data>::visit::<$simd>(&visitor, 0, 0);
    }};
}
pub(crate) use for_each_part;

mod array;
mod cast;
mod compound;
mod divide;
mod gather;
mod lanes;
pub(crate) mod memory;
mod neighbours;
mod number;
mod operand;
mod operations;
pub(crate) mod phases;
mod read;
pub(crate) mod registers;
pub(crate) mod shuffle;
mod table;
pub(crate) mod width;
mod window;

pub(crate) use lanes::{check, first_columns};
pub use number::Lane;
pub use operand::{Operand, Shared};
pub use width::Simd;

/// What generated code calls.
pub mod ops {
    pub use super::array::*;
    pub use super::cast::{cast, cast_like, convert};
    pub use super::compound::*;
    pub use super::divide::*;
    pub use super::lanes::{any, each_lane, none, running_lanes, select, splat};
    pub use super::memory::Stride;
    pub use super::neighbours::{load_neighbours, read_neighbour};
    pub use super::operations::*;
    pub use super::read::*;
    pub use crate::kernel::ops::vector_math::*;
}

use super::data::Data;
use crate::data::ty::Form;

/// One value for each lane.
#[repr(transparent)]
pub struct Varying<T: Data, S: Simd>(pub T::Vector<S>);

/// The lanes that run, or those in which something holds.
pub type Mask<S> = Varying<bool, S>;

type Register<S> = <<S as Simd>::Set as registers::Registers>::Register;

impl<T: Data, S: Simd> Clone for Varying<T, S> {
    #[inline(always)]
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: Data, S: Simd> Copy for Varying<T, S> {}

impl<T: Data, S: Simd> Varying<T, S> {
    /// The same bytes as a vector of another type, which must have the same layout.
    #[inline(always)]
    pub(crate) fn retype<U: Data>(self) -> Varying<U, S> {
        assert!(const { size_of::<Self>() == size_of::<Varying<U, S>>() });
        // SAFETY: the sizes are equal, and callers retype only vectors that are made of registers, or a type as itself.
        unsafe { (&raw const self).cast::<Varying<U, S>>().read() }
    }

    /// A vector of numbers as that of the one type which stands for all of its kind and size.
    #[inline(always)]
    fn numbers(self) -> Varying<T::Lane, S> {
        self.retype()
    }
}

const fn is_number<T: Data>() -> bool {
    matches!(T::TY.form, Form::Number(_))
}

const fn is_bool<T: Data>() -> bool {
    matches!(T::TY.form, Form::Bool)
}
