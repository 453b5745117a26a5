//! The processor's floating-point mode, which belongs to a thread and which a new thread inherits.

/// Calls `job` with denormals kept, rounding to nearest and no traps, and then puts the thread's own mode back.
///
/// Evaluation does this by itself. Use it where an operator of yours computes weights or tables on the caller's
/// thread, since audio and game libraries leave flush-to-zero set there.
///
/// ```
/// let half = hcv::in_default_float_mode(|| std::hint::black_box(f32::MIN_POSITIVE) / 2.0);
/// assert_eq!(half.to_bits(), 0x40_0000);
/// ```
#[inline]
pub fn in_default_float_mode<T>(job: impl FnOnce() -> T) -> T {
    let mut job = Some(job);
    let mut result = None;
    between_mode_changes(&mut || result = job.take().map(|job| job()));
    result.expect("the job has run")
}

/// The compiler assumes one mode, so it would move inlined arithmetic across the changes.
#[inline(never)]
fn between_mode_changes(job: &mut dyn FnMut()) {
    let _callers = Restore(register::read());
    reset();
    std::hint::black_box(job)();
}

/// What arithmetic does with the floats that are nearer to zero than `MIN_POSITIVE`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Denormals {
    #[default]
    Kept,
    Flushed,
}

impl Denormals {
    /// Calls `job` in this mode. The flags that it raises stay raised.
    pub fn during<T>(self, job: impl FnOnce() -> T) -> T {
        if self == Denormals::Kept {
            return job();
        }
        let mut job = Some(job);
        let mut result = None;
        while_flushing(&mut || result = job.take().map(|job| job()));
        result.expect("the job has run")
    }
}

/// Whether this processor can flush.
pub(crate) const CAN_FLUSH: bool = register::FLUSHING != 0;
/// Arm flushes a result that is tiny before it is rounded, and x86 one that is tiny afterwards.
pub(crate) const FLUSHES_BEFORE_ROUNDING: bool = cfg!(target_arch = "aarch64");

#[inline(never)]
fn while_flushing(job: &mut dyn FnMut()) {
    struct Undo(register::Word);

    impl Drop for Undo {
        fn drop(&mut self) {
            register::write(register::read() & !register::FLUSHING | self.0);
        }
    }

    let _undo = Undo(register::read() & register::FLUSHING);
    register::write(register::read() | register::FLUSHING);
    std::hint::black_box(job)();
}

/// Gives this thread the default mode for good.
pub(crate) fn reset() {
    if register::read() & register::CONTROLS != register::DEFAULT {
        register::write(register::DEFAULT);
    }
}

/// Whether an operation in `job` made a NaN from numbers. Processors differ in the sign and payload that it gets.
pub(crate) fn makes_nan<T>(job: impl FnOnce() -> T) -> (T, bool) {
    register::clear_invalid();
    let result = in_default_float_mode(job);
    (result, register::was_invalid())
}

struct Restore(register::Word);

impl Drop for Restore {
    fn drop(&mut self) {
        if (register::read() ^ self.0) & register::CONTROLS != 0 {
            register::write(self.0);
        }
    }
}

/// MXCSR, which holds the mode and the flags.
#[cfg(target_arch = "x86_64")]
mod register {
    use std::arch::asm;

    pub type Word = u32;
    pub const CONTROLS: Word = 0xffc0;
    pub const DEFAULT: Word = 0x1f80;
    /// Both for results and for operands.
    pub const FLUSHING: Word = 0x8040;
    const INVALID: Word = 1;

    pub fn read() -> Word {
        let mut word = 0;
        // SAFETY: it writes four bytes to `word`.
        unsafe { asm!("stmxcsr [{}]", in(reg) &raw mut word, options(nostack, preserves_flags)) };
        word
    }

    pub fn write(word: Word) {
        // SAFETY: the mode is the default, one that this thread had before, or one that changes only tiny floats.
        unsafe { asm!("ldmxcsr [{}]", in(reg) &raw const word, options(nostack)) };
    }

    pub fn clear_invalid() {
        write(read() & !INVALID);
    }

    pub fn was_invalid() -> bool {
        read() & INVALID != 0
    }
}

/// FPCR, and FPSR for the flags.
#[cfg(target_arch = "aarch64")]
mod register {
    use std::arch::asm;

    pub type Word = u64;
    pub const CONTROLS: Word = Word::MAX;
    pub const DEFAULT: Word = 0;
    pub const FLUSHING: Word = 1 << 24;
    const INVALID: Word = 1;

    pub fn read() -> Word {
        let word;
        // SAFETY: it only reads the register.
        unsafe { asm!("mrs {}, fpcr", out(reg) word, options(nostack, preserves_flags)) };
        word
    }

    pub fn write(word: Word) {
        // SAFETY: the mode is the default, one that this thread had before, or one that changes only tiny floats.
        unsafe { asm!("msr fpcr, {}", in(reg) word, options(nostack, preserves_flags)) };
    }

    fn flags() -> Word {
        let word;
        // SAFETY: it only reads the register.
        unsafe { asm!("mrs {}, fpsr", out(reg) word, options(nostack, preserves_flags)) };
        word
    }

    pub fn clear_invalid() {
        // SAFETY: the flags only record what has happened.
        unsafe { asm!("msr fpsr, {}", in(reg) flags() & !INVALID, options(nostack)) };
    }

    pub fn was_invalid() -> bool {
        flags() & INVALID != 0
    }
}

/// On other processors the mode is left as it is.
#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
mod register {
    pub type Word = u32;
    pub const CONTROLS: Word = 0;
    pub const DEFAULT: Word = 0;
    pub const FLUSHING: Word = 0;

    pub fn read() -> Word {
        DEFAULT
    }

    pub fn write(_: Word) {}

    pub fn clear_invalid() {}

    pub fn was_invalid() -> bool {
        true
    }
}
