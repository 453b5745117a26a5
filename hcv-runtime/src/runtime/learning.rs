//! What the command line and the studies use to measure, train and inspect.

#![allow(missing_docs, clippy::missing_errors_doc)]

use super::Runtime;
use crate::error::Result;
use crate::graph::{Evaluate, Work};
pub use crate::learn::median;
pub use crate::learn::profile::{Pattern, Profile};
pub use crate::learn::record::{Description, Kind, Record, Timing};
pub use crate::plan::measure::Bench;
pub use crate::plan::space::Tuning;

pub fn description(runtime: &Runtime) -> Description {
    runtime.planner().backend.description().clone()
}

/// Times the candidates of each unit of some work, which stays pending.
pub fn measure(runtime: &Runtime, pending: impl Evaluate, bench: &mut dyn Bench) -> Result<()> {
    crate::plan::measure::measure(runtime.planner(), &Work::collect(&pending.cells())?, bench)
}
