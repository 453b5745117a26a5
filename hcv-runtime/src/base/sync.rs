//! Exclusion that outlasts a panic.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};

/// Takes a lock even after a panic elsewhere: everything guarded in this crate is valid between any two statements.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A lock that threads get in the order in which they ask. With a plain one, a busy thread can keep taking it back.
#[derive(Default)]
pub struct FairLock {
    /// How many have asked, and how many have let go.
    counts: Mutex<[u64; 2]>,
    changed: Condvar,
}

pub struct FairGuard<'a>(&'a FairLock);

impl FairLock {
    pub fn lock(&self) -> FairGuard<'_> {
        let mut counts = lock(&self.counts);
        let ticket = counts[0];
        counts[0] += 1;
        drop(self.changed.wait_while(counts, |[_, ended]| *ended < ticket));
        FairGuard(self)
    }
}

impl Drop for FairGuard<'_> {
    fn drop(&mut self) {
        lock(&self.0.counts)[1] += 1;
        self.0.changed.notify_all();
    }
}

/// Lets one background job run at a time.
#[derive(Default)]
pub struct OneAtATime(Arc<AtomicBool>);

/// It ends with the job that holds it, also if that panics or its thread never starts.
pub struct Turn(Arc<AtomicBool>);

impl OneAtATime {
    pub fn try_turn(&self) -> Option<Turn> {
        (!self.0.swap(true, Ordering::Acquire)).then(|| Turn(Arc::clone(&self.0)))
    }

    pub fn is_taken(&self) -> bool {
        self.0.load(Ordering::Acquire)
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        self.0.store(false, Ordering::Release);
    }
}
