use hcv_macros::helper;

use super::constants::*;
use super::wide_reduction::{reduce_wide_f32, reduce_wide_f64};

/// Unless `x.abs() >= NEAR_F32`, the `near` functions give the bits of the full ones, for much less work.
pub const NEAR_F32: f32 = 65_536.0;

const INVERSE_PI_F32: f32 = std::f32::consts::FRAC_1_PI;
/// What rounding took from `HALF_PI_F32`, in two parts.
const HALF_PI_MIDDLE_F32: f32 = -4.371_139e-8;
const HALF_PI_LOW_F32: f32 = -1.715_124_5e-15;

#[helper]
pub fn sin_f32(x: f32) -> f32 {
    if x.abs() >= NEAR_F32 {
        let (quadrant, r) = reduce_wide_f32(x);
        sin_in_quadrant_f32(quadrant, r)
    } else {
        sin_near_f32(x)
    }
}

#[helper]
pub fn cos_f32(x: f32) -> f32 {
    if x.abs() >= NEAR_F32 {
        let (quadrant, r) = reduce_wide_f32(x);
        sin_in_quadrant_f32(quadrant.wrapping_add(1), r)
    } else {
        cos_near_f32(x)
    }
}

#[helper]
pub fn tan_f32(x: f32) -> f32 {
    if x.abs() >= NEAR_F32 {
        let (quadrant, r) = reduce_wide_f32(x);
        tan_in_quadrant_f32(quadrant, r)
    } else {
        tan_near_f32(x)
    }
}

#[helper]
pub fn sin_near_f32(x: f32) -> f32 {
    let rounded = x.mul_add(INVERSE_PI_F32, ROUNDER_F32);
    let r = subtract_half_turns_f32(x, rounded - ROUNDER_F32);
    let y = f32::from_bits(sin_reduced_f32(r).to_bits() ^ (rounded.to_bits() << 31));
    // The reduction loses the sign of zero.
    if x == 0.0 { x } else { y }
}

#[helper]
pub fn cos_near_f32(x: f32) -> f32 {
    // cos x = (-1)^n sin(x - (n - 1/2) π). Taking the magnitude first makes the result exactly even.
    let rounded = x.abs().mul_add(INVERSE_PI_F32, 0.5) + ROUNDER_F32;
    let r = subtract_half_turns_f32(x.abs(), rounded - ROUNDER_F32 - 0.5);
    f32::from_bits(sin_reduced_f32(r).to_bits() ^ (rounded.to_bits() << 31))
}

#[helper]
pub fn tan_near_f32(x: f32) -> f32 {
    let (quadrant, r) = reduce_near_f32(x);
    if x == 0.0 { x } else { tan_in_quadrant_f32(quadrant, r) }
}

/// Writes x as n π/2 + r, and returns the low bits of n, and r.
#[helper]
fn reduce_near_f32(x: f32) -> (u32, f32) {
    let rounded = x.mul_add(2.0 * INVERSE_PI_F32, ROUNDER_F32);
    let n = rounded - ROUNDER_F32;
    let r = n.mul_add(-HALF_PI_F32, x);
    let r = n.mul_add(-HALF_PI_MIDDLE_F32, r);
    (rounded.to_bits(), n.mul_add(-HALF_PI_LOW_F32, r))
}

#[helper]
fn subtract_half_turns_f32(x: f32, n: f32) -> f32 {
    let r = n.mul_add(-PI_F32, x);
    let r = n.mul_add(-2.0 * HALF_PI_MIDDLE_F32, r);
    n.mul_add(-2.0 * HALF_PI_LOW_F32, r)
}

/// sin r on |r| <= π/2 + 0.008. The coefficients' last bits are chosen so that it reaches 1 and never exceeds it.
#[helper]
fn sin_reduced_f32(r: f32) -> f32 {
    let z = r * r;
    // (sin r - r) / r³ in z.
    let p = z.mul_add(2.605_169_6e-6, -1.980_941_2e-4);
    let p = p.mul_add(z, 0.008_333_065);
    let p = p.mul_add(z, -0.166_666_6);
    p.mul_add(r * z, r)
}

/// sin(quadrant π/2 + r) on |r| <= π/4.
#[helper]
fn sin_in_quadrant_f32(quadrant: u32, r: f32) -> f32 {
    let y = sin_reduced_f32(if quadrant & 1 == 0 { r } else { HALF_PI_F32 - r.abs() });
    f32::from_bits(y.to_bits() ^ ((quadrant << 30) & SIGN_BIT_F32))
}

/// tan(quadrant π/2 + r) on |r| <= π/4 + 0.004.
#[helper]
fn tan_in_quadrant_f32(quadrant: u32, r: f32) -> f32 {
    let z = r * r;
    // (tan r - r) / r³ in z.
    let p = z.mul_add(0.009_489_866, 0.002_945_720_5);
    let p = p.mul_add(z, 0.024_537_206);
    let p = p.mul_add(z, 0.053_381_745);
    let p = p.mul_add(z, 0.133_391_5);
    let p = p.mul_add(z, 0.333_331_44);
    let tangent = p.mul_add(r * z, r);
    if quadrant & 1 == 0 { tangent } else { -1.0 / tangent }
}

/// Unless `x.abs() >= NEAR_F64`, the `near` functions give the bits of the full ones, for much less work.
pub const NEAR_F64: f64 = 1_073_741_824.0;

