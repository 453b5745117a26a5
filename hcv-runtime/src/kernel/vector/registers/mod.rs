//! What an instruction set does to one register.
//!
//! Each operation defaults to a loop over the register's lanes, and a set overrides it for the types that it has an
//! instruction for. The sets' types cannot be named outside this crate, and the back end runs code only for a set
//! that the processor has. That is why code which is generic over a set may use its instructions.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
#[cfg(target_arch = "aarch64")]
mod neon;
#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
mod portable;
#[cfg(target_arch = "x86_64")]
mod sse2;

#[cfg(target_arch = "aarch64")]
pub(crate) use neon::Neon as Baseline;
#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
pub(crate) use portable::Portable as Baseline;
#[cfg(target_arch = "x86_64")]
pub(crate) use {avx2::Avx2, avx512::Avx512, sse2::Sse2 as Baseline};

use super::Lane;
use super::shuffle::{Pattern, load, store};
use crate::kernel::ops::cast;
use std::mem::{MaybeUninit, transmute_copy};

/// An array with the value of an expression for each instruction set, in the order of `isa::NAMES`.
macro_rules! for_each_set {
    (|$set:ident| $value:expr) => {
        [
            $crate::kernel::vector::registers::for_each_set!(Baseline $set $value),
            #[cfg(target_arch = "x86_64")]
            $crate::kernel::vector::registers::for_each_set!(Avx2 $set $value),
            #[cfg(target_arch = "x86_64")]
            $crate::kernel::vector::registers::for_each_set!(Avx512 $set $value),
        ]
    };
    ($name:ident $set:ident $value:expr) => {{
        type $set = $crate::kernel::vector::registers::$name;
        $value
    }};
}
pub(crate) use for_each_set;

pub(crate) const SETS: usize = if cfg!(target_arch = "x86_64") { 3 } else { 1 };

/// Chooses an expression by the type of a lane. Only the chosen one is compiled.
macro_rules! by_number {
    ($lane:ty; $($($number:ident)|+ => $value:expr,)* _ => $otherwise:expr $(,)?) => {
        $(if const { matches!(<$lane as $crate::kernel::vector::Lane>::NUMBER, $($crate::data::number::Number::$number)|+) } {
            $value
        } else)* {
            $otherwise
        }
    };
}
pub(super) use by_number;

/// Declares operations on two registers whose default applies `lane` to each pair of lanes.
macro_rules! lanewise {
    ($($name:ident)+) => {$(
        #[inline(always)]
        fn $name<L: Lane>(a: Self::Register, b: Self::Register, lane: impl Fn(L, L) -> L) -> Self::Register {
            each_pair::<Self, L>(a, b, lane)
        }
    )+};
}

