//! Finds what an operator, a conversion or a method such as `abs` means, where its operand may be of a user's type.
//!
//! Each search ends in a callee, which generated code calls as it does a helper. rustc does the search: it takes an
//! inherent method if that method's bounds can hold, and a trait's otherwise. Numbers get the inherent one, so an
//! unsuffixed literal takes its type from the other operand, as it does in Rust.

use super::code::{Code, Datum, Described, Helper};
use super::cursor::{Cursor, Site};
use super::data::{Data, Derived};
use super::ir::{Function, Place, Root, Stmt, Value};
use super::ops::{self, Arithmetic, Cast, Integer, Width};
use super::vector::ops::{self as vector, Stride};
use super::vector::{Mask, Operand, Shared, Simd, Varying};
use std::marker::PhantomData;
use std::ops::{BitAnd, BitOr, BitXor, Deref, Not};

/// A number or a `bool`.
pub trait Primitive {}

macro_rules! primitives {
    ($($ty:ty)+) => { $(impl Primitive for $ty {})+ };
}
primitives!(u8 i8 u16 i16 u32 i32 u64 i64 usize isize f32 f64 bool);

/// A type for each operator, with the name of its trait.
pub mod operator {
    macro_rules! operators {
        ($($name:ident)+) => { $(#[derive(Clone, Copy)] pub struct $name;)+ };
    }
    operators!(Add Sub Mul Div Rem Neg Not BitAnd BitOr BitXor Shl Shr From);
    operators!(AddAssign SubAssign MulAssign DivAssign RemAssign BitAndAssign BitOrAssign BitXorAssign);
    operators!(ShlAssign ShrAssign);
}

/// An operator's `impl` block under `#[helper]`. An assignment gives the new value of its left side.
///
/// A function of one operand ignores the second. `B` is then `()`, or the type that `From` gives.
#[diagnostic::on_unimplemented(
    message = "kernels do not have this operation for `{Self}`",
    label = "put `#[helper]` on the `impl` block that defines it"
)]
pub trait Overload<O, B: Data>: Data {
    type Output: Data;
    const CODE: &'static Code;
    unsafe fn pixel<const EXACT: bool>(cursor: &mut Cursor<EXACT>, a: &Self, b: &B) -> Self::Output;
    unsafe fn block<S: Simd, const STRIDE: usize>(
        mask: Mask<S>,
        stride: Stride<STRIDE>,
        cursor: &mut Cursor<false>,
        a: impl Operand<Self, S>,
        b: impl Operand<B, S>,
    ) -> Varying<Self::Output, S>;
}

/// Writes the two functions by which generated code calls a callee.
macro_rules! callee {
    (
        $this:ident, $mask:ident, $stride:ident, $cursor:ident: $([$($generic:tt)*])? ($($operand:ident: $ty:ty),+) -> $result:ty
        $(where [$($bounds:tt)*])? { $pixel:expr; $block:expr }
    ) => {
        #[inline(always)]
        #[allow(unused_variables, reason = "only some operations can fault")]
        pub unsafe fn __hcv_pixel<const EXACT: bool, $($($generic)*)?>(
            $this,
            $cursor: &mut Cursor<EXACT>,
            $($operand: &$ty),+
        ) -> $result $(where $($bounds)*)? {
            $pixel
        }

        #[inline(always)]
        #[allow(unused_variables, reason = "only some operations can fault")]
        pub unsafe fn __hcv_block<S: Simd, const STRIDE: usize, $($($generic)*)?>(
            $this,
            $mask: Mask<S>,
            $stride: Stride<STRIDE>,
            $cursor: &mut Cursor<false>,
            $($operand: impl Operand<$ty, S>),+
        ) -> Varying<$result, S> $(where $($bounds)*)? {
            $block
        }
    };
}

/// The callee for a user's `Overload`.
pub struct Overloaded<O, A, B, const OPERANDS: usize>(PhantomData<(O, A, B)>);

impl<O, A: Overload<O, B>, B: Data, const OPERANDS: usize> Described for Overloaded<O, A, B, OPERANDS> {
    const CODE: &'static Code = A::CODE;
}

impl<O, A: Data, B: Data> Overloaded<O, A, B, 1> {
    callee!(self, mask, stride, cursor: [R: Data] (a: A) -> R where [A: Overload<O, B, Output = R>] {
        // SAFETY: the caller's condition is the same.
        unsafe { A::pixel(cursor, a, &B::BLANK) };
        // SAFETY: the caller's condition is the same.
        unsafe { A::block(mask, stride, cursor, a, Shared(&B::BLANK)) }
    });
}

