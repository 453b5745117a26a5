//! The models that tune a unit and predict its time, and the store that they learn from.

// Its types are public only under the hidden module.
#![allow(missing_docs)]

pub(crate) mod learner;
mod linear;
pub mod models;
pub mod priors;
pub mod record;
mod regressor;
mod sample;
pub mod store;
mod time;
mod trees;
pub(crate) mod tuner;
