//! DICOM: one file, or a folder whose slices are sorted by position.

mod attribute;
mod codestream;
mod compressed;
mod folder;
mod frames;
mod instance;
mod keys;
mod mosaic;
mod outline;
mod parse;
mod repeats;
mod samples;
mod series;
mod slice;
mod stack;
mod unknown;
mod volumes;

use super::Wanted;
use crate::error::{Result, error};
use crate::input::Input;
use crate::picture::Picture;
use instance::Instance;
use outline::Outline;
use series::Series;

pub fn open_file(input: &Input, wanted: Wanted) -> Result<Vec<Picture>> {
    let mut outline = Outline::default();
    let instance = Instance::new(input.clone(), None, &mut outline)?;
    if !outline.has_pixels {
        return Err(error!(
            Unsupported,
            "it is a DICOM file with no image, such as a DICOMDIR or a report, or a cut one"
        ));
    }
    series::pictures(&[Series { images: vec![instance], fault: None }], wanted)?.into_iter().collect()
}

/// An error stands for each series that cannot be read, and then for each damaged file that is of no series.
pub fn open_folder(wanted: Wanted) -> Result<Vec<Result<Picture>>> {
    let (series, strays) = folder::series(wanted)?;
    let mut outcomes = series::pictures(&series, wanted)?;
    outcomes.extend(strays.into_iter().map(Err));
    Ok(outcomes)
}
