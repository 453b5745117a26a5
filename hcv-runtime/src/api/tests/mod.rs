//! Tests that need several layers. Most run whole runtimes on simulated devices, whose times are scripted.

mod census;
mod learning;
mod placement;
mod simulated;
mod stored_files;
