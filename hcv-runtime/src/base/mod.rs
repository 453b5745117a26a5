//! What every layer needs and that knows nothing of images: errors, threads, locks and pools.

pub(crate) mod budget;
pub(crate) mod cache_folder;
pub(crate) mod cancel;
pub(crate) mod context;
pub(crate) mod digest;
pub(crate) mod error;
pub(crate) mod exit;
pub(crate) mod float_mode;
pub(crate) mod free_memory;
pub(crate) mod median;
pub(crate) mod ordered;
pub(crate) mod overlap;
pub(crate) mod pool;
pub(crate) mod prefetch;
pub(crate) mod progress;
pub(crate) mod sync;
pub(crate) mod threads;
