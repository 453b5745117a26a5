use hcv_macros::helper;

use super::constants::*;

const EXP_ROUNDER: f32 = 8_409_727.0;
const EXP_STEP_UNITS: f32 = 103_041.0;
const EXP_UNIT: f32 = 1.345_381_3e-5;
const EXP_ROUNDER_UNITS: f32 = EXP_ROUNDER * EXP_STEP_UNITS;

/// Thirteen operations, with little of the 4 ULP to spare: after any change, run `hcv-bench accuracy exp`.
///
/// With x = 2n ln 2 + r, the result is the square of 2^n e^(r/2). That root is always a normal number, so the one
/// last product overflows and underflows as it should.
///
/// The reduction needs 2 ln 2 to more bits than a float has. `EXP_STEP_UNITS * EXP_UNIT` gives 36, and the first
/// factor is applied, exactly, by the operation that takes the rounder away. For that, `EXP_ROUNDER` is 127 modulo
/// 512 (the exponent's bias), and `EXP_ROUNDER_UNITS` is rounded by just one unit, which the polynomial makes up for.
#[helper]
pub fn exp_f32(x: f32) -> f32 {
    let x = if x < -170.0 { -170.0 } else { x };
    let x = if x > 170.0 { 170.0 } else { x };
    let rounded = x.mul_add(0.5 * LOG2_E_F32, EXP_ROUNDER);
    let units = rounded.mul_add(EXP_STEP_UNITS, -EXP_ROUNDER_UNITS);
    let r = units.mul_add(-EXP_UNIT, x);
    // e^((r - EXP_UNIT) / 2) on |r| <= ln 2. This nesting reaches degree 6 in five operations.
    let linear = r.mul_add(0.020_503_774, 0.207_986_95);
    let quadratic = linear.mul_add(r, -0.056_366_272);
    let cubic = quadratic.mul_add(linear, 0.624_121_7);
    let quintic = cubic.mul_add(quadratic, 0.534_515_26);
    let root = quintic.mul_add(r, 0.999_993_26) * f32::from_bits(rounded.to_bits() << 23);
    root * root
}

#[helper]
pub fn exp_f64(x: f64) -> f64 {
    exp_of_sum_f64(x, -0.0)
}

/// e^(high + low), where `low` is about a rounding error of `high`. It is ignored if `high` is far out of range.
#[helper]
pub(super) fn exp_of_sum_f32(high: f32, low: f32) -> f32 {
    let in_range = high.abs() < 150.0;
    let low = if in_range { low } else { -0.0 };
    let high = if high < -150.0 { -150.0 } else { high };
    let high = if high > 150.0 { 150.0 } else { high };
    let rounded = high.mul_add(LOG2_E_F32, SPLIT_ROUNDER_F32);
    let n = rounded - SPLIT_ROUNDER_F32;
    let r = n.mul_add(-LN_2_F32, high) + n.mul_add(-LN_2_LOW_F32, low);
    scale_in_two_steps_f32(exp_curvature_f32(r).mul_add(r, 1.0).mul_add(r, 1.0), rounded)
}

#[allow(clippy::approx_constant, reason = "a fitted coefficient, not ln 2")]
#[helper]
pub fn exp2_f32(x: f32) -> f32 {
    let x = if x < -220.0 { -220.0 } else { x };
    let x = if x > 220.0 { 220.0 } else { x };
    let rounded = x + SPLIT_ROUNDER_F32;
    let r = x - (rounded - SPLIT_ROUNDER_F32);
    // (2^r - 1) / r on |r| <= 1/2.
    let p = r.mul_add(0.001_326_940_6, 0.009_671_294);
    let p = p.mul_add(r, 0.055_507_112);
    let p = p.mul_add(r, 0.240_222_47);
    let p = p.mul_add(r, 0.693_147);
    scale_in_two_steps_f32(p.mul_add(r, 1.0), rounded)
}

#[helper]
pub fn exp_m1_f32(x: f32) -> f32 {
    let clamped = if x < -20.0 { -20.0 } else { x };
    let clamped = if clamped > 89.0 { 89.0 } else { clamped };
    let (rounded, r) = reduce_by_ln_2_f32(clamped);
    let reduced = exp_curvature_f32(r).mul_add(r * r, r);
    // 2^n itself overflows for the largest finite results.
    let half_scale = f32::from_bits(rounded.to_bits().wrapping_sub(1) << 23);
    let y = 2.0 * half_scale.mul_add(reduced, half_scale - 0.5);
    if x.abs() < f32::EPSILON / 4.0 { x } else { y }
}

/// Writes x as n ln 2 + r, and returns `(n + EXPONENT_ROUNDER_F32, r)`.
#[helper]
pub(super) fn reduce_by_ln_2_f32(x: f32) -> (f32, f32) {
    let rounded = x.mul_add(LOG2_E_F32, EXPONENT_ROUNDER_F32);
    let n = rounded - EXPONENT_ROUNDER_F32;
    (rounded, n.mul_add(-LN_2_LOW_F32, n.mul_add(-LN_2_F32, x)))
}

/// (e^r - 1 - r) / r² on |r| <= ln 2 / 2.
#[helper]
pub(super) fn exp_curvature_f32(r: f32) -> f32 {
    let p = r.mul_add(0.001_387_064_6, 0.008_366_259);
    let p = p.mul_add(r, 0.041_667_435);
    let p = p.mul_add(r, 0.166_665_46);
    p.mul_add(r, 0.499_999_97)
}

