//! Trains `hcv`'s models, and judges its tuner and its mapper.

mod baselines;
mod case;
mod measure;
mod placement;
mod plot;
mod profiles;
mod programs;
mod round_trips;
mod sharing;
mod start_up;
mod sweeps;
mod train;
mod tuner;
mod twins;
mod warm_up;
mod wholes;

use clap::Parser;
use hcv_bench::{Result, exit_code, write};
use std::process::ExitCode;

/// Trains hcv's models, and judges its tuner and its mapper.
#[derive(Parser)]
enum Command {
    /// Times the candidates of every unit of the corpus, or of real programs.
    Measure(measure::Options),
    /// Counts the units of what `measure` saved again, and rewrites the files.
    Profiles(profiles::Options),
    /// Fits priors to the corpus's units in what `measure` saved.
    Train(train::Options),
    /// Judges the built-in priors and the baselines on the real programs in what `measure` saved.
    Tuner(tuner::Options),
    /// Auto against the CPU alone and the GPU alone, host to host.
    Placement(placement::Options),
    /// A stream under Auto against the sum of the CPU's and the GPU's.
    Sharing(sharing::Options),
    /// A whole process that blurs one 512x512 image, with an empty cache.
    StartUp(start_up::Options),
    /// How far runtimes with the same settings differ on one CPU.
    Twins(twins::Options),
    /// How soon a repeated pipeline under Auto has the GPU's speed.
    WarmUp(warm_up::Options),
}

fn main() -> ExitCode {
    hcv_bench::show_warnings();
    exit_code(match Command::parse() {
        Command::Measure(options) => measure::run(&options),
        Command::Profiles(options) => profiles::run(&options),
        Command::Train(options) => train::run(&options),
        Command::Tuner(options) => tuner::run(&options),
        Command::Placement(options) => placement::run(&options),
        Command::Sharing(options) => sharing::run(&options),
        Command::StartUp(options) => start_up::run(&options),
        Command::Twins(options) => twins::run(&options),
        Command::WarmUp(options) => warm_up::run(&options),
    })
}
