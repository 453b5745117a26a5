//! Float operations, with every result that Rust leaves open fixed.

use super::{Arithmetic, Cursor, Sign, Site, Unsigned, Width, family};
use crate::kernel::code::{Code, Described, Helper};
use crate::kernel::ir::Op;
use crate::kernel::math;

family!(impl Arithmetic for f32 f64 => {
    fn hcv_add(a: T, b: T) -> T { a + b }
    fn hcv_sub(a: T, b: T) -> T { a - b }
    fn hcv_mul(a: T, b: T) -> T { a * b }
    fn hcv_neg(a: T) -> T { -a }
    // Equal operands differ at most in the sign of zero, which their bits then settle.
    fn hcv_min(a: T, b: T) -> T {
        let lesser = if a < b { a } else { b };
        let lesser = if b.is_nan() { a } else { lesser };
        if a == b { T::from_bits(a.to_bits() | b.to_bits()) } else { lesser }
    }
    fn hcv_max(a: T, b: T) -> T {
        let greater = if a > b { a } else { b };
        let greater = if b.is_nan() { a } else { greater };
        if a == b { T::from_bits(a.to_bits() & b.to_bits()) } else { greater }
    }
    fn hcv_midpoint(a: T, b: T) -> T {
        let sum = a + b;
        if sum.is_finite() { sum * 0.5 } else { a * 0.5 + b * 0.5 }
    }
    fn hcv_fast_mul_add(a: T, b: T, c: T) -> T { a.mul_add(b, c) }
    fn hcv_div<E>(a: T, b: T, _: Site, _: &mut Cursor<E>) -> T { a / b }
    fn hcv_rem<E>(a: T, b: T, _: Site, _: &mut Cursor<E>) -> T { a % b }
    fn hcv_div_euclid<E>(a: T, b: T, _: Site, _: &mut Cursor<E>) -> T { a.div_euclid(b) }
    fn hcv_rem_euclid<E>(a: T, b: T, _: Site, _: &mut Cursor<E>) -> T { a.rem_euclid(b) }
});

family!(impl Sign for f32 f64 => {
    fn abs(a: T) -> T { a.abs() }
    fn signum(a: T) -> T { a.signum() }
});

family!(Float for f32 f64 => {
    fn mul_add(a: T, b: T, c: T) -> T { a.mul_add(b, c) }
    fn sqrt(a: T) -> T { a.sqrt() }
    fn recip(a: T) -> T { 1.0 / a }
    fn floor(a: T) -> T { a.floor() }
    fn ceil(a: T) -> T { a.ceil() }
    fn trunc(a: T) -> T { a.trunc() }
    fn fract(a: T) -> T { a.fract() }
    fn round(a: T) -> T { a.round() }
    fn round_ties_even(a: T) -> T { a.round_ties_even() }
    fn copysign(a: T, sign: T) -> T { a.copysign(sign) }
    fn to_degrees(a: T) -> T { a * T::to_degrees(1.0) }
    fn to_radians(a: T) -> T { a * T::to_radians(1.0) }
    fn to_bits(a: T) -> Unsigned<T> { a.to_bits() }
    fn from_bits(bits: Unsigned<T>) -> T { T::from_bits(bits) }
    fn is_nan(a: T) -> bool { a.is_nan() }
    fn is_finite(a: T) -> bool { a.is_finite() }
    fn is_infinite(a: T) -> bool { a.is_infinite() }
    fn is_normal(a: T) -> bool { a.is_normal() }
    fn is_sign_negative(a: T) -> bool { a.is_sign_negative() }
    fn is_sign_positive(a: T) -> bool { a.is_sign_positive() }
    fn powi(a: T, power: i32) -> T {
        let (mut product, mut square, mut rest) = (1.0, a, power.unsigned_abs());
        while rest != 0 {
            product = if rest & 1 == 1 { product * square } else { product };
            (square, rest) = (square * square, rest >> 1);
        }
        if power < 0 { 1.0 / product } else { product }
    }
});

/// Calls one of the math helpers, none of which can fault.
macro_rules! call {
    ($helper:ident($($operand:ident),+)) => {
        // SAFETY: they read no window or table, so the cursor's position does not matter.
        unsafe { <math::$helper as Helper>::CALLEE.__hcv_pixel(&mut { Cursor::<false>::START }, $(&$operand),+) }
    };
}

/// As `call`, for vectors.
macro_rules! call_block {
    ($float:ty, $helper:ident($($operand:ident),+)) => {{
        let (helper, cursor) = (<math::$helper as Helper>::CALLEE, &mut { Cursor::START });
        // SAFETY: as in `call`.
        unsafe { helper.__hcv_block(vector::splat::<_, S>(true), Stride::<1>, cursor, $(&$operand.retype::<$float>()),+) }.retype()
    }};
}

