//! The float methods whose results Rust leaves open, as the language fixes them.

use hcv::__private::{ops, testing::CURSOR};

macro_rules! fixed {
    ($(fn $name:ident($($operand:ident: $ty:ty),*) -> $result:ty = |$this:ident| $body:expr;)+) => {
        pub trait Fixed: Sized {
            $(fn $name(self $(, $operand: $ty)*) -> $result;)+
        }
        impl Fixed for f32 {
            $(fn $name(self $(, $operand: $ty)*) -> $result { let $this = self; $body })+
        }
        impl Fixed for f64 {
            $(fn $name(self $(, $operand: $ty)*) -> $result { let $this = self; $body })+
        }
    };
}

fixed! {
    fn fixed_min(b: Self) -> Self = |a| if a.is_nan() || (!b.is_nan() && b.total_cmp(&a).is_lt()) { b } else { a };
    fn fixed_max(b: Self) -> Self = |a| if a.is_nan() || (!b.is_nan() && b.total_cmp(&a).is_gt()) { b } else { a };
    fn fixed_powi(n: i32) -> Self = |a| ops::powi(a, n);
    fn fixed_exp() -> Self = |a| ops::exp(a);
    fn fixed_exp2() -> Self = |a| ops::exp2(a);
    fn fixed_exp_m1() -> Self = |a| ops::exp_m1(a);
    fn fixed_ln() -> Self = |a| ops::ln(a);
    fn fixed_ln_1p() -> Self = |a| ops::ln_1p(a);
    fn fixed_log(b: Self) -> Self = |a| ops::log(a, b);
    fn fixed_log2() -> Self = |a| ops::log2(a);
    fn fixed_log10() -> Self = |a| ops::log10(a);
    fn fixed_powf(b: Self) -> Self = |a| ops::powf(a, b);
    fn fixed_cbrt() -> Self = |a| ops::cbrt(a);
    fn fixed_hypot(b: Self) -> Self = |a| ops::hypot(a, b);
    fn fixed_sin() -> Self = |a| ops::sin(a, ("", 0), &mut { CURSOR });
    fn fixed_cos() -> Self = |a| ops::cos(a, ("", 0), &mut { CURSOR });
    fn fixed_sin_cos() -> (Self, Self) = |a| (a.fixed_sin(), a.fixed_cos());
    fn fixed_tan() -> Self = |a| ops::tan(a, ("", 0), &mut { CURSOR });
    fn fixed_asin() -> Self = |a| ops::asin(a);
    fn fixed_acos() -> Self = |a| ops::acos(a);
    fn fixed_atan() -> Self = |a| ops::atan(a);
    fn fixed_atan2(b: Self) -> Self = |a| ops::atan2(a, b);
    fn fixed_sinh() -> Self = |a| ops::sinh(a);
    fn fixed_cosh() -> Self = |a| ops::cosh(a);
    fn fixed_tanh() -> Self = |a| ops::tanh(a);
    fn fixed_asinh() -> Self = |a| ops::asinh(a);
    fn fixed_acosh() -> Self = |a| ops::acosh(a);
    fn fixed_atanh() -> Self = |a| ops::atanh(a);
}
