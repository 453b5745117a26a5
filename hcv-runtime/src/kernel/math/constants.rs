//! Constants that several families share.

/// Adding this rounds a small number to an integer, which then sits in the sum's low bits.
pub(super) const ROUNDER_F32: f32 = 12_582_912.0;
/// Like `ROUNDER_F32`, but the low bits hold the integer as a biased exponent.
pub(super) const EXPONENT_ROUNDER_F32: f32 = ROUNDER_F32 + 127.0;
pub(super) const SIGN_BIT_F32: u32 = 1 << 31;
pub(super) const ONE_BITS_F32: u32 = 127 << 23;
pub(super) const LOG2_E_F32: f32 = std::f32::consts::LOG2_E;
pub(super) const LN_2_F32: f32 = std::f32::consts::LN_2;
/// What rounding took from `LN_2_F32`.
pub(super) const LN_2_LOW_F32: f32 = -1.904_654_2e-9;
pub(super) const PI_F32: f32 = std::f32::consts::PI;
pub(super) const HALF_PI_F32: f32 = std::f32::consts::FRAC_PI_2;

/// Adding this rounds a small number to an integer, which then sits in the sum's low bits.
pub(super) const ROUNDER_F64: f64 = 6_755_399_441_055_744.0;
/// Like `ROUNDER_F64`, but the low bits hold the integer as a biased exponent.
pub(super) const EXPONENT_ROUNDER_F64: f64 = ROUNDER_F64 + 1023.0;
pub(super) const SIGN_BIT_F64: u64 = 1 << 63;
pub(super) const ONE_BITS_F64: u64 = 1023 << 52;
pub(super) const LOG2_E_F64: f64 = std::f64::consts::LOG2_E;
pub(super) const LN_2_F64: f64 = std::f64::consts::LN_2;
/// What rounding took from `LN_2_F64`.
pub(super) const LN_2_LOW_F64: f64 = 2.319_046_813_846_299_6e-17;
pub(super) const PI_F64: f64 = std::f64::consts::PI;
pub(super) const HALF_PI_F64: f64 = std::f64::consts::FRAC_PI_2;
