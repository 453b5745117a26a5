//! SSE2, which every x86-64 processor has.

use super::{Lane, Registers, bits, by_number, instructions, transposing};
use std::arch::asm;
use std::arch::x86_64::*;

#[derive(Clone, Copy)]
pub struct Sse2;

/// SSE2 compares only signed integers, so this flips the top bits first.
macro_rules! unsigned_less {
    ($a:ident, $b:ident, $less:ident, $top:expr) => {
        $less(_mm_xor_si128($a, $top), _mm_xor_si128($b, $top))
    };
}

impl Registers for Sse2 {
    type Register = __m128i;
    type Words<T: Copy> = [T; 4];
    const COUNT: usize = 16;

    transposing! {
        |quad, lane| quad(lane), _mm_unpacklo_epi32 _mm_unpackhi_epi32 _mm_unpacklo_epi64 _mm_unpackhi_epi64
    }

    instructions! {
        add(a, b) {
            U8 | I8 => _mm_add_epi8(a, b),
            U16 | I16 => _mm_add_epi16(a, b),
            U32 | I32 => _mm_add_epi32(a, b),
            U64 | I64 => _mm_add_epi64(a, b),
            F32 => _mm_add_ps(a, b),
            F64 => _mm_add_pd(a, b),
        }
        sub(a, b) {
            U8 | I8 => _mm_sub_epi8(a, b),
            U16 | I16 => _mm_sub_epi16(a, b),
            U32 | I32 => _mm_sub_epi32(a, b),
            U64 | I64 => _mm_sub_epi64(a, b),
            F32 => _mm_sub_ps(a, b),
            F64 => _mm_sub_pd(a, b),
        }
        mul(a, b) {
            U16 | I16 => _mm_mullo_epi16(a, b),
            F32 => _mm_mul_ps(a, b),
            F64 => _mm_mul_pd(a, b),
        }
        mul_high(a, b) {
            U16 => _mm_mulhi_epu16(a, b),
        }
        div(a, b) {
            F32 => _mm_div_ps(a, b),
            F64 => _mm_div_pd(a, b),
        }
        min(a, b) {
            U8 => _mm_min_epu8(a, b),
            I16 => _mm_min_epi16(a, b),
            I32 => Self::select::<L>(_mm_cmplt_epi32(a, b), a, b),
            U32 | U64 => opaque(super::each_pair::<Self, L>(a, b, |a, b| if a < b { a } else { b })),
            F32 => _mm_min_ps(a, b),
            F64 => _mm_min_pd(a, b),
        }
        max(a, b) {
            U8 => _mm_max_epu8(a, b),
            I16 => _mm_max_epi16(a, b),
            I32 => Self::select::<L>(_mm_cmplt_epi32(a, b), b, a),
            F32 => _mm_max_ps(a, b),
            F64 => _mm_max_pd(a, b),
        }
        saturating_add(a, b) {
            U8 => _mm_adds_epu8(a, b),
            I8 => _mm_adds_epi8(a, b),
            U16 => _mm_adds_epu16(a, b),
            I16 => _mm_adds_epi16(a, b),
        }
        saturating_sub(a, b) {
            U8 => _mm_subs_epu8(a, b),
            I8 => _mm_subs_epi8(a, b),
            U16 => _mm_subs_epu16(a, b),
            I16 => _mm_subs_epi16(a, b),
        }
        and(a, b) {
            U8 | I8 | U16 | I16 | U32 | I32 | U64 | I64 | F32 | F64 => _mm_and_si128(a, b),
        }
        or(a, b) {
            U8 | I8 | U16 | I16 | U32 | I32 | U64 | I64 | F32 | F64 => _mm_or_si128(a, b),
        }
        xor(a, b) {
            U8 | I8 | U16 | I16 | U32 | I32 | U64 | I64 | F32 | F64 => _mm_xor_si128(a, b),
        }
        shl_all(a, b) {
            U16 | I16 => _mm_sll_epi16(a, count(b)),
            U32 | I32 => _mm_sll_epi32(a, count(b)),
            U64 | I64 => _mm_sll_epi64(a, count(b)),
        }
        shr_all(a, b) {
            U16 => _mm_srl_epi16(a, count(b)),
            I16 => _mm_sra_epi16(a, count(b)),
            U32 => _mm_srl_epi32(a, count(b)),
            I32 => _mm_sra_epi32(a, count(b)),
            U64 => _mm_srl_epi64(a, count(b)),
        }
        abs(a, ()) {
            F32 => _mm_and_si128(a, _mm_set1_epi32(i32::MAX)),
            F64 => _mm_and_si128(a, _mm_set1_epi64x(i64::MAX)),
        }
        sqrt(a, ()) {
            F32 => _mm_sqrt_ps(a),
            F64 => _mm_sqrt_pd(a),
        }
        eq(a, b) {
            U8 | I8 => _mm_cmpeq_epi8(a, b),
            U16 | I16 => _mm_cmpeq_epi16(a, b),
            U32 | I32 => _mm_cmpeq_epi32(a, b),
            F32 => _mm_cmpeq_ps(a, b),
            F64 => _mm_cmpeq_pd(a, b),
        }
        lt(a, b) {
            U8 => unsigned_less!(a, b, _mm_cmplt_epi8, _mm_set1_epi8(i8::MIN)),
            I8 => _mm_cmplt_epi8(a, b),
            U16 => unsigned_less!(a, b, _mm_cmplt_epi16, _mm_set1_epi16(i16::MIN)),
            I16 => _mm_cmplt_epi16(a, b),
            U32 => unsigned_less!(a, b, _mm_cmplt_epi32, _mm_set1_epi32(i32::MIN)),
            I32 => _mm_cmplt_epi32(a, b),
            F32 => _mm_cmplt_ps(a, b),
            F64 => _mm_cmplt_pd(a, b),
        }
        le(a, b) {
            F32 => _mm_cmple_ps(a, b),
            F64 => _mm_cmple_pd(a, b),
        }
    }

