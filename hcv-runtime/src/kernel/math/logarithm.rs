use hcv_macros::helper;

use super::constants::*;

const SQRT_HALF_BITS_F32: u32 = std::f32::consts::FRAC_1_SQRT_2.to_bits();
const SUBNORMAL_SCALE_F32: f32 = (1_u64 << 23) as f32;
const LOG10_E_F32: f32 = std::f32::consts::LOG10_E;
const LOG10_2_F32: f32 = std::f32::consts::LOG10_2;
const LOG10_2_LOW_F32: f32 = -1.432_098_9e-8;
const TWO_THIRDS_F32: f32 = 2.0 / 3.0;

#[helper]
pub fn ln_f32(x: f32) -> f32 {
    let (k, f) = split_f32(x);
    with_special_cases_f32(x, k.mul_add(LN_2_F32, ln_1p_reduced_f32(f)))
}

#[helper]
pub fn log2_f32(x: f32) -> f32 {
    let (k, f) = split_f32(x);
    with_special_cases_f32(x, ln_1p_reduced_f32(f).mul_add(LOG2_E_F32, k))
}

#[helper]
pub fn log10_f32(x: f32) -> f32 {
    let (k, f) = split_f32(x);
    // The low part makes powers of ten exact.
    let rest = ln_1p_reduced_f32(f).mul_add(LOG10_E_F32, k * LOG10_2_LOW_F32);
    with_special_cases_f32(x, k.mul_add(LOG10_2_F32, rest))
}

#[helper]
pub fn log_f32(x: f32, base: f32) -> f32 {
    let (x_high, x_low) = ln_extended_f32(x);
    let (base_high, base_low) = ln_extended_f32(base);
    let divisor = with_special_cases_f32(base, base_high);
    let quotient = with_special_cases_f32(x, x_high) / divisor;
    // The remainder makes whole powers of the base exact.
    let remainder = quotient.mul_add(-divisor, x_high) + quotient.mul_add(-base_low, x_low);
    if quotient.is_finite() && quotient != 0.0 { quotient + remainder / divisor } else { quotient }
}

#[helper]
pub fn ln_1p_f32(x: f32) -> f32 {
    let y = with_special_cases_f32(1.0 + x, ln_1p_doubled_f32(x, 0.0));
    if x == 0.0 { x } else { y }
}

/// ln((1 + x) 2^doublings) for finite x > -1.
#[helper]
pub(super) fn ln_1p_doubled_f32(x: f32, doublings: f32) -> f32 {
    let sum = 1.0 + x;
    let lost = x - (sum - 1.0);
    let (k, f) = split_normal_f32(sum);
    // What the sum lost is negligible long before 2^-k leaves the normal range.
    let capped = if k > 64 { 64 } else { k };
    let scale = f32::from_bits(((127 - capped) as u32) << 23);
    (k as f32 + doublings).mul_add(LN_2_F32, ln_1p_reduced_f32(lost.mul_add(scale, f)))
}

/// ln x as a sum `(high, low)`, to about 29 bits, for finite x > 0.
#[helper]
pub(super) fn ln_extended_f32(x: f32) -> (f32, f32) {
    // ln(1 + f) = 2 atanh s = 2s + 2s³/3 + ..., where s = f / (2 + f).
    let (k, f) = split_f32(x);
    let reciprocal = 1.0 / (2.0 + f);
    let s = f * reciprocal;
    let twice_s = s + s;
    let s_low = s.mul_add(-f, f - twice_s) * reciprocal;
    let z = s * s;
    let cube = s * z;
    // (2 atanh s - 2s) / s³ - TWO_THIRDS_F32 in z = s², on |s| <= 3 - 2√2.
    let p = z.mul_add(0.235_807_12, 0.285_373_8);
    let p = p.mul_add(z, 0.400_003_34);
    let p = p.mul_add(z, -3.009_844e-8);
    let series = cube.mul_add(TWO_THIRDS_F32, twice_s);
    let low = cube.mul_add(TWO_THIRDS_F32, twice_s - series);
    let slope = z.mul_add(2.0, 2.0);
    let low = cube.mul_add(p, s_low.mul_add(slope, low));

    let whole = k * SHORT_LN_2_F32;
    let high = whole + series;
    let low = k.mul_add(SHORT_LN_2_LOW_F32, low) + (whole - high + series);
    let sum = high + low;
    (sum, high - sum + low)
}

/// ln 2 in so few bits that its product with any exponent is exact.
const SHORT_LN_2_F32: f32 = f32::from_bits(LN_2_F32.to_bits() & !0xff);
const SHORT_LN_2_LOW_F32: f32 = 1.428_606_8e-6;

