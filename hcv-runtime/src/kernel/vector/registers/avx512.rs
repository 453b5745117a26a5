//! AVX-512, with the byte permutations of VBMI.
//!
//! A comparison's mask is spread over a register, as on the other sets. LLVM folds that into the selection which uses
//! it, and keeps the mask in a mask register.

use super::{Lane, Pattern, Registers, bits, by_number, enabled, instructions, transposing};
use crate::kernel::vector::shuffle::Shuffle;
use std::arch::asm;
use std::arch::x86_64::*;

#[derive(Clone, Copy)]
pub struct Avx512;

const DOWN: i32 = _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC;
const UP: i32 = _MM_FROUND_TO_POS_INF | _MM_FROUND_NO_EXC;
const INWARDS: i32 = _MM_FROUND_TO_ZERO | _MM_FROUND_NO_EXC;
const NEAREST: i32 = _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC;

impl Registers for Avx512 {
    type Register = __m512i;
    type Words<T: Copy> = [T; 16];
    const COUNT: usize = 32;
    const FUSES: bool = true;
    const GATHERS: bool = true;

    enabled!("avx2,fma,bmi1,bmi2,lzcnt,popcnt,avx512f,avx512bw,avx512cd,avx512dq,avx512vl,avx512vbmi");

    transposing! {
        |quad, lane| join(_mm256_set_m128i(quad(lane + 4), quad(lane)), _mm256_set_m128i(quad(lane + 12), quad(lane + 8))),
        _mm512_unpacklo_epi32 _mm512_unpackhi_epi32 _mm512_unpacklo_epi64 _mm512_unpackhi_epi64
    }