/// Its low bits hold twice the exponent's bias, once for each step of `scale_in_two_steps_f32`.
const SPLIT_ROUNDER_F32: f32 = EXPONENT_ROUNDER_F32 + 127.0;

/// x 2^n, given `n + SPLIT_ROUNDER_F32`. Two factors reach subnormal and infinite results with one rounding.
#[helper]
fn scale_in_two_steps_f32(x: f32, rounded: f32) -> f32 {
    let first = (rounded.to_bits() >> 1) << 23;
    let second = (rounded.to_bits() << 23).wrapping_sub(first);
    x * f32::from_bits(first) * f32::from_bits(second)
}

/// e^(high + low), where `low` is about a rounding error of `high`. It is ignored if `high` is far out of range.
#[helper]
pub(super) fn exp_of_sum_f64(high: f64, low: f64) -> f64 {
    let in_range = high.abs() < 1100.0;
    let low = if in_range { low } else { -0.0 };
    let high = if high < -1100.0 { -1100.0 } else { high };
    let high = if high > 1100.0 { 1100.0 } else { high };
    let rounded = high.mul_add(LOG2_E_F64, SPLIT_ROUNDER_F64);
    let n = rounded - SPLIT_ROUNDER_F64;
    let r = n.mul_add(-LN_2_F64, high) + n.mul_add(-LN_2_LOW_F64, low);
    scale_in_two_steps_f64(exp_curvature_f64(r).mul_add(r, 1.0).mul_add(r, 1.0), rounded)
}

#[helper]
pub fn exp2_f64(x: f64) -> f64 {
    let x = if x < -1600.0 { -1600.0 } else { x };
    let x = if x > 1600.0 { 1600.0 } else { x };
    let rounded = x + SPLIT_ROUNDER_F64;
    let r = x - (rounded - SPLIT_ROUNDER_F64);
    // (2^r - 1) / r on |r| <= 1/2.
    let p = r.mul_add(4.438_839_487_602_666_6e-10, 7.073_233_800_895_4e-9);
    let p = p.mul_add(r, 1.017_816_019_108_486_6e-7);
    let p = p.mul_add(r, 1.321_543_883_133_757_7e-6);
    let p = p.mul_add(r, 1.525_273_363_367_081_7e-5);
    let p = p.mul_add(r, 1.540_353_044_904_514_2e-4);
    let p = p.mul_add(r, 0.001_333_355_814_654_653_2);
    let p = p.mul_add(r, 0.009_618_129_107_601_599);
    let p = p.mul_add(r, 0.055_504_108_664_821_72);
    let p = p.mul_add(r, 0.240_226_506_959_101_08);
    let p = p.mul_add(r, LN_2_F64);
    scale_in_two_steps_f64(p.mul_add(r, 1.0), rounded)
}

#[helper]
pub fn exp_m1_f64(x: f64) -> f64 {
    let clamped = if x < -40.0 { -40.0 } else { x };
    let clamped = if clamped > 710.0 { 710.0 } else { clamped };
    let (rounded, r) = reduce_by_ln_2_f64(clamped);
    let reduced = exp_curvature_f64(r).mul_add(r * r, r);
    // 2^n itself overflows for the largest finite results.
    let half_scale = f64::from_bits(rounded.to_bits().wrapping_sub(1) << 52);
    let y = 2.0 * half_scale.mul_add(reduced, half_scale - 0.5);
    if x.abs() < f64::EPSILON / 4.0 { x } else { y }
}

/// Writes x as n ln 2 + r, and returns `(n + EXPONENT_ROUNDER_F64, r)`.
#[helper]
pub(super) fn reduce_by_ln_2_f64(x: f64) -> (f64, f64) {
    let rounded = x.mul_add(LOG2_E_F64, EXPONENT_ROUNDER_F64);
    let n = rounded - EXPONENT_ROUNDER_F64;
    (rounded, n.mul_add(-LN_2_LOW_F64, n.mul_add(-LN_2_F64, x)))
}

/// (e^r - 1 - r) / r² on |r| <= ln 2 / 2.
#[helper]
pub(super) fn exp_curvature_f64(r: f64) -> f64 {
    let p = r.mul_add(2.506_326_158_079_154e-8, 2.762_592_508_450_959_3e-7);
    let p = p.mul_add(r, 2.755_737_219_448_666e-6);
    let p = p.mul_add(r, 2.480_150_552_296_882e-5);
    let p = p.mul_add(r, 1.984_126_976_688_337_5e-4);
    let p = p.mul_add(r, 0.001_388_888_893_145_565_1);
    let p = p.mul_add(r, 0.008_333_333_333_361_856);
    let p = p.mul_add(r, 0.041_666_666_666_576_12);
    let p = p.mul_add(r, 0.166_666_666_666_666_46);
    p.mul_add(r, 0.500_000_000_000_000_6)
}

/// Its low bits hold twice the exponent's bias, once for each step of `scale_in_two_steps_f64`.
const SPLIT_ROUNDER_F64: f64 = EXPONENT_ROUNDER_F64 + 1023.0;

/// x 2^n, given `n + SPLIT_ROUNDER_F64`. Two factors reach subnormal and infinite results with one rounding.
#[helper]
fn scale_in_two_steps_f64(x: f64, rounded: f64) -> f64 {
    let first = (rounded.to_bits() >> 1) << 52;
    let second = (rounded.to_bits() << 52).wrapping_sub(first);
    x * f64::from_bits(first) * f64::from_bits(second)
}
