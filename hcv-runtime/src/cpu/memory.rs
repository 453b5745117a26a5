//! Copies and hints that depend on the processor.

use crate::data::host::fill;
use crate::device::streaming::LINE;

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
