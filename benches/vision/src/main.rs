//! Compares `hcv-vision` with OpenCV, SciPy and scikit-image.

#[cfg(feature = "crates")]
mod crates;
mod devices;
mod frangi;
mod large;
mod peer;
mod results;
mod speed;

use clap::Parser;
use hcv_bench::{Result, exit_code, timing};
use hcv_vision_bench::{cases, inputs};
use std::process::ExitCode;

/// Compares hcv-vision with OpenCV, SciPy and scikit-image, on simulated images.
#[derive(Parser)]
enum Command {
    /// Each operator's result against its peer's. Fails if one is beyond its tolerance.
    Results(results::Options),
    /// Each operator's time against OpenCV's, with as many threads.
    Speed(speed::Options),
    /// Times against those of fast_image_resize, libblur and yuv, with as many threads.
    #[cfg(feature = "crates")]
    Crates(crates::Options),
    /// Frangi's time and result against scikit-image's, on your files.
    Frangi(frangi::Options),
    /// Time and peak memory on images larger than memory, from file to file, beside libvips.
    Large(large::Options),
    #[command(hide = true)]
    LargeJob { job: String },
    /// Each operator's bits through OpenCL against those on the CPU. Needs no Python.
    Devices(devices::Options),
    /// A hash of each operator's result on the device that HCV_DEVICE names.
    Digests(devices::Options),
}

fn main() -> ExitCode {
    hcv_bench::show_warnings();
    exit_code(match Command::parse() {
        Command::Results(options) => results::run(&options),
        Command::Speed(options) => speed::run(&options),
        #[cfg(feature = "crates")]
        Command::Crates(options) => crates::run(&options),
        Command::Frangi(options) => frangi::run(&options),
        Command::Large(options) => large::run(&options),
        Command::LargeJob { job } => large::jobs::run(&job),
        Command::Devices(options) => devices::compare(&options),
        Command::Digests(options) => devices::print_digests(&options),
    })
}
