//! The `hcv` command.

mod calibrate;
mod devices;
mod models;
mod output;

use clap::Parser;
use hcv::__private::learning::{Store, global_cache_dir};
use hcv_output::console;
use std::process::ExitCode;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Lists hcv's devices, calibrates its models and manages its tuning store.
///
/// The store is in HCV_CACHE_DIR, or else in the user's cache folder. HCV_DEVICE and HCV_THREADS apply as they do to
/// any program.
#[derive(Parser)]
#[command(name = "hcv", version)]
struct Options {
    #[command(subcommand)]
    command: Command,
    /// Print JSON instead of a table.
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List the CPU and every OpenCL device.
    Devices,
    /// Time generated pipelines on this machine and refine the models. Run it again to go on where it stopped.
    Calibrate {
        /// How long to measure for, shared among the devices.
        #[arg(long, value_name = "SECONDS", default_value = "120", value_parser = calibrate::parse_budget)]
        budget: std::time::Duration,
    },
    /// Show, export, import or reset what has been learned.
    #[command(subcommand)]
    Models(models::Command),
}

fn store() -> Result<Store> {
    Ok(Store::new(&global_cache_dir().ok_or("there is no cache folder; set HCV_CACHE_DIR")?))
}

fn main() -> ExitCode {
    console::show_warnings();
    let Options { command, json } = Options::parse();
    let outcome = match command {
        Command::Devices => devices::run(json),
        Command::Calibrate { budget } => calibrate::run(budget, json),
        Command::Models(command) => models::run(&command, json),
    };
    console::exit_status(outcome)
}