impl<O, A: Data, B: Data> Overloaded<O, A, B, 2> {
    callee!(self, mask, stride, cursor: [R: Data] (a: A, b: B) -> R where [A: Overload<O, B, Output = R>] {
        // SAFETY: the caller's condition is the same.
        unsafe { A::pixel(cursor, a, b) };
        // SAFETY: the caller's condition is the same.
        unsafe { A::block(mask, stride, cursor, a, b) }
    });
}

/// The callee for the language's own operator.
pub struct BuiltIn<O, A, B>(Site, PhantomData<(O, A, B)>);

impl<O, A, B> Described for BuiltIn<O, A, B> {
    const CODE: &'static Code = Code::BUILT_IN;
}

/// Which operands of an operator are references. A type may have an `impl` for each form.
pub struct References<const LEFT: bool, const RIGHT: bool>;

/// An operator with its operands, of which only the types matter. `B` is `()` if there is one operand.
///
/// `F` is the form that the call spells. A name may hide a reference, so the others are tried after it.
pub struct Operands<O, F, A, B, const COUNT: usize>(pub O, pub F, pub A, pub B);

type EveryForm =
    (References<false, false>, (References<true, true>, (References<true, false>, (References<false, true>, ()))));

/// The search for a user's operator, in the forms of the list `L`. Each `Deref` drops one that has no `impl`.
pub struct Forms<O, L, A, B, const COUNT: usize>(PhantomData<(O, L, A, B)>);

impl<O, F, A, B, const COUNT: usize> Deref for Operands<O, F, A, B, COUNT> {
    type Target = Forms<O, (F, EveryForm), A, B, COUNT>;

    #[inline(always)]
    fn deref(&self) -> &Self::Target {
        &Forms(PhantomData)
    }
}

impl<O, F, L, A, B, const COUNT: usize> Deref for Forms<O, (F, L), A, B, COUNT> {
    type Target = Forms<O, L, A, B, COUNT>;

    #[inline(always)]
    fn deref(&self) -> &Self::Target {
        &Forms(PhantomData)
    }
}

impl<O, F, L, A: Overload<(O, F), B>, B: Data, const COUNT: usize> Forms<O, (F, L), A, B, COUNT> {
    #[inline(always)]
    pub fn operator(&self, _: Site) -> Overloaded<(O, F), A, B, COUNT> {
        Overloaded(PhantomData)
    }
}

impl<O, A, B, const COUNT: usize> Forms<O, (), A, B, COUNT> {
    /// No form has an `impl`, which the call then reports.
    #[inline(always)]
    pub fn operator(&self, _: Site) -> Overloaded<O, A, B, COUNT> {
        Overloaded(PhantomData)
    }
}

macro_rules! built_in {
    ($this:ident, $mask:ident, $cursor:ident: $($($name:ident)+: $rest:tt)+) => {
        $($(built_in!(@one $this, $mask, $cursor, $name $rest);)+)+
    };
    (
        @one $this:ident, $mask:ident, $cursor:ident, $name:ident
        { $count:literal, <T $(, $other:ident)?> $second:ty, $operands:tt where $bounds:tt $pixel:expr; $block:expr }
    ) => {
        impl<F, T: Primitive $(, $other)?> Operands<operator::$name, F, T, $second, $count> {
            #[inline(always)]
            pub fn operator(self, site: Site) -> BuiltIn<operator::$name, T, $second> {
                BuiltIn(site, PhantomData)
            }
        }

        impl<T: Data $(, $other: Data)?> BuiltIn<operator::$name, T, $second> {
            callee!($this, $mask, stride, $cursor: $operands -> T where $bounds { $pixel; $block });
        }
    };
}

