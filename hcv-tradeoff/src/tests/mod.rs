//! All times and errors here are simulated.

mod exploring;
mod files;
mod managing;
mod random_files;
mod search_quality;

use super::{Better, Explorer, OperatingPoints};
use std::time::Duration;

/// A log-normal factor.
fn noise(rng: &mut fastrand::Rng, deviation: f64) -> f64 {
    let normal = (-2.0 * (1.0 - rng.f64()).ln()).sqrt() * (std::f64::consts::TAU * rng.f64()).cos();
    (deviation * normal).exp()
}

/// Thirty levels from 2 ms to 115 ms, each 15% slower than the last, with an error of 30 minus the level.
fn levels() -> OperatingPoints {
    Explorer::new("levels")
        .knob("level", 0..30)
        .portable_metric("error", Better::Lower, |setting| Ok(30.0 - setting.get("level")?))
        .run(|setting| Ok(Duration::from_secs_f64(0.002 * 1.15f64.powf(setting.get("level")?))))
        .unwrap()
}
