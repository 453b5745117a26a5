//! Tests that need several layers. Most run whole runtimes on simulated devices, whose times are scripted.

mod learning;
mod placement;
mod simulated;
mod stored_files;
