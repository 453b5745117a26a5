//! What a back end is to the layers above it, and what the back ends share.

pub(crate) mod activity;
pub(crate) mod backend;
pub(crate) mod combine;
pub(crate) mod description;
pub(crate) mod features;
pub(crate) mod knobs;
pub(crate) mod link;
pub(crate) mod streaming;
pub(crate) mod traits;
pub(crate) mod tuning;
pub(crate) mod workers;
