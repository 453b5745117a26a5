//! The devices that `Auto` may use: the CPU, and the GPUs once they have been woken.

use crate::base::error::{Error, warn};
use crate::base::sync::lock;
use crate::device::backend::Backend;
use crate::device::link::Link;
use crate::learn::learner::Library;
use crate::plan::Planner;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

pub(crate) struct Device {
    pub planner: Arc<Planner>,
    /// The predicted seconds of the evaluations that are under way.
    backlog: Mutex<Vec<f64>>,
    is_lost: AtomicBool,
}

/// Devices that have not been started, and about which only guesses can be made.
pub(crate) struct Sleepers {
    pub wake: Box<dyn Fn() -> Vec<Arc<dyn Backend>> + Send + Sync>,
    pub start_up_seconds: f64,
    pub build_seconds: f64,
    pub link: Link,
}

pub(crate) struct Fleet {
    host: Device,
    others: OnceLock<Vec<Device>>,
    pub sleepers: Sleepers,
    library: Library,
}

/// Counts as a device's backlog until it is dropped.
pub(crate) struct Booking<'a>(&'a Device, f64);

impl Device {
    fn new(planner: Arc<Planner>) -> Device {
        Device { planner, backlog: Mutex::default(), is_lost: AtomicBool::new(false) }
    }

    pub fn backlog(&self) -> f64 {
        lock(&self.backlog).iter().sum()
    }

    pub fn book(&self, seconds: f64) -> Booking<'_> {
        lock(&self.backlog).push(seconds);
        Booking(self, seconds)
    }

    pub fn is_lost(&self) -> bool {
        self.is_lost.load(Ordering::Relaxed)
    }

    /// Stops using it, with one warning.
    pub fn give_up(&self, cause: &Error) {
        if !self.is_lost.swap(true, Ordering::Relaxed) {
            warn(format_args!("{} failed and is no longer used: {cause}", self.planner.backend.name()));
        }
    }
}

impl Drop for Booking<'_> {
    fn drop(&mut self) {
        let mut backlog = lock(&self.0.backlog);
        if let Some(index) = backlog.iter().position(|seconds| seconds.total_cmp(&self.1).is_eq()) {
            backlog.swap_remove(index);
        }
    }
}

impl Fleet {
    pub fn new(host: Arc<Planner>, sleepers: Sleepers, library: Library) -> Fleet {
        Fleet { host: Device::new(host), others: OnceLock::new(), sleepers, library }
    }

    pub fn is_awake(&self) -> bool {
        self.others.get().is_some()
    }

    pub fn wake(&self) {
        let device = |backend| Device::new(Arc::new(Planner::new(backend, &self.library)));
        self.others.get_or_init(|| (self.sleepers.wake)().into_iter().map(device).collect());
    }

    /// By queue: the host, and then those that are awake.
    pub fn devices(&self) -> Vec<&Device> {
        [&self.host].into_iter().chain(self.others.get().into_iter().flatten()).collect()
    }

    pub fn host(&self) -> &Device {
        &self.host
    }

    pub fn has_only_the_host(&self) -> bool {
        self.others.get().is_some_and(|others| others.iter().all(Device::is_lost))
    }
}
