//! The command: a file or a DICOM folder in; vesselness and a projection out.

mod options;
mod projection;

use clap::Parser;
use hcv::prelude::*;
use hcv_io::{Draft, ErrorKind, Format, Picture, Pixels};
use hcv_vision::{Ridges, rescale};
use options::Options;
use std::io::{Write, stdout};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Instant;
use vessels::{fundus_vesselness, sample, vesselness};

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

const SAMPLE_SHAPE: [usize; 3] = [160, 128, 40];

fn read(options: &Options) -> Result<Picture> {
    let Some(path) = &options.input else {
        let mut picture = Picture::from(sample::draw(SAMPLE_SHAPE));
        picture.spacing = Some(sample::SPACING.map(f64::from));
        return Ok(picture);
    };
    let Some(index) = options.index else {
        return hcv_io::read(path).map_err(|error| match error.kind() {
            ErrorKind::Several => format!("{error}; choose one with --index").into(),
            _ => error.into(),
        });
    };
    let pictures = hcv_io::read_all(path)?;
    let last = pictures.len() - 1;
    Ok(pictures.into_iter().nth(index).ok_or(format!("--index is from 0 to {last} for {}", path.display()))?)
}

/// The vesselness, and the picture to look at if there is one. Both are known to be writable before the work starts.
fn output_paths(options: &Options, shape: Shape) -> Result<(PathBuf, Option<PathBuf>)> {
    let is_flat = shape.depth == 1;
    let output = options.output.clone().unwrap_or(if is_flat { "vessels.png" } else { "vessels.nii.gz" }.into());
    let format = Format::for_output(&output)?;
    if !is_flat && !matches!(format, Format::Nifti | Format::Tiff) {
        return Err(
            format!("cannot write {}: a volume of {shape} needs .nii, .nii.gz or .tif", output.display()).into()
        );
    }
    let beside = || {
        let is_zipped = output.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("gz"));
        let plain = if is_zipped { output.with_extension("") } else { output.clone() };
        let mut name = plain.with_extension("").into_os_string();
        name.push("-projection.png");
        PathBuf::from(name)
    };
    let view = options.projection.clone().or_else(|| (!is_flat).then(beside));
    view.iter().try_for_each(|view| Format::for_output(view).map(drop))?;
    hcv_io::check_distinct(&options.input, [&output].into_iter().chain(&view))?;
    Ok((output, view))
}

fn bytes(response: &Image<f32>) -> Image<u8> {
    rescale::<u8, _>(response, 255.0, 0.0)
}

fn stored(response: &Image<f32>, path: &Path) -> Result<Pixels> {
    let holds_floats = matches!(Format::for_output(path)?, Format::Nifti | Format::Tiff | Format::Pfm);
    Ok(if holds_floats { response.into() } else { bytes(response).into() })
}

fn run(options: &Options) -> Result {
    let picture = read(options)?;
    let shape = picture.pixels.shape();
    let (output, view) = output_paths(options, shape)?;
    let mut drafts =
        [&output].into_iter().chain(&view).map(Draft::create).collect::<std::result::Result<Vec<_>, _>>()?;

    let settings = options.settings(shape, picture.spacing.map_or([1.0; 3], |spacing| spacing.map(|side| side as f32)));
    let response = if shape.depth == 1 && picture.pixels.channels() >= 3 && settings.ridges == Ridges::Dark {
        fundus_vesselness(&picture.pixels.to_rgb_f32()?, &settings)
    } else {
        vesselness(&picture.pixels.to_gray_f32()?, &settings)
    };
    let plan = options.explain.then(|| hcv::Runtime::global()?.explain(&response)).transpose()?;
    let start = Instant::now();
    response.pixels()?;
    let elapsed = start.elapsed();

    drafts[0].write_picture(picture.with_pixels(stored(&response, &output)?))?;
    if let Some(draft) = drafts.get_mut(1) {
        draft.write_picture(match shape.depth {
            1 => bytes(&response),
            _ => projection::draw(&response, settings.spacing, picture.orientation),
        })?;
    }
    drafts.into_iter().try_for_each(Draft::commit)?;

    let mut lines = Vec::from_iter(plan.map(|plan| plan.to_string()));
    lines.extend(options.input.is_none().then(|| "a simulated volume".into()));
    lines.extend(picture.series.map(|series| format!("series {series}")));
    let unit = if picture.spacing.is_some() { "mm" } else { "pixels" };
    let ridges = format!("{:?}", settings.ridges).to_lowercase();
    lines.push(format!("{ridges} vessels in {shape} at sigmas of {:.3?} {unit}: {elapsed:.1?}", settings.sigmas));
    lines.extend([&output].into_iter().chain(&view).map(|path| format!("wrote {}", path.display())));
    Ok(writeln!(stdout(), "{}", lines.join("\n"))?)
}

fn main() -> ExitCode {
    if let Err(error) = run(&Options::parse()) {
        eprintln!("error: {error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}
