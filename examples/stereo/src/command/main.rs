//! Matches stereo pairs, explores the trade between accuracy and time, and holds a frame rate.

mod explore;
mod input;
mod matching;
mod preview;
mod run;
mod sequence;

use app_support::say;
use clap::Parser;
use std::process::ExitCode;
use stereo::{Pair, Result, Settings};

/// Cross-based stereo matching. With no files, each command works on a simulated scene; with no command, that
/// scene is matched.
///
/// HCV_DEVICE chooses where the kernels run: auto, cpu or opencl.
#[derive(Parser)]
#[command(name = "stereo")]
struct Options {
    #[command(subcommand)]
    command: Option<Command>,
    /// Print the plan: fused units, devices and predicted times.
    #[arg(long, global = true)]
    explain: bool,
}

#[derive(clap::Subcommand)]
enum Command {
    Match(matching::Match),
    Explore(explore::Explore),
    Run(run::Run),
}

fn say_plan(pair: &Pair, settings: &Settings) -> Result {
    say(hcv::Runtime::global()?.explain(&pair.disparity(settings)?)?);
    Ok(())
}

fn main() -> ExitCode {
    app_support::show_warnings();
    let Options { command, explain } = Options::parse();
    let outcome = match command {
        None => matching::Match::parse_from(["match"]).execute(explain),
        Some(Command::Match(command)) => command.execute(explain),
        Some(Command::Explore(command)) => command.execute(explain),
        Some(Command::Run(command)) => command.execute(explain),
    };
    app_support::exit_status(outcome)
}