    #[inline(always)]
    fn any<L: Lane>(mask: __m128i) -> bool {
        // SAFETY: the processor has this set.
        unsafe { _mm_movemask_epi8(mask) != 0 }
    }

    #[inline(always)]
    fn narrow<L: Lane>(a: __m128i, b: __m128i) -> __m128i {
        // SAFETY: the processor has this set.
        unsafe {
            let low_bytes = |whole| _mm_and_si128(whole, _mm_set1_epi16(0xff));
            let low_halves = |whole| _mm_srai_epi32::<16>(_mm_slli_epi32::<16>(whole));
            by_number!(L;
                U16 => _mm_packus_epi16(low_bytes(a), low_bytes(b)),
                U32 => _mm_packs_epi32(low_halves(a), low_halves(b)),
                _ => bits(_mm_shuffle_ps::<0b10_00_10_00>(bits(a), bits(b))),
            )
        }
    }

    #[inline(always)]
    fn i32_to_f32(a: __m128i) -> __m128i {
        // SAFETY: the processor has this set.
        unsafe { bits(_mm_cvtepi32_ps(a)) }
    }

    #[inline(always)]
    fn f32_to_i32(a: __m128i) -> __m128i {
        // SAFETY: the processor has this set.
        unsafe { _mm_cvttps_epi32(bits(a)) }
    }

    #[inline(always)]
    fn from_f64<T: Lane>(a: __m128i, b: __m128i) -> __m128i {
        // SAFETY: the processor has this set.
        unsafe {
            by_number!(T;
                F32 => bits(_mm_movelh_ps(_mm_cvtpd_ps(bits(a)), _mm_cvtpd_ps(bits(b)))),
                _ => _mm_unpacklo_epi64(_mm_cvttpd_epi32(bits(a)), _mm_cvttpd_epi32(bits(b))),
            )
        }
    }
}

/// A shift's count, from a register that has it in every lane. It is under 64, so it fits the first byte.
#[inline(always)]
fn count(lanes: __m128i) -> __m128i {
    // SAFETY: the processor has this set.
    unsafe { _mm_and_si128(lanes, _mm_cvtsi32_si128(0xff)) }
}

/// The same value. LLVM can give an unsigned maximum less its minimum the wrong sign, if it sees both.
#[inline(always)]
fn opaque(mut value: __m128i) -> __m128i {
    // SAFETY: there is no instruction.
    unsafe { asm!("/* {0} */", inout(xmm_reg) value, options(pure, nomem, nostack, preserves_flags)) };
    value
}
