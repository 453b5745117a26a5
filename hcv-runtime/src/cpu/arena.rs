//! Scratch memory for one thread, handed out by bumping a pointer.

use crate::base::error::Result;
use crate::data::host::HostBuffer;
use crate::device::streaming::LINE;
use std::alloc::Layout;

/// A thread keeps no more than this between runs.
const MOST_KEPT: usize = 2 << 20;

#[derive(Default)]
pub struct Arena {
    /// With their sizes. Earlier ones stay, so that addresses hold until `reset`.
    blocks: Vec<(HostBuffer, usize)>,
    used: usize,
}

impl Arena {
    /// Uninitialised room for `count` values, aligned to a cache line.
    pub fn take<T>(&mut self, count: usize) -> Result<*mut T> {
        let bytes = count.saturating_mul(size_of::<T>()).div_ceil(LINE).saturating_mul(LINE);
        if self.blocks.last().is_none_or(|&(_, size)| size - self.used < bytes) {
            let size = bytes.max(self.blocks.last().map_or(32 << 10, |&(_, size)| 2 * size));
            let line = Layout::from_size_align(LINE, LINE).expect("a line is a power of two");
            self.blocks.push((HostBuffer::with_layout(line, size / LINE)?, size));
            self.used = 0;
        }
        self.used += bytes;
        Ok(self.blocks[self.blocks.len() - 1].0.as_ptr().wrapping_add(self.used - bytes).cast())
    }

    /// Takes everything back, and keeps the largest block.
    pub fn reset(&mut self) {
        self.blocks.drain(..self.blocks.len().saturating_sub(1));
        self.used = 0;
    }

    pub fn trim(&mut self) {
        self.blocks.retain(|&(_, size)| size <= MOST_KEPT);
        self.reset();
    }
}
