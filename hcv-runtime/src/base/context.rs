//! What holds for all the work of one evaluation. A thread that helps with that work takes it over meanwhile.

use super::budget::Budget;
use super::cancel::CancelToken;
use std::cell::RefCell;
use std::sync::Arc;

thread_local!(static CURRENT: RefCell<Context> = RefCell::default());

#[derive(Clone, Default)]
pub(crate) struct Context {
    pub token: Option<CancelToken>,
    /// What the host's memory is charged to, if the runtime has a limit.
    pub budget: Option<Arc<Budget>>,
    /// Set in a tile of a larger image: the threads that may share a unit, since the others have tiles of their own.
    pub threads: Option<usize>,
}

impl Context {
    pub fn current() -> Context {
        Context::read(Context::clone)
    }

    pub fn with_budget(self, budget: &Option<Arc<Budget>>) -> Context {
        Context { budget: budget.clone(), ..self }
    }

    /// A thread that is exiting has the default one.
    pub fn read<T: Default>(read: impl FnOnce(&Context) -> T) -> T {
        CURRENT.try_with(|current| read(&current.borrow())).unwrap_or_default()
    }

    pub fn during<T>(self, work: impl FnOnce() -> T) -> T {
        struct Restore(Context);

        impl Drop for Restore {
            fn drop(&mut self) {
                let _ = CURRENT.try_with(|current| current.replace(std::mem::take(&mut self.0)));
            }
        }

        let _restore = CURRENT.try_with(|current| Restore(current.replace(self)));
        work()
    }
}
