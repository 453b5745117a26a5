//! The elementary functions that kernels call in place of the standard library's.
//!
//! They are written in the kernel language, from operations that IEEE 754 defines exactly, so every device gives the
//! same bits. Each is within 4 ULP of the true value over its whole range and has C99's special cases.
//!
//! SIMD lanes run both sides of every `if`, so the code selects rather than branches, and no input may overflow an
//! integer or leave a table on the side that is discarded. Clamps are written `if x < c { c } else { x }`, which is one
//! instruction and lets NaN through. Polynomials are minimax fits, weighted by their effect on the result.

#[cfg(test)]
mod accuracy;
mod constants;
mod exponential;
mod hyperbolic;
mod inverse_trigonometric;
mod logarithm;
mod power;
mod roots;
mod trigonometric;
mod wide_reduction;

pub(crate) use exponential::{exp_f32, exp_f64, exp_m1_f32, exp_m1_f64, exp2_f32, exp2_f64};
pub(crate) use hyperbolic::{
    acosh_f32, acosh_f64, asinh_f32, asinh_f64, atanh_f32, atanh_f64, cosh_f32, cosh_f64, sinh_f32, sinh_f64, tanh_f32,
    tanh_f64,
};
pub(crate) use inverse_trigonometric::{
    acos_f32, acos_f64, asin_f32, asin_f64, atan_f32, atan_f64, atan2_f32, atan2_f64,
};
pub(crate) use logarithm::{
    ln_1p_f32, ln_1p_f64, ln_f32, ln_f64, log_f32, log_f64, log2_f32, log2_f64, log10_f32, log10_f64,
};
pub(crate) use power::{powf_f32, powf_f64};
pub(crate) use roots::{cbrt_f32, cbrt_f64, hypot_f32, hypot_f64};
pub(crate) use trigonometric::{
    NEAR_F32, NEAR_F64, cos_f32, cos_f64, cos_near_f32, cos_near_f64, sin_f32, sin_f64, sin_near_f32, sin_near_f64,
    tan_f32, tan_f64, tan_near_f32, tan_near_f64,
};
