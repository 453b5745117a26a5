//! The ways in which the CPU can run a unit.

use crate::device::knobs::knobs;
use crate::graph::order::GROUP_ROWS;
use crate::graph::unit::Unit;
use crate::kernel::isa;

knobs! {
    pub struct Knobs in Space {
        /// An index into `isa::NAMES`.
        isa: usize,
        /// The width of the largest tile.
        strip: usize,
        /// Its height.
        rows: usize,
        /// Its depth.
        slices: usize,
        /// The most pixels in one call. Memory is prefetched, and results are written back, between calls.
        chunk: usize,
        /// How many rows ahead memory is prefetched; 0 leaves it to the hardware.
        prefetch: usize,
        /// Outputs are written past the cache, which saves reading them first.
        streaming: bool,
        threads: usize,
        /// Stencils compute several rows at once. It saves loads, but may need more registers than there are.
        stacking: bool = false,
        /// A kernel with a short loop does without its long block, whose values may not fit the registers.
        short_blocks: bool = false,
        /// Channels are parted into planes, although every kernel could leave them interleaved.
        planes: bool = false,
    }
}

impl Knobs {
    pub fn tile(&self) -> [usize; 3] {
        [self.strip, self.rows, self.slices]
    }

    /// A tile of a reduction to a value must be a subtree of the order that all devices follow.
    pub fn suit(&self, unit: &Unit) -> bool {
        let is_subtree = self.strip.is_power_of_two() && self.rows.is_multiple_of(GROUP_ROWS);
        self.isa <= isa::best() && (is_subtree || !unit.reduces_to_value())
    }
}
