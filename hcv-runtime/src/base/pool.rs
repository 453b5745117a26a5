//! Pools of what is slow to make. They give back what has been idle for a while, and everything when memory runs out.

use super::error::{Error, Result};
use super::sync::lock;
use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};

const LONGEST_IDLE: Duration = Duration::from_secs(10);
/// Things that expire within this time of each other go together.
const SWEEP_STEP: Duration = Duration::from_millis(250);

static POOLS: Mutex<Vec<Weak<dyn Expiring>>> = Mutex::new(Vec::new());
/// Whether the thread that sweeps the pools is running. It ends when they are all empty.
static IS_SWEEPING: AtomicBool = AtomicBool::new(false);

pub(crate) struct Pool<T>(Arc<Mutex<Contents<T>>>);

struct Contents<T> {
    /// The oldest first.
    entries: VecDeque<Entry<T>>,
    bytes: usize,
}

struct Entry<T> {
    item: T,
    bytes: usize,
    since: Instant,
}

impl<T> Contents<T> {
    fn remove(&mut self, index: usize) -> Option<T> {
        let entry = self.entries.remove(index)?;
        self.bytes -= entry.bytes;
        Some(entry.item)
    }

    /// The caller drops them after it has let go of the lock, since a drop may wait for a driver.
    fn remove_oldest_while(&mut self, goes: impl Fn(&Contents<T>) -> bool) -> Vec<T> {
        std::iter::from_fn(|| if goes(self) { self.remove(0) } else { None }).collect()
    }
}

impl<T: Send + 'static> Default for Pool<T> {
    fn default() -> Pool<T> {
        let contents = Arc::new(Mutex::new(Contents { entries: VecDeque::new(), bytes: 0 }));
        let mut pools = lock(&POOLS);
        pools.retain(|pool| pool.strong_count() > 0);
        pools.push(Arc::downgrade(&contents) as Weak<dyn Expiring>);
        Pool(contents)
    }
}

impl<T> Pool<T> {
    /// The newest that fits.
    pub fn take(&self, fits: impl Fn(&T) -> bool) -> Option<T> {
        let mut contents = lock(&self.0);
        let index = contents.entries.iter().rposition(|entry| fits(&entry.item))?;
        contents.remove(index)
    }

    /// Drops the oldest that fits, and says whether there was one.
    pub fn evict(&self, fits: impl Fn(&T) -> bool) -> bool {
        let mut contents = lock(&self.0);
        let index = contents.entries.iter().position(|entry| fits(&entry.item));
        let evicted = index.and_then(|index| contents.remove(index));
        drop(contents);
        evicted.is_some()
    }

    pub fn put(&self, item: T, bytes: usize) {
        let mut contents = lock(&self.0);
        contents.entries.push_back(Entry { item, bytes, since: Instant::now() });
        contents.bytes += bytes;
        drop(contents);
        if !IS_SWEEPING.swap(true, SeqCst) && crate::base::threads::spawn("hcv-pools", sweep).is_err() {
            // The attempt has emptied the pools.
            IS_SWEEPING.store(false, SeqCst);
        }
    }

    pub fn bytes(&self) -> usize {
        lock(&self.0).bytes
    }

    /// Drops the oldest until the rest are within both bounds.
    pub fn trim(&self, most_items: usize, most_bytes: usize) {
        let surplus =
            lock(&self.0).remove_oldest_while(|rest| rest.entries.len() > most_items || rest.bytes > most_bytes);
        drop(surplus);
    }
}

trait Expiring: Send + Sync {
    fn oldest(&self) -> Option<Instant>;

    /// Drops what has been idle for this long, and says whether there was any.
    fn release(&self, idle: Duration) -> bool;
}

impl<T: Send> Expiring for Mutex<Contents<T>> {
    fn oldest(&self) -> Option<Instant> {
        lock(self).entries.front().map(|entry| entry.since)
    }

    fn release(&self, idle: Duration) -> bool {
        let has_expired = |rest: &Contents<T>| rest.entries.front().is_some_and(|entry| entry.since.elapsed() >= idle);
        let expired = lock(self).remove_oldest_while(has_expired);
        !expired.is_empty()
    }
}

fn pools() -> Vec<Arc<dyn Expiring>> {
    lock(&POOLS).iter().filter_map(Weak::upgrade).collect()
}

fn release(idle: Duration) -> bool {
    let has_released = pools().iter().filter(|pool| pool.release(idle)).count() > 0;
    // glibc keeps freed blocks of up to 32 MiB resident until it is asked.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    if has_released {
        // SAFETY: it has no condition, and touches only free memory.
        unsafe { libc::malloc_trim(0) };
    }
    has_released
}

fn sweep() {
    let oldest = || pools().iter().filter_map(|pool| pool.oldest()).min();
    loop {
        while let Some(since) = oldest() {
            std::thread::sleep((LONGEST_IDLE + SWEEP_STEP).saturating_sub(since.elapsed()));
            release(LONGEST_IDLE);
        }
        IS_SWEEPING.store(false, SeqCst);
        // Something may have arrived while this thread still counted as running.
        if oldest().is_none() || IS_SWEEPING.swap(true, SeqCst) {
            return;
        }
    }
}

/// After an [`Error::Limit`], empties every pool of the process and tries once more.
pub(crate) fn with_idle_memory<T>(mut attempt: impl FnMut() -> Result<T>) -> Result<T> {
    match attempt() {
        Err(Error::Limit { .. }) => {
            // Another thread may have emptied them a moment ago, so it tries again even if they are empty.
            release(Duration::ZERO);
            attempt()
        }
        outcome => outcome,
    }
}
