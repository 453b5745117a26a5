//! Blocks of the host's memory, and the pool that spares a pipeline the page faults of fresh allocations.

use crate::base::budget::{Budget, Charge};
use crate::base::context::Context;
use crate::base::error::{Error, Result, error};
use crate::base::pool::{Pool, with_idle_memory};
use std::alloc::{self, Layout};
use std::ptr::NonNull;
use std::sync::{Arc, LazyLock};

/// Below this the allocator keeps freed memory itself.
pub(super) const SMALLEST_POOLED: usize = 64 << 10;
const MOST_POOLED_BYTES: usize = 2 << 30;
/// Enough for a stream whose frames store about a hundred images each.
const MOST_POOLED_BLOCKS: usize = 512;

/// A new block makes the pool give back as much, down to this, so that the pool does not raise the peak by much.
const BYTES_POOLED_BESIDE_NEW: usize = 128 << 20;

static POOL: LazyLock<Pool<Block>> = LazyLock::new(Pool::default);

/// Memory from the global allocator, which a `Vec` can therefore take over.
pub(super) struct Block {
    pub first: NonNull<u8>,
    pub layout: Layout,
    /// It lasts while the block is in the pool too.
    pub charge: Option<Charge>,
}

// SAFETY: a block owns its memory, as a `Vec` does.
unsafe impl Send for Block {}

impl Drop for Block {
    fn drop(&mut self) {
        if self.layout.size() > 0 {
            // SAFETY: it was allocated with this layout.
            unsafe { alloc::dealloc(self.first.as_ptr(), self.layout) };
        }
    }
}

impl Block {
    /// Room for `count` items, which no budget counts.
    pub fn fresh(item: Layout, count: usize) -> Result<Block> {
        with_idle_memory(|| {
            let block = array(item, count).and_then(|layout| Block::new(layout, None));
            block.ok_or_else(|| no_memory(count, item.size()))
        })
    }

    /// Room for `count` items, within the budget of this thread's work.
    pub fn pooled(item: Layout, count: usize) -> Result<Block> {
        let budget = Context::read(|context| context.budget.clone());
        with_idle_memory(|| {
            let layout = array(item, count).ok_or_else(|| no_memory(count, item.size()))?;
            if layout.size() >= SMALLEST_POOLED {
                let is_same = |block: &Block| block.layout == layout && block.belongs_to(budget.as_ref());
                // A budget would be charged for the spare room too.
                let is_roomy =
                    |block: &Block| budget.is_none() && block.charge.is_none() && block.has_room(item, layout);
                if let Some(block) = POOL.take(is_same).or_else(|| POOL.take(is_roomy)) {
                    return Ok(block);
                }
                POOL.trim(MOST_POOLED_BLOCKS, POOL.bytes().saturating_sub(layout.size()).max(BYTES_POOLED_BESIDE_NEW));
            }
            let charge = budget.as_ref().map(|budget| charge(budget, layout.size())).transpose()?;
            let block = Block::new(layout, charge).ok_or_else(|| no_memory(count, item.size()))?;
            ask_for_huge_pages(block.first, layout.size());
            Ok(block)
        })
    }

    pub fn recycle(self) {
        let bytes = self.layout.size();
        if bytes >= SMALLEST_POOLED {
            POOL.put(self, bytes);
            POOL.trim(MOST_POOLED_BLOCKS, MOST_POOLED_BYTES);
        }
    }

    fn new(layout: Layout, charge: Option<Charge>) -> Option<Block> {
        if layout.size() == 0 {
            return Some(Block { first: layout.dangling_ptr(), layout, charge });
        }
        // SAFETY: the size is not zero.
        Some(Block { first: NonNull::new(unsafe { alloc::alloc(layout) })?, layout, charge })
    }

    /// Whether it is at most half as large again as needed, and a `Vec` of such items could still take it over.
    fn has_room(&self, item: Layout, needed: Layout) -> bool {
        self.layout.align() == needed.align()
            && self.layout.size().is_multiple_of(item.size())
            && (needed.size()..=needed.size() + needed.size() / 2).contains(&self.layout.size())
    }

    fn belongs_to(&self, budget: Option<&Arc<Budget>>) -> bool {
        self.charge.as_ref().map_or(budget.is_none(), |charge| budget.is_some_and(|budget| charge.is_on(budget)))
    }
}

/// Charges some of the host's memory. The budget's idle blocks make room for it.
pub(crate) fn charge(budget: &Arc<Budget>, bytes: usize) -> Result<Charge> {
    budget.charge(bytes, || POOL.evict(|block| block.belongs_to(Some(budget))))
}

fn array(item: Layout, count: usize) -> Option<Layout> {
    Layout::from_size_align(item.size().checked_mul(count)?, item.align()).ok()
}

pub(super) fn no_memory(count: usize, size: usize) -> Error {
    error!(Limit, "there is no memory for {count} values of {size} bytes")
}

/// Strips touch a new 4 KB page on every row, which the TLB cannot keep up with.
#[cfg(target_os = "linux")]
pub(crate) fn ask_for_huge_pages(first: NonNull<u8>, size: usize) {
    const HUGE: usize = 2 << 20;
    let skipped = first.align_offset(HUGE);
    if size >= skipped + HUGE {
        // SAFETY: the range is inside the block, and the advice changes no contents. A refusal costs only speed.
        unsafe {
            libc::madvise(first.as_ptr().add(skipped).cast(), (size - skipped) / HUGE * HUGE, libc::MADV_HUGEPAGE)
        };
    }
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn ask_for_huge_pages(_: NonNull<u8>, _: usize) {}
