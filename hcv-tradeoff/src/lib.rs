//! Trades accuracy for time: explores an application's knobs off line, and holds a deadline with them at run time.
//!
//! An [`Explorer`] measures some settings of the knobs and keeps the best trade-offs as [`OperatingPoints`]. A
//! [`Manager`] then picks the point for each frame that serves a [`Goal`], as the load on the machine changes.
//!
//! ```
//! use hcv::tradeoff::{Better, Explorer, Goal, Manager};
//! use std::time::Duration;
//!
//! // A real application would run a frame here, and compare it with the truth.
//! let points = Explorer::new("denoise")
//!     .knob("passes", [1, 2, 4, 8, 16])
//!     .portable_metric("error", Better::Lower, |setting| Ok(20.0 / setting.get("passes")?))
//!     .budget(5)
//!     .run(|setting| Ok(Duration::from_secs_f64(0.003 * setting.get("passes")?)))?;
//!
//! let mut manager = Manager::new(&points, &Goal::best("error").at_rate(30.0))?;
//! assert_eq!(manager.point().setting.get("passes")?, 8.0);
//! for _ in 0..30 {
//!     let point = manager.point();
//!     manager.record(&point, 2 * point.time); // another program has taken half of the machine
//! }
//! assert_eq!(manager.point().setting.get("passes")?, 4.0);
//! assert!(manager.shortfall().is_none());
//! # Ok::<(), hcv::tradeoff::Error>(())
//! ```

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
mod surrogate;
#[cfg(test)]
mod tests;

pub use error::Error;
pub use explorer::{Explorer, Progress};
pub use goal::Goal;
pub use manager::{Manager, Shortfall};
pub use points::{Better, OperatingPoints, Point, Setting};

#[doc(hidden)]
pub use points::hypervolume_share;
