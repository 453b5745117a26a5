//! AVX2, with FMA.

use super::{Lane, Pattern, Registers, bits, by_number, enabled, instructions, load, store, transposing};
use std::arch::asm;
use std::arch::x86_64::*;

#[derive(Clone, Copy)]
pub struct Avx2;

const INWARDS: i32 = _MM_FROUND_TO_ZERO | _MM_FROUND_NO_EXC;
const NEAREST: i32 = _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC;
/// Puts the quarters of a register in order after an instruction that works on each half alone.
const QUARTERS: i32 = 0b11_01_10_00;

/// AVX2 compares only signed integers, so this flips the top bits first.
macro_rules! unsigned_less {
    ($a:ident, $b:ident, $greater:ident, $top:expr) => {
        $greater(_mm256_xor_si256($b, $top), _mm256_xor_si256($a, $top))
    };
}

impl Registers for Avx2 {
    type Register = __m256i;
    type Words<T: Copy> = [T; 8];
    const COUNT: usize = 16;
    const FUSES: bool = true;

    enabled!("avx2,fma,bmi1,bmi2,lzcnt,popcnt");

    transposing! {
        |quad, lane| _mm256_set_m128i(quad(lane + 4), quad(lane)),
        _mm256_unpacklo_epi32 _mm256_unpackhi_epi32 _mm256_unpacklo_epi64 _mm256_unpackhi_epi64
    }

