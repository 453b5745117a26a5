use hcv_macros::helper;

use super::constants::*;
use super::exponential::{exp_curvature_f32, exp_curvature_f64, reduce_by_ln_2_f32, reduce_by_ln_2_f64};
use super::logarithm::{ln_1p_doubled_f32, ln_1p_doubled_f64};

/// Beyond this, adding 1 changes nothing, and asinh x and acosh x are both ln 2x.
const HUGE_F32: f32 = 4.0 / f32::EPSILON;

#[helper]
pub fn sinh_f32(x: f32) -> f32 {
    let (rising, falling, sinh_r, cosh_r_m1) = hyperbolic_parts_f32(x.abs());
    let difference = rising - falling;
    let half = (rising + falling).mul_add(sinh_r, difference.mul_add(cosh_r_m1, difference));
    if x.abs() < f32::EPSILON { x } else { (2.0 * half).copysign(x) }
}

#[helper]
pub fn cosh_f32(x: f32) -> f32 {
    let (rising, falling, sinh_r, cosh_r_m1) = hyperbolic_parts_f32(x.abs());
    let sum = rising + falling;
    2.0 * ((rising - falling).mul_add(sinh_r, sum * cosh_r_m1) + sum)
}

#[helper]
pub fn tanh_f32(x: f32) -> f32 {
    let twice = 2.0 * x.abs();
    let (rounded, r) = reduce_by_ln_2_f32(if twice > 20.0 { 20.0 } else { twice });
    let scale = f32::from_bits(rounded.to_bits() << 23);
    let exp_m1 = scale.mul_add(exp_curvature_f32(r).mul_add(r * r, r), scale - 1.0);
    (exp_m1 / (exp_m1 + 2.0)).copysign(x)
}

#[helper]
pub fn asinh_f32(x: f32) -> f32 {
    let a = x.abs();
    let excess = a.mul_add(a / (1.0 + a.mul_add(a, 1.0).sqrt()), a);
    let (argument, doublings) = if a > HUGE_F32 { (a, 1.0) } else { (excess, 0.0) };
    if a < f32::INFINITY { ln_1p_doubled_f32(argument, doublings).copysign(x) } else { x }
}

#[helper]
pub fn acosh_f32(x: f32) -> f32 {
    let t = x - 1.0;
    let excess = t + t.mul_add(t, t + t).sqrt();
    let (argument, doublings) = if x > HUGE_F32 { (x, 1.0) } else { (excess, 0.0) };
    let y = if x < f32::INFINITY { ln_1p_doubled_f32(argument, doublings) } else { x };
    if x < 1.0 { f32::NAN } else { y }
}

#[helper]
pub fn atanh_f32(x: f32) -> f32 {
    let a = x.abs();
    // (1 + a) / (1 - a) - 1, arranged so that the division's error fades for small a.
    let excess = 2.0 * a.mul_add(a / (1.0 - a), a);
    let special = if a == 1.0 { f32::INFINITY } else { f32::NAN };
    let y = if a < 1.0 { 0.5 * ln_1p_doubled_f32(excess, 0.0) } else { special };
    y.copysign(x)
}

/// Writes x >= 0 as n ln 2 + r, and returns 2^n / 4, 2^-n / 4, sinh r and cosh r - 1. Quarters stay finite for as long
/// as sinh x and cosh x do.
#[helper]
fn hyperbolic_parts_f32(x: f32) -> (f32, f32, f32, f32) {
    let (rounded, r) = reduce_by_ln_2_f32(if x > 89.5 { 89.5 } else { x });
    let rising = f32::from_bits(rounded.to_bits().wrapping_sub(2) << 23);
    // The falling term is negligible long before it leaves the normal range.
    let capped = if rising > HUGE_F32 { HUGE_F32 } else { rising };
    let falling = f32::from_bits((2 * ONE_BITS_F32 - (4 << 23)).wrapping_sub(capped.to_bits()));
    let z = r * r;
    // (sinh r - r) / r³ in z, on |r| <= ln 2 / 2.
    let p = z.mul_add(1.997_410_4e-4, 0.008_333_175);
    let p = p.mul_add(z, 0.166_666_67);
    let sinh_r = p.mul_add(r * z, r);
    // (cosh r - 1) / r² likewise.
    let p = z.mul_add(0.001_393_542_6, 0.041_666_46);
    let p = p.mul_add(z, 0.5);
    (rising, falling, sinh_r, p * z)
}