    instructions! {
        add(a, b) {
            U8 | I8 => _mm512_add_epi8(a, b),
            U16 | I16 => _mm512_add_epi16(a, b),
            U32 | I32 => _mm512_add_epi32(a, b),
            U64 | I64 => _mm512_add_epi64(a, b),
            F32 => _mm512_add_ps(a, b),
            F64 => _mm512_add_pd(a, b),
        }
        sub(a, b) {
            U8 | I8 => _mm512_sub_epi8(a, b),
            U16 | I16 => _mm512_sub_epi16(a, b),
            U32 | I32 => _mm512_sub_epi32(a, b),
            U64 | I64 => _mm512_sub_epi64(a, b),
            F32 => _mm512_sub_ps(a, b),
            F64 => _mm512_sub_pd(a, b),
        }
        mul(a, b) {
            U16 | I16 => _mm512_mullo_epi16(a, b),
            U32 | I32 => _mm512_mullo_epi32(a, b),
            U64 | I64 => _mm512_mullo_epi64(a, b),
            F32 => _mm512_mul_ps(a, b),
            F64 => _mm512_mul_pd(a, b),
        }
        mul_high(a, b) {
            U16 => opaque(_mm512_mulhi_epu16(a, b)),
            U32 => _mm512_mask_blend_epi32(
                0xaaaa,
                _mm512_srli_epi64::<32>(_mm512_mul_epu32(a, b)),
                _mm512_mul_epu32(_mm512_srli_epi64::<32>(a), _mm512_srli_epi64::<32>(b)),
            ),
        }
        div(a, b) {
            F32 => _mm512_div_ps(a, b),
            F64 => _mm512_div_pd(a, b),
        }
        min(a, b) {
            U8 => _mm512_min_epu8(a, b),
            I8 => _mm512_min_epi8(a, b),
            U16 => _mm512_min_epu16(a, b),
            I16 => _mm512_min_epi16(a, b),
            U32 => _mm512_min_epu32(a, b),
            I32 => _mm512_min_epi32(a, b),
            U64 => _mm512_min_epu64(a, b),
            I64 => _mm512_min_epi64(a, b),
            F32 => _mm512_min_ps(a, b),
            F64 => _mm512_min_pd(a, b),
        }
        max(a, b) {
            U8 => _mm512_max_epu8(a, b),
            I8 => _mm512_max_epi8(a, b),
            U16 => _mm512_max_epu16(a, b),
            I16 => _mm512_max_epi16(a, b),
            U32 => _mm512_max_epu32(a, b),
            I32 => _mm512_max_epi32(a, b),
            U64 => _mm512_max_epu64(a, b),
            I64 => _mm512_max_epi64(a, b),
            F32 => _mm512_max_ps(a, b),
            F64 => _mm512_max_pd(a, b),
        }
        saturating_add(a, b) {
            U8 => _mm512_adds_epu8(a, b),
            I8 => _mm512_adds_epi8(a, b),
            U16 => _mm512_adds_epu16(a, b),
            I16 => _mm512_adds_epi16(a, b),
        }
        saturating_sub(a, b) {
            U8 => _mm512_subs_epu8(a, b),
            I8 => _mm512_subs_epi8(a, b),
            U16 => _mm512_subs_epu16(a, b),
            I16 => _mm512_subs_epi16(a, b),
        }
        and(a, b) {
            U8 | I8 | U16 | I16 | U64 | I64 | F64 => _mm512_and_epi64(a, b),
            U32 | I32 | F32 => _mm512_and_epi32(a, b),
        }
        or(a, b) {
            U8 | I8 | U16 | I16 | U64 | I64 | F64 => _mm512_or_epi64(a, b),
            U32 | I32 | F32 => _mm512_or_epi32(a, b),
        }
        xor(a, b) {
            U8 | I8 | U16 | I16 | U64 | I64 | F64 => _mm512_xor_epi64(a, b),
            U32 | I32 | F32 => _mm512_xor_epi32(a, b),
        }
        shl(a, b) {
            U16 | I16 => _mm512_sllv_epi16(a, b),
            U32 | I32 => _mm512_sllv_epi32(a, b),
            U64 | I64 => _mm512_sllv_epi64(a, b),
        }
        shr(a, b) {
            U16 => _mm512_srlv_epi16(a, b),
            I16 => _mm512_srav_epi16(a, b),
            U32 => _mm512_srlv_epi32(a, b),
            I32 => _mm512_srav_epi32(a, b),
            U64 => _mm512_srlv_epi64(a, b),
            I64 => _mm512_srav_epi64(a, b),
        }
        shl_all(a, b) {
            U16 | I16 => _mm512_sllv_epi16(a, b),
            U32 | I32 => _mm512_sllv_epi32(a, b),
            U64 | I64 => _mm512_sllv_epi64(a, b),
        }
        shr_all(a, b) {
            U16 => _mm512_srlv_epi16(a, b),
            I16 => _mm512_srav_epi16(a, b),
            U32 => _mm512_srlv_epi32(a, b),
            I32 => _mm512_srav_epi32(a, b),
            U64 => _mm512_srlv_epi64(a, b),
            I64 => _mm512_srav_epi64(a, b),
        }
        abs(a, ()) {
            I8 => _mm512_abs_epi8(a),
            I16 => _mm512_abs_epi16(a),
            I32 => _mm512_abs_epi32(a),
            I64 => _mm512_abs_epi64(a),
            F32 => _mm512_abs_ps(a),
            F64 => _mm512_abs_pd(a),
        }
        sqrt(a, ()) {
            F32 => _mm512_sqrt_ps(a),
            F64 => _mm512_sqrt_pd(a),
        }
        floor(a, ()) {
            F32 => _mm512_roundscale_ps::<DOWN>(a),
            F64 => _mm512_roundscale_pd::<DOWN>(a),
        }
        ceil(a, ()) {
            F32 => _mm512_roundscale_ps::<UP>(a),
            F64 => _mm512_roundscale_pd::<UP>(a),
        }
        trunc(a, ()) {
            F32 => _mm512_roundscale_ps::<INWARDS>(a),
            F64 => _mm512_roundscale_pd::<INWARDS>(a),
        }
        round_ties_even(a, ()) {
            F32 => _mm512_roundscale_ps::<NEAREST>(a),
            F64 => _mm512_roundscale_pd::<NEAREST>(a),
        }
        eq(a, b) {
            U8 | I8 => _mm512_movm_epi8(_mm512_cmpeq_epi8_mask(a, b)),
            U16 | I16 => _mm512_movm_epi16(_mm512_cmpeq_epi16_mask(a, b)),
            U32 | I32 => _mm512_movm_epi32(_mm512_cmpeq_epi32_mask(a, b)),
            U64 | I64 => _mm512_movm_epi64(_mm512_cmpeq_epi64_mask(a, b)),
            F32 => _mm512_movm_epi32(_mm512_cmp_ps_mask::<_CMP_EQ_OQ>(a, b)),
            F64 => _mm512_movm_epi64(_mm512_cmp_pd_mask::<_CMP_EQ_OQ>(a, b)),
        }
        lt(a, b) {
            U8 => _mm512_movm_epi8(_mm512_cmplt_epu8_mask(a, b)),
            I8 => _mm512_movm_epi8(_mm512_cmplt_epi8_mask(a, b)),
            U16 => _mm512_movm_epi16(_mm512_cmplt_epu16_mask(a, b)),
            I16 => _mm512_movm_epi16(_mm512_cmplt_epi16_mask(a, b)),
            U32 => _mm512_movm_epi32(_mm512_cmplt_epu32_mask(a, b)),
            I32 => _mm512_movm_epi32(_mm512_cmplt_epi32_mask(a, b)),
            U64 => _mm512_movm_epi64(_mm512_cmplt_epu64_mask(a, b)),
            I64 => _mm512_movm_epi64(_mm512_cmplt_epi64_mask(a, b)),
            F32 => _mm512_movm_epi32(_mm512_cmp_ps_mask::<_CMP_LT_OQ>(a, b)),
            F64 => _mm512_movm_epi64(_mm512_cmp_pd_mask::<_CMP_LT_OQ>(a, b)),
        }
        le(a, b) {
            F32 => _mm512_movm_epi32(_mm512_cmp_ps_mask::<_CMP_LE_OQ>(a, b)),
            F64 => _mm512_movm_epi64(_mm512_cmp_pd_mask::<_CMP_LE_OQ>(a, b)),
        }
    }

