//! All echoes here are simulated.

mod command;
mod imaging;
mod inputs;
mod reference;

/// Every release must open it. Never change it.
const GEOMETRY_1: &str = include_str!("../fixtures/geometry-1.toml");
/// Of a point at (0.015, -0.005, 0.235), as `fixtures/make.py` saved them.
const ECHOES: &[u8] = include_bytes!("../fixtures/double.npy");
