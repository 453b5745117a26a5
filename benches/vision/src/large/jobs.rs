//! The work that is measured. Each job has a process to itself, so that its peak of memory is its own.

use super::inputs;
use hcv::{Border, Image};
use hcv_bench::timing::{RUNS, median_ms};
use hcv_bench::{Result, resident};
use hcv_io::Pixels;
use hcv_vision::{Channels, Interpolation, correlate, gaussian, otsu, resize, separable, threshold};
use serde::{Deserialize, Serialize};
use std::path::PathBuf;
use std::time::Instant;

pub const CROP: usize = 64;
/// How far a Gaussian with a deviation of 2 reaches.
pub const HALO: usize = 8;

#[derive(Serialize, Deserialize)]
pub enum Job {
    Mask {
        input: PathBuf,
        output: PathBuf,
    },
    Pipeline {
        input: PathBuf,
        output: PathBuf,
        is_compressed: bool,
    },
    /// A crop of the blur of a file, or else of an image in memory with this shape.
    Crop {
        input: Option<PathBuf>,
        shape: [usize; 2],
        corner: usize,
    },
    Frame {
        input: PathBuf,
        number: usize,
    },
}

/// What a job prints, and so does the peer.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Cost {
    pub seconds: f64,
    pub megabytes: f64,
}

fn once(work: impl FnOnce() -> Result) -> Result<f64> {
    let start = Instant::now();
    work().map(|()| start.elapsed().as_secs_f64())
}

/// The steps of `peers/large.py`, with the taps of libvips's `gaussblur(2.0)`.
fn pipeline<P: Channels>(image: &Image<P>) -> Result<Image<P>> {
    let taps = [6.0, 12.0, 18.0, 20.0, 18.0, 12.0, 6.0].map(|tap| tap / 92.0);
    let blurred = separable(&image.with_border(Border::Clamp), &taps, &taps, &[1.0]);
    let shape = [image.shape().width, image.shape().height].map(|extent| (extent as f64 * 0.9).round() as usize);
    let weights = [-1.0, -1.0, -1.0, -1.0, 16.0, -1.0, -1.0, -1.0, -1.0].map(|weight| weight / 8.0);
    Ok(correlate(&resize(&blurred, shape, Interpolation::Triangle), &Image::from_vec([3, 3], weights.into())?))
}

/// Runs the job that the JSON describes, and prints its cost.
pub fn run(job: &str) -> Result {
    let seconds = match serde_json::from_str(job)? {
        Job::Mask { input, output } => once(|| {
            let slide = hcv_io::open(input)?;
            let smooth = gaussian(&slide.pixels.to_gray_f32()?, 2.0);
            Ok(hcv_io::write(output, slide.with_pixels(threshold(&smooth, &otsu(&smooth))))?)
        })?,
        Job::Pipeline { input, output, is_compressed } => once(|| {
            let result: Pixels = match hcv_io::open(input)?.pixels {
                Pixels::Rgb8(image) => pipeline(&image)?.into(),
                Pixels::U16(image) => pipeline(&image)?.into(),
                _ => return Err("the input is neither 8-bit RGB nor 16-bit grey".into()),
            };
            Ok(hcv_io::write_with(output, result, inputs::layout(is_compressed))?)
        })?,
        Job::Crop { input, shape, corner } => {
            let pixels = match input {
                Some(path) => hcv_io::open(path)?.pixels,
                None => Image::from_fn(shape, |x, y, _| (x * y % 251) as f32).into(),
            };
            // A conversion that every run shared would be kept, and a small file then not read again.
            let crop = || Ok(gaussian(&pixels.to_gray_f32()?, 2.0).crop([corner, corner, 0], [CROP; 2]).into_vec()?);
            median_ms(10 * RUNS, crop)? / 1e3
        }
        Job::Frame { input, number } => median_ms(RUNS, || Ok(hcv_io::read_nth(&input, number)?))? / 1e3,
    };
    println!("{}", serde_json::to_string(&Cost { seconds, megabytes: resident::megabytes("VmHWM")? })?);
    Ok(())
}
