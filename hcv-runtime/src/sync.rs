//! Exclusion that outlasts a panic.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// Takes a lock even after a panic elsewhere: everything guarded in this crate is valid between any two statements.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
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
}

impl Drop for Turn {
    fn drop(&mut self) {
        self.0.store(false, Ordering::Release);
    }
}