    instructions! {
        add(a, b) {
            U8 | I8 => _mm256_add_epi8(a, b),
            U16 | I16 => _mm256_add_epi16(a, b),
            U32 | I32 => _mm256_add_epi32(a, b),
            U64 | I64 => _mm256_add_epi64(a, b),
            F32 => _mm256_add_ps(a, b),
            F64 => _mm256_add_pd(a, b),
        }
        sub(a, b) {
            U8 | I8 => _mm256_sub_epi8(a, b),
            U16 | I16 => _mm256_sub_epi16(a, b),
            U32 | I32 => _mm256_sub_epi32(a, b),
            U64 | I64 => _mm256_sub_epi64(a, b),
            F32 => _mm256_sub_ps(a, b),
            F64 => _mm256_sub_pd(a, b),
        }
        mul(a, b) {
            U16 | I16 => _mm256_mullo_epi16(a, b),
            U32 | I32 => _mm256_mullo_epi32(a, b),
            F32 => _mm256_mul_ps(a, b),
            F64 => _mm256_mul_pd(a, b),
        }
        mul_high(a, b) {
            U16 => opaque_register(_mm256_mulhi_epu16(a, b)),
            U32 => _mm256_blend_epi32::<0xaa>(
                _mm256_srli_epi64::<32>(_mm256_mul_epu32(a, b)),
                _mm256_mul_epu32(_mm256_srli_epi64::<32>(a), _mm256_srli_epi64::<32>(b)),
            ),
        }
        div(a, b) {
            F32 => _mm256_div_ps(a, b),
            F64 => _mm256_div_pd(a, b),
        }
        min(a, b) {
            U8 => _mm256_min_epu8(a, b),
            I8 => _mm256_min_epi8(a, b),
            U16 => _mm256_min_epu16(a, b),
            I16 => _mm256_min_epi16(a, b),
            U32 => _mm256_min_epu32(a, b),
            I32 => _mm256_min_epi32(a, b),
            // LLVM can give a maximum less this minimum the wrong sign, if it sees both.
            U64 => opaque_register(super::each_pair::<Self, u64>(a, b, u64::min)),
            F32 => _mm256_min_ps(a, b),
            F64 => _mm256_min_pd(a, b),
        }
        max(a, b) {
            U8 => _mm256_max_epu8(a, b),
            I8 => _mm256_max_epi8(a, b),
            U16 => _mm256_max_epu16(a, b),
            I16 => _mm256_max_epi16(a, b),
            U32 => _mm256_max_epu32(a, b),
            I32 => _mm256_max_epi32(a, b),
            F32 => _mm256_max_ps(a, b),
            F64 => _mm256_max_pd(a, b),
        }
        saturating_add(a, b) {
            U8 => _mm256_adds_epu8(a, b),
            I8 => _mm256_adds_epi8(a, b),
            U16 => _mm256_adds_epu16(a, b),
            I16 => _mm256_adds_epi16(a, b),
        }
        saturating_sub(a, b) {
            U8 => _mm256_subs_epu8(a, b),
            I8 => _mm256_subs_epi8(a, b),
            U16 => _mm256_subs_epu16(a, b),
            I16 => _mm256_subs_epi16(a, b),
        }
        and(a, b) {
            U8 | I8 | U16 | I16 | U32 | I32 | U64 | I64 | F32 | F64 => _mm256_and_si256(a, b),
        }
        or(a, b) {
            U8 | I8 | U16 | I16 | U32 | I32 | U64 | I64 | F32 | F64 => _mm256_or_si256(a, b),
        }
        xor(a, b) {
            U8 | I8 | U16 | I16 | U32 | I32 | U64 | I64 | F32 | F64 => _mm256_xor_si256(a, b),
        }
        shl(a, b) {
            U32 | I32 => _mm256_sllv_epi32(a, b),
            U64 | I64 => _mm256_sllv_epi64(a, b),
        }
        shr(a, b) {
            U32 => _mm256_srlv_epi32(a, b),
            I32 => _mm256_srav_epi32(a, b),
            U64 => _mm256_srlv_epi64(a, b),
        }
        shl_all(a, b) {
            U16 | I16 => _mm256_sll_epi16(a, _mm_cvtepu16_epi64(b)),
            U32 | I32 => _mm256_sllv_epi32(a, b),
            U64 | I64 => _mm256_sllv_epi64(a, b),
        }
        shr_all(a, b) {
            U16 => _mm256_srl_epi16(a, _mm_cvtepu16_epi64(b)),
            I16 => _mm256_sra_epi16(a, _mm_cvtepu16_epi64(b)),
            U32 => _mm256_srlv_epi32(a, b),
            I32 => _mm256_srav_epi32(a, b),
            U64 => _mm256_srlv_epi64(a, b),
        }
        abs(a, ()) {
            I8 => _mm256_abs_epi8(a),
            I16 => _mm256_abs_epi16(a),
            I32 => _mm256_abs_epi32(a),
            F32 => _mm256_and_si256(a, _mm256_set1_epi32(i32::MAX)),
            F64 => _mm256_and_si256(a, _mm256_set1_epi64x(i64::MAX)),
        }
        sqrt(a, ()) {
            F32 => _mm256_sqrt_ps(a),
            F64 => _mm256_sqrt_pd(a),
        }
        floor(a, ()) {
            F32 => _mm256_floor_ps(a),
            F64 => _mm256_floor_pd(a),
        }
        ceil(a, ()) {
            F32 => _mm256_ceil_ps(a),
            F64 => _mm256_ceil_pd(a),
        }
        trunc(a, ()) {
            F32 => _mm256_round_ps::<INWARDS>(a),
            F64 => _mm256_round_pd::<INWARDS>(a),
        }
        round_ties_even(a, ()) {
            F32 => _mm256_round_ps::<NEAREST>(a),
            F64 => _mm256_round_pd::<NEAREST>(a),
        }
        eq(a, b) {
            U8 | I8 => _mm256_cmpeq_epi8(a, b),
            U16 | I16 => _mm256_cmpeq_epi16(a, b),
            U32 | I32 => _mm256_cmpeq_epi32(a, b),
            U64 | I64 => _mm256_cmpeq_epi64(a, b),
            F32 => _mm256_cmp_ps::<_CMP_EQ_OQ>(a, b),
            F64 => _mm256_cmp_pd::<_CMP_EQ_OQ>(a, b),
        }
        lt(a, b) {
            U8 => unsigned_less!(a, b, _mm256_cmpgt_epi8, _mm256_set1_epi8(i8::MIN)),
            I8 => _mm256_cmpgt_epi8(b, a),
            U16 => unsigned_less!(a, b, _mm256_cmpgt_epi16, _mm256_set1_epi16(i16::MIN)),
            I16 => _mm256_cmpgt_epi16(b, a),
            U32 => unsigned_less!(a, b, _mm256_cmpgt_epi32, _mm256_set1_epi32(i32::MIN)),
            I32 => _mm256_cmpgt_epi32(b, a),
            U64 => unsigned_less!(a, b, _mm256_cmpgt_epi64, _mm256_set1_epi64x(i64::MIN)),
            I64 => _mm256_cmpgt_epi64(b, a),
            F32 => _mm256_cmp_ps::<_CMP_LT_OQ>(a, b),
            F64 => _mm256_cmp_pd::<_CMP_LT_OQ>(a, b),
        }
        le(a, b) {
            F32 => _mm256_cmp_ps::<_CMP_LE_OQ>(a, b),
            F64 => _mm256_cmp_pd::<_CMP_LE_OQ>(a, b),
        }
    }

