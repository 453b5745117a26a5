//! Compares `hcv-vision` with OpenCV, SciPy and scikit-image.

mod cases;
mod devices;
mod frangi;
mod inputs;
mod outcome;
mod peer;
mod results;
mod speed;
#[path = "../../src/timing.rs"]
mod timing;

use clap::Parser;
use std::process::ExitCode;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Compares hcv-vision with OpenCV, SciPy and scikit-image, on simulated images.
#[derive(Parser)]
enum Command {
    /// Each operator's result against its peer's. Fails if one is beyond its tolerance.
    Results(results::Options),
    /// Each operator's time against OpenCV's, with as many threads.
    Speed(speed::Options),
    /// Frangi's time and result against scikit-image's, on your files.
    Frangi(frangi::Options),
    /// Each operator's bits through OpenCL against those on the CPU. Needs no Python.
    Devices(devices::Options),
    /// A hash of each operator's result on the device that HCV_DEVICE names.
    Digests(devices::Options),
}

fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Results(options) => results::run(&options),
        Command::Speed(options) => speed::run(&options),
        Command::Frangi(options) => frangi::run(&options),
        Command::Devices(options) => devices::compare(&options),
        Command::Digests(options) => devices::print_digests(&options),
    };
    if let Err(error) = outcome {
        eprintln!("error: {error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}
