//! Moves between interleaved channels and one register for each channel.
//!
//! The channels are parted in stages, two or three ways at a time. For six channels:
//!
//! ```text
//! a b c d e f a b c d e f     two ways:    a c e a c e    b d f b d f
//!                             three ways:  a a    b b    c c    d d    e e    f f
//! ```

use super::registers::Registers;
use crate::kernel::data::Data;
use std::marker::PhantomData;

/// The most channels that are shuffled.
pub(crate) const MOST_CHANNELS: usize = 16;

/// One register of the result of parting or merging `ways` registers.
#[derive(Clone, Copy)]
pub struct Shuffle {
    /// Of a lane, in bytes.
    pub size: usize,
    pub ways: usize,
    part: usize,
    merges: bool,
}

pub trait Pattern {
    const SHUFFLE: Shuffle;
}

impl Shuffle {
    /// The lane that this one comes from, counted through all the sources.
    #[inline(always)]
    pub(super) const fn source(&self, lane: usize, lanes: usize) -> usize {
        let part = self.part % self.ways;
        let merged = part * lanes + lane;
        if self.merges { merged % self.ways * lanes + merged / self.ways } else { lane * self.ways + part }
    }

    /// The source of each byte of a register.
    pub(super) const fn table<const BYTES: usize>(&self) -> [u8; BYTES] {
        let mut table = [0; BYTES];
        let mut byte = 0;
        while byte < BYTES {
            table[byte] = (self.source(byte / self.size, BYTES / self.size) * self.size + byte % self.size) as u8;
            byte += 1;
        }
        table
    }
}

/// Numbers of one size that take turns in memory.
pub(crate) trait Interleaved {
    const SIZE: usize;
    const CHANNELS: usize;
    /// Whether the stages can part them.
    const SHUFFLES: bool;
}

/// The numbers of a `T`, with `EVERY - 1` more values of `T` after each that is wanted.
pub(crate) struct Numbers<T, const EVERY: usize>(PhantomData<T>);

impl<T: Data, const EVERY: usize> Interleaved for Numbers<T, EVERY> {
    const SIZE: usize = T::TY.widest_number();
    const CHANNELS: usize = T::TY.parts() * EVERY;
    const SHUFFLES: bool = T::TY.is_packed() && can_shuffle(Self::CHANNELS);
}

/// Whether the stages can part this many channels.
pub(super) const fn can_shuffle(channels: usize) -> bool {
    matches!(channels, 1 | 2 | 3 | 4 | 6 | 8 | 9 | 12 | MOST_CHANNELS)
}

/// The groups of channels before a stage, and the ways into which it parts each. A stage past the last has one way.
const fn stage(channels: usize, stage: usize) -> (usize, usize) {
    let (mut groups, mut index) = (1, 0);
    loop {
        let ways = match channels / groups {
            0 | 1 => 1,
            rest => 2 + rest % 2,
        };
        if index == stage {
            return (groups, ways);
        }
        (groups, index) = (groups * ways, index + 1);
    }
}

struct Step<X, const STAGE: usize, const PART: usize, const MERGES: bool>(PhantomData<X>);

impl<X: Interleaved, const STAGE: usize, const PART: usize, const MERGES: bool> Pattern
    for Step<X, STAGE, PART, MERGES>
{
    const SHUFFLE: Shuffle = Shuffle { size: X::SIZE, ways: stage(X::CHANNELS, STAGE).1, part: PART, merges: MERGES };
}

pub(crate) type Channels<I> = [<I as Registers>::Register; MOST_CHANNELS];

/// Parts each group into its ways, or merges them again.
#[inline(always)]
fn run_stage<I: Registers, X: Interleaved, const STAGE: usize, const MERGES: bool>(registers: &mut Channels<I>) {
    if const { stage(X::CHANNELS, STAGE).1 > 1 } {
        let (groups, ways) = const { stage(X::CHANNELS, STAGE) };
        let part_length = X::CHANNELS / groups / ways;
        let before = *registers;
        for index in 0..X::CHANNELS / ways {
            let (group, within) = (index / part_length, index % part_length);
            let merged = |way: usize| index * ways + way;
            let parted = |way: usize| (group + groups * way) * part_length + within;
            let from = |way: usize| before[if MERGES { parted(way) } else { merged(way) } % MOST_CHANNELS];
            let to = |way: usize| (if MERGES { merged(way) } else { parted(way) }) % MOST_CHANNELS;
            let sources = [from(0), from(1), from(ways - 1)];
            registers[to(0)] = I::shuffle::<Step<X, STAGE, 0, MERGES>>(sources);
            registers[to(1)] = I::shuffle::<Step<X, STAGE, 1, MERGES>>(sources);
            if const { stage(X::CHANNELS, STAGE).1 == 3 } {
                registers[to(2)] = I::shuffle::<Step<X, STAGE, 2, MERGES>>(sources);
            }
        }
    }
}

/// Loads `bytes` of interleaved channels, up to one register for each, and gives each channel's register.
///
/// # Safety
/// The bytes can be read, and `X::SHUFFLES`.
#[inline(always)]
pub(crate) unsafe fn load_channels<I: Registers, X: Interleaved>(from: *const u8, bytes: usize) -> Channels<I> {
    // SAFETY: registers can hold any bits.
    let mut registers: Channels<I> = unsafe { std::mem::zeroed() };
    for (index, register) in registers.iter_mut().enumerate().take(X::CHANNELS) {
        // SAFETY: the part is inside the bytes.
        *register = unsafe { I::load_interleaved(from, index, X::CHANNELS, bytes) };
    }
    run_stage::<I, X, 0, false>(&mut registers);
    run_stage::<I, X, 1, false>(&mut registers);
    run_stage::<I, X, 2, false>(&mut registers);
    run_stage::<I, X, 3, false>(&mut registers);
    registers
}

/// The reverse of `load_channels`.
///
/// # Safety
/// The bytes can be written, and `X::SHUFFLES`.
#[inline(always)]
pub(crate) unsafe fn store_channels<I: Registers, X: Interleaved>(
    mut registers: Channels<I>,
    to: *mut u8,
    bytes: usize,
) {
    run_stage::<I, X, 3, true>(&mut registers);
    run_stage::<I, X, 2, true>(&mut registers);
    run_stage::<I, X, 1, true>(&mut registers);
    run_stage::<I, X, 0, true>(&mut registers);
    for (index, &register) in registers.iter().enumerate().take(X::CHANNELS) {
        // SAFETY: the part is inside the bytes.
        unsafe { I::store_interleaved(register, to, index, X::CHANNELS, bytes) };
    }
}

/// Loads a register, or its first bytes if there are too few.
///
/// # Safety
/// The bytes can be read, and `R` is a register or half of one.
#[inline(always)]
pub(crate) unsafe fn load<R>(from: *const u8, bytes: usize) -> R {
    // SAFETY: as the caller promises, and registers can hold any bits.
    unsafe {
        if bytes >= size_of::<R>() {
            return from.cast::<R>().read_unaligned();
        }
        let mut register: R = std::mem::zeroed();
        (&raw mut register).cast::<u8>().copy_from_nonoverlapping(from, bytes);
        register
    }
}

/// # Safety
/// The bytes can be written.
#[inline(always)]
pub(crate) unsafe fn store<R>(register: R, to: *mut u8, bytes: usize) {
    // SAFETY: as the caller promises.
    unsafe {
        if bytes >= size_of::<R>() {
            to.cast::<R>().write_unaligned(register);
        } else {
            to.copy_from_nonoverlapping((&raw const register).cast(), bytes);
        }
    }
}
