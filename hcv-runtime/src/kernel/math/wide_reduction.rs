use hcv_macros::helper;

/// The binary fraction of 2/π, after one word of zeros.
const TWO_OVER_PI: [u64; 20] = [
    0x0000_0000_0000_0000,
    0xa2f9_836e_4e44_1529,
    0xfc27_57d1_f534_ddc0,
    0xdb62_9599_3c43_9041,
    0xfe51_63ab_debb_c561,
    0xb724_6e3a_424d_d2e0,
    0x0649_2eea_09d1_921c,
    0xfe1d_eb1c_b129_a73e,
    0xe882_35f5_2ebb_4484,
    0xe99c_7026_b45f_7e41,
    0x3991_d639_8353_39f4,
    0x9c84_5f8b_bdf9_283b,
    0x1ff8_97ff_de05_980f,
    0xef2f_118b_5a0a_6d1f,
    0x6d36_7ecf_27cb_09b7,
    0x4f46_3f66_9e5f_ea2d,
    0x7527_bac7_ebe5_f17b,
    0x3d07_39f7_8a52_92ea,
    0x6bfb_5fb1_1f8d_5d08,
    0x5603_3046_fc7b_6bab,
];
/// π/4 with 64 fraction bits.
const QUARTER_PI: u64 = 0xc90f_daa2_2168_c235;

/// Writes a large x as n π/2 + r with |r| <= π/4, and returns the low bits of n, and r.
///
/// x is an integer times a power of two, so the leading bits of 2/π only add whole turns, and a window of the rest
/// gives x 2/π modulo 4 in fixed point (Payne and Hanek's method).
#[helper]
pub(super) fn reduce_wide_f32(x: f32) -> (u32, f32) {
    let significand = ((x.to_bits() & 0x7f_ffff) | 0x80_0000) as u64;
    let start = window_start((x.abs().to_bits() >> 23) as i32 - 150);
    let carried = (significand * (window(start + 64) >> 32)) >> 32;
    let quarter_turns = significand.wrapping_mul(window(start)).wrapping_add(carried);
    let quadrant = (quarter_turns.wrapping_add(1 << 61) >> 62) as u32;

    let fraction = quarter_turns << 2;
    let negative = (fraction as i64) < 0;
    let magnitude = if negative { !fraction } else { fraction };
    let r = multiply_high(magnitude, QUARTER_PI) as f32 * f32::from_bits((127 - 63) << 23);
    let r = if negative != (x < 0.0) { -r } else { r };
    (if x < 0.0 { quadrant.wrapping_neg() } else { quadrant }, if x.is_finite() { r } else { f32::NAN })
}

/// As `reduce_wide_f32`, in two words.
#[helper]
pub(super) fn reduce_wide_f64(x: f64) -> (u64, f64) {
    let significand = (x.to_bits() & 0xf_ffff_ffff_ffff) | 0x10_0000_0000_0000;
    let start = window_start((x.abs().to_bits() >> 52) as i32 - 1075);
    let middle = window(start + 64);
    let partial = significand.wrapping_mul(middle);
    let low = partial.wrapping_add(multiply_high(significand, window(start + 128)));
    let carried = multiply_high(significand, middle) + if low < partial { 1 } else { 0 };
    let quarter_turns = significand.wrapping_mul(window(start)).wrapping_add(carried);
    let quadrant = quarter_turns.wrapping_add(1 << 61) >> 62;

    let (high, low) = ((quarter_turns << 2) | (low >> 62), low << 2);
    let negative = (high as i64) < 0;
    let (high, low) = if negative { (!high, !low) } else { (high, low) };
    // No f64 is close enough to a multiple of π/2 to empty `high`, and its top bit is clear: 1 <= zeros <= 63.
    let zeros = (high | 1).leading_zeros();
    let magnitude = (high << zeros) | (low >> (64 - zeros));
    let r = multiply_high(magnitude, QUARTER_PI) as f64 * f64::from_bits(((1023 - 63 - zeros) as u64) << 52);
    let r = if negative != (x < 0.0) { -r } else { r };
    (if x < 0.0 { quadrant.wrapping_neg() } else { quadrant }, if x.is_finite() { r } else { f64::NAN })
}

/// The first bit of `TWO_OVER_PI` that matters for a multiple of 2^exponent. Small arguments stay in the table too,
/// because SIMD lanes run both sides of a branch.
#[helper]
fn window_start(exponent: i32) -> u32 {
    if exponent < -62 { 0 } else { (exponent + 62) as u32 }
}

/// The 64 bits of `TWO_OVER_PI` from bit `start` on.
#[helper]
fn window(start: u32) -> u64 {
    let word = (start >> 6) as usize;
    let shift = start & 63;
    (TWO_OVER_PI[word] << shift) | ((TWO_OVER_PI[word + 1] >> 1) >> (63 - shift))
}

/// The upper half of the 128-bit product.
#[helper]
fn multiply_high(a: u64, b: u64) -> u64 {
    let (a_high, a_low) = (a >> 32, a & 0xffff_ffff);
    let (b_high, b_low) = (b >> 32, b & 0xffff_ffff);
    let first = a_high * b_low + ((a_low * b_low) >> 32);
    let second = a_low * b_high + (first & 0xffff_ffff);
    a_high * b_high + (first >> 32) + (second >> 32)
}
