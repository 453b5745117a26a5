//! Finds Harris corners with maps, stencils and reductions, and draws them.

mod files;
mod harris;
mod rings;
mod scene;

use clap::Parser;
use hcv::prelude::*;
use hcv::{Devices, Runtime};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

const WARM_RUNS: usize = 11;

/// Finds Harris corners and draws a ring around each.
#[derive(Parser)]
struct Options {
    /// A PNG or JPEG file [default: a test scene]
    image: Option<PathBuf>,
    /// Where to write the picture, as PNG or JPEG.
    #[arg(short, long, default_value = "corners.png")]
    output: PathBuf,
    /// Where the kernels run.
    #[arg(long, env = "HCV_DEVICE", default_value = "auto")]
    device: Device,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Device {
    Auto,
    Cpu,
    Opencl,
}

/// Only records the work: nothing runs until it is evaluated.
fn pipeline(photo: &Image<[u8; 3]>) -> (Image<[u8; 3]>, Value<u32>) {
    let mask = harris::corner_mask(photo);
    (rings::draw(photo, &mask), harris::count(&mask))
}

fn run(options: &Options) -> Result {
    let format = files::output_format(&options.output)?;
    let photo = match &options.image {
        Some(path) => Image::from(files::read(path)?),
        None => scene::draw(),
    };
    let devices = match options.device {
        Device::Auto => Devices::Auto,
        Device::Cpu => Devices::Cpu,
        Device::Opencl => Devices::OpenCl,
    };
    let runtime = Runtime::builder().devices(devices).build()?;
    // The test scene is pending too, and drawing it is no part of the times.
    runtime.eval(&photo)?;

    let timed_run = || -> Result<_> {
        let start = Instant::now();
        let (picture, count) = pipeline(&photo);
        runtime.eval((&picture, &count))?;
        picture.pixels()?;
        Ok((picture, count.get()?, start.elapsed()))
    };
    let (picture, count, first) = timed_run()?;
    let mut warm = (0..WARM_RUNS).map(|_| Ok(timed_run()?.2)).collect::<Result<Vec<_>>>()?;
    warm.sort();

    println!("{}", runtime.explain(&pipeline(&photo).0)?);
    println!("{count} corners in {}x{} pixels", photo.shape().width, photo.shape().height);
    println!("first run {first:.2?}, warm {:.2?} (median of {WARM_RUNS})", warm[WARM_RUNS / 2]);
    files::write(&image::RgbImage::try_from(picture)?, &options.output, format)?;
    println!("wrote {}", options.output.display());
    Ok(())
}

fn main() -> ExitCode {
    if let Err(error) = run(&Options::parse()) {
        eprintln!("error: {error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}
