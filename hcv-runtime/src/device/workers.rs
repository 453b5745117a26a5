//! A private rayon pool that helps the calling thread.
//!
//! The caller works too, and then waits only for helpers that have started. So it never depends on a free pool thread,
//! and it never runs a stolen job, which makes evaluation safe inside a user's own rayon jobs.

use super::streaming::{fence, stream};
use crate::base::context::Context;
use crate::base::sync::lock;
use crate::kernel::isa;
use rayon::ThreadPool;
use std::cell::Cell;
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::thread::Thread;
use std::time::{Duration, Instant};

/// The caller spins this long for its helpers. They finish at about the same time, and waking it would take longer.
const SPIN: Duration = Duration::from_micros(200);
/// A helper stays awake this long for the next job.
const LINGER: Duration = Duration::from_micros(150);

pub(crate) struct Workers {
    count: usize,
    /// Started by the first run that wants it. Without one, the caller does everything.
    pool: OnceLock<Option<ThreadPool>>,
    /// An urgent job is here once for each helper that it still wants.
    urgent_jobs: Mutex<Vec<Arc<Job>>>,
    has_urgent_jobs: AtomicBool,
}

type Task = dyn Fn() + Sync;

/// One task, as its caller and its helpers share it.
struct Job {
    /// Cleared when the caller has run out of work. Only helpers that were counted in `working` before may use it.
    task: Mutex<Option<&'static Task>>,
    working: AtomicUsize,
    panicked: AtomicBool,
    caller: Thread,
    context: Context,
}

#[derive(Clone, Copy, PartialEq)]
enum Priority {
    Normal,
    /// Threads that are busy with another job help too, when they next call `help_urgent_job`.
    Urgent,
}

impl Workers {
    pub fn new(count: usize) -> Workers {
        Workers { count, pool: OnceLock::new(), urgent_jobs: Mutex::default(), has_urgent_jobs: AtomicBool::new(false) }
    }

    pub fn count(&self) -> usize {
        self.count
    }

    /// Calls `task` on this thread and on up to `threads - 1` others. It must take its work from a shared queue.
    pub fn share(&self, threads: usize, task: &(dyn Fn() + Sync)) {
        self.run(threads, Priority::Normal, task);
    }

    /// A thread calls this between the rows of a tile, so that a GPU does not wait for its input until the tile ends.
    #[inline]
    pub fn help_urgent_job(&self) {
        if self.has_urgent_jobs.load(Ordering::Relaxed) {
            self.update_urgent_jobs(Vec::pop).inspect(|job| job.work(|| ()));
        }
    }

    fn update_urgent_jobs<T>(&self, update: impl FnOnce(&mut Vec<Arc<Job>>) -> T) -> T {
        let mut jobs = lock(&self.urgent_jobs);
        let result = update(&mut jobs);
        self.has_urgent_jobs.store(!jobs.is_empty(), Ordering::Relaxed);
        result
    }

