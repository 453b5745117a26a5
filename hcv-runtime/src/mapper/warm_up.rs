//! Starts devices and builds programs while the CPU works, and never leaves a driver call running at exit.

use std::cell::{Cell, RefCell};
use std::thread::{Builder, JoinHandle};

/// Waits for its thread when it is dropped.
pub(crate) struct WarmUp(Option<JoinHandle<()>>);

impl Drop for WarmUp {
    fn drop(&mut self) {
        self.0.take().map(JoinHandle::join);
    }
}

thread_local! {
    /// The C library drops these before it runs the drivers' own exit handlers.
    static UNTIL_EXIT: RefCell<Vec<WarmUp>> = const { RefCell::new(Vec::new()) };
    /// This thread is joined before its owner goes on.
    pub(crate) static IS_JOINED: Cell<bool> = const { Cell::new(false) };
}

impl WarmUp {
    /// Gives it to the caller to wait for, unless this is a thread that the process cannot end without.
    pub fn start(job: impl FnOnce() + Send + 'static) -> Option<WarmUp> {
        let mut warm_up = Some(WarmUp(Builder::new().name("hcv-warm-up".into()).spawn(job).ok()));
        if IS_JOINED.get() || std::thread::current().name() == Some("main") {
            let _ = UNTIL_EXIT.try_with(|pending| {
                let mut pending = pending.borrow_mut();
                pending.retain(|earlier| earlier.0.as_ref().is_some_and(|thread| !thread.is_finished()));
                pending.extend(warm_up.take());
            });
        }
        warm_up
    }
}
