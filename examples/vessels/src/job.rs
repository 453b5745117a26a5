//! One picture, from its pixels to its files.

use crate::options::Options;
use crate::stored::stored;
use crate::{Result, projection};
use app_support::{Output, Progress, check_ending, is_stream, which_picture};
use hcv::prelude::*;
use hcv_io::{Format, Picture, Pixels};
use hcv_vision::{Ridges, rescale};
use std::path::{Path, PathBuf};
use vessels::{Settings, SquareGrid, fundus_vesselness, vesselness};

pub const FLAT_ENDING: &str = "vessels.png";
pub const VOLUME_ENDING: &str = "vessels.nii.gz";
pub const PROJECTION_ENDING: &str = "-projection.png";

/// A result with more voxels is not held in memory.
const MOST_HELD: usize = 1 << 25;
/// A rough share of the time, for the bar. The rest is for writing.
const COMPUTING: f64 = 0.92;

pub struct Job {
    /// Pending.
    response: Image<f32>,
    picture: Picture,
    settings: Settings,
    /// The vesselness, and then the picture to look at if there is one.
    outputs: Vec<(PathBuf, Output)>,
    plan: Option<String>,
    /// Which of its file's pictures it is, unless that goes without saying.
    which: Option<String>,
}

/// How the name of a picture's vesselness ends, unless the user gives one.
pub fn usual_ending(picture: &Picture) -> &'static str {
    if picture.pixels.shape().depth == 1 { FLAT_ENDING } else { VOLUME_ENDING }
}

pub fn holds_volumes(format: Format) -> bool {
    matches!(format, Format::Nifti | Format::Tiff | Format::Zarr)
}

pub fn projection_beside(output: &Path) -> PathBuf {
    let is_zipped = output.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("gz"));
    let plain = if is_zipped { output.with_extension("") } else { output.into() };
    let mut name = plain.with_extension("").into_os_string();
    name.push(PROJECTION_ENDING);
    name.into()
}

fn bytes(response: &Image<f32>) -> Image<u8> {
    rescale::<u8, _>(response, 255.0, 0.0)
}

/// The system's folder for temporary files may itself be in memory.
fn stored_beside(output: &Path, image: &Image<f32>) -> Result<Image<f32>> {
    let folder = if is_stream(output) { std::env::temp_dir() } else { output.with_file_name(".") };
    stored(image, &folder).map_err(|error| -> Box<dyn std::error::Error> { error })
}

/// Where the vesselness goes, and then the picture to look at if there is one. Their formats can hold them.
pub fn output_paths(shape: Shape, output: PathBuf, options: &Options) -> Result<Vec<PathBuf>> {
    let is_flat = shape.depth == 1;
    let view = options.projection.clone().or_else(|| (!is_flat).then(|| projection_beside(&output)));
    view.as_ref().map(Format::for_output).transpose()?;
    if !holds_volumes(Format::for_output(&output)?) && !is_flat {
        let name = output.display();
        return Err(format!("cannot write {name}: a volume of {shape} needs .nii, .nii.gz or .tif").into());
    }
    check_ending(&output, &[".ppm"], "vesselness, which is grey")?;
    view.iter().try_for_each(|view| check_ending(view, &[".pfm", ".ppm"], "the projection, which is grey bytes"))?;
    Ok([output].into_iter().chain(view).collect())
}

fn respond(picture: &Picture, settings: &Settings) -> Result<Image<f32>> {
    if picture.display.inverted {
        // Vessels are dark or bright as the picture shows, but the window is in the measured values.
        let [low, high] = settings.window;
        let negative = rescale::<f32, _>(&picture.to_gray_f32()?, -1.0, 0.0);
        return Ok(vesselness(&negative, &Settings { window: [-high, -low], ..settings.clone() }));
    }
    if picture.pixels.shape().depth == 1 && picture.pixels.channels() >= 3 && settings.ridges == Ridges::Dark {
        return Ok(fundus_vesselness(&picture.to_rgb_f32()?, settings));
    }
    Ok(vesselness(&picture.to_gray_f32()?, settings))
}

impl Job {
    /// Records the work, once its files are known to be writable. `paths` are from [`output_paths`].
    pub fn new(picture: Picture, paths: Vec<PathBuf>, options: &Options) -> Result<Job> {
        let outputs = paths.into_iter().map(|path| Ok((path.clone(), Output::create(path)?))).collect::<Result<_>>()?;
        let settings = options.settings(&picture);
        let response = respond(&picture, &settings)?;
        let which = which_picture(&picture, options.index.is_some() || options.choice.is_made());
        let plan = options.explain.then(|| hcv::Runtime::global()?.explain(&response)).transpose()?;
        Ok(Job { response, picture, settings, outputs, plan: plan.map(|plan| plan.to_string()), which })
    }

    /// The pending vesselness, if it is small enough to be held.
    pub fn held(&self) -> Option<Image<f32>> {
        let Shape { width, height, depth } = self.response.shape();
        (width * height * depth <= MOST_HELD).then(|| self.response.clone())
    }

    /// Makes the vesselness cheap to read. A large one that has a single output is left to be computed as it is written.
    /// It gives the share of the time that has gone.
    fn compute(&mut self, progress: &Progress) -> Result<f64> {
        if let Some(response) = self.held() {
            progress.follow("computing", COMPUTING, || hcv::eval(&response))?;
        } else if let [(path, _), _] = &self.outputs[..] {
            self.response = progress.follow("computing", COMPUTING, || stored_beside(path, &self.response))?;
        } else {
            return Ok(0.0);
        }
        Ok(COMPUTING)
    }

    /// Writes the files, once all are encoded, and says what was done.
    pub fn finish(mut self, progress: &Progress) -> Result<String> {
        let share = (1.0 - self.compute(progress)?) / self.outputs.len() as f64;
        let is_held = self.held().is_some();
        let Job { response, picture, settings, mut outputs, plan, which } = self;
        let shape = response.shape();
        let holds_floats =
            matches!(Format::for_output(&outputs[0].0)?, Format::Nifti | Format::Tiff | Format::Zarr | Format::Pfm);
        let pixels: Pixels = if holds_floats { (&response).into() } else { bytes(&response).into() };
        progress.follow("writing", share, || outputs[0].1.write_picture(picture.with_pixels(pixels)))?;
        if let [(path, _), (_, output)] = &mut outputs[..] {
            let view = match SquareGrid::new(shape, settings.spacing, settings.axes) {
                Some(grid) if shape.depth > 1 => {
                    let mut squared = projection::squared(&response, &grid);
                    // Projected as it is resampled, a tilted volume would be held whole.
                    if !is_held && squared.shape() != shape {
                        squared = stored_beside(path, &squared)?;
                    }
                    projection::draw(&squared, &grid, picture.orientation.is_some())
                }
                _ => bytes(&response),
            };
            progress.follow("projecting", share, || output.write_picture(picture.with_pixels(view)))?;
        }

        let mut lines = Vec::from_iter(plan);
        lines.extend(which);
        let unit = if picture.spacing.is_some() { "mm" } else { "pixels" };
        let ridges = format!("{:?}", settings.ridges).to_lowercase();
        lines.push(format!("{ridges} vessels in {shape} at sigmas of {:.3?} {unit}", settings.sigmas));
        for (path, output) in outputs {
            output.commit()?;
            lines.push(format!("wrote {}", path.display()));
        }
        Ok(lines.join("\n"))
    }
}
