//! Reads pairs and truths, and writes disparity maps.

use crate::{Pair, Result, Truth};
use app_support::{Output, measured};
use hcv::prelude::*;
use hcv_io::{Format, Picture};
use std::path::Path;

/// A PNG holds the disparity times this, in 16 bits, as KITTI's do.
const PNG_SCALE: usize = 256;

/// Grey and 16-bit files become 8-bit colour, whatever table or inversion they are shown with.
pub fn read_pair(left: &Path, right: &Path) -> Result<Pair> {
    Ok(read_views(left, right)?.0)
}

/// As [`read_pair`], with the left picture, which knows how it is to be shown.
pub fn read_views(left: &Path, right: &Path) -> Result<(Pair, Picture)> {
    let pictures = [hcv_io::read(left)?, hcv_io::read(right)?];
    let views = [measured(&pictures[0]).to_rgb8()?, measured(&pictures[1]).to_rgb8()?];
    // A pair is matched many times, and those runs are timed.
    hcv::eval(&views)?;
    let [first, second] = views;
    let pair = Pair::new(first, second)
        .map_err(|cause| format!("cannot match {} with {}: {cause}", left.display(), right.display()))?;
    let [left, _] = pictures;
    Ok((pair, left))
}

/// Reads the truth for views of `shape`, as [`Truth::new`] takes it.
pub fn read_truth(truth: &Path, scale: f32, mask: Option<&Path>, shape: Shape) -> Result<Truth> {
    let read = |path: &Path| -> Result<_> {
        let picture = hcv_io::read(path)?;
        let pixels = &picture.pixels;
        if pixels.shape() != shape {
            return Err(format!("{} is {}, but the views are {shape}", path.display(), pixels.shape()).into());
        }
        Ok(picture)
    };
    let mask = mask.map(read).transpose()?.map(|mask| measured(&mask).to_gray8()).transpose()?;
    Ok(Truth::new(&read(truth)?.to_gray_f32()?, scale, mask.as_ref()))
}

/// A file for a disparity map. It appears only when it is written.
pub struct MapFile {
    output: Output,
    format: Format,
}

impl MapFile {
    /// Fails at once if the file cannot be written, or cannot hold `max_disparity`.
    pub fn create(path: &Path, max_disparity: usize) -> Result<MapFile> {
        let refusal = match Format::for_output(path) {
            Ok(Format::Png) if max_disparity * PNG_SCALE > u16::MAX.into() => {
                "a PNG holds disparities up to 255; use a .pfm file"
            }
            Ok(format @ (Format::Png | Format::Pfm)) => return Ok(MapFile { output: Output::create(path)?, format }),
            _ => "the name must end in .pfm or .png",
        };
        Err(format!("cannot write {}: {refusal}", path.display()).into())
    }

    /// Writes the map and gives the file its name.
    pub fn write(mut self, disparity: &Image<f32>) -> Result {
        match self.format {
            Format::Png => self.output.write_picture(fixed_point::apply(disparity))?,
            _ => self.output.write_picture(disparity.clone())?,
        }
        Ok(self.output.commit()?)
    }
}

#[map]
fn fixed_point(disparity: f32) -> u16 {
    (disparity * PNG_SCALE as f32 + 0.5) as u16
}
