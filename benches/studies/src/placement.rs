//! The `placement` command: `Auto` against the better of the CPU alone and the GPU alone, from host to host.

use crate::round_trips::{SOLVER, TEN, Workload};
use crate::{Result, plot};
use hcv::__private::learning::median;
use hcv::{Devices, Runtime};
use hcv_corpus::Inputs;
use std::path::PathBuf;
use std::time::Instant;

/// Largest first, where the savings soon pay for the GPU's start-up and builds.
const SIZES: [[usize; 2]; 3] = [[16384, 16384], [3840, 2160], [256, 256]];
const WARM_RUNS: usize = 8;
const WARM_SECONDS: f64 = 0.15;
/// How long `Auto` may go on saving up for a start-up or a build.
const SAVING_SECONDS: f64 = 3.0;
const ROUNDS: usize = 7;

#[derive(clap::Args)]
pub struct Options {
    /// The workloads to run [default: all]
    names: Vec<String>,
    /// Leave out the sizes with more pixels.
    #[arg(long, value_name = "PIXELS", default_value_t = 1 << 28)]
    largest: usize,
    #[arg(long, value_name = "FILE.svg")]
    plot: Option<PathBuf>,
    /// Print Auto's plans.
    #[arg(long)]
    explain: bool,
}

pub struct Row {
    pub name: &'static str,
    pub size: [usize; 2],
    /// The CPU, the GPU and `Auto`.
    pub seconds: [f64; 3],
}

impl Row {
    pub fn best_alone(&self) -> f64 {
        self.seconds[0].min(self.seconds[1])
    }
}

/// The CPU, the GPU and `Auto`, each with an empty store, and the folders that must outlive them.
pub fn rivals() -> Result<([Runtime; 3], [tempfile::TempDir; 3])> {
    let folders = [tempfile::tempdir()?, tempfile::tempdir()?, tempfile::tempdir()?];
    let build = |index: usize, devices| Runtime::builder().devices(devices).cache_dir(folders[index].path()).build();
    let runtimes = [build(0, Devices::Cpu)?, build(1, Devices::OpenCl)?, build(2, Devices::Auto)?];
    println!("{} and {}", runtimes[0].device_name(), runtimes[1].device_name());
    Ok((runtimes, folders))
}

fn time(runtimes: &[Runtime; 3], inputs: &Inputs, workload: &Workload) -> Result<[f64; 3]> {
    let once = |runtime: &Runtime| -> Result<f64> {
        inputs.renew();
        let start = Instant::now();
        (workload.round_trip)(runtime, inputs)?;
        Ok(start.elapsed().as_secs_f64())
    };
    let is_saving_up = || -> Result<bool> {
        inputs.renew();
        Ok(runtimes[2].explain(&*(workload.apply)(inputs))?.units[0].reason.contains("would save"))
    };
    let start = Instant::now();
    for runs in 0.. {
        once(&runtimes[2])?;
        if runs % 8 == 7 && (start.elapsed().as_secs_f64() > SAVING_SECONDS || !is_saving_up()?) {
            break;
        }
    }
    for runtime in runtimes {
        once(runtime)?;
        let (start, mut runs) = (Instant::now(), 0);
        while runs < WARM_RUNS || start.elapsed().as_secs_f64() < WARM_SECONDS {
            runs += once(runtime).map(|_| 1)?;
        }
    }
    // They take turns, each for long enough to find the caches and its threads as it leaves them.
    let (mut times, repeats) = ([const { Vec::new() }; 3], if inputs.size[0] > 8192 { 1 } else { 7 });
    for _ in 0..ROUNDS {
        for (runtime, times) in runtimes.iter().zip(&mut times) {
            (0..repeats).try_for_each(|_| once(runtime).map(|seconds| times.push(seconds)))?;
        }
    }
    Ok(times.map(|times| median(times).unwrap_or(f64::NAN)))
}

pub fn run(options: &Options) -> Result {
    let ((runtimes, _folders), mut rows) = (rivals()?, Vec::new());
    println!(
        "{:16}{:>12}{:>11}{:>11}{:>11}{:>8}  Auto's choice",
        "workload", "size", "CPU ms", "GPU ms", "Auto ms", "ratio"
    );
    for size in SIZES.into_iter().filter(|[width, height]| width * height <= options.largest) {
        let inputs = Inputs::of_size(size);
        // A hundred steps of the largest size would take the CPU minutes.
        let workloads = TEN.iter().chain(Some(&SOLVER).filter(|_| size != SIZES[0]));
        for workload in
            workloads.filter(|own| options.names.is_empty() || options.names.iter().any(|name| name == own.name))
        {
            let row = Row { name: workload.name, size, seconds: time(&runtimes, &inputs, workload)? };
            inputs.renew();
            let (plan, [cpu, gpu, auto]) =
                (runtimes[2].explain(&*(workload.apply)(&inputs))?, row.seconds.map(|seconds| 1e3 * seconds));
            let (size, ratio) = (format!("{}x{}", size[0], size[1]), row.best_alone() / row.seconds[2]);
            println!("{:16}{size:>12}{cpu:11.3}{gpu:11.3}{auto:11.3}{ratio:7.2}x  {}", row.name, plan.units[0].device);
            if options.explain {
                println!("{plan}");
            }
            rows.push(row);
        }
    }
    options.plot.as_ref().map_or(Ok(()), |path| crate::write(path, &plot::placements(&rows)))
}