/// Writes a finite x > 0 as 2^k (1 + f) with √½ <= 1 + f < √2, and returns `(k, f)`.
#[helper]
fn split_f32(x: f32) -> (f32, f32) {
    let subnormal = x < f32::MIN_POSITIVE;
    let (k, f) = split_normal_f32(if subnormal { x * SUBNORMAL_SCALE_F32 } else { x });
    (if subnormal { k as f32 - 23.0 } else { k as f32 }, f)
}

#[helper]
pub(super) fn split_normal_f32(x: f32) -> (i32, f32) {
    let k = x.to_bits().wrapping_sub(SQRT_HALF_BITS_F32) as i32 >> 23;
    (k, f32::from_bits(x.to_bits().wrapping_sub((k as u32) << 23)) - 1.0)
}

/// ln(1 + f) on √½ <= 1 + f <= √2.
#[helper]
fn ln_1p_reduced_f32(f: f32) -> f32 {
    // (ln(1 + f) - f) / f².
    let p = f.mul_add(0.087_405_36, -0.143_099_16);
    let p = p.mul_add(f, 0.149_167_84);
    let p = p.mul_add(f, -0.165_700_27);
    let p = p.mul_add(f, 0.199_621_56);
    let p = p.mul_add(f, -0.250_017_85);
    let p = p.mul_add(f, 0.333_339_48);
    let p = p.mul_add(f, -0.499_999_9);
    p.mul_add(f * f, f)
}

/// Replaces `logarithm` unless x is finite and positive.
#[helper]
fn with_special_cases_f32(x: f32, logarithm: f32) -> f32 {
    let special = if x == 0.0 { f32::NEG_INFINITY } else { f32::NAN };
    let logarithm = if x < f32::INFINITY { logarithm } else { x };
    if x > 0.0 { logarithm } else { special }
}

const SQRT_HALF_BITS_F64: u64 = std::f64::consts::FRAC_1_SQRT_2.to_bits();
const SUBNORMAL_SCALE_F64: f64 = (1_u64 << 52) as f64;
const LOG10_E_F64: f64 = std::f64::consts::LOG10_E;
const LOG10_2_F64: f64 = std::f64::consts::LOG10_2;
const LOG10_2_LOW_F64: f64 = -2.803_728_127_785_170_4e-18;
const TWO_THIRDS_F64: f64 = 2.0 / 3.0;

#[helper]
pub fn ln_f64(x: f64) -> f64 {
    let (k, f) = split_f64(x);
    with_special_cases_f64(x, k.mul_add(LN_2_F64, ln_1p_reduced_f64(f)))
}

#[helper]
pub fn log2_f64(x: f64) -> f64 {
    let (k, f) = split_f64(x);
    with_special_cases_f64(x, ln_1p_reduced_f64(f).mul_add(LOG2_E_F64, k))
}

#[helper]
pub fn log10_f64(x: f64) -> f64 {
    let (k, f) = split_f64(x);
    // The low part makes powers of ten exact.
    let rest = ln_1p_reduced_f64(f).mul_add(LOG10_E_F64, k * LOG10_2_LOW_F64);
    with_special_cases_f64(x, k.mul_add(LOG10_2_F64, rest))
}

#[helper]
pub fn log_f64(x: f64, base: f64) -> f64 {
    let (x_high, x_low) = ln_extended_f64(x);
    let (base_high, base_low) = ln_extended_f64(base);
    let divisor = with_special_cases_f64(base, base_high);
    let quotient = with_special_cases_f64(x, x_high) / divisor;
    // The remainder makes whole powers of the base exact.
    let remainder = quotient.mul_add(-divisor, x_high) + quotient.mul_add(-base_low, x_low);
    if quotient.is_finite() && quotient != 0.0 { quotient + remainder / divisor } else { quotient }
}

#[helper]
pub fn ln_1p_f64(x: f64) -> f64 {
    let y = with_special_cases_f64(1.0 + x, ln_1p_doubled_f64(x, 0.0));
    if x == 0.0 { x } else { y }
}

/// ln((1 + x) 2^doublings) for finite x > -1.
#[helper]
pub(super) fn ln_1p_doubled_f64(x: f64, doublings: f64) -> f64 {
    let sum = 1.0 + x;
    let lost = x - (sum - 1.0);
    let (k, f) = split_normal_f64(sum);
    // What the sum lost is negligible long before 2^-k leaves the normal range.
    let capped = if k > 64 { 64 } else { k };
    let scale = f64::from_bits(((1023 - capped) as u64) << 52);
    (k as f64 + doublings).mul_add(LN_2_F64, ln_1p_reduced_f64(lost.mul_add(scale, f)))
}

