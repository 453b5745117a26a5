//! The `twins` command: how far runtimes with the same settings differ on one CPU.

use crate::Result;
use crate::round_trips::{TEN, Workload};
use hcv::__private::learning::median;
use hcv::{Devices, Runtime};
use hcv_bench::inputs::parse_size;
use hcv_corpus::Inputs;
use std::collections::HashSet;
use std::time::Instant;

const RUNTIMES: usize = 4;
const WARM_RUNS: usize = 150;
const ROUNDS: usize = 15;
const RUNS_IN_TURN: usize = 5;

#[derive(clap::Args)]
pub struct Options {
    /// The workloads to run [default: all]
    names: Vec<String>,
    #[arg(long, default_value = "3840x2160", value_parser = parse_size)]
    size: [usize; 2],
}

/// The slowest runtime's time over the fastest's, the mean time, and the number of plans among them.
fn spread(workload: &Workload, inputs: &Inputs, learning: bool) -> Result<(f64, f64, usize)> {
    let build = |_| Runtime::builder().devices(Devices::Cpu).no_cache().learning(learning).build();
    let runtimes = (0..RUNTIMES).map(build).collect::<std::result::Result<Vec<_>, _>>()?;
    let once = |runtime: &Runtime| -> Result<f64> {
        let start = Instant::now();
        (workload.round_trip)(runtime, inputs)?;
        Ok(start.elapsed().as_secs_f64())
    };
    let mut plans = HashSet::new();
    for runtime in &runtimes {
        (0..if learning { WARM_RUNS } else { RUNS_IN_TURN }).try_for_each(|_| once(runtime).map(drop))?;
        plans.insert(Vec::from_iter(
            runtime.explain(&*(workload.apply)(inputs))?.units.into_iter().map(|unit| unit.tuning),
        ));
    }
    let mut times = vec![Vec::new(); RUNTIMES];
    for _ in 0..ROUNDS {
        for (runtime, times) in runtimes.iter().zip(&mut times) {
            (0..RUNS_IN_TURN).try_for_each(|_| once(runtime).map(|seconds| times.push(seconds)))?;
        }
    }
    let mut times = Vec::from_iter(times.into_iter().filter_map(median));
    times.sort_by(f64::total_cmp);
    Ok((times[RUNTIMES - 1] / times[0], times.iter().sum::<f64>() / RUNTIMES as f64, plans.len()))
}

pub fn run(Options { names, size }: &Options) -> Result {
    let inputs = Inputs::of_size(*size);
    println!("{:16}{:>30}{:>30}", "workload", "without learning", "with learning");
    for workload in TEN.iter().filter(|own| names.is_empty() || names.iter().any(|name| name == own.name)) {
        print!("{:16}", workload.name);
        for learning in [false, true] {
            let (spread, seconds, plans) = spread(workload, &inputs, learning)?;
            print!("{:9.3} ms,{spread:6.2}x,{plans:3} plans", 1e3 * seconds);
        }
        println!();
    }
    Ok(())
}
