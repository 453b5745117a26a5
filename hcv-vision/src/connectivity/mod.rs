//! Operators on connected regions. In a mask, every pixel that is not 0 is foreground.

mod components;
mod distance;
mod envelope;
mod front;
mod holes;
mod iterative;
mod label;
mod measure;
mod neighbours;
mod outline;
mod sums;
mod watershed;

pub use distance::distance_transform;
pub use holes::fill_holes;
pub use iterative::label_iteratively;
pub use label::label;
pub use measure::{Region, measure};
pub use neighbours::Connectivity;
pub use watershed::watershed;
