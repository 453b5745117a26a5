//! Reductions on the CPU: the rows of a group as they are written, and each thread's bins.

use super::run::Job;
use crate::base::cancel;
use crate::base::error::Result;
use crate::base::threads::with_stack;
use crate::data::host::{HostBuffer, fill};
use crate::device::combine::{Combined, checked, identities};
use crate::graph::order::GROUP_ROWS;
use crate::kernel::fold::{Bins, Reduction};
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

/// The rows that a group can have waiting to be combined, and one for the newest.
pub const STACK_ROWS: usize = 5;

/// Each thread clears and merges bins of its own, which must not outweigh its share of the votes.
pub fn most_threads_for_bins(votes: f64, bins: f64) -> usize {
    (votes / bins.max(1.0)) as usize
}

/// Where a row is written. The rows before it in its group have been combined into one for each bit of its number.
pub fn stack_slot(row: usize) -> usize {
    (row % GROUP_ROWS).count_ones() as usize
}

/// Combines what can be after a row, or an aligned run of rows as one, has been written. The last of a group leaves the
/// whole group in slot 0.
///
/// # Safety
/// The slots are separate rows of `length` items, written up to the slot of the run's first row.
pub unsafe fn push_rows(
    reduction: &Reduction,
    isa: usize,
    slots: &[*mut u8; STACK_ROWS],
    length: usize,
    rows: Range<usize>,
    is_last: bool,
) -> Combined {
    let top = stack_slot(rows.start);
    let merges = if is_last { top } else { (rows.start % GROUP_ROWS / rows.len()).trailing_ones() as usize };
    // SAFETY: as the caller promises.
    (top - merges..top)
        .rev()
        .try_for_each(|slot| checked(unsafe { (reduction.zip)(isa, slots[slot], slots[slot + 1], length) }))
}

/// One thread's bins.
pub struct Histogram {
    memory: HostBuffer,
    /// Unused bytes on both sides, so that no cache line is shared with another thread's bins.
    padding: usize,
    count: usize,
    copies: usize,
}

impl Histogram {
    pub fn new(reduction: &Reduction, count: usize) -> Result<Histogram> {
        let copies = if count * reduction.item.size() <= 4 << 10 { 4 } else { 1 };
        let spare = 128usize.div_ceil(reduction.item.size());
        let memory = identities(reduction, copies * (count + 1) + 2 * spare)?;
        Ok(Histogram { memory, padding: spare * reduction.item.size(), count, copies })
    }

    pub fn bins(&self) -> Bins {
        Bins { first: self.memory.as_ptr().wrapping_add(self.padding), count: self.count, copies: self.copies }
    }
}

/// Of the bins that one thread merges at a time. They stay in the cache while each part is added.
const MERGED_BYTES: usize = 128 << 10;

/// The bins of all threads together.
pub fn merge(reduction: &Reduction, job: &Job, count: usize, parts: &[&Histogram]) -> Result<HostBuffer> {
    let merged = HostBuffer::allocate(reduction.item, count)?;
    let size = reduction.item.size();
    let share = MERGED_BYTES.div_ceil(size);
    let next = AtomicUsize::new(0);
    let take_shares = || {
        while let first = next.fetch_add(share, Ordering::Relaxed)
            && first < count
            && cancel::check().is_ok()
        {
            let length = share.min(count - first);
            let copies = parts.iter().flat_map(|part| (0..part.copies).map(|copy| (part.bins().first, copy)));
            // SAFETY: this thread alone has these bins. Every copy holds `count` items and then its spare bin, and the
            // built-in combiners cannot fault.
            unsafe {
                let to = merged.as_ptr().add(first * size);
                fill(to, length, (reduction.identity)().as_ptr(), size);
                for (bins, copy) in copies {
                    (reduction.zip)(job.knobs.isa, to, bins.add((copy * (count + 1) + first) * size), length);
                }
            }
        }
    };
    // A helper that cannot get enough stack leaves its shares to the caller, which has enough already.
    job.workers.share(job.knobs.threads.min(count / share), &|| _ = with_stack(job.unit.stack_bytes, take_shares));
    cancel::check().map(|()| merged)
}
