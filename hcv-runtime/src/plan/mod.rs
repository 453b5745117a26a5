//! From a graph to fused, tuned units on one device, and their runs. Nothing here knows one device from another.

pub(crate) mod cache;
mod explain;
pub(crate) mod frames;
pub(crate) mod fusion;
pub(crate) mod measure;
pub(crate) mod partition;
mod planner;
mod replay;
mod schedule;
pub(crate) mod search;

pub use explain::{Plan, PlannedUnit};
pub(crate) use explain::{describe, duration, milliseconds};
pub(crate) use planner::Planner;
pub(crate) use replay::{find_fault, locate_fault};
pub(crate) use schedule::{Effort, Report, Reporter};
