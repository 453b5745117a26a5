use hcv_macros::helper;

use super::exponential::{exp_of_sum_f32, exp_of_sum_f64};
use super::logarithm::{ln_extended_f32, ln_extended_f64};

#[helper]
pub fn powf_f32(x: f32, y: f32) -> f32 {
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
