//! The one way in which warm times are taken. `peers/cpu.py` does the same.

use crate::Result;
use std::time::{Duration, Instant};

const WARM_UP: Duration = Duration::from_millis(50);
pub const RUNS: usize = 21;

pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// Each result is dropped before the next run, outside the timed part.
pub fn median_ms<T>(runs: usize, mut run: impl FnMut() -> Result<T>) -> Result<f64> {
    // The first run may build and upload, so the warm-up's clock starts after it.
    run()?;
    let warming = Instant::now();
    while warming.elapsed() < WARM_UP {
        run()?;
    }
    let times = (0..runs).map(|_| {
        let start = Instant::now();
        let _result = run()?;
        Ok(start.elapsed().as_secs_f64() * 1e3)
    });
    Ok(median(times.collect::<Result<_>>()?))
}