    #[inline(always)]
    fn splat<L: Lane>(value: L) -> __m256i {
        // SAFETY: the processor has this set, and each intrinsic takes a number of the lane's size.
        unsafe {
            by_number!(L;
                U8 | I8 => _mm256_set1_epi8(bits(value)),
                U16 | I16 => _mm256_set1_epi16(bits(value)),
                U32 | I32 => _mm256_set1_epi32(bits(value)),
                F32 => bits(_mm256_set1_ps(bits(value))),
                F64 => bits(_mm256_set1_pd(bits(value))),
                _ => _mm256_set1_epi64x(bits(value)),
            )
        }
    }

    #[inline(always)]
    fn mul_add<L: Lane>([a, b, c]: [__m256i; 3], _: impl Fn(L, L, L) -> L) -> __m256i {
        // SAFETY: the processor has this set.
        unsafe {
            by_number!(L;
                F32 => bits(_mm256_fmadd_ps(bits(a), bits(b), bits(c))),
                _ => bits(_mm256_fmadd_pd(bits(a), bits(b), bits(c))),
            )
        }
    }

    #[inline(always)]
    fn select<L: Lane>(mask: __m256i, a: __m256i, b: __m256i) -> __m256i {
        // SAFETY: the processor has this set.
        unsafe {
            by_number!(L;
                U32 | I32 | F32 => bits(_mm256_blendv_ps(bits(b), bits(a), bits(mask))),
                U64 | I64 | F64 => bits(_mm256_blendv_pd(bits(b), bits(a), bits(mask))),
                _ => _mm256_blendv_epi8(b, a, mask),
            )
        }
    }

    #[inline(always)]
    fn any<L: Lane>(mask: __m256i) -> bool {
        // SAFETY: the processor has this set.
        unsafe { by_number!(L; I32 => _mm256_movemask_ps(bits(mask)) != 0, _ => _mm256_movemask_epi8(mask) != 0) }
    }

    #[inline(always)]
    unsafe fn widen<F: Lane, T: Lane>(from: *const F) -> __m256i {
        // SAFETY: the processor has this set, and each read takes only the lanes that the caller promises.
        unsafe {
            let half = || from.cast::<__m128i>().read_unaligned();
            let quarter = || _mm_cvtsi64_si128(from.cast::<i64>().read_unaligned());
            let eighth = || _mm_cvtsi32_si128(from.cast::<i32>().read_unaligned());
            match const { size_of::<T>() / size_of::<F>() } {
                2 => by_number!(F;
                    U8 => _mm256_cvtepu8_epi16(half()),
                    I8 => _mm256_cvtepi8_epi16(half()),
                    U16 => _mm256_cvtepu16_epi32(half()),
                    I16 => _mm256_cvtepi16_epi32(half()),
                    U32 => _mm256_cvtepu32_epi64(half()),
                    _ => _mm256_cvtepi32_epi64(half()),
                ),
                4 => by_number!(F;
                    U8 => _mm256_cvtepu8_epi32(quarter()),
                    I8 => _mm256_cvtepi8_epi32(quarter()),
                    U16 => _mm256_cvtepu16_epi64(quarter()),
                    _ => _mm256_cvtepi16_epi64(quarter()),
                ),
                _ => by_number!(F; U8 => _mm256_cvtepu8_epi64(eighth()), _ => _mm256_cvtepi8_epi64(eighth())),
            }
        }
    }

