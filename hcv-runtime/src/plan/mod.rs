//! From a graph to fused, tuned units, and their runs. Nothing here knows one device from another.

mod cache;
mod explain;
pub(crate) mod fusion;
pub(crate) mod measure;
mod replay;
mod schedule;
mod search;
pub(crate) mod space;
pub(crate) mod unit;

pub(crate) use cache::Planner;
pub use explain::{Plan, PlannedUnit};
pub(crate) use replay::find_fault;
pub(crate) use schedule::{Effort, Report, execute};
