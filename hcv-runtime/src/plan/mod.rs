//! From a graph to fused, tuned units on one device, and their runs.

pub(crate) mod cache;
mod cut;
mod explain;
pub(crate) mod first_cuts;
mod first_runs;
pub(crate) mod frames;
pub(crate) mod fusion;
pub(crate) mod measure;
pub(crate) mod partition;
mod planner;
mod print;
mod replay;
mod run;
mod schedule;
pub(crate) mod search;
mod slow;
mod trials;

pub use explain::{Plan, PlannedUnit};
pub(crate) use explain::{describe, duration, milliseconds};
pub(crate) use planner::Planner;
pub(crate) use replay::{describe_fault, find_fault, locate_fault};
pub(crate) use schedule::{Effort, Report, Reporter};

use crate::device::description::Kind;
use crate::learn::priors::Priors;

/// None for a kind of device that is tuned by rule.
pub fn priors(kind: Kind) -> Option<&'static Priors> {
    match kind {
        Kind::Cpu => Some(&crate::cpu::PRIORS),
        Kind::Gpu => Some(&crate::opencl::PRIORS),
        Kind::Other => None,
    }
}
