//! Changes the calling thread's floating-point mode, as a C library may.

use std::arch::asm;

pub const DEFAULT: u32 = 0x1f80;
/// Flushes denormal operands and results to zero.
pub const FLUSHING: u32 = 0x8040;
pub const ROUNDING_DOWN: u32 = 0x2000;
pub const ROUNDING_UP: u32 = 0x4000;
pub const ROUNDING_TO_ZERO: u32 = 0x6000;
/// These bits record the exceptions so far, and are no part of the mode.
const EXCEPTION_FLAGS: u32 = 0x3f;

pub fn mode() -> u32 {
    let mut word = 0u32;
    // SAFETY: it writes four bytes to `word`.
    unsafe { asm!("stmxcsr [{}]", in(reg) &raw mut word) };
    word & !EXCEPTION_FLAGS
}

/// Takes [`DEFAULT`], with any of the other constants added.
pub fn set_mode(mode: u32) {
    assert_eq!(mode & DEFAULT, DEFAULT, "this mode would trap");
    // SAFETY: no trap is unmasked, and the mode is this thread's alone.
    unsafe { asm!("ldmxcsr [{}]", in(reg) &raw const mode) };
}
