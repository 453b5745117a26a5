//! Trains `hcv`'s models, and judges its tuner and its mapper.

mod measure;
mod sweeps;
mod ten;
#[path = "../../../tests/programs/workloads.rs"]
mod workloads;

use clap::Parser;
use std::process::ExitCode;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Trains hcv's models, and judges its tuner and its mapper.
#[derive(Parser)]
enum Command {
    /// Times every candidate of every unit of the corpus and the ten workloads.
    Measure(measure::Options),
}

fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Measure(options) => measure::run(&options),
    };
    if let Err(error) = outcome {
        eprintln!("error: {error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}