const INVERSE_PI_F64: f64 = std::f64::consts::FRAC_1_PI;
/// What rounding took from `HALF_PI_F64`, in two parts.
const HALF_PI_MIDDLE_F64: f64 = 6.123_233_995_736_766e-17;
const HALF_PI_LOW_F64: f64 = -1.497_384_904_859_169_8e-33;

#[helper]
pub fn sin_f64(x: f64) -> f64 {
    if x.abs() >= NEAR_F64 {
        let (quadrant, r) = reduce_wide_f64(x);
        sin_in_quadrant_f64(quadrant, r)
    } else {
        sin_near_f64(x)
    }
}

#[helper]
pub fn cos_f64(x: f64) -> f64 {
    if x.abs() >= NEAR_F64 {
        let (quadrant, r) = reduce_wide_f64(x);
        sin_in_quadrant_f64(quadrant.wrapping_add(1), r)
    } else {
        cos_near_f64(x)
    }
}

#[helper]
pub fn tan_f64(x: f64) -> f64 {
    if x.abs() >= NEAR_F64 {
        let (quadrant, r) = reduce_wide_f64(x);
        tan_in_quadrant_f64(quadrant, r)
    } else {
        tan_near_f64(x)
    }
}

#[helper]
pub fn sin_near_f64(x: f64) -> f64 {
    let (quadrant, r) = reduce_near_f64(x);
    let y = sin_in_quadrant_f64(quadrant, r);
    // The reduction loses the sign of zero.
    if x == 0.0 { x } else { y }
}

#[helper]
pub fn cos_near_f64(x: f64) -> f64 {
    let (quadrant, r) = reduce_near_f64(x);
    sin_in_quadrant_f64(quadrant.wrapping_add(1), r)
}

#[helper]
pub fn tan_near_f64(x: f64) -> f64 {
    let (quadrant, r) = reduce_near_f64(x);
    if x == 0.0 { x } else { tan_in_quadrant_f64(quadrant, r) }
}

/// Writes x as n π/2 + r, and returns the low bits of n, and r.
#[helper]
fn reduce_near_f64(x: f64) -> (u64, f64) {
    let rounded = x.mul_add(2.0 * INVERSE_PI_F64, ROUNDER_F64);
    let n = rounded - ROUNDER_F64;
    let r = n.mul_add(-HALF_PI_F64, x);
    let r = n.mul_add(-HALF_PI_MIDDLE_F64, r);
    (rounded.to_bits(), n.mul_add(-HALF_PI_LOW_F64, r))
}

/// sin(quadrant π/2 + r) on |r| <= π/4.
#[helper]
fn sin_in_quadrant_f64(quadrant: u64, r: f64) -> f64 {
    let z = r * r;
    // (sin r - r) / r³ in z.
    let p = z.mul_add(1.589_690_552_445_644_5e-10, -2.505_076_019_345_37e-8);
    let p = p.mul_add(z, 2.755_731_370_680_234_6e-6);
    let p = p.mul_add(z, -1.984_126_982_985_753_2e-4);
    let p = p.mul_add(z, 0.008_333_333_333_322_49);
    let p = p.mul_add(z, -0.166_666_666_666_666_32);
    let sine = p.mul_add(r * z, r);
    // (cos r - 1) / r² in z.
    let p = z.mul_add(-1.135_992_684_649_238_4e-11, 2.087_572_915_258_896e-9);
    let p = p.mul_add(z, -2.755_731_440_021_579_7e-7);
    let p = p.mul_add(z, 2.480_158_728_966_932e-5);
    let p = p.mul_add(z, -0.001_388_888_888_887_447_2);
    let p = p.mul_add(z, 0.041_666_666_666_666_6);
    let p = p.mul_add(z, -0.5);
    let y = if quadrant & 1 == 0 { sine } else { p.mul_add(z, 1.0) };
    f64::from_bits(y.to_bits() ^ ((quadrant << 62) & SIGN_BIT_F64))
}

/// tan(quadrant π/2 + r) on |r| <= π/4.
#[helper]
fn tan_in_quadrant_f64(quadrant: u64, r: f64) -> f64 {
    let z = r * r;
    // (tan r - r) / r³ in z.
    let p = z.mul_add(2.085_301_605_141_038_6e-5, -4.483_347_553_686_131e-5);
    let p = p.mul_add(z, 8.937_142_094_401_242e-5);
    let p = p.mul_add(z, -2.629_663_517_130_884_7e-5);
    let p = p.mul_add(z, 1.364_606_872_744_482_4e-4);
    let p = p.mul_add(z, 2.224_121_369_653_542e-4);
    let p = p.mul_add(z, 5.950_534_057_018_672e-4);
    let p = p.mul_add(z, 0.001_454_760_773_539_844_8);
    let p = p.mul_add(z, 0.003_592_288_594_568_962);
    let p = p.mul_add(z, 0.008_863_219_220_956_505);
    let p = p.mul_add(z, 0.021_869_489_604_697_253);
    let p = p.mul_add(z, 0.053_968_253_926_863_73);
    let p = p.mul_add(z, 0.133_333_333_334_141_6);
    let p = p.mul_add(z, 0.333_333_333_333_327_8);
    let tangent = p.mul_add(r * z, r);
    if quadrant & 1 == 0 { tangent } else { -1.0 / tangent }
}
