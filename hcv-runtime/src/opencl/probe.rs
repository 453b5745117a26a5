//! How fast a device is. OpenCL reports no speeds, and the priors know only two GPUs, so any other is measured.

use super::driver::Driver;
use super::programs::{Argument, COMPILER_STACK_BYTES, Programs};
use super::source::Source;
use crate::base::error::Result;
use crate::base::exit::while_loading;
use crate::base::threads::with_stack;
use opencl3::memory::CL_MEM_READ_WRITE;
use std::time::Instant;

/// The GPUs that the priors were trained on.
const KNOWN: [&str; 2] = ["H100", "H200"];
/// More than a laptop's GPU has cache. Half is read and half is written.
const BYTES: usize = 64 << 20;
const PER_TRIP: usize = 32;
/// A launch of this length hides its latency, and is far from what a watchdog minds.
const TELLING_SECONDS: f64 = 2e-3;

const KERNEL: &str = "
__kernel void unit(__global float4* values, uint half_count, uint trips) {
    float4 v = values[get_global_id(0)];
    for (uint trip = 0; trip < trips; trip++) {
        v = v * 0.5f + v.yzwx; v = v * 0.5f - v.zwxy; v = v * 0.5f + v.wxyz; v = v * 0.5f - v.yzwx;
    }
    values[half_count + get_global_id(0)] = v;
}";

#[derive(Clone, Copy)]
pub struct Speeds {
    pub bytes_per_second: f64,
    pub operations_per_second: f64,
    pub launch_seconds: f64,
}

impl Speeds {
    /// Those of a known GPU or of a recent CPU, with as many compute units.
    pub fn nominal(driver: &Driver) -> Speeds {
        let (bytes, operations) = if driver.is_gpu() { (22e9, 200e9) } else { (5e9, 5e9) };
        let cores = driver.description.cores as f64;
        Speeds { bytes_per_second: bytes * cores, operations_per_second: operations * cores, launch_seconds: 15e-6 }
    }

    /// Measures at most once in a process. A GPU that fails here will say so when it gets work.
    pub fn of(driver: &'static Driver, programs: &Programs) -> Speeds {
        let is_unknown = driver.is_gpu() && !KNOWN.iter().any(|name| driver.name().contains(name));
        let probe = || with_stack(COMPILER_STACK_BYTES, || while_loading(|| measure(driver, programs))).flatten().ok();
        *driver.speeds.get_or_init(|| is_unknown.then(probe).flatten().unwrap_or_else(|| Speeds::nominal(driver)))
    }
}

fn measure(driver: &Driver, programs: &Programs) -> Result<Speeds> {
    let program = programs.get(&Source { text: KERNEL.into(), has_finish: false })?;
    let group = 64.min(1 << program.unit.largest_group.ilog2());
    let bytes = BYTES.min(1 << driver.largest_allocation.ilog2());
    let count = bytes / 32;
    let values = driver.allocate(CL_MEM_READ_WRITE, bytes)?;
    let queue = driver.queue()?;
    queue.fill(&values, 0, bytes)?;
    let seconds = |items: usize, trips: u32| -> Result<f64> {
        let half_count = count as u32;
        let arguments = [Argument::Buffer(&values), Argument::value(&half_count), Argument::value(&trips)];
        let start = Instant::now();
        // SAFETY: these are the kernel's arguments, and there are no more items than half the buffer holds.
        let launched = unsafe { program.unit.launch(&queue, &arguments, items / group, group) };
        queue.finish().and(launched)?;
        Ok(start.elapsed().as_secs_f64())
    };
    let least =
        |items, trips| (0..3).try_fold(f64::INFINITY, |least, _| seconds(items, trips).map(|own| own.min(least)));
    let launch_seconds = least(group, 0)?;
    let without_launch = |seconds: f64| (seconds - launch_seconds).max(seconds / 4.0);
    let bytes_per_second = bytes as f64 / without_launch(least(count, 0)?);
    let mut trips = 1;
    while trips < 1 << 16 && seconds(count / 8, trips)? < launch_seconds + TELLING_SECONDS {
        trips *= 4;
    }
    let operations = (count / 8 * trips as usize * PER_TRIP) as f64;
    let operations_per_second = operations / without_launch(least(count / 8, trips)?);
    Ok(Speeds { bytes_per_second, operations_per_second, launch_seconds })
}
