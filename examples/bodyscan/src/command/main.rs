//! The `bodyscan` command.

mod explore;
mod image;
mod input;
mod knobs;
mod run;
mod simulate;

use clap::Parser;
use std::process::ExitCode;

/// Images a body with near-field radar: range compression, then back-projection into voxels.
///
/// Without input it simulates a body with a hidden object. HCV_DEVICE picks the device: auto, cpu or opencl.
#[derive(Parser)]
#[command(version, args_conflicts_with_subcommands = true)]
#[group(skip)]
struct Options {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    image: image::Options,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Writes simulated echoes and their geometry.
    Simulate(simulate::Options),
    /// Finds the best trade-offs between time and error, and plots them.
    Explore(explore::Options),
    /// Holds a rate over a sequence of scans, with the least error that it allows.
    Run(run::Options),
}

fn main() -> ExitCode {
    app_support::show_warnings();
    let options = Options::parse();
    let outcome = match &options.command {
        None => image::run(&options.image),
        Some(Command::Simulate(options)) => simulate::run(options),
        Some(Command::Explore(options)) => explore::run(options),
        Some(Command::Run(options)) => run::run(options),
    };
    app_support::exit_status(outcome)
}
