//! Operators whose result depends on the whole image, or on whole lines of it.

mod clahe;
mod equalize;
mod histogram;
pub(crate) mod integral;
mod otsu;
mod projection;
mod statistics;

pub use clahe::clahe;
pub use equalize::equalize;
pub(crate) use histogram::level;
pub use histogram::{Level, histogram, histogram_between};
pub use integral::integral;
pub use otsu::otsu;
pub use projection::{Axis, project_max, project_mean, project_min, project_sum};
pub use statistics::{Statistics, statistics};