/// A mask is a register whose lanes have all their bits set, or none.
pub trait Registers: Copy + 'static {
    type Register: Copy + Send + Sync;
    /// One value for each four bytes of a register.
    type Words<T: Copy>: Copy;
    const BYTES: usize = size_of::<Self::Register>();
    /// How many registers there are.
    const COUNT: usize;
    /// Whether `gather` is one instruction. If not, it can also load numbers of fewer than four bytes.
    const GATHERS: bool = false;
    /// Whether `mul_add` is one instruction.
    const FUSES: bool = false;

    /// Runs `work` with the set enabled. LLVM optimises it alone, and then inlines it if it is short.
    #[inline]
    fn inlined<R>(work: impl FnOnce() -> R) -> R {
        work()
    }

    /// As `inlined`, in a function that stays a call.
    #[inline(never)]
    fn outlined<R>(work: impl FnOnce() -> R) -> R {
        work()
    }

    // An operation with one operand ignores the second.
    lanewise!(add sub mul div min max saturating_add saturating_sub mul_high and or xor shl shr);
    lanewise!(abs sqrt floor ceil trunc round_ties_even eq lt le);
    // These shift every lane as far as the first lane of `b` says.
    lanewise!(shl_all shr_all);

    #[inline(always)]
    fn splat<L: Lane>(value: L) -> Self::Register {
        from_lanes::<Self, L>(|_| value)
    }

    #[inline(always)]
    fn mul_add<L: Lane>([a, b, c]: [Self::Register; 3], each: impl Fn(L, L, L) -> L) -> Self::Register {
        from_lanes::<Self, L>(|at| each(lane::<Self, L>(&a, at), lane::<Self, L>(&b, at), lane::<Self, L>(&c, at)))
    }

    #[inline(always)]
    fn select<L: Lane>(mask: Self::Register, a: Self::Register, b: Self::Register) -> Self::Register {
        let xor = |a, b| Self::xor::<u32>(a, b, |a, b| a ^ b);
        xor(Self::and::<u32>(xor(a, b), mask, |a, b| a & b), b)
    }

    /// Whether a lane of the mask is set.
    #[inline(always)]
    fn any<L: Lane>(mask: Self::Register) -> bool {
        (0..Self::BYTES / 8).any(|at| lane::<Self, u64>(&mask, at) != 0)
    }

    /// Extends as many integers as fill a register.
    ///
    /// # Safety
    /// `from` points to that many.
    #[inline(always)]
    unsafe fn widen<F: Lane, T: Lane>(from: *const F) -> Self::Register {
        // SAFETY: as the caller promises.
        from_lanes::<Self, T>(|at| cast(unsafe { *from.add(at) }))
    }

    /// The low halves of the lanes of `a`, and then those of `b`.
    #[inline(always)]
    fn narrow<L: Lane>(a: Self::Register, b: Self::Register) -> Self::Register {
        by_number!(L; U16 => halved::<Self, L, u8>([a, b]), U32 => halved::<Self, L, u16>([a, b]), _ => halved::<Self, L, u32>([a, b]))
    }

    /// The low byte of each word of four registers.
    #[inline(always)]
    fn low_bytes([a, b, c, d]: [Self::Register; 4]) -> Self::Register {
        Self::narrow::<u16>(Self::narrow::<u32>(a, b), Self::narrow::<u32>(c, d))
    }

    #[inline(always)]
    fn i32_to_f32(a: Self::Register) -> Self::Register {
        from_lanes::<Self, f32>(|at| cast(lane::<Self, i32>(&a, at)))
    }

    /// Rounds towards zero. A lane that is too low gives `i32::MIN`, and one that is too high or NaN any value.
    #[inline(always)]
    fn f32_to_i32(a: Self::Register) -> Self::Register {
        from_lanes::<Self, i32>(|at| cast(lane::<Self, f32>(&a, at)))
    }

    /// Rounds two registers of floats towards zero. No lane is above `u16::MAX`, and a negative one or NaN gives 0.
    #[inline(always)]
    fn f32_to_u16(a: Self::Register, b: Self::Register) -> Self::Register {
        let whole =
            |floats| Self::f32_to_i32(Self::max(floats, Self::splat(0f32), |a: f32, b| if a > b { a } else { b }));
        Self::narrow::<u32>(whole(a), whole(b))
    }

    /// Converts as many `i32` or `f32` as fill a register.
    ///
    /// # Safety
    /// `from` points to that many.
    #[inline(always)]
    unsafe fn to_f64<F: Lane>(from: *const F) -> Self::Register {
        // SAFETY: as the caller promises.
        from_lanes::<Self, f64>(|at| cast(unsafe { *from.add(at) }))
    }

    /// Converts two registers to `f32`, or to `i32` if their lanes are in its range.
    #[inline(always)]
    fn from_f64<T: Lane>(a: Self::Register, b: Self::Register) -> Self::Register {
        halved::<Self, f64, T>([a, b])
    }

    /// One of the `count` registers that interleaved channels fill, arranged as `shuffle` needs. Only the first `bytes`
    /// of them all are loaded.
    ///
    /// # Safety
    /// Those bytes can be read.
    #[inline(always)]
    unsafe fn load_interleaved(from: *const u8, index: usize, _count: usize, bytes: usize) -> Self::Register {
        // SAFETY: the part is inside the bytes.
        unsafe { load(from.wrapping_add(index * Self::BYTES), bytes.saturating_sub(index * Self::BYTES)) }
    }

    /// The reverse of `load_interleaved`.
    ///
    /// # Safety
    /// The bytes can be written.
    #[inline(always)]
    unsafe fn store_interleaved(register: Self::Register, to: *mut u8, index: usize, _count: usize, bytes: usize) {
        // SAFETY: the part is inside the bytes.
        unsafe { store(register, to.wrapping_add(index * Self::BYTES), bytes.saturating_sub(index * Self::BYTES)) }
    }

    /// Picks lanes of two or three registers by a constant pattern.
    #[inline(always)]
    fn shuffle<P: Pattern>(sources: [Self::Register; 3]) -> Self::Register {
        match const { P::SHUFFLE.size } {
            1 => shuffled::<Self, u8, P>(sources),
            2 => shuffled::<Self, u16, P>(sources),
            4 => shuffled::<Self, u32, P>(sources),
            _ => shuffled::<Self, u64, P>(sources),
        }
    }

    /// For each `u32` of `indices`, that word of the two registers. An index counts modulo their words.
    #[inline(always)]
    fn permute(words: [Self::Register; 2], indices: Self::Register) -> Self::Register {
        let count = Self::BYTES / 4;
        from_lanes::<Self, u32>(|at| {
            let index = lane::<Self, u32>(&indices, at) as usize % (2 * count);
            lane::<Self, u32>(&words[index / count], index % count)
        })
    }

    /// For each `u32` of `offsets`, the word that starts `word` words after that byte of the two registers.
    #[inline(always)]
    fn permute_unaligned(bytes: [Self::Register; 2], offsets: Self::Register, word: u32) -> Self::Register {
        let left = |a, bits| Self::shl::<u32>(a, bits, u32::wrapping_shl);
        let right = |a, bits| Self::shr::<u32>(a, bits, u32::wrapping_shr);
        let index = right(offsets, Self::splat(2u32));
        let aligned = |word: u32| Self::permute(bytes, Self::add::<u32>(index, Self::splat(word), u32::wrapping_add));
        let skipped = Self::and::<u32>(left(offsets, Self::splat(3u32)), Self::splat(24u32), |a, b| a & b);
        // Two shifts, since one cannot go as far as 32 bits.
        let rest = Self::sub::<u32>(Self::splat(24u32), skipped, u32::wrapping_sub);
        let high = left(left(aligned(word + 1), rest), Self::splat(8u32));
        Self::or::<u32>(right(aligned(word), skipped), high, |a, b| a | b)
    }

    /// One lane's offset, which is not negative.
    ///
    /// # Safety
    /// There is an offset for the lane, and for the other of its pair.
    #[inline(always)]
    unsafe fn offset(offsets: *const i32, lane: usize) -> usize {
        // SAFETY: as the caller promises.
        unsafe { *offsets.add(lane) as u32 as usize }
    }

    /// Loads a `u32` or a `u64` for each lane, from `first` plus an offset that counts in `Unit`s. A narrower number goes to
    /// the low bytes of a `u32`.
    ///
    /// # Safety
    /// There is an offset for each lane, and each leads to bytes that can be read.
    #[inline(always)]
    unsafe fn gather<W: Lane, Unit: Lane>(first: *const u8, offsets: *const i32) -> Self::Register {
        // SAFETY: as the caller promises.
        let load =
            |at: usize| unsafe { first.cast::<Unit>().add(Self::offset(offsets, at)).cast::<W>().read_unaligned() };
        if const { size_of::<W>() == 8 } {
            from_lanes::<Self, W>(load)
        } else {
            from_lanes::<Self, u32>(|at| cast(load(at)))
        }
    }

    /// Loads four words for each lane of words, and gives a register for each of the four.
    ///
    /// # Safety
    /// Each lane's address leads to 16 bytes that can be read.
    #[inline(always)]
    unsafe fn gather_quads(address: impl Fn(usize) -> *const u32) -> [Self::Register; 4] {
        // SAFETY: as the caller promises.
        let word = |word: usize| from_lanes::<Self, u32>(|at| unsafe { address(at).add(word).read_unaligned() });
        [word(0), word(1), word(2), word(3)]
    }
}

