//! The `workloads` command: times `hcv` and its peers on one device in one run.

use crate::catalog::{self, Group, Pending, Workload};
use crate::inputs::{Inputs, UHD, parse_size};
use crate::peers::{Peers, Times};
use crate::report::{Report, Row};
use crate::timing::{RUNS, median_ms};
use crate::{Result, chart};
use clap::builder::PossibleValuesParser;
use hcv::{Runtime, RuntimeBuilder};
use hcv_bench::Device;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::time::Instant;
use tempfile::TempDir;

/// What to run, where, and how large.
#[derive(clap::Args)]
pub struct Target {
    #[arg(long, default_value = "cpu")]
    device: Device,
    /// The workloads to run [default: all]
    #[arg(value_parser = PossibleValuesParser::new(catalog::ALL.iter().map(|workload| workload.name)))]
    names: Vec<String>,
    /// The volume gets as many pixels [default: 3840x2160 on the CPU, 16384x16384 on OpenCL]
    #[arg(long, value_name = "WxH", value_parser = parse_size)]
    size: Option<[usize; 2]>,
}

impl Target {
    pub fn builder(&self) -> RuntimeBuilder {
        self.device.builder()
    }

    pub fn inputs(&self) -> Inputs {
        match self.size {
            Some(size) => Inputs::of_size(size),
            None if self.device == Device::Cpu => Inputs::new(UHD, [256, 256, 128]),
            None => Inputs::new([16384, 16384], [1024, 512, 512]),
        }
    }

    pub fn workloads(&self) -> Vec<&'static Workload> {
        let wanted =
            |workload: &&Workload| self.names.is_empty() || self.names.iter().any(|name| name == workload.name);
        catalog::ALL.iter().filter(wanted).collect()
    }
}

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    target: Target,
    /// Save the results, after each workload.
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Draw the ratios, after each workload.
    #[arg(long, value_name = "FILE.svg")]
    chart: Option<PathBuf>,
    /// Time the first choice only.
    #[arg(long)]
    no_search: bool,
    /// Print each plan.
    #[arg(long)]
    explain: bool,
    /// What peers/gpu_build.py wrote; the GPU's peers need it.
    #[arg(long, value_name = "FOLDER")]
    halide_gpu: Option<PathBuf>,
    #[command(flatten)]
    peers: Peers,
}

struct Bench<'a> {
    options: &'a Options,
    inputs: Inputs,
    small_inputs: Inputs,
    reference: Runtime,
    first_choice: Runtime,
    searching: Option<Runtime>,
    /// Empty stores, so that the first choice is the priors' own.
    _caches: [TempDir; 2],
}

pub fn run(options: &Options) -> Result {
    let bench = Bench::new(options)?;
    let selected = options.target.workloads();
    let (size, volume_size) = (bench.inputs.size, bench.inputs.volume_size);
    let device = bench.first_choice.device_name();
    let mut report = Report { device, size, volume_size, copy_gb_per_s: None, rows: Vec::new() };
    // A bad path should fail before the long part.
    save(&report, options)?;

    let (mut gpu_times, mut gpu_failure) = (Times::new(), None);
    if options.target.device == Device::Opencl && !options.peers.no_peers {
        let folder = options.halide_gpu.as_ref().ok_or("the GPU's peers need --halide-gpu; or pass --no-peers")?;
        let names: Vec<_> = selected.iter().map(|workload| workload.name).collect();
        let halide = ["--halide".into(), folder.into()];
        gpu_failure = options.peers.time("gpu.py", &names, &bench.inputs, &halide, &mut gpu_times).err();
        report.copy_gb_per_s = copy_speed(&gpu_times, size);
    }

    println!("{}", report.header());
    for workload in selected {
        let mut row = Row::new(workload.name, workload.group);
        row.peers_ms = gpu_times.remove(workload.name).unwrap_or_default();
        row.errors.extend(gpu_failure.iter().map(ToString::to_string));
        bench.measure(workload, &mut row);
        println!("{}", report.line(&row));
        report.rows.push(row);
        save(&report, options)?;
    }
    Group::ALL.into_iter().flat_map(|group| report.scores(group)).for_each(|score| println!("{score}"));
    match report.rows.iter().filter(|row| !row.errors.is_empty()).count() {
        0 => Ok(()),
        failed => Err(format!("{failed} of {} workloads failed", report.rows.len()).into()),
    }
}

