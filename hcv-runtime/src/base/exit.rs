//! Keeps the end of the process from taking a driver apart while a thread is inside it.
//!
//! `exit` runs the drivers' handlers while other threads go on. So a handler of ours waits for the threads that are
//! inside a driver, and lets no more in. Handlers run newest first, and a driver adds its own whenever it loads or first
//! uses a part of itself, so ours is registered again and again during such calls.
//!
//! Windows needs none of this: it stops the other threads before it unloads a driver.

use super::error::{Result, error};
use std::cell::Cell;
use std::marker::PhantomData;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

/// A thread that is shut out waits this long for the process to end, and then fails, in case the end waits for it.
const GRACE: Duration = Duration::from_secs(5);
const RENEWAL_PERIOD: Duration = Duration::from_micros(200);
/// Each takes 32 bytes for good. Drivers have loaded all their parts long before these are used up.
const MOST_RENEWALS: usize = 1 << 16;

static INSIDE: AtomicUsize = AtomicUsize::new(0);
static IS_ENDING: AtomicBool = AtomicBool::new(false);
/// The calls under way in which a driver may add handlers.
static LOADING: AtomicUsize = AtomicUsize::new(0);
static RENEWALS: AtomicUsize = AtomicUsize::new(0);
/// A child of `fork` inherits the counts, but not the threads.
static PROCESS: AtomicU32 = AtomicU32::new(0);

thread_local! {
    static DEPTH: Cell<usize> = const { Cell::new(0) };
    static LAST_RENEWAL: RenewOnDrop = const { RenewOnDrop };
}

/// While this lives, its thread may call a driver. Every queued command must be over before it is dropped.
pub struct InDriver(PhantomData<*const ()>);

impl InDriver {
    /// None once the process is ending.
    pub fn try_enter() -> Option<InDriver> {
        let is_outermost = DEPTH.replace(DEPTH.get() + 1) == 0;
        if is_outermost {
            INSIDE.fetch_add(1, SeqCst);
        }
        Some(InDriver(PhantomData)).filter(|_| !is_outermost || !IS_ENDING.load(SeqCst))
    }

    pub fn enter() -> Result<InDriver> {
        InDriver::try_enter().ok_or_else(|| {
            std::thread::sleep(GRACE);
            error!(Device, "OpenCL cannot be used while the process is ending")
        })
    }
}

impl Drop for InDriver {
    fn drop(&mut self) {
        if DEPTH.replace(DEPTH.get() - 1) == 1 {
            INSIDE.fetch_sub(1, SeqCst);
        }
    }
}

/// Runs calls in which a driver may load parts of itself: its start, a build, or a program's first launch.
pub fn while_loading<T>(calls: impl FnOnce() -> Result<T>) -> Result<T> {
    struct Loading;

    impl Drop for Loading {
        fn drop(&mut self) {
            register();
            LOADING.fetch_sub(1, SeqCst);
        }
    }

    register();
    let _inside = InDriver::enter()?;
    let is_first = LOADING.fetch_add(1, SeqCst) == 0;
    let _loading = Loading;
    if cfg!(unix) && is_first && RENEWALS.load(SeqCst) < MOST_RENEWALS {
        start_renewing();
    }
    // A library that was built with `-ffast-math` sets flush-to-zero when it is loaded.
    crate::base::float_mode::in_default_float_mode(calls)
}

/// Returns once the thread is running, since a thread cannot start while a library is being loaded. If it cannot be
/// had, the handler is still renewed when the calls end.
fn start_renewing() {
    let (started, has_started) = std::sync::mpsc::channel::<()>();
    let _ = crate::base::threads::spawn("hcv-exit", move || {
        drop(started);
        while LOADING.load(SeqCst) > 0 && RENEWALS.fetch_add(1, SeqCst) < MOST_RENEWALS {
            register();
            std::thread::sleep(RENEWAL_PERIOD);
        }
    });
    let _ = has_started.recv();
}

/// If this thread ends the process, our handler is then the newest: `exit` drops thread-locals just before it runs them.
pub fn prepare_this_thread() {
    let _ = LAST_RENEWAL.try_with(|_| ());
}

struct RenewOnDrop;

impl Drop for RenewOnDrop {
    fn drop(&mut self) {
        if LOADING.load(SeqCst) > 0 {
            register();
        }
    }
}

fn register() {
    PROCESS.store(std::process::id(), SeqCst);
    #[cfg(unix)]
    if !IS_ENDING.load(SeqCst) {
        // SAFETY: the handler does not unwind, and the C library runs it before its code can be unloaded.
        unsafe { libc::atexit(wait_for_drivers) };
    }
}

#[cfg(unix)]
extern "C" fn wait_for_drivers() {
    /// A kernel that never ends must not keep the process alive.
    const LONGEST_WAIT: Duration = Duration::from_secs(60);

    if IS_ENDING.swap(true, SeqCst) || PROCESS.load(SeqCst) != std::process::id() {
        return;
    }
    // A driver may call `exit` itself.
    let own = usize::from(DEPTH.get() > 0);
    let start = std::time::Instant::now();
    while INSIDE.load(SeqCst) > own && start.elapsed() < LONGEST_WAIT {
        std::thread::sleep(Duration::from_millis(1));
    }
}