/// The wide argument reduction would cost every lane, so vector code leaves huge angles to the exact form.
macro_rules! periodic {
    ($a:ident, $cursor:ident, $limit:ident, $near:ident, $full:ident) => {{
        if E {
            return call!($full($a));
        }
        $cursor.trouble |= $a.abs() >= math::$limit;
        call!($near($a))
    }};
}

macro_rules! math {
    (
        $($op:ident $name:ident($($operand:ident)+) $single:ident $double:ident;)+
        @periodic
        $($wave_op:ident $wave:ident $wave_single:ident $near_single:ident $wave_double:ident $near_double:ident;)+
    ) => {
        family!(Math {
            $(fn $name($($operand: T),+) -> T;)+
            $(fn $wave<E>(a: T, site: Site, cursor: &mut Cursor<E>) -> T;)+
        });
        family!(impl Math for f32 => {
            $(fn $name($($operand: T),+) -> T { call!($single($($operand),+)) })+
            $(fn $wave<E>(a: T, _: Site, cursor: &mut Cursor<E>) -> T { periodic!(a, cursor, NEAR_F32, $near_single, $wave_single) })+
        });
        family!(impl Math for f64 => {
            $(fn $name($($operand: T),+) -> T { call!($double($($operand),+)) })+
            $(fn $wave<E>(a: T, _: Site, cursor: &mut Cursor<E>) -> T { periodic!(a, cursor, NEAR_F64, $near_double, $wave_double) })+
        });

        /// The same helpers' vector forms.
        pub mod vector_math {
            use super::*;
            use crate::kernel::data::Data;
            use crate::kernel::vector::ops::{self as vector, Stride};
            use crate::kernel::vector::{Mask, Simd, Varying, check};

            $(
                #[inline(always)]
                pub fn $name<T: Data + Width + Math<T>, S: Simd>($($operand: Varying<T, S>),+) -> Varying<T, S> {
                    if const { size_of::<T>() == 4 } {
                        call_block!(f32, $single($($operand),+))
                    } else {
                        call_block!(f64, $double($($operand),+))
                    }
                }
            )+
            $(
                #[inline(always)]
                pub fn $wave<T: Data + Width + Math<T>, S: Simd>(a: Varying<T, S>, mask: Mask<S>, cursor: &mut Cursor<false>) -> Varying<T, S> {
                    if const { size_of::<T>() == 4 } {
                        check(vector::ge(vector::abs(a.retype()), vector::splat(math::NEAR_F32)), mask, cursor);
                        call_block!(f32, $near_single(a))
                    } else {
                        check(vector::ge(vector::abs(a.retype()), vector::splat(math::NEAR_F64)), mask, cursor);
                        call_block!(f64, $near_double(a))
                    }
                }
            )+
        }

        /// The `f32` and `f64` helpers behind a math operation.
        pub(crate) fn math_code(op: Op) -> Option<[&'static Code; 2]> {
            match op {
                $(Op::$op => Some([math::$single::CODE, math::$double::CODE]),)+
                $(Op::$wave_op => Some([math::$wave_single::CODE, math::$wave_double::CODE]),)+
                _ => None,
            }
        }
    };
}
math! {
    Exp exp(a) exp_f32 exp_f64;
    Exp2 exp2(a) exp2_f32 exp2_f64;
    ExpM1 exp_m1(a) exp_m1_f32 exp_m1_f64;
    Ln ln(a) ln_f32 ln_f64;
    Log2 log2(a) log2_f32 log2_f64;
    Log10 log10(a) log10_f32 log10_f64;
    Ln1p ln_1p(a) ln_1p_f32 ln_1p_f64;
    Asin asin(a) asin_f32 asin_f64;
    Acos acos(a) acos_f32 acos_f64;
    Atan atan(a) atan_f32 atan_f64;
    Sinh sinh(a) sinh_f32 sinh_f64;
    Cosh cosh(a) cosh_f32 cosh_f64;
    Tanh tanh(a) tanh_f32 tanh_f64;
    Asinh asinh(a) asinh_f32 asinh_f64;
    Acosh acosh(a) acosh_f32 acosh_f64;
    Atanh atanh(a) atanh_f32 atanh_f64;
    Cbrt cbrt(a) cbrt_f32 cbrt_f64;
    Atan2 atan2(a b) atan2_f32 atan2_f64;
    Powf powf(a b) powf_f32 powf_f64;
    Hypot hypot(a b) hypot_f32 hypot_f64;
    Log log(a b) log_f32 log_f64;
    @periodic
    Sin sin sin_f32 sin_near_f32 sin_f64 sin_near_f64;
    Cos cos cos_f32 cos_near_f32 cos_f64 cos_near_f64;
    Tan tan tan_f32 tan_near_f32 tan_f64 tan_near_f64;
}