fn save(report: &Report, options: &Options) -> Result {
    if let Some(path) = &options.json {
        crate::write(path, &(serde_json::to_string_pretty(report)? + "\n"))?;
    }
    options.chart.as_ref().map_or(Ok(()), |path| crate::write(path, &chart::svg(std::slice::from_ref(report))))
}

fn copy_speed(times: &Times, [width, height]: [usize; 2]) -> Option<f64> {
    let speed =
        |(name, bytes): (&str, usize)| Some((2 * bytes * width * height) as f64 / times.get(name)?.get("limit")? / 1e6);
    [("copy_u8", 1), ("copy_f32", 4)].into_iter().filter_map(speed).reduce(f64::max)
}

/// Records a step's error or panic in the row, so that the steps and workloads after it still run.
fn attempt<T>(row: &mut Row, step: &str, work: impl FnOnce() -> Result<T>) -> Option<T> {
    let outcome = catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err("panicked".into()));
    outcome.map_err(|error| row.errors.push(format!("{step}: {error}"))).ok()
}

impl<'a> Bench<'a> {
    fn new(options: &'a Options) -> Result<Self> {
        let caches = [TempDir::new()?, TempDir::new()?];
        let builder = |index: usize| options.target.builder().cache_dir(caches[index].path());
        Ok(Self {
            options,
            inputs: options.target.inputs(),
            // Sides that no vector or tile divides.
            small_inputs: Inputs::new([523, 131], [131, 37, 19]),
            reference: Device::Cpu.builder().threads(1).learning(false).build()?,
            first_choice: builder(0).learning(false).build()?,
            searching: if options.no_search { None } else { Some(builder(1).build()?) },
            _caches: caches,
        })
    }

    /// The slow steps come first, so that on a noisy CPU the peers and `hcv` are timed back to back.
    fn measure(&self, workload: &Workload, row: &mut Row) {
        let pending = || (workload.apply)(&self.inputs);
        let bytes = || Ok((workload.input_bytes)(&self.inputs) + pending().output_bytes());
        row.bytes = attempt(row, "input", bytes).unwrap_or(0);
        let searched = self.searching.as_ref().filter(|runtime| {
            row.search_seconds = attempt(row, "search", || {
                let start = Instant::now();
                pending().tune_on(runtime)?;
                Ok(start.elapsed().as_secs_f64())
            });
            row.search_seconds.is_some()
        });
        if self.options.target.device == Device::Cpu && !self.options.peers.no_peers {
            let mut times = Times::new();
            attempt(row, "peers", || {
                self.options.peers.time("cpu.py", &[workload.name], &self.inputs, &[], &mut times)
            });
            row.peers_ms = times.remove(workload.name).unwrap_or_default();
        }
        row.first_choice_ms = self.time_and_check(workload, &self.first_choice, "first choice", row);
        row.searched_ms = searched.and_then(|runtime| self.time_and_check(workload, runtime, "searched", row));
    }

    fn time_and_check(&self, workload: &Workload, runtime: &Runtime, label: &str, row: &mut Row) -> Option<f64> {
        let evaluated = |inputs, runtime| -> Result<Box<dyn Pending>> {
            let result = (workload.apply)(inputs);
            result.eval_on(runtime)?;
            Ok(result)
        };
        let ms = attempt(row, label, || median_ms(RUNS, || evaluated(&self.inputs, runtime)))?;
        attempt(row, label, || {
            if self.options.explain {
                println!("{}, {label}:\n{}", workload.name, (workload.apply)(&self.inputs).plan_on(runtime)?);
            }
            let contents = |runtime| evaluated(&self.small_inputs, runtime)?.contents();
            if contents(runtime)? != contents(&self.reference)? {
                return Err("the bits differ from those of one CPU thread".into());
            }
            Ok(())
        });
        Some(ms)
    }
}
