//! The command: a file or a folder in; vesselness and a projection out.

mod folder;
mod job;
mod options;
mod projection;

use clap::Parser;
use hcv_io::{ErrorKind, Picture};
use job::{Job, usual_ending};
use options::Options;
use std::io::{Write, stdout};
use std::path::Path;
use std::process::ExitCode;
use std::time::Instant;
use vessels::sample;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

const SAMPLE_SHAPE: [usize; 3] = [160, 128, 40];

fn simulated() -> Picture {
    let mut picture = Picture::from(sample::draw(SAMPLE_SHAPE));
    picture.spacing = Some(sample::SPACING.map(f64::from));
    picture
}

fn read(path: &Path, index: Option<usize>) -> Result<Picture> {
    match index {
        Some(index) => Ok(hcv_io::read_nth(path, index)?),
        None => hcv_io::read(path).map_err(|error| match error.kind() {
            ErrorKind::Several => format!("{error}; choose one with --index").into(),
            _ => error.into(),
        }),
    }
}

fn run(options: &Options) -> Result {
    let input = options.input.as_deref();
    let picture = match input.map(|path| (path, read(path, options.index))) {
        None => simulated(),
        // A folder without DICOM slices may hold images.
        Some((path, Err(error))) if error.downcast_ref().map(hcv_io::Error::kind) == Some(ErrorKind::Empty) => {
            return folder::run(path, options);
        }
        Some((_, picture)) => picture?,
    };
    let output = options.output.clone().unwrap_or(usual_ending(&picture).into());
    let job = Job::new(picture, input, output, options)?;
    let start = Instant::now();
    job.response.pixels()?;
    let (elapsed, report) = (start.elapsed(), job.finish()?);
    let name = input.map_or("simulated sample".into(), Path::to_string_lossy);
    Ok(writeln!(stdout(), "{report}\n{name}: computed in {elapsed:.1?}")?)
}

fn main() -> ExitCode {
    if let Err(error) = run(&Options::parse()) {
        eprintln!("error: {error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}
