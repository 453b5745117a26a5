//! Times `hcv` beside its peers.

mod accuracy;
mod cancel;
mod catalog;
mod chart;
mod compare;
mod endurance;
mod first_run;
mod graphs;
mod latency;
mod lists;
mod memory;
mod patterns;
mod report;
mod scaling;
mod stream;
mod sweep;

use clap::Parser;
use hcv_bench::{Result, exit_code, general, inputs, peers, rebuild, timing, write};
use std::process::ExitCode;

/// Times hcv beside its peers.
#[derive(Parser)]
enum Command {
    /// The ten workloads and the general kernels, beside their peers.
    Workloads(compare::Options),
    /// Every combination of some knobs, as CSV.
    Sweep(sweep::Options),
    /// Draws the results that `workloads --json` saved.
    Chart(chart::Options),
    /// Scans, axis reductions, upsampling and crops on the global runtime, against a copy.
    Patterns(patterns::Options),
    /// A warm three-stage pipeline on 64x64 pixels, from `apply` to pixels, on the global runtime: alone, and
    /// beside a long evaluation.
    Latency,
    /// The time from cancelling heavy work to its return, and what a token costs light work.
    Cancel(cancel::Options),
    /// Lists at three densities and a Hough transform, against a mask and parallel loops on the host.
    Lists(lists::Options),
    /// harris_f32 at 4K on all cores against one.
    Scaling,
    /// Peak memory of harris_f32 on the CPU, at 4K and at ten times the pixels.
    Memory(memory::Options),
    /// Peak memory of graphs of a hundred steps or branches, and what stays resident after results are dropped.
    Graphs(graphs::Options),
    /// The share of a cold evaluation on OpenCL that goes to comparing new programs with the CPU.
    FirstRun(compare::Target),
    /// Resident memory along streams of 100,000 frames, on the global runtime.
    Endurance(endurance::Options),
    /// 4K f32 frames from the host through OpenCL and back, against the pinned link's speed.
    Stream(stream::Options),
    /// The time to rebuild the ten workloads in release.
    Rebuild,
    /// The worst error of each f32 math function, on the global runtime.
    Accuracy(accuracy::Options),
}

fn main() -> ExitCode {
    hcv_bench::show_warnings();
    exit_code(match Command::parse() {
        Command::Workloads(options) => compare::run(&options),
        Command::Sweep(options) => sweep::run(&options),
        Command::Chart(options) => chart::run(&options),
        Command::Patterns(options) => patterns::run(&options),
        Command::Latency => latency::run(),
        Command::Cancel(options) => cancel::run(&options),
        Command::Lists(options) => lists::run(&options),
        Command::Scaling => scaling::run(),
        Command::Memory(options) => memory::run(&options),
        Command::Graphs(options) => graphs::run(&options),
        Command::FirstRun(target) => first_run::run(&target),
        Command::Endurance(options) => endurance::run(&options),
        Command::Stream(options) => stream::run(&options),
        Command::Accuracy(options) => accuracy::run(&options),
        Command::Rebuild => rebuild_workloads(),
    })
}

fn rebuild_workloads() -> Result {
    let ten = catalog::ALL.iter().filter(|workload| workload.group == catalog::Group::Ten);
    let functions = Vec::from_iter(ten.map(|workload| format!("workloads::{}", workload.name)));
    rebuild::time("workloads.rs", &[("workloads", "tests/workloads/lib.rs".into())], &functions)
}
