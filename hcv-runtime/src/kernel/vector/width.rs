//! How many pixels a block has, and the choice of that for a kernel.

use super::Lane;
use super::registers::Registers;
use crate::data::number::Number;
use crate::data::ty::Ty;
use crate::kernel::Role;
use crate::kernel::stats::{Operation, Stats, Tally};
use std::marker::PhantomData;

/// An instruction set and a number of lanes, which is the same for every type.
pub trait Simd: Copy + 'static {
    type Set: Registers;
    /// The registers that hold a number of this many bytes for each lane. One that is not full uses its first lanes.
    type Of1: Copy;
    type Of2: Copy;
    type Of4: Copy;
    type Of8: Copy;
    /// The integer that a mask has for each lane. A mask for numbers of another size must be resized first.
    type Flag: Lane;
    type Flags: Copy;
    /// An array with an element for each lane.
    type Each<T: Copy>: Copy;
    const LANES: usize;
    /// The lanes cover this many rows, one after the other.
    const ROWS: usize;
    const COLUMNS: usize = Self::LANES / Self::ROWS;
    const IS_FLAT: bool = false;
}

/// Blocks whose channels are not parted. Each "channel" takes the next numbers of an interleaved row, which gives the
/// right results in a kernel that does the same to all of them.
///
/// ```text
/// row        r g b r g b r g b r g b
/// channel    0 0 0 0 1 1 1 1 2 2 2 2     with four lanes
/// ```
#[derive(Clone, Copy)]
pub struct Flat<S>(PhantomData<S>);

impl<S: Simd> Simd for Flat<S> {
    type Set = S::Set;
    type Of1 = S::Of1;
    type Of2 = S::Of2;
    type Of4 = S::Of4;
    type Of8 = S::Of8;
    type Flag = S::Flag;
    type Flags = S::Flags;
    type Each<T: Copy> = S::Each<T>;
    const LANES: usize = S::LANES;
    const ROWS: usize = S::ROWS;
    const IS_FLAT: bool = true;
}

/// No block has more columns, except the long ones, which run only in rows that have room for them.
pub(crate) const MOST_COLUMNS: usize = 64;
pub(crate) const MOST_ROWS: usize = 4;

