//! The models that tune a unit and predict its time, and the store that they learn from.

// Its types are public only under the hidden module.
#![allow(missing_docs)]

mod features;
pub(crate) mod gauge;
pub(crate) mod learner;
mod linear;
pub mod models;
pub mod profile;
#[cfg(test)]
mod random_files;
pub mod record;
mod regressor;
pub mod store;
#[cfg(test)]
mod tests;
mod time;
mod trees;
pub mod tuner;

use sha2::{Digest, Sha256};

/// A name for some content, which is safe in a path.
pub(crate) fn digest(content: &str) -> String {
    Sha256::digest(content)[..16].iter().map(|byte| format!("{byte:02x}")).collect()
}

/// The lower of the two middle values, for an even count: a spike is always upwards.
pub fn median(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let mut values = Vec::from_iter(values);
    values.sort_by(f64::total_cmp);
    values.get(values.len().saturating_sub(1) / 2).copied()
}