    #[inline(always)]
    fn splat<L: Lane>(value: L) -> __m512i {
        // SAFETY: the processor has this set, and each intrinsic takes a number of the lane's size.
        unsafe {
            by_number!(L;
                U8 | I8 => _mm512_set1_epi8(bits(value)),
                U16 | I16 => _mm512_set1_epi16(bits(value)),
                U32 | I32 => _mm512_set1_epi32(bits(value)),
                F32 => bits(_mm512_set1_ps(bits(value))),
                F64 => bits(_mm512_set1_pd(bits(value))),
                _ => _mm512_set1_epi64(bits(value)),
            )
        }
    }

    #[inline(always)]
    fn mul_add<L: Lane>([a, b, c]: [__m512i; 3], _: impl Fn(L, L, L) -> L) -> __m512i {
        // SAFETY: the processor has this set.
        unsafe {
            by_number!(L;
                F32 => bits(_mm512_fmadd_ps(bits(a), bits(b), bits(c))),
                _ => bits(_mm512_fmadd_pd(bits(a), bits(b), bits(c))),
            )
        }
    }

    #[inline(always)]
    fn select<L: Lane>(mask: __m512i, a: __m512i, b: __m512i) -> __m512i {
        // SAFETY: the processor has this set.
        unsafe {
            by_number!(L;
                U8 | I8 => _mm512_mask_blend_epi8(_mm512_movepi8_mask(mask), b, a),
                U16 | I16 => _mm512_mask_blend_epi16(_mm512_movepi16_mask(mask), b, a),
                U32 | I32 => _mm512_mask_blend_epi32(_mm512_movepi32_mask(mask), b, a),
                F32 => bits(_mm512_mask_blend_ps(_mm512_movepi32_mask(mask), bits(b), bits(a))),
                F64 => bits(_mm512_mask_blend_pd(_mm512_movepi64_mask(mask), bits(b), bits(a))),
                _ => _mm512_mask_blend_epi64(_mm512_movepi64_mask(mask), b, a),
            )
        }
    }

    #[inline(always)]
    fn any<L: Lane>(mask: __m512i) -> bool {
        // SAFETY: the processor has this set.
        unsafe {
            by_number!(L;
                I8 => _mm512_movepi8_mask(mask) != 0,
                I16 => _mm512_movepi16_mask(mask) != 0,
                _ => _mm512_movepi32_mask(mask) != 0,
            )
        }
    }

