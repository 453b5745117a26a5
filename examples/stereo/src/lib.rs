//! Cross-based stereo matching in `hcv`'s kernel language, with knobs that trade accuracy for time.

#![warn(missing_docs)]

pub mod files;
pub mod knobs;
mod matcher;
pub mod pace;
mod runtime;
pub mod scene;
mod score;

pub use matcher::{Pair, Settings};
pub use runtime::start_runtime;
pub use score::Truth;

/// Errors are only shown to the user.
pub type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;
