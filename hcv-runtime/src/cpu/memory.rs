//! Copies and hints that depend on the processor.

use super::arena::LINE;
use crate::data::host::fill;

/// Asks for these bytes ahead of their use. The address need not be valid.
#[inline]
pub fn prefetch(first: *const u8, bytes: usize) {
    #[cfg(target_arch = "x86_64")]
    for offset in (0..bytes).step_by(LINE) {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        // SAFETY: SSE is in the baseline, and a prefetch never faults.
        unsafe { _mm_prefetch::<_MM_HINT_T1>(first.wrapping_add(offset).cast()) };
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = (first, bytes, LINE);
}

/// Copies past the cache where the processor can. [`fence`] must follow before another thread reads.
///
/// # Safety
/// As for `copy_nonoverlapping`, and the processor has the instruction set.
#[inline]
pub unsafe fn stream(isa: usize, to: *mut u8, from: *const u8, bytes: usize) {
    let head = if cfg!(target_arch = "x86_64") { to.align_offset(LINE).min(bytes) } else { bytes };
    let tail = bytes - (bytes - head) % LINE;
    // SAFETY: the three parts cover the range, and the middle one is whole, aligned lines.
    unsafe {
        to.copy_from_nonoverlapping(from, head);
        #[cfg(target_arch = "x86_64")]
        [lines::sse2, lines::avx, lines::avx512][isa](to.add(head), from.add(head), tail - head);
        to.add(tail).copy_from_nonoverlapping(from.add(tail), bytes - tail);
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = isa;
}

pub fn fence() {
    // SAFETY: SSE is in the baseline.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        std::arch::x86_64::_mm_sfence();
    }
}

#[cfg(target_arch = "x86_64")]
mod lines {
    use std::arch::x86_64::{
        _mm_loadu_si128, _mm_stream_si128, _mm256_loadu_si256, _mm256_stream_si256, _mm512_loadu_si512,
        _mm512_stream_si512,
    };

    macro_rules! streams {
        ($($name:ident $feature:literal $width:literal $load:ident $store:ident;)+) => {$(
            #[target_feature(enable = $feature)]
            pub unsafe fn $name(to: *mut u8, from: *const u8, bytes: usize) {
                for offset in (0..bytes).step_by($width) {
                    // SAFETY: the caller gives whole lines, with `to` aligned to one.
                    unsafe { $store(to.add(offset).cast(), $load(from.add(offset).cast())) };
                }
            }
        )+};
    }
    streams! {
        sse2 "sse2" 16 _mm_loadu_si128 _mm_stream_si128;
        avx "avx" 32 _mm256_loadu_si256 _mm256_stream_si256;
        avx512 "avx512f" 64 _mm512_loadu_si512 _mm512_stream_si512;
    }
}

/// Copies `length` bytes of pixels, each pixel `times` times.
///
/// # Safety
/// `from` holds them, and `to` has room for all the copies elsewhere.
#[inline]
pub unsafe fn repeat_pixels(to: *mut u8, from: *const u8, length: usize, pixel_bytes: usize, times: usize) {
    /// With a constant size, the loop becomes vector shuffles.
    unsafe fn twice<P: Copy>(to: *mut u8, from: *const u8, length: usize) {
        for index in 0..length / size_of::<P>() {
            // SAFETY: as the outer function's caller promises.
            unsafe {
                to.cast::<[P; 2]>().add(index).write_unaligned([from.cast::<P>().add(index).read_unaligned(); 2])
            };
        }
    }
    // SAFETY: as the caller promises.
    unsafe {
        match (times, pixel_bytes) {
            (1, _) => to.copy_from_nonoverlapping(from, length),
            (2, 1) => twice::<u8>(to, from, length),
            (2, 2) => twice::<u16>(to, from, length),
            (2, 3) => twice::<[u8; 3]>(to, from, length),
            (2, 4) => twice::<u32>(to, from, length),
            (2, 8) => twice::<u64>(to, from, length),
            _ => (0..length)
                .step_by(pixel_bytes)
                .for_each(|at| fill(to.add(at * times), times, from.add(at), pixel_bytes)),
        }
    }
}
