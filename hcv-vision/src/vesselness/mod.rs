//! Frangi's measure of how much a place looks like a tube.

mod frangi;
mod hessian;
mod tubes;

pub use frangi::{Frangi, Ridges, frangi};
