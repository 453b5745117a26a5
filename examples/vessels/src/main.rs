//! The command: a file or a folder in; vesselness and a projection out.

mod folder;
mod job;
mod options;
mod projection;
mod stored;

use app_support::{Progress, check_files, say};
use clap::Parser;
use hcv_io::{ErrorKind, Format, Picture};
use hcv_vision::{Axis, project_max, rescale};
use job::{FLAT_ENDING, Job, VOLUME_ENDING, holds_volumes, output_paths, projection_beside, usual_ending};
use options::Options;
use std::path::Path;
use std::process::ExitCode;
use std::time::Instant;
use vessels::sample;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

const SAMPLE_SHAPE: [usize; 3] = [160, 128, 40];

/// A volume or, if the output cannot hold one, its shadow, in which vessels are dark.
fn simulated(output: Option<&Path>) -> Picture {
    let volume = sample::draw(SAMPLE_SHAPE);
    let is_flat = output.is_some_and(|output| Format::for_output(output).is_ok_and(|format| !holds_volumes(format)));
    let mut picture =
        Picture::from(if is_flat { rescale::<f32, _>(&project_max(&volume, Axis::Z), -1.0, 0.0) } else { volume });
    picture.spacing = Some(sample::SPACING.map(f64::from));
    picture
}

fn open(path: &Path, options: &Options) -> Result<Picture> {
    options.index.map_or_else(|| options.choice.open(path), |index| Ok(hcv_io::open_nth(path, index)?))
}

/// An output may name a descriptor that is not open, whose number the input would get. The other checks need the input.
fn check_descriptors(options: &Options) -> Result {
    let outputs =
        options.output.clone().map_or_else(|| vec![FLAT_ENDING.into(), VOLUME_ENDING.into()], |own| vec![own]);
    let views = outputs.iter().map(|output| options.projection.clone().unwrap_or_else(|| projection_beside(output)));
    Ok(views.chain(outputs.clone()).try_for_each(|path| hcv_io::check_distinct(None::<&Path>, [path]))?)
}

fn run(options: &Options) -> Result {
    check_descriptors(options)?;
    let input = options.input.as_deref();
    let output = options.output.as_deref();
    let with_images = input.filter(|path| folder::has_own_images(path));
    if let (Some(path), Some(Err(_))) = (with_images, output.map(Format::for_output)) {
        return folder::run(path, options);
    }
    let picture = match input.map(|path| (path, open(path, options))) {
        None => simulated(output),
        // A folder without DICOM slices may hold images.
        Some((path, Err(error))) if error.downcast_ref().map(hcv_io::Error::kind) == Some(ErrorKind::Empty) => {
            return folder::run(path, options);
        }
        Some((path, _)) if with_images.is_some() && output.is_none() => {
            let choice = "give -o FILE.nii.gz for the first, or -o FOLDER for the others";
            return Err(format!("{} holds both DICOM and other images: {choice}", path.display()).into());
        }
        Some((_, picture)) => picture?,
    };
    let output = output.unwrap_or(usual_ending(&picture).as_ref()).into();
    let paths = output_paths(picture.pixels.shape(), output, options)?;
    check_files(input, &paths)?;
    let job = Job::new(picture, paths, options)?;
    let start = Instant::now();
    let report = job.finish(&Progress::new(1))?;
    let name = input.map_or("simulated sample".into(), Path::to_string_lossy);
    say(format_args!("{report}\n{name}: done in {:.1?}", start.elapsed()));
    Ok(())
}

fn main() -> ExitCode {
    app_support::show_warnings();
    app_support::exit_status(run(&Options::parse()))
}
