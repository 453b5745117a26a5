//! What the command line and the studies use to measure, train and inspect.

#![allow(missing_docs, clippy::missing_errors_doc)]

use super::{Devices, Runtime, RuntimeBuilder, Target};
use crate::api::Evaluate;
pub use crate::base::cache_folder::global_cache_dir;
use crate::base::error::Result;
pub use crate::base::median::median;
use crate::cpu::Cpu;
use crate::device::backend::Backend;
pub use crate::device::description::{Description, Kind};
use crate::device::traits::Traits;
pub use crate::device::tuning::Tuning;
use crate::device::workers::Workers;
use crate::graph::Work;
pub use crate::graph::profile::{Pattern, Profile};
pub use crate::learn::models::Models;
pub use crate::learn::priors::Priors;
pub use crate::learn::record::{Record, Timing};
pub use crate::learn::store::{DeviceData, DeviceStore, Store, export, read_export};
use crate::plan::first_cuts;
use crate::plan::fusion::{Cuts, fuse};
pub use crate::plan::measure::{Bench, Cutting};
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

fn traits(device: &Description) -> Traits {
    match device.kind {
        Kind::Cpu => Cpu::new(Workers::new(device.cores).into(), Default::default()).traits(),
        Kind::Gpu | Kind::Other => crate::opencl::TRAITS,
    }
}

/// The profiles of the units of every way to cut some work, for a device that need not be here. `runtime` runs the
/// work's host stages, if it has any.
pub fn profiles(runtime: &Runtime, device: &Description, pending: impl Evaluate) -> Result<Vec<Profile>> {
    let mut profiles = Vec::new();
    let mut add = |work: &Work| {
        let parts = Cuts::ALL.into_iter().flat_map(|cuts| fuse(&work.graph, &traits(device), cuts));
        profiles.extend(parts.map(|part| match device.kind {
            Kind::Cpu => crate::cpu::profile(&part.unit, device.isa),
            Kind::Gpu | Kind::Other => Profile::of(&part.unit),
        }));
        Ok(())
    };
    let rest = runtime.unblock(&pending.hcv_cells(), None, &mut add)?;
    add(&rest.work)?;
    Ok(profiles)
}

/// Which way to cut a graph of this many stages runs first, from the predicted seconds of each.
pub fn first_cutting(device: &Description, stages: usize, seconds: &[f64]) -> usize {
    first_cuts::ranked(&traits(device), stages, seconds.len(), |index| seconds[index])[0]
}
