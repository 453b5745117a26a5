//! NEON, which every aarch64 processor has.

use super::{Lane, Pattern, Registers, bits, by_number, instructions, transposing};
use std::arch::aarch64::*;

#[derive(Clone, Copy)]
pub struct Neon;

impl Registers for Neon {
    type Register = uint8x16_t;
    type Words<T: Copy> = [T; 4];
    const COUNT: usize = 32;
    const FUSES: bool = true;

    // NEON's own `min` and `max` of floats give a NaN where these must give the second operand. It shifts right by
    // shifting left a negative distance.
    transposing! {
        |quad, lane| quad(lane), vzip1q_u32 vzip2q_u32 vzip1q_u64 vzip2q_u64
    }

    instructions! {
        add(a, b) {
            U8 | I8 => vaddq_u8(a, b),
            U16 | I16 => vaddq_u16(a, b),
            U32 | I32 => vaddq_u32(a, b),
            U64 | I64 => vaddq_u64(a, b),
            F32 => vaddq_f32(a, b),
            F64 => vaddq_f64(a, b),
        }
        sub(a, b) {
            U8 | I8 => vsubq_u8(a, b),
            U16 | I16 => vsubq_u16(a, b),
            U32 | I32 => vsubq_u32(a, b),
            U64 | I64 => vsubq_u64(a, b),
            F32 => vsubq_f32(a, b),
            F64 => vsubq_f64(a, b),
        }
        mul(a, b) {
            U16 | I16 => vmulq_u16(a, b),
            U32 | I32 => vmulq_u32(a, b),
            F32 => vmulq_f32(a, b),
            F64 => vmulq_f64(a, b),
        }
        mul_high(a, b) {
            U16 => vuzp2q_u16(bits(vmull_u16(vget_low_u16(a), vget_low_u16(b))), bits(vmull_high_u16(a, b))),
            U32 => vuzp2q_u32(bits(vmull_u32(vget_low_u32(a), vget_low_u32(b))), bits(vmull_high_u32(a, b))),
        }
        div(a, b) {
            F32 => vdivq_f32(a, b),
            F64 => vdivq_f64(a, b),
        }
        min(a, b) {
            U8 => vminq_u8(a, b),
            I8 => vminq_s8(a, b),
            U16 => vminq_u16(a, b),
            I16 => vminq_s16(a, b),
            U32 => vminq_u32(a, b),
            I32 => vminq_s32(a, b),
            F32 => vbslq_f32(vcltq_f32(a, b), a, b),
            F64 => vbslq_f64(vcltq_f64(a, b), a, b),
        }
        max(a, b) {
            U8 => vmaxq_u8(a, b),
            I8 => vmaxq_s8(a, b),
            U16 => vmaxq_u16(a, b),
            I16 => vmaxq_s16(a, b),
            U32 => vmaxq_u32(a, b),
            I32 => vmaxq_s32(a, b),
            F32 => vbslq_f32(vcgtq_f32(a, b), a, b),
            F64 => vbslq_f64(vcgtq_f64(a, b), a, b),
        }
        saturating_add(a, b) {
            U8 => vqaddq_u8(a, b),
            I8 => vqaddq_s8(a, b),
            U16 => vqaddq_u16(a, b),
            I16 => vqaddq_s16(a, b),
            U32 => vqaddq_u32(a, b),
            I32 => vqaddq_s32(a, b),
        }
        saturating_sub(a, b) {
            U8 => vqsubq_u8(a, b),
            I8 => vqsubq_s8(a, b),
            U16 => vqsubq_u16(a, b),
            I16 => vqsubq_s16(a, b),
            U32 => vqsubq_u32(a, b),
            I32 => vqsubq_s32(a, b),
        }
        and(a, b) {
            U8 | I8 | U16 | I16 | U32 | I32 | U64 | I64 | F32 | F64 => vandq_u8(a, b),
        }
        or(a, b) {
            U8 | I8 | U16 | I16 | U32 | I32 | U64 | I64 | F32 | F64 => vorrq_u8(a, b),
        }
        xor(a, b) {
            U8 | I8 | U16 | I16 | U32 | I32 | U64 | I64 | F32 | F64 => veorq_u8(a, b),
        }
        shl(a, b) {
            U16 | I16 => vshlq_u16(a, b),
            U32 | I32 => vshlq_u32(a, b),
            U64 | I64 => vshlq_u64(a, b),
        }
        shr(a, b) {
            U16 => vshlq_u16(a, vnegq_s16(b)),
            I16 => vshlq_s16(a, vnegq_s16(b)),
            U32 => vshlq_u32(a, vnegq_s32(b)),
            I32 => vshlq_s32(a, vnegq_s32(b)),
            U64 => vshlq_u64(a, vnegq_s64(b)),
            I64 => vshlq_s64(a, vnegq_s64(b)),
        }
        abs(a, ()) {
            I8 => vabsq_s8(a),
            I16 => vabsq_s16(a),
            I32 => vabsq_s32(a),
            I64 => vabsq_s64(a),
            F32 => vabsq_f32(a),
            F64 => vabsq_f64(a),
        }
        sqrt(a, ()) {
            F32 => vsqrtq_f32(a),
            F64 => vsqrtq_f64(a),
        }
        floor(a, ()) {
            F32 => vrndmq_f32(a),
            F64 => vrndmq_f64(a),
        }
        ceil(a, ()) {
            F32 => vrndpq_f32(a),
            F64 => vrndpq_f64(a),
        }
        trunc(a, ()) {
            F32 => vrndq_f32(a),
            F64 => vrndq_f64(a),
        }
        round_ties_even(a, ()) {
            F32 => vrndnq_f32(a),
            F64 => vrndnq_f64(a),
        }
        eq(a, b) {
            U8 | I8 => vceqq_u8(a, b),
            U16 | I16 => vceqq_u16(a, b),
            U32 | I32 => vceqq_u32(a, b),
            U64 | I64 => vceqq_u64(a, b),
            F32 => vceqq_f32(a, b),
            F64 => vceqq_f64(a, b),
        }
        lt(a, b) {
            U8 => vcltq_u8(a, b),
            I8 => vcltq_s8(a, b),
            U16 => vcltq_u16(a, b),
            I16 => vcltq_s16(a, b),
            U32 => vcltq_u32(a, b),
            I32 => vcltq_s32(a, b),
            U64 => vcltq_u64(a, b),
            I64 => vcltq_s64(a, b),
            F32 => vcltq_f32(a, b),
            F64 => vcltq_f64(a, b),
        }
        le(a, b) {
            F32 => vcleq_f32(a, b),
            F64 => vcleq_f64(a, b),
        }
    }

