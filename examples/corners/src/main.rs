//! Finds Harris corners with maps, stencils and reductions, and draws them.

mod harris;
mod rings;
mod scene;

use app_support::{Output, check_ending, check_files, measured, say};
use clap::Parser;
use harris::Corner;
use hcv::prelude::*;
use hcv::{Devices, List, RuntimeBuilder};
use hcv_io::Format;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Instant;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

const WARM_RUNS: usize = 11;

/// Finds Harris corners, lists them and draws a ring around each.
#[derive(Parser)]
struct Options {
    /// A flat image: PNG, JPEG, BMP, WebP, PNM, PFM, TIFF, NIfTI or DICOM [default: a test scene]
    image: Option<PathBuf>,
    /// Where to write the picture, as PNG, JPEG, PPM, TIFF or NIfTI.
    #[arg(short, long, default_value = "corners.png")]
    output: PathBuf,
    /// Where the kernels run [default: HCV_DEVICE, or else auto]
    #[arg(long)]
    device: Option<Device>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Device {
    Auto,
    Cpu,
    Opencl,
}

/// Corners are found in the measured values, and drawn on the picture as its file shows it.
struct Photo {
    measured: Image<[u8; 3]>,
    shown: Image<[u8; 3]>,
}

/// Only records the work: nothing runs until it is evaluated.
fn pipeline(photo: &Photo) -> (Image<[u8; 3]>, List<Corner>) {
    let (mask, corners) = harris::corners(&photo.measured);
    (rings::draw(&photo.shown, &mask), corners)
}

fn builder(device: Option<Device>) -> Result<RuntimeBuilder> {
    let builder = RuntimeBuilder::from_environment()?;
    Ok(match device {
        None => builder,
        Some(Device::Auto) => builder.devices(Devices::Auto),
        Some(Device::Cpu) => builder.devices(Devices::Cpu),
        Some(Device::Opencl) => builder.devices(Devices::OpenCl),
    })
}

fn read(path: &Path) -> Result<Photo> {
    let picture = hcv_io::read(path)?;
    let pixels = &picture.pixels;
    if pixels.shape().depth != 1 {
        return Err(format!("{} is a volume of {}, and a flat image is needed", path.display(), pixels.shape()).into());
    }
    Ok(Photo { measured: measured(&picture).to_rgb8()?, shown: picture.to_rgb8()? })
}

fn run(options: &Options) -> Result {
    Format::for_output(&options.output)?;
    check_ending(&options.output, &[".pfm", ".pgm"], "the picture, which is RGB bytes")?;
    check_files(&options.image, [&options.output])?;
    let mut output = Output::create(&options.output)?;
    let runtime = builder(options.device)?.build()?.install()?;
    let photo = match &options.image {
        Some(path) => read(path)?,
        None => {
            let scene = scene::draw();
            Photo { measured: scene.clone(), shown: scene }
        }
    };
    // The test scene is pending too, and drawing it is no part of the times.
    runtime.eval(&photo.measured)?;

    let timed_run = || -> Result<_> {
        let start = Instant::now();
        let (picture, corners) = pipeline(&photo);
        runtime.eval((&picture, &corners))?;
        picture.pixels()?;
        Ok((picture, corners.to_vec()?, start.elapsed()))
    };
    let (picture, corners, first) = timed_run()?;
    let mut warm = (0..WARM_RUNS).map(|_| Ok(timed_run()?.2)).collect::<Result<Vec<_>>>()?;
    warm.sort();

    say(runtime.explain(&pipeline(&photo).0)?);
    say(format_args!("{} corners in {} pixels", corners.len(), photo.shown.shape()));
    for Corner { x, y, response } in corners {
        say(format_args!("  x {x:>5}  y {y:>5}  response {response:.3e}"));
    }
    say(format_args!("first run {first:.2?}, warm {:.2?} (median of {WARM_RUNS})", warm[WARM_RUNS / 2]));
    output.write_picture(picture)?;
    output.commit()?;
    say(format_args!("wrote {}", options.output.display()));
    Ok(())
}

fn main() -> ExitCode {
    app_support::show_warnings();
    app_support::exit_status(run(&Options::parse()))
}