#[inline(always)]
fn lane<I: Registers, L: Lane>(register: &I::Register, at: usize) -> L {
    // SAFETY: the lane is inside the register, and any bits are a number.
    unsafe { *std::ptr::from_ref(register).cast::<L>().add(at % (I::BYTES / size_of::<L>())) }
}

#[inline(always)]
fn from_lanes<I: Registers, L: Lane>(value: impl Fn(usize) -> L) -> I::Register {
    let mut register = MaybeUninit::<I::Register>::uninit();
    // SAFETY: the lanes fill the register exactly.
    unsafe {
        for at in 0..I::BYTES / size_of::<L>() {
            register.as_mut_ptr().cast::<L>().add(at).write(value(at));
        }
        register.assume_init()
    }
}

#[inline(always)]
fn each_pair<I: Registers, L: Lane>(a: I::Register, b: I::Register, each: impl Fn(L, L) -> L) -> I::Register {
    from_lanes::<I, L>(|at| each(lane::<I, L>(&a, at), lane::<I, L>(&b, at)))
}

/// Casts the lanes of two registers to a type of half their size.
#[inline(always)]
fn halved<I: Registers, F: Lane, T: Lane>(pair: [I::Register; 2]) -> I::Register {
    from_lanes::<I, T>(|at| cast(lane::<I, F>(&pair[at * size_of::<F>() / I::BYTES], at)))
}

