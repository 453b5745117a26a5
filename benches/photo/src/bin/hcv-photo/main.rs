//! Times the photo pipelines and the single kernels beside Halide, and the pairs of spellings.

mod constructs;
mod halide;
mod kernels;
mod measure;
mod pairs;
mod pipelines;
mod rebuild;

use clap::Parser;
use std::process::ExitCode;

/// Times programs that are written as a user first writes them.
#[derive(Parser)]
enum Command {
    /// The six photo pipelines, beside Halide's autoschedulers.
    Pipelines(pipelines::Options),
    /// Fourteen single kernels, beside Halide's autoschedulers and a schedule by hand.
    Kernels(kernels::Options),
    /// Pairs of kernels that do the same work, against each other.
    Spellings(pairs::Options),
    /// Kernels with iterators, structs and the like, against the same with loops and tuples.
    Constructs(constructs::Options),
    /// The time to rebuild the six pipelines in release.
    Rebuild,
}

fn main() -> ExitCode {
    hcv_bench::show_warnings();
    hcv_bench::exit_code(match Command::parse() {
        Command::Pipelines(options) => pipelines::run(&options),
        Command::Kernels(options) => kernels::run(&options),
        Command::Spellings(options) => pairs::run(&options),
        Command::Constructs(options) => constructs::run(&options),
        Command::Rebuild => rebuild::run(),
    })
}
