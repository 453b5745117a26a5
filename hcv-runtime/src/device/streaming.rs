//! Copies that bypass the cache.

/// The bytes of a cache line.
pub const LINE: usize = 64;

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