    fn run(&self, threads: usize, priority: Priority, task: &(dyn Fn() + Sync)) {
        let start_pool = || crate::base::threads::rayon_pool("hcv", self.count - 1).ok();
        let helpers =
            threads.min(self.count).min(Context::read(|context| context.threads).unwrap_or(threads)).saturating_sub(1);
        let Some(pool) = (helpers > 0).then(|| self.pool.get_or_init(start_pool).as_ref()).flatten() else {
            return task();
        };
        // SAFETY: the `JoinGuard` waits for every use of the reference to end, even if `task` panics.
        let borrowed = unsafe { std::mem::transmute::<&(dyn Fn() + Sync), &'static Task>(task) };
        let job = Arc::new(Job {
            task: Mutex::new(Some(borrowed)),
            working: AtomicUsize::new(0),
            panicked: AtomicBool::new(false),
            caller: std::thread::current(),
            context: Context::current(),
        });
        let guard = JoinGuard(&job);
        for share in halves(helpers) {
            let job = Arc::clone(&job);
            pool.spawn(move || job.help(share));
        }
        if priority == Priority::Urgent {
            self.update_urgent_jobs(|jobs| jobs.extend(std::iter::repeat_n(Arc::clone(&job), helpers)));
        }
        task();
        if priority == Priority::Urgent {
            self.update_urgent_jobs(|jobs| jobs.retain(|other| !Arc::ptr_eq(other, &job)));
        }
        drop(guard);
        assert!(!job.panicked.load(Ordering::Relaxed), "a worker thread panicked");
    }

    /// Copies rows at the speed of memory, which one thread does not reach. Each side is an address and a pitch.
    ///
    /// # Safety
    /// As for `copy_nonoverlapping`, with each row.
    pub unsafe fn copy(&self, to: (*mut u8, usize), from: (*mut u8, usize), rows: usize, row_bytes: usize) {
        const PIECE: usize = 256 << 10;
        let bytes = rows * row_bytes;
        let run = if to.1 == row_bytes && from.1 == row_bytes { bytes } else { row_bytes };
        let sides = [to, from].map(|(first, pitch)| (AtomicPtr::new(first), pitch));
        let next = AtomicUsize::new(0);
        self.run(bytes / (4 * PIECE), Priority::Urgent, &|| {
            while let mut start = next.fetch_add(PIECE, Ordering::Relaxed)
                && start < bytes
            {
                let end = bytes.min(start + PIECE);
                while start < end {
                    let (row, within) = (start / run, start % run);
                    let length = (run - within).min(end - start);
                    let [to, from] = sides
                        .each_ref()
                        .map(|(first, pitch)| first.load(Ordering::Relaxed).wrapping_add(row * pitch + within));
                    // SAFETY: these bytes are inside a row on both sides, and go to one thread.
                    unsafe { stream(isa::best(), to, from, length) };
                    start += length;
                }
            }
            fence();
        });
    }
}

fn halves(count: usize) -> impl Iterator<Item = usize> {
    [count.div_ceil(2), count / 2].into_iter().filter(|&half| half > 0)
}

/// Stays awake for the next unit, which usually follows at once.
fn linger() {
    thread_local!(static UNTIL: Cell<Option<Instant>> = const { Cell::new(None) });
    // A job that the loop below runs ends here too. It moves the deadline, and starts no loop inside that one.
    if UNTIL.replace(Some(Instant::now() + LINGER)).is_none() {
        while UNTIL.get().is_some_and(|until| Instant::now() < until) {
            if rayon::yield_now() != Some(rayon::Yield::Executed) {
                std::thread::yield_now();
            }
        }
        UNTIL.set(None);
    }
}

impl Job {
    /// Works as one of `share` helpers, after calling for the rest: waking threads as a tree takes logarithmic time.
    fn help(self: Arc<Job>, share: usize) {
        self.work(|| {
            for rest in halves(share - 1) {
                let job = Arc::clone(&self);
                rayon::spawn(move || job.help(rest));
            }
        });
        linger();
    }

    /// Does nothing once the caller has run out of work.
    fn work(&self, first: impl FnOnce()) {
        let task = lock(&self.task).inspect(|_| {
            self.working.fetch_add(1, Ordering::Relaxed);
        });
        let Some(task) = task else { return };
        first();
        if std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| self.context.clone().during(task))).is_err() {
            self.panicked.store(true, Ordering::Relaxed);
        }
        if self.working.fetch_sub(1, Ordering::Release) == 1 {
            self.caller.unpark();
        }
    }
}

/// Closes a job to further helpers when it is dropped, and waits for those that have started.
struct JoinGuard<'a>(&'a Job);

impl Drop for JoinGuard<'_> {
    fn drop(&mut self) {
        *lock(&self.0.task) = None;
        let start = Instant::now();
        while self.0.working.load(Ordering::Acquire) > 0 {
            if start.elapsed() < SPIN { std::hint::spin_loop() } else { std::thread::park() }
        }
    }
}