    #[inline(always)]
    unsafe fn widen<F: Lane, T: Lane>(from: *const F) -> __m512i {
        // SAFETY: the processor has this set, and each read takes only the lanes that the caller promises.
        unsafe {
            let half = || from.cast::<__m256i>().read_unaligned();
            let quarter = || from.cast::<__m128i>().read_unaligned();
            let eighth = || _mm_cvtsi64_si128(from.cast::<i64>().read_unaligned());
            match const { size_of::<T>() / size_of::<F>() } {
                2 => by_number!(F;
                    U8 => _mm512_cvtepu8_epi16(half()),
                    I8 => _mm512_cvtepi8_epi16(half()),
                    U16 => _mm512_cvtepu16_epi32(half()),
                    I16 => _mm512_cvtepi16_epi32(half()),
                    U32 => _mm512_cvtepu32_epi64(half()),
                    _ => _mm512_cvtepi32_epi64(half()),
                ),
                4 => by_number!(F;
                    U8 => _mm512_cvtepu8_epi32(quarter()),
                    I8 => _mm512_cvtepi8_epi32(quarter()),
                    U16 => _mm512_cvtepu16_epi64(quarter()),
                    _ => _mm512_cvtepi16_epi64(quarter()),
                ),
                _ => by_number!(F; U8 => _mm512_cvtepu8_epi64(eighth()), _ => _mm512_cvtepi8_epi64(eighth())),
            }
        }
    }

    #[inline(always)]
    fn narrow<L: Lane>(a: __m512i, b: __m512i) -> __m512i {
        // SAFETY: the processor has this set.
        unsafe {
            by_number!(L;
                U16 => join(_mm512_cvtepi16_epi8(a), _mm512_cvtepi16_epi8(b)),
                U32 => join(_mm512_cvtepi32_epi16(a), _mm512_cvtepi32_epi16(b)),
                _ => _mm512_permutex2var_epi32(a, _mm512_setr_epi32(0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30), b),
            )
        }
    }

    /// Each register is narrowed alone, so that LLVM can cancel that against a later widening.
    #[inline(always)]
    fn low_bytes([a, b, c, d]: [__m512i; 4]) -> __m512i {
        // SAFETY: the processor has this set.
        unsafe {
            join(
                _mm256_set_m128i(_mm512_cvtepi32_epi8(b), _mm512_cvtepi32_epi8(a)),
                _mm256_set_m128i(_mm512_cvtepi32_epi8(d), _mm512_cvtepi32_epi8(c)),
            )
        }
    }

    #[inline(always)]
    fn i32_to_f32(a: __m512i) -> __m512i {
        // SAFETY: the processor has this set.
        unsafe { bits(_mm512_cvtepi32_ps(a)) }
    }

    #[inline(always)]
    fn f32_to_i32(a: __m512i) -> __m512i {
        // SAFETY: the processor has this set.
        unsafe { _mm512_cvttps_epi32(bits(a)) }
    }

    /// NaN converts to `i32::MIN`, which the packing raises to 0. It packs each quarter of the registers alone.
    #[inline(always)]
    fn f32_to_u16(a: __m512i, b: __m512i) -> __m512i {
        // SAFETY: the processor has this set.
        unsafe {
            let packed = _mm512_packus_epi32(Self::f32_to_i32(a), Self::f32_to_i32(b));
            _mm512_permutexvar_epi64(_mm512_setr_epi64(0, 2, 4, 6, 1, 3, 5, 7), packed)
        }
    }

    #[inline(always)]
    unsafe fn to_f64<F: Lane>(from: *const F) -> __m512i {
        // SAFETY: the processor has this set, and the caller promises half a register.
        unsafe {
            let half = from.cast::<__m256i>().read_unaligned();
            bits(by_number!(F; F32 => _mm512_cvtps_pd(bits(half)), _ => _mm512_cvtepi32_pd(half)))
        }
    }

    #[inline(always)]
    fn from_f64<T: Lane>(a: __m512i, b: __m512i) -> __m512i {
        // SAFETY: the processor has this set.
        unsafe {
            by_number!(T;
                F32 => join(bits(_mm512_cvtpd_ps(bits(a))), bits(_mm512_cvtpd_ps(bits(b)))),
                _ => join(_mm512_cvttpd_epi32(bits(a)), _mm512_cvttpd_epi32(bits(b))),
            )
        }
    }

