//! A private rayon pool that helps the calling thread.
//!
//! The caller works too, and then waits only for helpers that have started. So it never depends on a free pool thread,
//! and it never runs a stolen job, which makes evaluation safe inside a user's own rayon jobs.

use super::streaming::{fence, stream};
use crate::base::sync::lock;
use crate::kernel::isa;
use rayon::ThreadPool;
use std::cell::Cell;
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::thread::Thread;
use std::time::{Duration, Instant};

/// Helpers finish at about the same time as the caller, and waking a sleeping thread takes longer than this.
const SPIN: Duration = Duration::from_micros(200);
const LINGER: Duration = Duration::from_micros(150);

pub(crate) struct Workers {
    count: usize,
    /// Started by the first run that wants it. Without one, the caller does everything.
    pool: OnceLock<Option<ThreadPool>>,
    /// One entry for each helper that a copy still wants, and whether there is any.
    vacancies: Mutex<Vec<Arc<Crew>>>,
    has_vacancies: AtomicBool,
}

type Task = dyn Fn() + Sync;

struct Crew {
    /// Cleared when the caller has run out of work; only helpers counted in `working` before then may use it.
    task: Mutex<Option<&'static Task>>,
    working: AtomicUsize,
    panicked: AtomicBool,
    caller: Thread,
}

impl Workers {
    pub fn new(count: usize) -> Workers {
        Workers { count, pool: OnceLock::new(), vacancies: Mutex::default(), has_vacancies: AtomicBool::new(false) }
    }

    pub fn count(&self) -> usize {
        self.count
    }

    /// Calls `task` on this thread and on up to `threads - 1` others. It must take its work from a shared queue.
    pub fn share(&self, threads: usize, task: &(dyn Fn() + Sync)) {
        self.call_crew(threads, false, task);
    }

    /// Helps a copy that waits for threads. Tiles call this between rows: behind them, a GPU would stand idle.
    #[inline]
    pub fn attend(&self) {
        if self.has_vacancies.load(Ordering::Relaxed) {
            self.update_vacancies(Vec::pop).inspect(|crew| crew.work(|| ()));
        }
    }

    fn update_vacancies<T>(&self, update: impl FnOnce(&mut Vec<Arc<Crew>>) -> T) -> T {
        let mut vacancies = lock(&self.vacancies);
        let result = update(&mut vacancies);
        self.has_vacancies.store(!vacancies.is_empty(), Ordering::Relaxed);
        result
    }

    fn call_crew(&self, threads: usize, is_urgent: bool, task: &(dyn Fn() + Sync)) {
        let start_pool = || crate::base::threads::rayon_pool("hcv", self.count - 1).ok();
        let helpers = threads.min(self.count).saturating_sub(1);
        let Some(pool) = (helpers > 0).then(|| self.pool.get_or_init(start_pool).as_ref()).flatten() else {
            return task();
        };
        // SAFETY: `Dismissal` outwaits every use of the reference, even if `task` panics.
        let borrowed = unsafe { std::mem::transmute::<&(dyn Fn() + Sync), &'static Task>(task) };
        let (working, panicked, caller) = (AtomicUsize::new(0), AtomicBool::new(false), std::thread::current());
        let crew = Arc::new(Crew { task: Mutex::new(Some(borrowed)), working, panicked, caller });
        let dismissal = Dismissal(&crew);
        for share in halves(helpers) {
            let crew = Arc::clone(&crew);
            pool.spawn(move || crew.help(share));
        }
        if is_urgent {
            self.update_vacancies(|vacancies| vacancies.extend(std::iter::repeat_n(Arc::clone(&crew), helpers)));
        }
        task();
        if is_urgent {
            self.update_vacancies(|vacancies| vacancies.retain(|other| !Arc::ptr_eq(other, &crew)));
        }
        drop(dismissal);
        assert!(!crew.panicked.load(Ordering::Relaxed), "a worker thread panicked");
    }

    /// A copy at the speed of memory, which one thread does not reach.
    ///
    /// # Safety
    /// As for `copy_nonoverlapping`.
    pub unsafe fn copy(&self, to: *mut u8, from: *const u8, bytes: usize) {
        const PIECE: usize = 256 << 10;
        let (to, from, next) = (AtomicPtr::new(to), AtomicPtr::new(from.cast_mut()), AtomicUsize::new(0));
        self.call_crew(bytes / (4 * PIECE), true, &|| {
            while let start = next.fetch_add(PIECE, Ordering::Relaxed)
                && start < bytes
            {
                let [to, from] = [&to, &from].map(|first| first.load(Ordering::Relaxed).wrapping_add(start));
                // SAFETY: each piece is inside the range, and goes to one thread.
                unsafe { stream(isa::best(), to, from, PIECE.min(bytes - start)) };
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
    // A job that runs from the loop below only puts its end off.
    if UNTIL.replace(Some(Instant::now() + LINGER)).is_none() {
        while UNTIL.get().is_some_and(|until| Instant::now() < until) {
            if rayon::yield_now() != Some(rayon::Yield::Executed) {
                std::thread::yield_now();
            }
        }
        UNTIL.set(None);
    }
}

impl Crew {
    /// Works as one of `share` helpers, after calling for the rest: waking threads as a tree takes logarithmic time.
    fn help(self: Arc<Crew>, share: usize) {
        self.work(|| {
            for rest in halves(share - 1) {
                let crew = Arc::clone(&self);
                rayon::spawn(move || crew.help(rest));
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
        if std::panic::catch_unwind(std::panic::AssertUnwindSafe(task)).is_err() {
            self.panicked.store(true, Ordering::Relaxed);
        }
        if self.working.fetch_sub(1, Ordering::Release) == 1 {
            self.caller.unpark();
        }
    }
}

struct Dismissal<'a>(&'a Crew);

impl Drop for Dismissal<'_> {
    fn drop(&mut self) {
        *lock(&self.0.task) = None;
        let start = Instant::now();
        while self.0.working.load(Ordering::Acquire) > 0 {
            if start.elapsed() < SPIN { std::hint::spin_loop() } else { std::thread::park() }
        }
    }
}
