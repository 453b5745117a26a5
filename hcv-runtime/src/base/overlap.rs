//! Tells whether an activity had a resource to itself. The time of one that did not says nothing of its speed.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

#[derive(Default)]
pub(crate) struct Overlap {
    started: AtomicUsize,
    ended: AtomicUsize,
}

/// One use of the resource. It holds no other back.
pub(crate) struct Use<'a> {
    overlap: &'a Overlap,
    number: usize,
    started_alone: bool,
}

impl Overlap {
    pub fn start(&self) -> Use<'_> {
        let number = self.started.fetch_add(1, SeqCst);
        Use { overlap: self, number, started_alone: self.ended.load(SeqCst) == number }
    }
}

impl Use<'_> {
    /// So far.
    pub fn is_alone(&self) -> bool {
        self.started_alone && self.overlap.started.load(SeqCst) == self.number + 1
    }
}

impl Drop for Use<'_> {
    fn drop(&mut self) {
        self.overlap.ended.fetch_add(1, SeqCst);
    }
}
