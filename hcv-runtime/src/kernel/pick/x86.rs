//! The permutations, for pixels of up to four bytes. A vector of columns picks from two vectors of the row, which start at
//! the lesser of its ends. Each lane takes the word that holds its pixel, and shifts the pixel down.

use super::{LANES, Room, Row};
use std::arch::x86_64::*;

macro_rules! picker {
    ($name:ident $features:literal $lanes:literal $vector:ty;
        $splat:ident $sub:ident $add:ident $or:ident $and:ident $left:ident $right:ident $left_each:ident $right_each:ident;
        |$places:ident, $last:ident| $is_beyond:expr;
        |$low:ident, $high:ident, $words:ident| $permute:expr;
    ) => {
        /// As [`Row::pick_each`], for all lanes.
        #[target_feature(enable = $features)]
        #[inline(never)]
        pub(super) unsafe fn $name<T: Copy>(row: Row<T>, columns: &[i32; LANES], room: *mut Room<T>) -> bool {
            let (run_bytes, size, mut is_outside) = (2 * size_of::<$vector>(), size_of::<T>(), false);
            let latest_start = row.width - run_bytes.div_ceil(size) as i32;
            // SAFETY: a run is inside the row, and there is a column and room for every lane.
            unsafe {
                if latest_start < 0 {
                    return row.pick_each(columns, 0..LANES, room);
                }
                for lane in (0..LANES).step_by($lanes) {
                    let start = columns[lane].min(columns[lane + $lanes - 1]).max(0).min(latest_start);
                    let $places = $sub(columns.as_ptr().add(lane).cast::<$vector>().read_unaligned(), $splat(start));
                    let $last = $splat((run_bytes / size) as i32 - 1);
                    if $is_beyond {
                        is_outside |= row.pick_each(columns, lane..lane + $lanes, room);
                        continue;
                    }
                    let [$low, $high] = row.first.add(start as usize).cast::<[$vector; 2]>().read_unaligned();
                    let permute = |$words| $permute;
                    let bytes = (1..size).fold($places, |sum, _| $add(sum, $places));
                    let (words, bits) = ($right::<2>(bytes), $and($left::<3>(bytes), $splat(24)));
                    let picked = match size {
                        4 => permute($places),
                        3 => {
                            let next = $left_each(permute($add(words, $splat(1))), $sub($splat(32), bits));
                            $or($right_each(permute(words), bits), next)
                        }
                        _ => $right_each(permute(words), bits),
                    };
                    room.cast::<u32>().add(lane).cast::<$vector>().write(picked);
                }
            }
            is_outside
        }
    };
}

picker! {
    avx512 "avx512f" 16 __m512i;
    _mm512_set1_epi32 _mm512_sub_epi32 _mm512_add_epi32 _mm512_or_si512 _mm512_and_si512
    _mm512_slli_epi32 _mm512_srli_epi32 _mm512_sllv_epi32 _mm512_srlv_epi32;
    |places, last| _mm512_cmpgt_epu32_mask(places, last) != 0;
    |low, high, words| _mm512_permutex2var_epi32(low, words, high);
}

picker! {
    avx2 "avx2" 8 __m256i;
    _mm256_set1_epi32 _mm256_sub_epi32 _mm256_add_epi32 _mm256_or_si256 _mm256_and_si256
    _mm256_slli_epi32 _mm256_srli_epi32 _mm256_sllv_epi32 _mm256_srlv_epi32;
    |places, last| _mm256_movemask_epi8(_mm256_cmpeq_epi32(_mm256_min_epu32(places, last), places)) != -1;
    |low, high, words| {
        let is_high = _mm256_srai_epi32::<31>(_mm256_slli_epi32::<28>(words));
        _mm256_blendv_epi8(_mm256_permutevar8x32_epi32(low, words), _mm256_permutevar8x32_epi32(high, words), is_high)
    };
}