    #[inline(always)]
    fn narrow<L: Lane>(a: __m256i, b: __m256i) -> __m256i {
        // SAFETY: the processor has this set.
        unsafe {
            let low = |half: i32| {
                (_mm256_and_si256(a, _mm256_set1_epi32(half)), _mm256_and_si256(b, _mm256_set1_epi32(half)))
            };
            _mm256_permute4x64_epi64::<QUARTERS>(by_number!(L;
                U16 => {
                    let (a, b) = low(0x00ff_00ff);
                    _mm256_packus_epi16(a, b)
                },
                U32 => {
                    let (a, b) = low(0xffff);
                    _mm256_packus_epi32(a, b)
                },
                _ => bits(_mm256_shuffle_ps::<0b10_00_10_00>(bits(a), bits(b))),
            ))
        }
    }

    #[inline(always)]
    fn i32_to_f32(a: __m256i) -> __m256i {
        // SAFETY: the processor has this set.
        unsafe { bits(_mm256_cvtepi32_ps(a)) }
    }

    #[inline(always)]
    fn f32_to_i32(a: __m256i) -> __m256i {
        // SAFETY: the processor has this set.
        unsafe { _mm256_cvttps_epi32(bits(a)) }
    }

    /// NaN converts to `i32::MIN`, which the packing raises to 0.
    #[inline(always)]
    fn f32_to_u16(a: __m256i, b: __m256i) -> __m256i {
        // SAFETY: the processor has this set.
        unsafe { _mm256_permute4x64_epi64::<QUARTERS>(_mm256_packus_epi32(Self::f32_to_i32(a), Self::f32_to_i32(b))) }
    }

    #[inline(always)]
    unsafe fn to_f64<F: Lane>(from: *const F) -> __m256i {
        // SAFETY: the processor has this set, and the caller promises half a register.
        unsafe {
            let half = from.cast::<__m128i>().read_unaligned();
            bits(by_number!(F; F32 => _mm256_cvtps_pd(bits(half)), _ => _mm256_cvtepi32_pd(half)))
        }
    }

    #[inline(always)]
    fn from_f64<T: Lane>(a: __m256i, b: __m256i) -> __m256i {
        // SAFETY: the processor has this set.
        unsafe {
            by_number!(T;
                F32 => bits(_mm256_set_m128(_mm256_cvtpd_ps(bits(b)), _mm256_cvtpd_ps(bits(a)))),
                _ => _mm256_set_m128i(_mm256_cvttpd_epi32(bits(b)), _mm256_cvttpd_epi32(bits(a))),
            )
        }
    }

    /// AVX2 shuffles bytes only within each half of a register. So the low halves get the first half of the pixels, and
    /// the high halves the second.
    #[inline(always)]
    unsafe fn load_interleaved(from: *const u8, index: usize, count: usize, bytes: usize) -> __m256i {
        // SAFETY: the processor has this set, and each half is inside the bytes.
        unsafe {
            let half = |index: usize| load(from.wrapping_add(16 * index), bytes.saturating_sub(16 * index));
            _mm256_set_m128i(half(count + index), half(index))
        }
    }

    #[inline(always)]
    unsafe fn store_interleaved(register: __m256i, to: *mut u8, index: usize, count: usize, bytes: usize) {
        // SAFETY: as in `load_interleaved`.
        unsafe {
            let half = |half: __m128i, index: usize| {
                store(half, to.wrapping_add(16 * index), bytes.saturating_sub(16 * index))
            };
            half(_mm256_castsi256_si128(register), index);
            half(_mm256_extracti128_si256::<1>(register), count + index);
        }
    }

