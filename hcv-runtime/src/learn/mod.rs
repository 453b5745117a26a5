//! The models that tune a unit and predict its time, and the store that they learn from.

// Its types are public only under the hidden module.
#![allow(missing_docs)]

mod features;
pub(crate) mod learner;
mod linear;
pub mod models;
#[cfg(test)]
mod random_files;
pub mod record;
mod regressor;
pub mod store;
mod time;
mod trees;
pub mod tuner;
