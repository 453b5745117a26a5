//! Keeps outputs off the inputs and off each other.

use crate::error::{Error, error};
use crate::format::{Format, ends_with};
use crate::input::signature;
use crate::pair;
use crate::store::{is_named_as_store, is_store};
use hcv_output::files_below;
use std::fs::File;
use std::path::{Path, PathBuf};

/// Fails if an output is one of the inputs or another of the outputs, by any name: a link, a hard link or an open
/// descriptor. An input that is a folder stands for the DICOM files in it and below it, either file of a
/// NIfTI pair for both, and a file named `.ome.*` or `.ome` for its whole set. An output that is a Zarr store
/// stands for all that is in it.
///
/// ```
/// # let temporary = tempfile::tempdir()?;
/// # let folder = temporary.path();
/// # let photo = folder.join("photo.png");
/// # std::fs::write(&photo, "")?;
/// assert!(hcv_io::check_distinct([&photo], [folder.join("mask.png")]).is_ok());
/// assert!(hcv_io::check_distinct([&photo], [folder.join("./photo.png")]).is_err());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn check_distinct(
    inputs: impl IntoIterator<Item = impl AsRef<Path>>,
    outputs: impl IntoIterator<Item = impl AsRef<Path>>,
) -> Result<(), Error> {
    let inputs = Vec::from_iter(inputs.into_iter().map(|input| input.as_ref().to_owned()));
    let outputs = Vec::from_iter(outputs.into_iter().map(|output| output.as_ref().to_owned()));
    for store in outputs.iter().filter(|output| is_named_as_store(output)) {
        check_holds_none(store, &inputs, &outputs).map_err(|error| error.writing(store))?;
    }
    let files = inputs.iter().flat_map(|input| files_of(input));
    hcv_output::check_distinct(files, outputs).map_err(|(output, cause)| Error::from(cause).writing(&output))
}

/// A store is replaced with all that is in it.
fn check_holds_none(store: &Path, inputs: &[PathBuf], outputs: &[PathBuf]) -> Result<(), Error> {
    let Ok(store) = store.canonicalize() else { return Ok(()) };
    let folders = outputs.iter().filter_map(|output| Some((output, Path::new(".").join(output.parent()?))));
    let mut places = inputs.iter().map(|input| (input, input.clone())).chain(folders);
    match places.find(|(_, place)| place.canonicalize().is_ok_and(|place| place.starts_with(&store))) {
        Some((path, _)) => Err(error!(Invalid, "that would replace {}, an input or another output", path.display())),
        None => Ok(()),
    }
}

fn files_of(input: &Path) -> Vec<PathBuf> {
    if !input.is_dir() {
        let mut files = vec![input.into()];
        files.extend(pair::header_of(input).or_else(|| pair::samples_of(input)));
        #[cfg(feature = "tiff")]
        files.extend(crate::formats::tiff::others_of_set(input));
        return files;
    }
    if is_store(input) {
        return vec![input.into()];
    }
    files_below(input).into_iter().filter(|path| path.is_file() && is_dicom(path)).collect()
}

fn is_dicom(path: &Path) -> bool {
    let format = || Format::of_content(&signature(&mut File::open(path)?)?);
    ends_with(path, ".dcm") || matches!(format(), Ok(Format::Dicom))
}