/// ln x as a sum `(high, low)`, to about 63 bits, for finite x > 0.
#[helper]
pub(super) fn ln_extended_f64(x: f64) -> (f64, f64) {
    // ln(1 + f) = 2 atanh s = 2s + 2s³/3 + ..., where s = f / (2 + f).
    let (k, f) = split_f64(x);
    let reciprocal = 1.0 / (2.0 + f);
    let s = f * reciprocal;
    let twice_s = s + s;
    let s_low = s.mul_add(-f, f - twice_s) * reciprocal;
    let z = s * s;
    let cube = s * z;
    let cube_low = s.mul_add(s.mul_add(s, -z), s.mul_add(z, -cube));
    // (2 atanh s - 2s) / s³ - TWO_THIRDS_F64 in z = s², on |s| <= 3 - 2√2.
    let p = z.mul_add(0.132_519_362_468_809_8, 0.132_500_511_012_780_2);
    let p = p.mul_add(z, 0.153_870_937_420_658_66);
    let p = p.mul_add(z, 0.181_817_755_970_451_13);
    let p = p.mul_add(z, 0.222_222_226_476_522_84);
    let p = p.mul_add(z, 0.285_714_285_690_802_54);
    let p = p.mul_add(z, 0.400_000_000_000_062_64);
    let p = p.mul_add(z, -2.006_455_952_956_910_8e-17);
    let series = cube.mul_add(TWO_THIRDS_F64, twice_s);
    let low = cube.mul_add(TWO_THIRDS_F64, twice_s - series);
    let low = cube_low.mul_add(TWO_THIRDS_F64, low);
    let slope = z.mul_add(2.0, 2.0).mul_add(z, 2.0);
    let low = cube.mul_add(p, s_low.mul_add(slope, low));

    let whole = k * SHORT_LN_2_F64;
    let high = whole + series;
    let low = k.mul_add(SHORT_LN_2_LOW_F64, low) + (whole - high + series);
    let sum = high + low;
    (sum, high - sum + low)
}

/// ln 2 in so few bits that its product with any exponent is exact.
const SHORT_LN_2_F64: f64 = f64::from_bits(LN_2_F64.to_bits() & !0x7ff);
const SHORT_LN_2_LOW_F64: f64 = 5.497_923_018_708_371e-14;

/// Writes a finite x > 0 as 2^k (1 + f) with √½ <= 1 + f < √2, and returns `(k, f)`.
#[helper]
fn split_f64(x: f64) -> (f64, f64) {
    let subnormal = x < f64::MIN_POSITIVE;
    let (k, f) = split_normal_f64(if subnormal { x * SUBNORMAL_SCALE_F64 } else { x });
    (if subnormal { k as f64 - 52.0 } else { k as f64 }, f)
}

#[helper]
fn split_normal_f64(x: f64) -> (i32, f64) {
    let k = x.to_bits().wrapping_sub(SQRT_HALF_BITS_F64) as i64 >> 52;
    (k as i32, f64::from_bits(x.to_bits().wrapping_sub((k as u64) << 52)) - 1.0)
}

/// ln(1 + f) on √½ <= 1 + f <= √2.
#[helper]
fn ln_1p_reduced_f64(f: f64) -> f64 {
    // ln(1 + f) = 2 atanh s, and 2s = f - sf keeps the division's error out of the leading term.
    let s = f / (2.0 + f);
    let z = s * s;
    // (2 atanh s - 2s) / s³ in z.
    let p = z.mul_add(0.147_971_797_779_492_38, 0.153_139_278_971_598_68);
    let p = p.mul_add(z, 0.181_835_691_333_911_67);
    let p = p.mul_add(z, 0.222_221_984_797_158_2);
    let p = p.mul_add(z, 0.285_714_287_433_193_66);
    let p = p.mul_add(z, 0.399_999_999_994_103);
    let p = p.mul_add(z, 0.666_666_666_666_673_5);
    s.mul_add(p.mul_add(z, -f), f)
}

/// Replaces `logarithm` unless x is finite and positive.
#[helper]
fn with_special_cases_f64(x: f64, logarithm: f64) -> f64 {
    let special = if x == 0.0 { f64::NEG_INFINITY } else { f64::NAN };
    let logarithm = if x < f64::INFINITY { logarithm } else { x };
    if x > 0.0 { logarithm } else { special }
}
