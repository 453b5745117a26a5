//! The `measure` command: exhaustive search, saved raw.

use crate::Result;
use crate::sweeps::Sweep;
use crate::ten::TEN;
use hcv::__private::learning::{Bench, Description, Record, Tuning, devices, measure};
use hcv::{Devices, Runtime};
use hcv_corpus::{Inputs, PIPELINES, Pipeline, SIZES};
use std::collections::HashSet;
use std::fs::File;
use std::path::PathBuf;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Device {
    Cpu,
    Opencl,
}

#[derive(clap::Args)]
pub struct Options {
    /// The file to append to. Processes that share it take turns to time, and build side by side.
    #[arg(value_name = "FILE.gz")]
    output: PathBuf,
    /// Pipelines, families, `training` or `held-out` [default: all]
    names: Vec<String>,
    #[arg(long, default_value = "cpu")]
    device: Device,
    /// [default: one for each core]
    #[arg(long, default_value_t = 0, hide_default_value = true)]
    threads: usize,
    /// Which sizes, from 0 (about 512x512) to 3 (about 8192x8192).
    #[arg(long, value_delimiter = ',', default_value = "0,1,2,3", value_parser = clap::value_parser!(u8).range(..4))]
    sizes: Vec<u8>,
    /// Time only this many random candidates of a training unit.
    #[arg(long, value_name = "COUNT")]
    sample: Option<usize>,
    /// Skip a pipeline's larger sizes where one run would take longer. The ten workloads always run.
    #[arg(long, value_name = "MS", default_value_t = 15.0)]
    longest: f64,
    /// Take only the pipelines whose number is PART modulo PARTS.
    #[arg(long, num_args = 2, value_names = ["PART", "PARTS"], default_values_t = [0, 1])]
    share: Vec<usize>,
}

struct Sweeper<'a> {
    device: Description,
    file: &'a File,
    pipeline: &'a Pipeline,
    rounds: usize,
    sample: Option<usize>,
    /// Of the slowest unit, at its best.
    seconds: f64,
    seen: HashSet<String>,
    outcome: Result,
}

impl Bench for Sweeper<'_> {
    fn wants(&mut self, key: &str) -> bool {
        self.seen.insert(key.into())
    }

    fn choose(&mut self, mut candidates: Vec<Tuning>) -> Vec<Tuning> {
        if let Some(count) = self.sample.filter(|_| !self.pipeline.is_held_out) {
            fastrand::shuffle(&mut candidates);
            candidates.truncate(count);
        }
        candidates
    }

    fn start(&mut self) -> usize {
        // Without the lock the timings are only noisier.
        let _ = self.file.lock();
        self.rounds
    }

    fn finish(&mut self, mut record: Record, mut again: Vec<f64>) {
        let &Pipeline { name, family, is_held_out, .. } = self.pipeline;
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
        self.pipeline.is_held_out
    }
}

pub fn run(options: &Options) -> Result {
    let wanted = if options.device == Device::Cpu { Devices::Cpu } else { Devices::OpenCl };
    let runtime = Runtime::builder().devices(wanted).threads(options.threads).learning(false).build()?;
    let file = File::options().create(true).append(true).open(&options.output);
    let file = file.map_err(|cause| format!("cannot write {}: {cause}", options.output.display()))?;
    let is_wanted = |&(number, pipeline): &(usize, &Pipeline)| {
        let labels = [pipeline.name, pipeline.family, if pipeline.is_held_out { "held-out" } else { "training" }];
        let is_named = options.names.iter().any(|name| labels.contains(&name.as_str()));
        (is_named || options.names.is_empty()) && number % options.share[1].max(1) == options.share[0]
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
            let mut sweeper = Sweeper {
                device: devices(&runtime).remove(0),
                file: &file,
                pipeline,
                rounds: [5, 3, 3, 2][size] + if options.device == Device::Cpu { 0 } else { 2 },
                sample: options.sample,
                seconds: 0.0,
                seen: HashSet::new(),
                outcome: Ok(()),
            };
            measure(&runtime, 0, &*(pipeline.apply)(&Inputs::of_size([width, height])), &mut sweeper)?;
            sweeper.outcome?;
            seconds_per_pixel = sweeper.seconds / pixels;
        }
        eprintln!("measured {}", pipeline.name);
    }
    Ok(())
}
