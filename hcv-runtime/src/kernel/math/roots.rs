use hcv_macros::helper;

/// Scaling by this or its inverse brings extreme values to where their squares and residuals are normal numbers.
const UP_F32: f32 = f32::from_bits((127 + 90) << 23);
const DOWN_F32: f32 = 1.0 / UP_F32;
const CBRT_DOWN_F32: f32 = f32::from_bits((127 - 30) << 23);
const LARGE_F32: f32 = f32::from_bits((127 + 45) << 23);
const SMALL_F32: f32 = 1.0 / LARGE_F32;

#[helper]
pub fn cbrt_f32(x: f32) -> f32 {
    let small = x.abs() < SMALL_F32;
    let a = if small { x.abs() * UP_F32 } else { x.abs() };
    // A float's bits are nearly its logarithm, so this is a^(-1/3) within 4%.
    let inverse = f32::from_bits(0x54a2_2798 - a.to_bits() / 3);
    let inverse = refine_inverse_cbrt_f32(a, inverse);
    // A last Newton step on the root itself makes perfect cubes exact.
    let inverse_square = inverse * inverse;
    let root = a * inverse_square;
    let root = (root * root).mul_add(-root, a).mul_add(inverse_square * (1.0 / 3.0), root);
    let root = if small { root * CBRT_DOWN_F32 } else { root };
    if a > 0.0 && a < f32::INFINITY { root.copysign(x) } else { x }
}

/// Multiplies an estimate of a^(-1/3) by four terms of the series of (1 - e)^(-1/3), where e = 1 - a estimate³.
#[helper]
fn refine_inverse_cbrt_f32(a: f32, estimate: f32) -> f32 {
    let e = (a * estimate).mul_add(-(estimate * estimate), 1.0);
    e.mul_add(14.0 / 81.0, 2.0 / 9.0).mul_add(e, 1.0 / 3.0).mul_add(e * estimate, estimate)
}

#[helper]
pub fn hypot_f32(x: f32, y: f32) -> f32 {
    let (x, y) = (x.abs(), y.abs());
    let (smaller, larger) = if x > y { (y, x) } else { (x, y) };
    let (scale, unscale) = if larger > LARGE_F32 {
        (DOWN_F32, UP_F32)
    } else if larger < SMALL_F32 {
        (UP_F32, DOWN_F32)
    } else {
        (1.0, 1.0)
    };
    let (smaller, larger) = (smaller * scale, larger * scale);
    let length = larger.mul_add(larger, smaller * smaller).sqrt() * unscale;
    // An infinite side wins over NaN.
    if x == f32::INFINITY || y == f32::INFINITY { f32::INFINITY } else { length }
}

/// Scaling by this or its inverse brings extreme values to where their squares and residuals are normal numbers.
const UP_F64: f64 = f64::from_bits((1023 + 600) << 52);
const DOWN_F64: f64 = 1.0 / UP_F64;
const CBRT_DOWN_F64: f64 = f64::from_bits((1023 - 200) << 52);
const LARGE_F64: f64 = f64::from_bits((1023 + 400) << 52);
const SMALL_F64: f64 = 1.0 / LARGE_F64;

#[helper]
pub fn cbrt_f64(x: f64) -> f64 {
    let small = x.abs() < SMALL_F64;
    let a = if small { x.abs() * UP_F64 } else { x.abs() };
    // A float's bits are nearly its logarithm, so this is a^(-1/3) within 4%.
    let inverse = f64::from_bits(((0x553e_ef9d - (a.to_bits() >> 32) as u32 / 3) as u64) << 32);
    let inverse = refine_inverse_cbrt_f64(a, refine_inverse_cbrt_f64(a, inverse));
    // A last Newton step on the root itself makes perfect cubes exact.
    let inverse_square = inverse * inverse;
    let root = a * inverse_square;
    let root = (root * root).mul_add(-root, a).mul_add(inverse_square * (1.0 / 3.0), root);
    let root = if small { root * CBRT_DOWN_F64 } else { root };
    if a > 0.0 && a < f64::INFINITY { root.copysign(x) } else { x }
}

/// Multiplies an estimate of a^(-1/3) by four terms of the series of (1 - e)^(-1/3), where e = 1 - a estimate³.
#[helper]
fn refine_inverse_cbrt_f64(a: f64, estimate: f64) -> f64 {
    let e = (a * estimate).mul_add(-(estimate * estimate), 1.0);
    e.mul_add(14.0 / 81.0, 2.0 / 9.0).mul_add(e, 1.0 / 3.0).mul_add(e * estimate, estimate)
}

#[helper]
pub fn hypot_f64(x: f64, y: f64) -> f64 {
    let (x, y) = (x.abs(), y.abs());
    let (smaller, larger) = if x > y { (y, x) } else { (x, y) };
    let (scale, unscale) = if larger > LARGE_F64 {
        (DOWN_F64, UP_F64)
    } else if larger < SMALL_F64 {
        (UP_F64, DOWN_F64)
    } else {
        (1.0, 1.0)
    };
    let (smaller, larger) = (smaller * scale, larger * scale);
    let length = larger.mul_add(larger, smaller * smaller).sqrt() * unscale;
    // An infinite side wins over NaN.
    if x == f64::INFINITY || y == f64::INFINITY { f64::INFINITY } else { length }
}