built_in! {
    self, mask, cursor:
    Add AddAssign: { 2, <T> T, (a: T, b: T) where [T: Width + Arithmetic<T>]
        ops::add(*a, *b); vector::add(a.varying(), b.varying()) }
    Sub SubAssign: { 2, <T> T, (a: T, b: T) where [T: Width + Arithmetic<T>]
        ops::sub(*a, *b); vector::sub(a.varying(), b.varying()) }
    Mul MulAssign: { 2, <T> T, (a: T, b: T) where [T: Width + Arithmetic<T>]
        ops::mul(*a, *b); vector::mul(a.varying(), b.varying()) }
    Div DivAssign: { 2, <T> T, (a: T, b: T) where [T: Width + Arithmetic<T>]
        ops::div(*a, *b, self.0, cursor); vector::div(a.varying(), b, mask, cursor) }
    Rem RemAssign: { 2, <T> T, (a: T, b: T) where [T: Width + Arithmetic<T>]
        ops::rem(*a, *b, self.0, cursor); vector::rem(a.varying(), b, mask, cursor) }
    Neg: { 1, <T> (), (a: T) where [T: Width + Arithmetic<T>] ops::neg(*a); vector::neg(a.varying()) }
    Not: { 1, <T> (), (a: T) where [T: Not<Output = T>] ops::not(*a); vector::not(a.varying()) }
    BitAnd BitAndAssign: { 2, <T> T, (a: T, b: T) where [T: BitAnd<Output = T>]
        ops::and(*a, *b); vector::and(a.varying(), b.varying()) }
    BitOr BitOrAssign: { 2, <T> T, (a: T, b: T) where [T: BitOr<Output = T>]
        ops::or(*a, *b); vector::or(a.varying(), b.varying()) }
    BitXor BitXorAssign: { 2, <T> T, (a: T, b: T) where [T: BitXor<Output = T>]
        ops::xor(*a, *b); vector::xor(a.varying(), b.varying()) }
    Shl ShlAssign: { 2, <T, U> U, (a: T, b: U) where [T: Width + Integer<T>, U: Cast]
        ops::shl(*a, *b); vector::shl(a.varying(), b) }
    Shr ShrAssign: { 2, <T, U> U, (a: T, b: U) where [T: Width + Integer<T>, U: Cast]
        ops::shr(*a, *b); vector::shr(a.varying(), b) }
}

/// Whichever side of `from` or `into` may be of a user's type.
pub struct Converting<T>(pub PhantomData<T>);

impl<T> Converting<T> {
    #[inline(always)]
    pub fn value(_: T) -> Self {
        Converting(PhantomData)
    }
}

impl<T: Derived> Converting<T> {
    #[inline(always)]
    pub fn conversion<A, B>(self) -> Conversion<A, B> {
        Conversion(PhantomData)
    }

    #[inline(always)]
    pub fn inferred_conversion<A, B>(self) -> Conversion<A, B> {
        Conversion(PhantomData)
    }

    #[inline(always)]
    pub fn conversion_to<A>(self) -> Conversion<A, T> {
        Conversion(PhantomData)
    }
}

pub trait BuiltInConversion<T>: Sized {
    #[inline(always)]
    fn conversion_to<A>(self) -> BuiltIn<operator::From, A, T> {
        self.conversion()
    }

    #[inline(always)]
    fn inferred_conversion<A, B>(self) -> Inferred<A, B> {
        Inferred(PhantomData)
    }

    #[inline(always)]
    fn conversion<A, B>(self) -> BuiltIn<operator::From, A, B> {
        BuiltIn(("", 0), PhantomData)
    }
}

impl<T> BuiltInConversion<T> for Converting<T> {}

impl<A: Data, B: Data> BuiltIn<operator::From, A, B> {
    callee!(self, mask, stride, cursor: (a: A) -> B where [A: Into<B>] { ops::convert(*a); vector::convert(a.varying()) });
}

/// The callee for a user's `From`. Its result has the type `B`, from which rustc learns which `From` is meant.
pub struct Conversion<A, B>(PhantomData<(A, B)>);

impl<A: Overload<operator::From, B>, B: Data> Described for Conversion<A, B> {
    const CODE: &'static Code = A::CODE;
}

impl<A: Data, B: Data> Conversion<A, B> {
    callee!(self, mask, stride, cursor: (a: A) -> B where [A: Overload<operator::From, B, Output = B>] {
        // SAFETY: the caller's condition is the same.
        unsafe { A::pixel(cursor, a, &B::BLANK) };
        // SAFETY: the caller's condition is the same.
        unsafe { A::block(mask, stride, cursor, a, Shared(&B::BLANK)) }
    });
}

/// The callee for `into` of a plain value, whose result alone shows if a user's `From` is meant.
pub struct Inferred<A, B>(PhantomData<(A, B)>);

/// Such a value, if it can become a `B`.
#[diagnostic::on_unimplemented(
    message = "kernels cannot convert a `{Self}` into a `{B}`",
    label = "put `#[helper]` on the `impl` block that defines it"
)]
pub trait Becomes<B: Data>: Data {
    const CODE: &'static Code;
    unsafe fn pixel<const EXACT: bool>(cursor: &mut Cursor<EXACT>, a: &Self) -> B;
    unsafe fn block<S: Simd, const STRIDE: usize>(
        mask: Mask<S>,
        stride: Stride<STRIDE>,
        cursor: &mut Cursor<false>,
        a: impl Operand<Self, S>,
    ) -> Varying<B, S>;
}