    #[inline(always)]
    fn shuffle<P: Pattern>([a, b, c]: [__m256i; 3]) -> __m256i {
        // SAFETY: the processor has this set, and a table is one register.
        unsafe {
            let [from_a, from_b, from_c] = const { tables(P::SHUFFLE.table()) };
            let picked = _mm256_or_si256(_mm256_shuffle_epi8(a, bits(from_a)), _mm256_shuffle_epi8(b, bits(from_b)));
            _mm256_or_si256(picked, _mm256_shuffle_epi8(c, bits(from_c)))
        }
    }

    #[inline(always)]
    fn permute([low, high]: [__m256i; 2], indices: __m256i) -> __m256i {
        // SAFETY: the processor has this set.
        unsafe {
            let (low, high) = (_mm256_permutevar8x32_epi32(low, indices), _mm256_permutevar8x32_epi32(high, indices));
            bits(_mm256_blendv_ps(bits(low), bits(high), bits(_mm256_slli_epi32::<28>(indices))))
        }
    }

    #[inline(always)]
    unsafe fn offset(offsets: *const i32, lane: usize) -> usize {
        // SAFETY: as the caller promises.
        (opaque(unsafe { offsets.cast::<u64>().add(lane / 2).read_unaligned() }) >> (lane % 2 * 32)) as u32 as usize
    }

    /// The gather instruction is slower than this on AMD's processors, and on Intel's since their fix for Downfall.
    #[inline(always)]
    unsafe fn gather<W: Lane, Unit: Lane>(first: *const u8, offsets: *const i32) -> __m256i {
        // SAFETY: the processor has this set, and the caller promises the rest.
        unsafe {
            let lane = |lane: usize| {
                let address = first.cast::<Unit>().add(Self::offset(offsets, lane));
                opaque_register(Self::splat(address.cast::<W>().read_unaligned()))
            };
            let [a, b, c, d] = [lane(0), lane(1), lane(2), lane(3)];
            if const { size_of::<W>() == 8 } {
                return _mm256_blend_epi32::<0xf0>(_mm256_blend_epi32::<0x0c>(a, b), _mm256_blend_epi32::<0xc0>(c, d));
            }
            let [e, f, g, h] = [lane(4), lane(5), lane(6), lane(7)];
            let low = _mm256_blend_epi32::<0x0c>(_mm256_blend_epi32::<0x02>(a, b), _mm256_blend_epi32::<0x08>(c, d));
            let high = _mm256_blend_epi32::<0xc0>(_mm256_blend_epi32::<0x20>(e, f), _mm256_blend_epi32::<0x80>(g, h));
            _mm256_blend_epi32::<0xf0>(low, high)
        }
    }
}

/// The same value. LLVM would otherwise take each of its halves out of a vector alone, which is slower.
#[inline(always)]
fn opaque(mut value: u64) -> u64 {
    // SAFETY: there is no instruction.
    unsafe { asm!("/* {0} */", inout(reg) value, options(pure, nomem, nostack, preserves_flags)) };
    value
}

/// The same value, with its origin hidden. LLVM would otherwise turn a broadcast and a blend into an insertion, or
/// compute a high product that is then narrowed in 32 bits. Both are slower.
#[target_feature(enable = "avx")]
#[inline]
fn opaque_register(mut value: __m256i) -> __m256i {
    // SAFETY: there is no instruction.
    unsafe { asm!("/* {0} */", inout(ymm_reg) value, options(pure, nomem, nostack, preserves_flags)) };
    value
}

/// For each source, the bytes that both halves of a result take from it. A byte with its top bit set gives 0.
const fn tables(sources: [u8; 16]) -> [[u8; 32]; 3] {
    let mut tables = [[0x80; 32]; 3];
    let mut at = 0;
    while at < 32 {
        tables[sources[at % 16] as usize / 16][at] = sources[at % 16] % 16;
        at += 1;
    }
    tables
}
