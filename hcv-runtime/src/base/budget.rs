//! Counts a runtime's memory against its limit.

use super::error::{Result, error};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// For one memory: the host's, or a device's.
pub(crate) struct Budget {
    pub limit: usize,
    /// How messages name the memory.
    place: String,
    used: AtomicUsize,
}

/// Bytes that count against a budget until this is dropped.
pub(crate) struct Charge {
    budget: Arc<Budget>,
    bytes: usize,
}

impl Budget {
    pub fn new(limit: usize, place: &str) -> Arc<Budget> {
        Arc::new(Budget { limit, place: place.into(), used: AtomicUsize::new(0) })
    }

    /// While there is no room, calls `free_idle`, which says whether it found anything to free.
    pub fn charge(self: &Arc<Budget>, bytes: usize, free_idle: impl Fn() -> bool) -> Result<Charge> {
        let Budget { limit, place, used } = &**self;
        let add = |used: usize| used.checked_add(bytes).filter(|total| total <= limit);
        while let Err(used) = used.fetch_update(Relaxed, Relaxed, add) {
            if bytes > *limit || !free_idle() {
                return Err(error!(
                    Limit,
                    "{bytes} more bytes are needed on {place}, where the runtime holds {used} and its memory limit is \
                     {limit}"
                ));
            }
        }
        Ok(Charge { budget: Arc::clone(self), bytes })
    }
}

impl Charge {
    pub fn is_on(&self, budget: &Arc<Budget>) -> bool {
        Arc::ptr_eq(&self.budget, budget)
    }
}

impl Drop for Charge {
    fn drop(&mut self) {
        self.budget.used.fetch_sub(self.bytes, Relaxed);
    }
}
