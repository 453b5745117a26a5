//! The devices that `Auto` may use: the CPU, and the GPUs once they have been opened.

use crate::base::error::Error;
use crate::base::sync::lock;
use crate::device::backend::Backend;
use crate::device::link::Link;
use crate::learn::learner::TimingSources;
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
pub(crate) struct UnopenedDevices {
    pub open: Box<dyn Fn() -> Vec<Arc<dyn Backend>> + Send + Sync>,
    pub start_up_seconds: f64,
    pub build_seconds: f64,
    pub link: Link,
}

pub(crate) struct DeviceSet {
    host: Device,
    others: OnceLock<Vec<Device>>,
    pub unopened: UnopenedDevices,
    timing_sources: TimingSources,
}

/// Counts as a device's backlog until it is dropped.
pub(crate) struct Reservation<'a>(&'a Device, f64);

impl Device {
    fn new(planner: Arc<Planner>) -> Device {
        Device { planner, backlog: Mutex::default(), is_lost: AtomicBool::new(false) }
    }

    pub fn backlog(&self) -> f64 {
        lock(&self.backlog).iter().sum()
    }

    pub fn reserve(&self, seconds: f64) -> Reservation<'_> {
        lock(&self.backlog).push(seconds);
        Reservation(self, seconds)
    }

    pub fn is_lost(&self) -> bool {
        self.is_lost.load(Ordering::Relaxed)
    }

    /// Stops using it, with one warning.
    pub fn give_up(&self, cause: &Error) {
        if !self.is_lost.swap(true, Ordering::Relaxed) {
            log::warn!("{} failed and is no longer used: {cause}", self.planner.backend.name());
        }
    }
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        let mut backlog = lock(&self.0.backlog);
        if let Some(index) = backlog.iter().position(|seconds| seconds.total_cmp(&self.1).is_eq()) {
            backlog.swap_remove(index);
        }
    }
}

impl DeviceSet {
    pub fn new(host: Arc<Planner>, unopened: UnopenedDevices, timing_sources: TimingSources) -> DeviceSet {
        DeviceSet { host: Device::new(host), others: OnceLock::new(), unopened, timing_sources }
    }

    pub fn is_open(&self) -> bool {
        self.others.get().is_some()
    }

    pub fn open(&self) {
        let device = |backend| Device::new(Arc::new(Planner::new(backend, &self.timing_sources)));
        self.others.get_or_init(|| (self.unopened.open)().into_iter().map(device).collect());
    }

    /// By queue: the host, and then those that are open.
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
