//! The runtime's own threads. Each starts in the default float mode, and knows how much stack it can offer.

use super::context::Context;
use super::error::{Error, Result, error};
use super::sync::lock;
use super::{float_mode, pool};
use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::thread::{Builder, JoinHandle, Scope, ScopedJoinHandle};

/// Vectors of arrays live on the stack, and unoptimised code has many variables.
const STACK_BYTES: usize = 16 << 20;
/// What a user's thread is trusted to have free, as estimated. Estimates are several times too high.
const CALLERS_STACK_BYTES: usize = 256 << 10;

thread_local!(static FREE_STACK_BYTES: Cell<usize> = const { Cell::new(CALLERS_STACK_BYTES) });

/// Half of the usual stack is left for what the thread is already doing, and for estimates that are too low.
fn start(extra_stack_bytes: usize) {
    float_mode::reset();
    FREE_STACK_BYTES.set(STACK_BYTES / 2 + extra_stack_bytes);
}

fn builder(name: &str, extra_stack_bytes: usize) -> Builder {
    Builder::new().name(name.into()).stack_size(STACK_BYTES.saturating_add(extra_stack_bytes))
}

fn refused(name: &str, cause: impl std::fmt::Display) -> Error {
    error!(Limit, "cannot start the thread `{name}`: {cause}")
}

pub fn spawn(name: &str, job: impl FnOnce() + Send + 'static) -> Result<JoinHandle<()>> {
    // A thread that cannot start drops its closure, so the job stays here for the second try.
    let job = Arc::new(Mutex::new(Some(job)));
    pool::with_idle_memory(|| {
        let job = Arc::clone(&job);
        let thread = builder(name, 0).spawn(move || {
            start(0);
            let job = lock(&job).take();
            job.expect("it runs once")();
        });
        thread.map_err(|cause| refused(name, cause))
    })
}

/// Takes the items in order, on this thread and on as many more as start, up to `threads` in all.
pub fn share_out<T: Sync>(name: &str, threads: usize, items: &[T], job: impl Fn(&T) + Sync) {
    let next = AtomicUsize::new(0);
    let work = || std::iter::from_fn(|| items.get(next.fetch_add(1, Ordering::Relaxed))).for_each(&job);
    std::thread::scope(|scope| {
        (1..threads.min(items.len())).for_each(|_| _ = spawn_scoped(scope, name, 0, work));
        work();
    });
}

/// The thread works for this one, and so takes over its context.
pub fn spawn_scoped<'scope, T: Send + 'scope>(
    scope: &'scope Scope<'scope, '_>,
    name: &str,
    extra_stack_bytes: usize,
    job: impl FnOnce() -> T + Send + 'scope,
) -> Result<ScopedJoinHandle<'scope, T>> {
    let context = Context::current();
    let thread = builder(name, extra_stack_bytes).spawn_scoped(scope, move || {
        start(extra_stack_bytes);
        context.during(job)
    });
    thread.map_err(|cause| refused(name, cause))
}

pub fn rayon_pool(name: &'static str, count: usize) -> Result<rayon::ThreadPool> {
    pool::with_idle_memory(|| {
        let builder = rayon::ThreadPoolBuilder::new().num_threads(count).stack_size(STACK_BYTES);
        let builder = builder.thread_name(move |index| format!("{name}-{index}")).start_handler(|_| start(0));
        builder.build().map_err(|cause| refused(name, cause))
    })
}

/// Calls `job` where this much stack is free: here, or else on a thread of its own while this one waits.
pub fn with_stack<T: Send>(bytes: usize, job: impl FnOnce() -> T + Send) -> Result<T> {
    if bytes <= FREE_STACK_BYTES.get() {
        return Ok(job());
    }
    let mut job = Some(job);
    pool::with_idle_memory(|| {
        std::thread::scope(|scope| {
            let thread = spawn_scoped(scope, "hcv-stack", bytes, || job.take().expect("it runs once")())?;
            Ok(thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        })
    })
}