    #[inline(always)]
    fn shl_all<L: Lane>(a: uint8x16_t, b: uint8x16_t, lane: impl Fn(L, L) -> L) -> uint8x16_t {
        Self::shl(a, b, lane)
    }

    #[inline(always)]
    fn shr_all<L: Lane>(a: uint8x16_t, b: uint8x16_t, lane: impl Fn(L, L) -> L) -> uint8x16_t {
        Self::shr(a, b, lane)
    }

    #[inline(always)]
    fn mul_add<L: Lane>([a, b, c]: [uint8x16_t; 3], _: impl Fn(L, L, L) -> L) -> uint8x16_t {
        // SAFETY: the processor has this set.
        unsafe {
            by_number!(L;
                F32 => bits(vfmaq_f32(bits(c), bits(a), bits(b))),
                _ => bits(vfmaq_f64(bits(c), bits(a), bits(b))),
            )
        }
    }

    #[inline(always)]
    fn any<L: Lane>(mask: uint8x16_t) -> bool {
        // SAFETY: the processor has this set.
        unsafe { vmaxvq_u32(bits(mask)) != 0 }
    }

    #[inline(always)]
    fn narrow<L: Lane>(a: uint8x16_t, b: uint8x16_t) -> uint8x16_t {
        // SAFETY: the processor has this set.
        unsafe {
            by_number!(L;
                U16 => vcombine_u8(vmovn_u16(bits(a)), vmovn_u16(bits(b))),
                U32 => bits(vcombine_u16(vmovn_u32(bits(a)), vmovn_u32(bits(b)))),
                _ => bits(vcombine_u32(vmovn_u64(bits(a)), vmovn_u64(bits(b)))),
            )
        }
    }

    #[inline(always)]
    fn i32_to_f32(a: uint8x16_t) -> uint8x16_t {
        // SAFETY: the processor has this set.
        unsafe { bits(vcvtq_f32_s32(bits(a))) }
    }

    #[inline(always)]
    fn f32_to_i32(a: uint8x16_t) -> uint8x16_t {
        // SAFETY: the processor has this set.
        unsafe { bits(vcvtq_s32_f32(bits(a))) }
    }

    #[inline(always)]
    fn from_f64<T: Lane>(a: uint8x16_t, b: uint8x16_t) -> uint8x16_t {
        // SAFETY: the processor has this set.
        unsafe {
            by_number!(T;
                F32 => bits(vcvt_high_f32_f64(vcvt_f32_f64(bits(a)), bits(b))),
                _ => Self::narrow::<u64>(bits(vcvtq_s64_f64(bits(a))), bits(vcvtq_s64_f64(bits(b)))),
            )
        }
    }

    #[inline(always)]
    fn shuffle<P: Pattern>([a, b, c]: [uint8x16_t; 3]) -> uint8x16_t {
        // SAFETY: the processor has this set, and the table is one register.
        unsafe {
            let table = bits(const { P::SHUFFLE.table::<16>() });
            if const { P::SHUFFLE.ways == 2 } {
                vqtbl2q_u8(uint8x16x2_t(a, b), table)
            } else {
                vqtbl3q_u8(uint8x16x3_t(a, b, c), table)
            }
        }
    }

    #[inline(always)]
    fn permute([low, high]: [uint8x16_t; 2], indices: uint8x16_t) -> uint8x16_t {
        // SAFETY: the processor has this set.
        unsafe {
            let words = vandq_u32(bits(indices), vdupq_n_u32(7));
            let bytes = vmlaq_n_u32(vdupq_n_u32(0x0302_0100), words, 0x0404_0404);
            vqtbl2q_u8(uint8x16x2_t(low, high), bits(bytes))
        }
    }
}
