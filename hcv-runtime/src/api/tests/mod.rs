//! Whole runtimes on simulated devices, whose times are scripted.

mod learning;
mod placement;
mod simulated;
