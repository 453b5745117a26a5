//! What the command line and the studies use to measure, train and inspect.

#![allow(missing_docs, clippy::missing_errors_doc)]

use super::{Devices, Runtime, RuntimeBuilder, Target};
use crate::api::Evaluate;
pub use crate::base::cache_folder::global_cache_dir;
use crate::base::error::Result;
pub use crate::base::median::median;
pub use crate::device::description::{Description, Kind};
pub use crate::device::tuning::Tuning;
use crate::graph::Work;
pub use crate::graph::profile::{Pattern, Profile};
pub use crate::learn::models::Models;
pub use crate::learn::priors::Priors;
pub use crate::learn::record::{Record, Timing};
pub use crate::learn::store::{DeviceData, DeviceStore, Store, export, read_export};
pub use crate::plan::measure::Bench;
pub use crate::plan::priors;

/// Opens and describes every device that the runtime may use.
pub fn devices(runtime: &Runtime) -> Vec<Description> {
    if let Target::Any(mapper) = &runtime.0.target {
        mapper.device_set.open();
    }
    runtime.planners().into_iter().map(|planner| planner.backend.description().clone()).collect()
}

/// The settings of the global runtime, without its trace, which would overwrite that of the user's own program.
pub fn builder() -> Result<RuntimeBuilder> {
    let mut builder = RuntimeBuilder::from_environment()?;
    builder.trace = None;
    Ok(builder)
}

/// The CPU, with the threads that `HCV_THREADS` gives it.
pub fn host() -> Result<Description> {
    Ok(builder()?.devices(Devices::Cpu).build()?.planner().backend.description().clone())
}

pub struct OpenClDevice {
    pub number: usize,
    pub name: String,
    pub is_used_by_auto: bool,
    /// With the bytes of its own memory, of which it has none if it shares the host's. None if it does not open.
    pub opened: Option<(Description, Option<usize>)>,
    /// What it lacks, each with what follows from that.
    pub lacks: Vec<String>,
}

pub fn opencl_devices() -> Result<Vec<OpenClDevice>> {
    let listed = crate::opencl::every_device()?.into_iter().map(|(found, driver)| OpenClDevice {
        number: found.number,
        name: found.listing.name.clone(),
        is_used_by_auto: found.is_used_by_auto() && driver.is_ok(),
        opened: driver.as_ref().ok().map(|own| (own.description.clone(), (!own.shares_memory).then_some(own.memory))),
        lacks: driver.map_or_else(|cause| vec![format!("what it needs to open: {cause}")], crate::opencl::lacks),
    });
    Ok(listed.collect())
}

/// Times the candidates of each unit of some work, which stays pending, on one of `devices`.
pub fn measure(runtime: &Runtime, device: usize, pending: impl Evaluate, bench: &mut dyn Bench) -> Result<()> {
    let planner = runtime.planners()[device];
    let mut measure = |work: &Work| {
        planner.admit(work)?;
        crate::plan::measure::measure(planner, runtime.flushed(work)?.as_ref().unwrap_or(work), bench)
    };
    let rest = runtime.unblock(&pending.hcv_cells(), None, &mut measure)?;
    measure(&rest.work)
}