macro_rules! becomes {
    ($([$($generic:tt)+] $ty:ty, by $callee:ty = $value:expr;)+) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($generic)+> Becomes<$ty> for A {
            const CODE: &'static Code = <$callee>::CODE;

            #[inline(always)]
            unsafe fn pixel<const EXACT: bool>(cursor: &mut Cursor<EXACT>, a: &A) -> $ty {
                let callee: $callee = $value;
                // SAFETY: the caller's condition is the same.
                unsafe { callee.__hcv_pixel(cursor, a) }
            }

            #[inline(always)]
            unsafe fn block<S: Simd, const STRIDE: usize>(
                mask: Mask<S>,
                stride: Stride<STRIDE>,
                cursor: &mut Cursor<false>,
                a: impl Operand<A, S>,
            ) -> Varying<$ty, S> {
                let callee: $callee = $value;
                // SAFETY: the caller's condition is the same.
                unsafe { callee.__hcv_block(mask, stride, cursor, a) }
            }
        }
    )+};
    (primitives: $($ty:ty)+) => {
        becomes!($([A: Data + Into<$ty>] $ty, by BuiltIn<operator::From, A, $ty> = BuiltIn(("", 0), PhantomData);)+);
    };
}
becomes!(primitives: u8 i8 u16 i16 u32 i32 u64 i64 usize isize f32 f64 bool);
becomes!([A: Overload<operator::From, B, Output = B>, B: Data + Derived] B, by Conversion<A, B> = Conversion(PhantomData););

impl<A: Becomes<B>, B: Data> Described for Inferred<A, B> {
    const CODE: &'static Code = A::CODE;
}

impl<A: Data, B: Data> Inferred<A, B> {
    callee!(self, mask, stride, cursor: (a: A) -> B where [A: Becomes<B>] {
        // SAFETY: the caller's condition is the same.
        unsafe { A::pixel(cursor, a) };
        // SAFETY: the caller's condition is the same.
        unsafe { A::block(mask, stride, cursor, a) }
    });
}

/// The callee for a method such as `abs`, if the receiver's type has no helper of that name.
///
/// Generated code spells out both meanings, as below. Only one runs, and the other need only pass rustc's checks.
///
/// ```text
/// if callee.is_built_in() { callee.keep(abs(callee.pass(v, 0f32))) } else { callee.__hcv_pixel(cursor, &v) }
/// ```
#[derive(Clone, Copy)]
pub struct NumbersMethod<const OPERANDS: usize>;

impl<const OPERANDS: usize> Described for NumbersMethod<OPERANDS> {
    const CODE: &'static Code = Code::BUILT_IN;
}

impl<const OPERANDS: usize> Helper for NumbersMethod<OPERANDS> {
    type Callee = Self;
    const CALLEE: Self = NumbersMethod;
}

impl<const OPERANDS: usize> NumbersMethod<OPERANDS> {
    #[inline(always)]
    pub fn is_built_in(self) -> bool {
        true
    }

    #[inline(always)]
    pub fn pass<T, Sample>(self, operand: T, _: Sample) -> T {
        operand
    }

    #[inline(always)]
    pub fn keep<R>(self, result: R) -> R {
        result
    }
}

macro_rules! never_called {
    ($($count:literal: $($operand:ident $ty:ident),+;)+) => {$(
        impl NumbersMethod<$count> {
            callee!(self, mask, stride, cursor: [R: Data, $($ty: Data),+] ($($operand: $ty),+) -> R { unreachable!(); unreachable!() });
        }
    )+};
}
never_called!(1: a A; 2: a A, b B; 3: a A, b B, c C;);

/// What any other callee does in the place of a `NumbersMethod`.
pub trait UsersMethod: Sized {
    #[inline(always)]
    #[allow(clippy::wrong_self_convention, reason = "it has the receiver of `NumbersMethod::is_built_in`")]
    fn is_built_in(self) -> bool {
        false
    }

    #[inline(always)]
    fn pass<T, Sample>(self, _: T, sample: Sample) -> Sample {
        sample
    }

    #[inline(always)]
    fn keep<T, R>(self, _: T) -> R {
        unreachable!()
    }
}

impl<H: Helper> UsersMethod for H {}

/// The callee for `Default::default()`. A device gets the value as a constant, so any `impl` of it will do.
pub struct DefaultOf<T>(pub PhantomData<T>);

impl<T: Data + Default> DefaultOf<T> {
    #[inline(always)]
    pub unsafe fn __hcv_pixel<const EXACT: bool>(self, _: &mut Cursor<EXACT>) -> T {
        T::default()
    }
}

impl<T: Data + Default> Described for DefaultOf<T> {
    const CODE: &'static Code = &Code {
        name: "default",
        function: &Function {
            parameters: &[],
            result: 0,
            names: &[],
            body: &[Stmt::Let(0, Value::Load(Place { root: Root::Constant(0), steps: &[] }))],
        },
        types: &[T::TY],
        constants: |out| out.push(Datum::of(T::default())),
        ..*Code::BUILT_IN
    };
}
