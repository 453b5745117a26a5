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

/// Every OpenCL device that opens, with the bytes of its memory.
pub fn opencl_devices() -> Vec<(Description, usize)> {
    crate::opencl::all_devices().into_iter().map(|driver| (driver.description.clone(), driver.memory)).collect()
}

/// Times the candidates of each unit of some work, which stays pending, on one of `devices`.
pub fn measure(runtime: &Runtime, device: usize, pending: impl Evaluate, bench: &mut dyn Bench) -> Result<()> {
    let mut measure = |work: &Work| crate::plan::measure::measure(runtime.planners()[device], work, bench);
    let rest = runtime.unblock(&pending.hcv_cells(), None, &mut measure)?;
    measure(&rest.work)
}
