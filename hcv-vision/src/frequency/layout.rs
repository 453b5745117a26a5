//! Where a pass of the FFT leaves its outputs. Those of a butterfly go to neighbouring rows, and so are out of order.

use super::roots::Direction;
use hcv::prelude::*;

/// The rows that one position computes, in a pass of whole butterflies. The CPU's first cache holds them for all lanes.
pub(super) const RUN: usize = 128;

#[derive(Clone, Copy, Data)]
pub(super) struct Layout {
    /// The product of the earlier radices.
    pub done: u32,
    pub radix: u32,
    /// The butterflies in each run, or 0 in a pass without runs.
    pub packed: u32,
    /// The length, if frequencies count backwards from it. Otherwise it is 0.
    reversal: u32,
}

impl Layout {
    pub const IN_ORDER: Layout = Layout { done: 1, radix: 1, packed: 0, reversal: 0 };

    #[inline]
    pub fn next(self, radix: usize, is_in_runs: bool) -> Layout {
        let packed = if is_in_runs { RUN / radix } else { 0 };
        Layout { done: self.done * self.radix, radix: radix as u32, packed: packed as u32, reversal: 0 }
    }

    /// For the last pass. The inverse transform is the forward one at the opposite frequencies.
    #[inline]
    pub fn towards(self, direction: Direction) -> Layout {
        Layout { reversal: if let Direction::Inverse = direction { self.done * self.radix } else { 0 }, ..self }
    }
}

/// Each run starts one place further round, since rows that are a multiple of `RUN` apart would share a set of a cache.
#[helper]
pub(super) fn place_in_run(run: i32, index: i32) -> usize {
    (run + index) as usize % RUN
}

/// The row that holds an index.
#[helper]
pub(super) fn row_of(index: i32, Layout { done, radix, packed, reversal }: Layout) -> i32 {
    let index = if reversal > 0 && index > 0 { reversal.wrapping_sub(index as u32) } else { index as u32 };
    // A division that cannot fail needs no check.
    let group = index / done.max(1);
    let part = group / radix.max(1);
    let (butterfly, output) = (part * done + (index - group * done), group - part * radix);
    if packed == 0 {
        return (butterfly * radix + output) as i32;
    }
    let run = butterfly / packed.max(1);
    (run * RUN as u32 + (run + (butterfly - run * packed) * radix + output) % RUN as u32) as i32
}