    #[inline(always)]
    fn shuffle<P: Pattern>([a, b, c]: [__m512i; 3]) -> __m512i {
        // SAFETY: the processor has this set, and the table is one register.
        unsafe {
            let from_third = const { lanes_of_third(P::SHUFFLE) };
            // Intel's processors pick words from two registers twice as fast as bytes.
            if const { P::SHUFFLE.size >= 4 } {
                let table = bits(const { words(P::SHUFFLE.table()) });
                _mm512_mask_permutexvar_epi32(_mm512_permutex2var_epi32(a, table, b), from_third as u16, table, c)
            } else {
                let table = bits(const { P::SHUFFLE.table::<64>() });
                _mm512_mask_permutexvar_epi8(_mm512_permutex2var_epi8(a, table, b), from_third, table, c)
            }
        }
    }

    #[inline(always)]
    fn permute([low, high]: [__m512i; 2], indices: __m512i) -> __m512i {
        // SAFETY: the processor has this set.
        unsafe { _mm512_permutex2var_epi32(low, indices, high) }
    }

    #[inline(always)]
    fn permute_unaligned([low, high]: [__m512i; 2], offsets: __m512i, word: u32) -> __m512i {
        // SAFETY: the processor has this set.
        unsafe {
            let first = _mm512_shuffle_epi8(offsets, _mm512_set4_epi32(0x0c0c_0c0c, 0x0808_0808, 0x0404_0404, 0));
            _mm512_permutex2var_epi8(low, _mm512_add_epi8(first, Self::splat(0x0302_0100 + word * 0x0404_0404)), high)
        }
    }

    /// A load is quicker than taking the offset out of its register, which LLVM would do otherwise.
    #[inline(always)]
    unsafe fn offset(offsets: *const i32, lane: usize) -> usize {
        // SAFETY: as the caller promises.
        unsafe { offsets.add(lane).read_volatile() as u32 as usize }
    }

    #[inline(always)]
    unsafe fn gather<W: Lane, Unit: Lane>(first: *const u8, offsets: *const i32) -> __m512i {
        #[inline(always)]
        unsafe fn scaled<W: Lane, const SCALE: i32>(first: *const u8, offsets: *const i32) -> __m512i {
            // SAFETY: the processor has this set, and the outer function's caller promises the rest.
            unsafe {
                by_number!(W;
                    U32 => _mm512_i32gather_epi32::<SCALE>(offsets.cast::<__m512i>().read_unaligned(), first.cast()),
                    _ => _mm512_i32gather_epi64::<SCALE>(offsets.cast::<__m256i>().read_unaligned(), first.cast()),
                )
            }
        }
        // SAFETY: as the caller promises.
        unsafe {
            match const { size_of::<Unit>() } {
                1 => scaled::<W, 1>(first, offsets),
                2 => scaled::<W, 2>(first, offsets),
                4 => scaled::<W, 4>(first, offsets),
                _ => scaled::<W, 8>(first, offsets),
            }
        }
    }
}

/// # Safety
/// The processor has this set.
#[inline(always)]
unsafe fn join(low: __m256i, high: __m256i) -> __m512i {
    // SAFETY: as the caller promises.
    unsafe { _mm512_inserti64x4::<1>(_mm512_castsi256_si512(low), high) }
}

/// The same value. LLVM would otherwise join a high product with the shift and the narrowing after it, in 32 bits.
#[target_feature(enable = "avx512f")]
#[inline]
fn opaque(mut value: __m512i) -> __m512i {
    // SAFETY: there is no instruction.
    unsafe { asm!("/* {0} */", inout(zmm_reg) value, options(pure, nomem, nostack, preserves_flags)) };
    value
}

/// A table of bytes that moves whole words, as a table of words.
const fn words(bytes: [u8; 64]) -> [u32; 16] {
    let mut words = [0; 16];
    let mut at = 0;
    while at < 16 {
        words[at] = bytes[4 * at] as u32 / 4;
        at += 1;
    }
    words
}

/// A bit for each byte of the result that comes from the third source, or for each word if the lanes are whole words.
const fn lanes_of_third(shuffle: Shuffle) -> u64 {
    let (table, step) = (shuffle.table::<64>(), if shuffle.size >= 4 { 4 } else { 1 });
    let (mut lanes, mut at) = (0, 0);
    while at < 64 / step {
        lanes |= ((table[at * step] >= 128) as u64) << at;
        at += 1;
    }
    lanes
}
