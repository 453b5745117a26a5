//! Trains `hcv`'s models, and judges its tuner and its mapper.

mod applications;
mod baselines;
mod measure;
mod placement;
mod plot;
mod sharing;
mod start_up;
mod sweeps;
mod ten;
mod train;
mod tuner;

use clap::Parser;
use hcv_bench::{Result, exit_code, write};
use std::process::ExitCode;

/// Trains hcv's models, and judges its tuner and its mapper.
#[derive(Parser)]
enum Command {
    /// Times every candidate of every unit of the corpus and the ten workloads.
    Measure(measure::Options),
    /// Times every candidate of every unit of the nuclei and vessels applications.
    Applications(applications::Options),
    /// Fits priors to the training units of what `measure` saved.
    Train(train::Options),
    /// Judges the built-in priors and the baselines on the held-out units of what `measure` saved.
    Tuner(tuner::Options),
    /// Auto against the CPU alone and the GPU alone, host to host.
    Placement(placement::Options),
    /// A stream under Auto against the sum of the CPU's and the GPU's.
    Sharing(sharing::Options),
    /// A whole process that blurs one 512x512 image, with an empty cache.
    StartUp(start_up::Options),
}

fn main() -> ExitCode {
    exit_code(match Command::parse() {
        Command::Measure(options) => measure::run(&options),
        Command::Applications(options) => applications::run(&options),
        Command::Train(options) => train::run(&options),
        Command::Tuner(options) => tuner::run(&options),
        Command::Placement(options) => placement::run(&options),
        Command::Sharing(options) => sharing::run(&options),
        Command::StartUp(options) => start_up::run(&options),
    })
}
