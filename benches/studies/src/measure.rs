//! The `measure` command: exhaustive search, saved raw.

use crate::Result;
use crate::sweeps::Sweep;
use crate::ten::TEN;
use hcv::__private::learning::{Bench, Description, Record, Tuning, devices, measure};
use hcv::Runtime;
use hcv_bench::Device;
use hcv_corpus::{Inputs, PIPELINES, Pipeline, SIZES};
use std::collections::HashSet;
use std::fs::File;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Setup {
    /// The file to append to. Processes that share it take turns to time, and build side by side.
    #[arg(value_name = "FILE.gz")]
    output: PathBuf,
    #[arg(long, default_value = "cpu")]
    device: Device,
    /// [default: one for each core]
    #[arg(long, default_value_t = 0, hide_default_value = true)]
    threads: usize,
    /// Take only this part of the work.
    #[arg(long, num_args = 2, value_names = ["PART", "PARTS"], default_values_t = [0, 1])]
    share: Vec<usize>,
}

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    setup: Setup,
    /// Pipelines, families, `training` or `held-out` [default: all]
    names: Vec<String>,
    /// Which sizes, from 0 (about 512x512) to 3 (about 8192x8192).
    #[arg(long, value_delimiter = ',', default_value = "0,1,2,3", value_parser = clap::value_parser!(u8).range(..4))]
    sizes: Vec<u8>,
    /// Time only this many random candidates of a training unit.
    #[arg(long, value_name = "COUNT")]
    sample: Option<usize>,
    /// Skip a pipeline's larger sizes where one run would take longer. The ten workloads always run.
    #[arg(long, value_name = "MS", default_value_t = 15.0)]
    longest: f64,
}

impl Setup {
    pub fn open(&self) -> Result<(Runtime, File)> {
        let runtime = self.device.builder().threads(self.threads).learning(false).build()?;
        let file = File::options().create(true).append(true).open(&self.output);
        Ok((runtime, file.map_err(|cause| format!("cannot write {}: {cause}", self.output.display()))?))
    }

    pub fn takes(&self, number: usize) -> bool {
        number % self.share[1].max(1) == self.share[0]
    }
}

/// How one pipeline is measured.
pub struct Plan<'a> {
    pub pipeline: &'a Pipeline,
    pub rounds: usize,
    pub sample: Option<usize>,
    /// By the number of a unit, among those that differ.
    pub takes_unit: &'a dyn Fn(usize) -> bool,
}

impl Plan<'_> {
    /// Gives the seconds of the slowest unit, at its best.
    pub fn sweep(self, (runtime, file): &(Runtime, File), inputs: &Inputs) -> Result<f64> {
        let (device, pending) = (devices(runtime).remove(0), (self.pipeline.apply)(inputs));
        let mut sweeper = Sweeper { device, file, plan: self, seconds: 0.0, seen: HashSet::new(), outcome: Ok(()) };
        measure(runtime, 0, &*pending, &mut sweeper)?;
        sweeper.outcome.map(|()| sweeper.seconds)
    }
}

struct Sweeper<'a> {
    device: Description,
    file: &'a File,
    plan: Plan<'a>,
    seconds: f64,
    seen: HashSet<String>,
    outcome: Result,
}

impl Bench for Sweeper<'_> {
    fn wants(&mut self, key: &str) -> bool {
        self.seen.insert(key.into()) && (self.plan.takes_unit)(self.seen.len())
    }

    fn choose(&mut self, mut candidates: Vec<Tuning>) -> Vec<Tuning> {
        if let Some(count) = self.plan.sample.filter(|_| !self.plan.pipeline.is_held_out) {
            fastrand::shuffle(&mut candidates);
            candidates.truncate(count);
        }
        candidates
    }

    fn start(&mut self) -> usize {
        // Without the lock the timings are only noisier.
        let _ = self.file.lock();
        self.plan.rounds
    }

    fn finish(&mut self, mut record: Record, mut again: Vec<f64>) {
        let &Pipeline { name, family, is_held_out, .. } = self.plan.pipeline;
        self.seconds = self.seconds.max(record.fastest().map_or(0.0, |timing| timing.seconds));
        again.retain(|_| is_held_out);
        record.timings.iter_mut().for_each(|timing| timing.seconds = (timing.seconds * 1e8).round() / 1e8);
        again.iter_mut().for_each(|seconds| *seconds = (*seconds * 1e8).round() / 1e8);
        let (device, pipeline, family) = (self.device.clone(), name.into(), family.into());
        if let Err(cause) = (Sweep { device, pipeline, family, is_held_out, record, again }).append_to(self.file) {
            self.outcome = Err(cause);
        }
        let _ = self.file.unlock();
    }

    fn is_study(&self) -> bool {
        self.plan.pipeline.is_held_out
    }
}

pub fn run(options: &Options) -> Result {
    let opened = options.setup.open()?;
    let is_wanted = |&(number, pipeline): &(usize, &Pipeline)| {
        let labels = [pipeline.name, pipeline.family, if pipeline.is_held_out { "held-out" } else { "training" }];
        let is_named = options.names.iter().any(|name| labels.contains(&name.as_str()));
        (is_named || options.names.is_empty()) && options.setup.takes(number)
    };
    for (number, pipeline) in TEN.iter().chain(PIPELINES).enumerate().filter(is_wanted) {
        let (is_workload, mut seconds_per_pixel) = (number < TEN.len(), 0.0);
        for size in options.sizes.iter().map(|&size| usize::from(size)) {
            // Each size has a twin of another shape, and pipelines take turns.
            let [width, height] = SIZES[size + if (number + size) % 2 == 0 || is_workload { 0 } else { 4 }];
            let pixels = (width * height) as f64;
            if seconds_per_pixel * pixels * 1e3 > options.longest && !is_workload {
                break;
            }
            let rounds = [5, 3, 3, 2][size] + if options.setup.device == Device::Cpu { 0 } else { 2 };
            let plan = Plan { pipeline, rounds, sample: options.sample, takes_unit: &|_| true };
            seconds_per_pixel = plan.sweep(&opened, &Inputs::of_size([width, height]))? / pixels;
        }
        eprintln!("measured {}", pipeline.name);
    }
    Ok(())
}