#[inline(always)]
fn shuffled<I: Registers, L: Lane, P: Pattern>(sources: [I::Register; 3]) -> I::Register {
    let lanes = I::BYTES / size_of::<L>();
    from_lanes::<I, L>(|at| {
        let source = P::SHUFFLE.source(at, lanes);
        lane::<I, L>(&sources[source / lanes], source)
    })
}

/// The same bits, as the type that an intrinsic takes or gives.
///
/// # Safety
/// Both types hold only numbers, and `B` is no larger than `A`.
#[inline(always)]
pub(super) unsafe fn bits<A, B>(value: A) -> B {
    // SAFETY: as the caller promises.
    unsafe { transmute_copy(&value) }
}

/// Overrides operations on two registers, for the types that are listed.
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
macro_rules! instructions {
    ($($name:ident($a:pat, $b:pat) { $($($number:ident)|+ => $value:expr,)+ })+) => {$(
        #[inline(always)]
        fn $name<L: Lane>(a: Self::Register, b: Self::Register, lane: impl Fn(L, L) -> L) -> Self::Register {
            by_number!(L;
                // SAFETY: the processor has this set, and the intrinsics take and give whole registers.
                $($($number)|+ => unsafe {
                    let ($a, $b) = (bits(a), bits(b));
                    bits($value)
                },)+
                _ => super::each_pair::<Self, L>(a, b, lane),
            )
        }
    )+};
}
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
use instructions;

/// Overrides `gather_quads` by transposing each 16 bytes of four registers. `$load` fills a register
/// from every fourth lane's address, from `$lane` on.
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
macro_rules! transposing {
    (|$quad:ident, $lane:ident| $load:expr, $low32:ident $high32:ident $low64:ident $high64:ident) => {
        #[inline(always)]
        unsafe fn gather_quads(address: impl Fn(usize) -> *const u32) -> [Self::Register; 4] {
            // SAFETY: the processor has this set, and the caller promises the bytes.
            unsafe {
                let $quad = |lane: usize| bits(address(lane).cast::<[u32; 4]>().read_unaligned());
                let [a, b, c, d] = [
                    transposing!($lane = 0, $load),
                    transposing!($lane = 1, $load),
                    transposing!($lane = 2, $load),
                    transposing!($lane = 3, $load),
                ];
                let low = [bits($low32(a, b)), bits($low32(c, d))];
                let high = [bits($high32(a, b)), bits($high32(c, d))];
                bits([
                    $low64(low[0], low[1]),
                    $high64(low[0], low[1]),
                    $low64(high[0], high[1]),
                    $high64(high[0], high[1]),
                ])
            }
        }
    };
    ($lane:ident = $first:literal, $load:expr) => {{
        let $lane: usize = $first;
        $load
    }};
}
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
use transposing;

/// Overrides `inlined` and `outlined` for a set that needs these target features.
#[cfg(target_arch = "x86_64")]
macro_rules! enabled {
    ($features:literal) => {
        #[inline(always)]
        fn inlined<R>(work: impl FnOnce() -> R) -> R {
            #[target_feature(enable = $features)]
            #[inline]
            fn enabled<R>(work: impl FnOnce() -> R) -> R {
                work()
            }
            // SAFETY: the processor has this set.
            unsafe { enabled(work) }
        }

        #[inline(always)]
        fn outlined<R>(work: impl FnOnce() -> R) -> R {
            #[target_feature(enable = $features)]
            #[inline(never)]
            fn enabled<R>(work: impl FnOnce() -> R) -> R {
                work()
            }
            // SAFETY: the processor has this set.
            unsafe { enabled(work) }
        }
    };
}
#[cfg(target_arch = "x86_64")]
use enabled;