/// Beyond this, adding 1 changes nothing, and asinh x and acosh x are both ln 2x.
const HUGE_F64: f64 = 4.0 / f64::EPSILON;

#[helper]
pub fn sinh_f64(x: f64) -> f64 {
    let (rising, falling, sinh_r, cosh_r_m1) = hyperbolic_parts_f64(x.abs());
    let difference = rising - falling;
    let half = (rising + falling).mul_add(sinh_r, difference.mul_add(cosh_r_m1, difference));
    if x.abs() < f64::EPSILON { x } else { (2.0 * half).copysign(x) }
}

#[helper]
pub fn cosh_f64(x: f64) -> f64 {
    let (rising, falling, sinh_r, cosh_r_m1) = hyperbolic_parts_f64(x.abs());
    let sum = rising + falling;
    2.0 * ((rising - falling).mul_add(sinh_r, sum * cosh_r_m1) + sum)
}

#[helper]
pub fn tanh_f64(x: f64) -> f64 {
    let twice = 2.0 * x.abs();
    let (rounded, r) = reduce_by_ln_2_f64(if twice > 40.0 { 40.0 } else { twice });
    let scale = f64::from_bits(rounded.to_bits() << 52);
    let exp_m1 = scale.mul_add(exp_curvature_f64(r).mul_add(r * r, r), scale - 1.0);
    (exp_m1 / (exp_m1 + 2.0)).copysign(x)
}

#[helper]
pub fn asinh_f64(x: f64) -> f64 {
    let a = x.abs();
    let excess = a.mul_add(a / (1.0 + a.mul_add(a, 1.0).sqrt()), a);
    let (argument, doublings) = if a > HUGE_F64 { (a, 1.0) } else { (excess, 0.0) };
    if a < f64::INFINITY { ln_1p_doubled_f64(argument, doublings).copysign(x) } else { x }
}

#[helper]
pub fn acosh_f64(x: f64) -> f64 {
    let t = x - 1.0;
    let excess = t + t.mul_add(t, t + t).sqrt();
    let (argument, doublings) = if x > HUGE_F64 { (x, 1.0) } else { (excess, 0.0) };
    let y = if x < f64::INFINITY { ln_1p_doubled_f64(argument, doublings) } else { x };
    if x < 1.0 { f64::NAN } else { y }
}

#[helper]
pub fn atanh_f64(x: f64) -> f64 {
    let a = x.abs();
    // (1 + a) / (1 - a) - 1, arranged so that the division's error fades for small a.
    let excess = 2.0 * a.mul_add(a / (1.0 - a), a);
    let special = if a == 1.0 { f64::INFINITY } else { f64::NAN };
    let y = if a < 1.0 { 0.5 * ln_1p_doubled_f64(excess, 0.0) } else { special };
    y.copysign(x)
}

/// Writes x >= 0 as n ln 2 + r, and returns 2^n / 4, 2^-n / 4, sinh r and cosh r - 1. Quarters stay finite for as long
/// as sinh x and cosh x do.
#[helper]
fn hyperbolic_parts_f64(x: f64) -> (f64, f64, f64, f64) {
    let (rounded, r) = reduce_by_ln_2_f64(if x > 710.6 { 710.6 } else { x });
    let rising = f64::from_bits(rounded.to_bits().wrapping_sub(2) << 52);
    // The falling term is negligible long before it leaves the normal range.
    let capped = if rising > HUGE_F64 { HUGE_F64 } else { rising };
    let falling = f64::from_bits((2 * ONE_BITS_F64 - (4 << 52)).wrapping_sub(capped.to_bits()));
    let z = r * r;
    // (sinh r - r) / r³ in z, on |r| <= ln 2 / 2.
    let p = z.mul_add(2.510_927_314_614_777e-8, 2.755_724_356_499_231e-6);
    let p = p.mul_add(z, 1.984_126_988_673_196_4e-4);
    let p = p.mul_add(z, 0.008_333_333_333_321_405);
    let p = p.mul_add(z, 0.166_666_666_666_666_77);
    let sinh_r = p.mul_add(r * z, r);
    // (cosh r - 1) / r² likewise.
    let p = z.mul_add(2.763_179_257_954_560_7e-7, 2.480_148_854_772_414_2e-5);
    let p = p.mul_add(z, 0.001_388_888_894_832_501_7);
    let p = p.mul_add(z, 0.041_666_666_666_510_54);
    let p = p.mul_add(z, 0.500_000_000_000_001_3);
    (rising, falling, sinh_r, p * z)
}
