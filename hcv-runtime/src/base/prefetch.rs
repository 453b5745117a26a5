//! Asks the processor for memory ahead of its use.

/// The address need not be valid.
#[inline(always)]
pub fn prefetch_line(address: *const u8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: SSE is in the baseline, and a prefetch never faults.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T1>(address.cast());
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}

/// Asks for what lies a little after some bytes of a row, since a kernel that reads several rows goes along them all.
#[inline(always)]
pub fn prefetch_along(first: *const u8, bytes: usize) {
    const AHEAD: usize = 512;
    for line in 0..bytes.div_ceil(64) {
        let address = first.wrapping_add(AHEAD + 64 * line);
        #[cfg(target_arch = "x86_64")]
        // SAFETY: as above.
        unsafe {
            use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
            _mm_prefetch::<_MM_HINT_T0>(address.cast());
        }
        #[cfg(not(target_arch = "x86_64"))]
        let _ = address;
    }
}
