//! Tells whether an activity had a resource to itself. The time of one that did not says nothing of its speed.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

#[derive(Default)]
pub(crate) struct Overlap {
    gate: RwLock<()>,
    started: AtomicUsize,
    ended: AtomicUsize,
}

/// Whoever holds one runs no user's code and takes no second one, so a wait for it always ends.
pub(crate) struct Turn<'a> {
    overlap: &'a Overlap,
    number: usize,
    started_alone: bool,
    _guard: Result<RwLockReadGuard<'a, ()>, RwLockWriteGuard<'a, ()>>,
}

impl Overlap {
    pub fn beside_others(&self) -> Turn<'_> {
        self.start(Ok(self.gate.read().unwrap_or_else(PoisonError::into_inner)))
    }

    /// Waits for the others to end, and holds new ones back.
    pub fn alone(&self) -> Turn<'_> {
        self.start(Err(self.gate.write().unwrap_or_else(PoisonError::into_inner)))
    }

    fn start<'a>(&'a self, guard: Result<RwLockReadGuard<'a, ()>, RwLockWriteGuard<'a, ()>>) -> Turn<'a> {
        let number = self.started.fetch_add(1, SeqCst);
        Turn { overlap: self, number, started_alone: self.ended.load(SeqCst) == number, _guard: guard }
    }
}

impl Turn<'_> {
    /// So far.
    pub fn is_alone(&self) -> bool {
        self.started_alone && self.overlap.started.load(SeqCst) == self.number + 1
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        self.overlap.ended.fetch_add(1, SeqCst);
    }
}
