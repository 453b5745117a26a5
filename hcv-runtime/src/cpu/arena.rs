//! Scratch memory for one thread, handed out by bumping a pointer.

use crate::base::error::Result;
use crate::data::host::HostBuffer;
use crate::device::streaming::LINE;
use std::alloc::Layout;

/// A thread keeps no more than this between runs.
const MOST_KEPT: usize = 1 << 20;

/// A strided load reads on past its last pixel, by fewer bytes than this.
const SLACK: usize = 2 * LINE;

#[derive(Default)]
pub struct Arena {
    /// With their sizes. Earlier ones stay, so that addresses hold until `reset`.
    blocks: Vec<(HostBuffer, usize)>,
    current: usize,
    used: usize,
}

impl Arena {
    /// Room for `count` values, aligned to a cache line. It holds any bits, and `SLACK` bytes after it can be read.
    pub fn take<T>(&mut self, count: usize) -> Result<*mut T> {
        let bytes = count.saturating_mul(size_of::<T>()).div_ceil(LINE).saturating_mul(LINE);
        while self.blocks.get(self.current).is_some_and(|&(_, size)| size - self.used - SLACK < bytes) {
            (self.current, self.used) = (self.current + 1, 0);
        }
        if self.current == self.blocks.len() {
            let size = bytes
                .saturating_add(SLACK)
                .max(self.blocks.last().map_or(32 << 10, |&(_, size)| (2 * size).min(MOST_KEPT)));
            let line = Layout::from_size_align(LINE, LINE).expect("a line is a power of two");
            let block = HostBuffer::with_layout(line, size.div_ceil(LINE))?;
            // SAFETY: the block has that many bytes. Idle lanes read some that no stage has written.
            unsafe { block.as_ptr().write_bytes(0, size) };
            self.blocks.push((block, size));
        }
        self.used += bytes;
        Ok(self.blocks[self.current].0.as_ptr().wrapping_add(self.used - bytes).cast())
    }

    /// Takes everything back, and keeps the blocks for the next tile.
    pub fn reset(&mut self) {
        (self.current, self.used) = (0, 0);
    }

    pub fn trim(&mut self) {
        let mut kept = 0;
        self.blocks.retain(|&(_, size)| {
            kept += size;
            kept <= MOST_KEPT
        });
        // What is kept belongs to the thread, which may work for another runtime next.
        self.blocks.iter_mut().for_each(|(block, _)| block.discharge());
        self.reset();
    }
}