macro_rules! widths {
    ($($(#[$doc:meta])* $name:ident: $words:literal registers of words, flags $flag:ty, $rows:literal rows;)+) => {
        #[derive(Clone, Copy)]
        pub(crate) enum Width {
            $($name,)+
        }

        /// Calls a function with the `Simd` of a `Width` and an instruction set as its second generic argument.
        macro_rules! with_width {
            ($width:expr, $set:ty, $function:ident::<$kernel:ty>) => {
                match $width {
                    $($crate::kernel::vector::width::Width::$name => {
                        $function::<$kernel, $crate::kernel::vector::width::$name<$set>>()
                    })+
                }
            };
        }
        pub(crate) use with_width;

        $(
            $(#[$doc])*
            #[derive(Clone, Copy)]
            pub struct $name<I>(PhantomData<I>);

            impl<I: Registers> Simd for $name<I> {
                type Set = I;
                type Of1 = [I::Register; usize::div_ceil($words, 4)];
                type Of2 = [I::Register; usize::div_ceil($words, 2)];
                type Of4 = [I::Register; $words];
                type Of8 = [I::Register; 2 * $words];
                type Flag = $flag;
                type Flags = [I::Register; $words * size_of::<$flag>() / 4];
                type Each<T: Copy> = [I::Words<T>; $words];
                const LANES: usize = $words * I::BYTES / 4;
                const ROWS: usize = $rows;
            }
        )+
    };
}

widths! {
    /// For kernels that keep many values alive.
    Words1: 1 registers of words, flags i32, 1 rows;
    Words2: 2 registers of words, flags i32, 1 rows;
    /// Four independent registers hide the latency of a long chain of operations.
    Words4: 4 registers of words, flags i32, 1 rows;
    Halves1: 2 registers of words, flags i16, 1 rows;
    Halves2: 4 registers of words, flags i16, 1 rows;
    Bytes1: 4 registers of words, flags i8, 1 rows;
    /// One register for each row of a stack.
    StackedWords: 4 registers of words, flags i32, 4 rows;
    StackedHalves: 4 registers of words, flags i16, 2 rows;
    StackedBytes: 8 registers of words, flags i8, 2 rows;
    /// Each trip of a loop has scalar work of its own, which a long block pays less often.
    LongWords: 8 registers of words, flags i32, 1 rows;
    LongHalves: 16 registers of words, flags i16, 1 rows;
    LongBytes: 16 registers of words, flags i8, 1 rows;
}

/// What the choice of a width depends on.
#[derive(Clone, Copy)]
pub(crate) struct Demands {
    /// The size of the widest numbers that it computes with, leaving out 64-bit ones if they are few.
    widest: usize,
    /// The sizes of the narrowest and the widest numbers in the rows that it reads and writes.
    narrowest_stored: usize,
    widest_stored: usize,
    /// The most channels of one of those.
    channels: usize,
    /// Of numbers of four bytes. Each would have to resize its flags for a narrow mask.
    wide_comparisons: u64,
    has_floats: bool,
    /// In a math function, each operation waits for the one before.
    has_math: bool,
    /// It loops on values of its own, which are slow to spill.
    iterates: bool,
    gathers: bool,
    can_stack: bool,
    /// The bytes that a lane carries through a short loop whose trips all lanes share, if it has such a loop.
    carried: Option<usize>,
    /// The words that a lane carries through any loop.
    looped_words: usize,
}

const MANY_COMPARISONS: u64 = 12;
/// A stack saves loads, so it needs at least this many of them.
const FEWEST_STACKED_LOADS: u64 = 5;
/// In operations. A longer body in four rows would not fit in the processor's cache of decoded instructions.
const LONGEST_STACKED: u64 = 700;
/// In operations. LLVM unrolls a loop with constant bounds that is no longer.
const LONGEST_UNROLLED: u64 = 48;
/// In operations. Beyond this, a trip's scalar work is a small part of it.
const LONGEST_TRIP: u64 = 150;

impl Demands {
    pub(crate) const fn of(tally: &Tally, stats: &Stats, mut inputs: &[(Role, &Ty)], mut planes: &[&Ty]) -> Demands {
        let mut demands = Demands {
            widest: 1,
            narrowest_stored: 8,
            widest_stored: 1,
            channels: 1,
            wide_comparisons: 0,
            has_floats: false,
            has_math: false,
            iterates: stats.open_loops > 0 && stats.loads == 0,
            gathers: tally.gathers,
            can_stack: matches!(stats.radius[1], Some(1..))
                && matches!((stats.stride, stats.upsample), ([1, 1, _], [1, 1, _]))
                && (!tally.has_loops || (stats.open_loops == 0 && tally.size() <= LONGEST_UNROLLED))
                && !(tally.has_divergent_loops || tally.reads_tables || tally.may_fault)
                && stats.loads >= FEWEST_STACKED_LOADS
                && tally.size() <= LONGEST_STACKED,
            looped_words: tally.carried / 4,
            carried: match stats.open_loops > 0 && stats.upsample[0] == 1 && tally.size() <= LONGEST_TRIP {
                true if !(tally.has_divergent_loops || tally.gathers) && tally.largest_array <= 16 => {
                    Some(tally.carried)
                }
                _ => None,
            },
        };
        demands.weigh_operations(tally);
        while let [(role, ty), rest @ ..] = inputs {
            match role {
                Role::Pixel | Role::Window => demands.store(ty),
                // Each row of a scan waits for the one before.
                Role::State => {
                    demands.store(ty);
                    demands.can_stack = false;
                    demands.carried = None;
                }
                // All lanes share a position's `y`, so they must be in one row.
                Role::Pos => demands.can_stack = false,
                Role::Table | Role::Param => {}
            }
            inputs = rest;
        }
        while let [ty, rest @ ..] = planes {
            demands.store(ty);
            planes = rest;
        }
        // Loads along a row need no registers of offsets, so short work on bytes can fill its registers.
        if !(tally.scatters || demands.has_floats) && demands.widest_stored == 1 && stats.open_loops == 0 {
            demands.gathers = false;
        }
        demands
    }

    const fn weigh_operations(&mut self, tally: &Tally) {
        let mut by_size = [0; 9];
        let mut index = 0;
        while index < Number::ALL.len() {
            let number = Number::ALL[index];
            let count = tally.paid_in(number);
            by_size[number.size()] += count;
            self.wide_comparisons +=
                if number.size() == 4 { tally.paid[Operation::Compare as usize][index] } else { 0 };
            self.has_floats |= number.is_float() && count > 0;
            self.has_math |= tally.paid[Operation::Math as usize][index] > 0;
            index += 1;
        }
        self.widest = match by_size {
            [.., words, _, _, _, long] if 2 * long > words => 8,
            [.., words, _, _, _, _] if words > 0 || self.gathers => 4,
            [_, _, halves, ..] if halves > 0 => 2,
            _ => 1,
        };
    }

    const fn store(&mut self, ty: &Ty) {
        let size = ty.widest_number();
        if size < self.narrowest_stored {
            self.narrowest_stored = size;
        }
        if size > self.widest_stored {
            self.widest_stored = size;
        }
        if ty.parts() > self.channels {
            self.channels = ty.parts();
        }
    }

    const fn widest(&self) -> usize {
        if self.widest > self.widest_stored { self.widest } else { self.widest_stored }
    }

    /// For an instruction set with this many registers.
    pub(crate) const fn width(&self, registers: usize) -> Width {
        // A kernel holds about four values for each channel at a time.
        let room = registers / (4 * self.channels);
        // Small integers that are widened for safety are mostly narrowed again by LLVM.
        let is_narrow = !self.has_floats && !self.gathers && self.widest_stored <= 2;
        match self.widest() {
            1 => Width::Bytes1,
            2 if room >= 2 || self.widest_stored == 1 => Width::Halves2,
            2 => Width::Halves1,
            4 if is_narrow && self.wide_comparisons >= MANY_COMPARISONS && self.channels > 1 => Width::Words2,
            4 if is_narrow && self.wide_comparisons >= MANY_COMPARISONS => Width::Words4,
            // With fewer lanes, the bytes would fill only half of each register.
            4 if is_narrow && self.widest_stored == 1 && room >= 1 => Width::Halves2,
            4 if is_narrow => Width::Halves1,
            // These sums fit the registers once, and would be spilled in every trip if there were two for each.
            4 if self.gathers && registers >= 32 && matches!(self.looped_words, 12..=20) => Width::Words1,
            4 if self.gathers && self.channels < 8 => Width::Words2,
            4 if self.has_math && self.channels < 4 => Width::Words4,
            4 if room >= 4 && !(self.iterates && registers <= 16) => Width::Words4,
            4 if room >= 1 => Width::Words2,
            8 if room >= 4 => Width::Words2,
            _ => Width::Words1,
        }
    }

    /// The width of a larger block, if one repays. Each row of a stack must fill whole registers.
    pub(crate) const fn large_width(&self) -> Option<Width> {
        match (self.narrowest_stored, self.widest()) {
            _ if self.channels > 1 => None,
            (_, widest) if !self.can_stack => match (widest, self.carried) {
                _ if self.has_math => None,
                (1, Some(..=2)) => Some(Width::LongBytes),
                (2, Some(..=2)) => Some(Width::LongHalves),
                (2 | 4, Some(..=4)) => Some(Width::LongWords),
                _ => None,
            },
            (1, 1 | 2) => Some(Width::StackedBytes),
            (2, 2 | 4) => Some(Width::StackedHalves),
            (4, 4) => Some(Width::StackedWords),
            _ => None,
        }
    }
}
