//! Stops evaluations, from another thread or at a deadline.

use super::context::Context;
use super::error::{Result, error};
use super::sync::lock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Arc, Mutex, MutexGuard, TryLockError};
use std::time::{Duration, Instant};

/// How often a thread that waits looks at its token.
const POLLING_PERIOD: Duration = Duration::from_millis(1);

/// Stops the evaluations inside its [`run`](Self::run), which then give [`Error::Cancelled`](crate::Error::Cancelled).
/// Clones share their state, and a token that is cancelled stays so.
///
/// ```
/// use hcv::prelude::*;
/// use hcv::{CancelToken, Error};
///
/// #[map]
/// fn invert(v: u8) -> u8 {
///     255 - v
/// }
///
/// let negative = invert::apply(&Image::from_vec([2, 1], vec![0, 55])?);
/// let token = CancelToken::new();
/// token.cancel(); // usually through a clone, on another thread
/// assert!(matches!(token.run(|| negative.to_vec()), Err(Error::Cancelled { .. })));
/// assert_eq!(negative.pixels()?, [255, 200]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct CancelToken(Arc<State>);

#[derive(Debug, Default)]
struct State {
    is_cancelled: AtomicBool,
    deadline: Option<Instant>,
    /// For a `run` inside another, the tokens of both.
    parts: Vec<CancelToken>,
}

impl CancelToken {
    /// A token without a deadline.
    #[must_use]
    pub fn new() -> CancelToken {
        CancelToken::default()
    }

    /// A token that cancels itself at this time.
    #[must_use]
    pub fn with_deadline(deadline: Instant) -> CancelToken {
        CancelToken(Arc::new(State { deadline: Some(deadline), ..State::default() }))
    }

    /// A token that cancels itself this long from now.
    #[must_use]
    pub fn with_timeout(timeout: Duration) -> CancelToken {
        Instant::now().checked_add(timeout).map_or_else(CancelToken::new, CancelToken::with_deadline)
    }

    /// The token that this thread's evaluations obey, or else a new one. In a
    /// [`try_on_host`](crate::Image::try_on_host) function it is that of the evaluation, so a long stage can stop too.
    #[must_use]
    pub fn current() -> CancelToken {
        Context::read(|context| context.token.clone()).unwrap_or_default()
    }

    /// Returns at once, without waiting for the evaluations to stop.
    pub fn cancel(&self) {
        self.0.is_cancelled.store(true, Ordering::Release);
    }

    /// Whether it was cancelled, or its deadline has passed.
    #[must_use]
    pub fn is_cancelled(&self) -> bool {
        self.cause().is_some()
    }

    /// # Errors
    /// [`Error::Cancelled`](crate::Error::Cancelled), if it [is cancelled](Self::is_cancelled).
    pub fn check(&self) -> Result<()> {
        self.cause().map_or(Ok(()), |cause| Err(error!(Cancelled, "the evaluation {cause}")))
    }

    /// Calls `work`. The evaluations that it starts on this thread obey the token, on any runtime, and so do the
    /// streams that it makes. Inside another `run`, they obey both tokens.
    pub fn run<T>(&self, work: impl FnOnce() -> T) -> T {
        let mut context = Context::current();
        let with_outer = |outer| CancelToken(Arc::new(State { parts: vec![outer, self.clone()], ..State::default() }));
        context.token = Some(context.token.take().map_or_else(|| self.clone(), with_outer));
        context.during(work)
    }

    fn cause(&self) -> Option<&'static str> {
        if self.0.is_cancelled.load(Ordering::Acquire) {
            Some("was cancelled")
        } else if self.0.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            Some("was stopped at its deadline")
        } else {
            self.0.parts.iter().find_map(CancelToken::cause)
        }
    }
}

/// Whether this thread's work obeys a token.
pub(crate) fn is_possible() -> bool {
    Context::read(|context| context.token.is_some())
}

/// An error once this thread's work is cancelled. Whatever blames a tuning or a device for a failure asks this first.
pub(crate) fn check() -> Result<()> {
    Context::read(|context| context.token.as_ref().map(CancelToken::check)).unwrap_or(Ok(()))
}

/// Calls `work` with no [`CancelToken`].
///
/// An operator that reads pixels while it records its kernels, such as those of a mask, reads them in here. It could
/// report a cancellation only as an image that fails for ever.
pub fn uncancelled<T>(work: impl FnOnce() -> T) -> T {
    Context { token: None, ..Context::current() }.during(work)
}

/// For a lock that another thread may hold for long.
pub(crate) fn wait_for_lock<T>(mutex: &Mutex<T>) -> Result<MutexGuard<'_, T>> {
    while is_possible() {
        check()?;
        match mutex.try_lock() {
            Ok(guard) => return Ok(guard),
            Err(TryLockError::Poisoned(poisoned)) => return Ok(poisoned.into_inner()),
            Err(TryLockError::WouldBlock) => std::thread::sleep(POLLING_PERIOD),
        }
    }
    Ok(lock(mutex))
}

/// For a job that cannot be stopped. Under a token it runs on a thread of this name, which goes on if the wait ends.
pub(crate) fn wait_for_job<T: Send + 'static>(name: &str, job: impl FnOnce() -> T + Send + 'static) -> Result<T> {
    if !is_possible() {
        return Ok(job());
    }
    check()?;
    let (sender, receiver) = channel();
    super::threads::spawn(name, move || _ = sender.send(job()))?;
    loop {
        match receiver.recv_timeout(POLLING_PERIOD) {
            Ok(result) => return Ok(result),
            Err(RecvTimeoutError::Timeout) => check()?,
            Err(RecvTimeoutError::Disconnected) => panic!("the thread `{name}` panicked"),
        }
    }
}
