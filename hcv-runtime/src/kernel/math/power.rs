use hcv_macros::helper;

use super::constants::*;
use super::exponential::{exp_of_sum_f32, exp_of_sum_f64};
use super::logarithm::{ln_extended_f32, ln_extended_f64, split_normal_f32};

/// With these limits, the power of a base that is not zero stays a normal number.
const LARGEST_SMALL_POWER: f32 = 4.0;
const LARGEST_MODERATE_BASE: f32 = (1 << 30) as f32;

#[helper]
pub fn powf_f32(x: f32, y: f32) -> f32 {
    // Whole powers and square roots take the long way, which is exact wherever their results can be.
    let is_small = (y.abs() < LARGEST_SMALL_POWER) & ((y + y).trunc() != y + y);
    let is_moderate = ((x > 1.0 / LARGEST_MODERATE_BASE) & (x < LARGEST_MODERATE_BASE)) | (x == 0.0);
    if is_small & is_moderate { small_power_f32(x, y) } else { any_power_f32(x, y) }
}

/// What a gamma curve needs. A small power magnifies the logarithm's error so little that a plain float holds it.
#[allow(clippy::approx_constant, reason = "a fitted coefficient, not log2 e")]
#[helper]
fn small_power_f32(x: f32, y: f32) -> f32 {
    let (k, f) = split_normal_f32(x);
    // log2(1 + f) / f on √½ <= 1 + f <= √2.
    let p = f.mul_add(0.125_507, -0.209_959_8);
    let p = p.mul_add(f, 0.217_156_72);
    let p = p.mul_add(f, -0.238_569_69);
    let p = p.mul_add(f, 0.287_694_84);
    let p = p.mul_add(f, -0.360_719_08);
    let p = p.mul_add(f, 0.480_920_43);
    let p = p.mul_add(f, -0.721_347_15);
    let logarithm = p.mul_add(f, 1.442_694_9) * f;

    let whole = y * k as f32;
    let rounded = y.mul_add(logarithm, whole) + EXPONENT_ROUNDER_F32;
    let r = y.mul_add(logarithm, whole - (rounded - EXPONENT_ROUNDER_F32)) + y.mul_add(k as f32, -whole);
    // (2^r - 1) / r on |r| <= 1/2.
    let q = r.mul_add(0.000_153_264_73, 0.001_339_080_7);
    let q = q.mul_add(r, 0.009_618_506);
    let q = q.mul_add(r, 0.055_503_6);
    let q = q.mul_add(r, 0.240_226_48);
    let power = q.mul_add(r, LN_2_F32).mul_add(r, 1.0) * f32::from_bits(rounded.to_bits() << 23);
    let of_zero = if y > 0.0 { 0.0 } else { f32::INFINITY };
    if x == 0.0 { of_zero } else { power }
}

#[helper]
fn any_power_f32(x: f32, y: f32) -> f32 {
    // The result's relative error is the absolute error of y ln x, so that product needs extra bits.
    let base = x.abs();
    let (ln_high, ln_low) = ln_extended_f32(base);
    let ln_high = if base < f32::INFINITY { ln_high } else { base };
    let ln_high = if base == 0.0 { f32::NEG_INFINITY } else { ln_high };
    let high = y * ln_high;
    let low = y.mul_add(ln_low, y.mul_add(ln_high, -high));
    let magnitude = if base == 1.0 || y == 0.0 { 1.0 } else { exp_of_sum_f32(high, low) };

    let half = 0.5 * y;
    if y.trunc() == y {
        if half.trunc() == half { magnitude } else { magnitude.copysign(x) }
    } else if x < 0.0 && base < f32::INFINITY {
        f32::NAN
    } else {
        magnitude
    }
}

#[helper]
pub fn powf_f64(x: f64, y: f64) -> f64 {
    // The result's relative error is the absolute error of y ln x, so that product needs extra bits.
    let base = x.abs();
    let (ln_high, ln_low) = ln_extended_f64(base);
    let ln_high = if base < f64::INFINITY { ln_high } else { base };
    let ln_high = if base == 0.0 { f64::NEG_INFINITY } else { ln_high };
    let high = y * ln_high;
    let low = y.mul_add(ln_low, y.mul_add(ln_high, -high));
    let magnitude = if base == 1.0 || y == 0.0 { 1.0 } else { exp_of_sum_f64(high, low) };

    let half = 0.5 * y;
    if y.trunc() == y {
        if half.trunc() == half { magnitude } else { magnitude.copysign(x) }
    } else if x < 0.0 && base < f64::INFINITY {
        f64::NAN
    } else {
        magnitude
    }
}
