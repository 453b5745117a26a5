//! Trades accuracy for time: explores an application's knobs off line, and holds a deadline with them at run time.
//!
//! Use it as `hcv::tradeoff`, which has an example. Start with [`Explorer`], and then [`Manager`].

#![warn(missing_docs)]

mod error;
mod explorer;
mod file;
mod goal;
mod grid;
mod journal;
mod load;
mod manager;
mod pareto;
mod plot;
mod points;
mod search;
mod shortfall;
mod surrogate;
#[cfg(test)]
mod tests;

pub use error::Error;
pub use explorer::{Explorer, Progress};
pub use goal::Goal;
pub use manager::Manager;
pub use points::{Better, OperatingPoints, Point, Setting, hypervolume_share};
pub use shortfall::Shortfall;
