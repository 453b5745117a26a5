//! What is checked of a command's paths before any work.

use hcv_output::{Destination, console};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

/// Refuses an output that is an input or another output, and keeps the report out of those that go to a standard stream.
///
/// The file of `HCV_TRACE` is an output too, and is written when the runtime starts, so this must come before that.
pub fn check_files(
    inputs: impl IntoIterator<Item = impl AsRef<Path>>,
    outputs: impl IntoIterator<Item = impl AsRef<Path>>,
) -> Result<(), hcv_io::Error> {
    let trace = std::env::var_os("HCV_TRACE").filter(|path| !path.is_empty()).map(PathBuf::from);
    let outputs = Vec::from_iter(outputs.into_iter().map(|output| output.as_ref().to_owned()).chain(trace));
    hcv_io::check_distinct(inputs, &outputs)?;
    outputs.iter().for_each(|output| console::make_way_for(output));
    Ok(())
}

/// Refuses a name whose format, one of the `unfit` endings, cannot hold `content`.
pub fn check_ending(path: &Path, unfit: &[&str], content: &str) -> Result<(), String> {
    let name = path.to_string_lossy().to_lowercase();
    match unfit.iter().find(|&ending| name.ends_with(ending)) {
        Some(ending) => Err(format!("cannot write {}: a {ending} file cannot hold {content}", path.display())),
        None => Ok(()),
    }
}

/// Whether the output is a descriptor, a pipe or a device, which has no folder for other files beside it.
pub fn is_stream(output: &Path) -> bool {
    matches!(Destination::of(output), Ok(Destination::Stream(_)))
}

/// Makes a folder for results, unless it is there.
pub fn make_folder(folder: &Path) -> Result<(), String> {
    std::fs::create_dir_all(folder).map_err(|cause| format!("cannot make the folder {}: {cause}", folder.display()))
}

/// Those of a run's numbered outputs that could clash, since there may be too many to list: the ones that the folder
/// has already, and the ones that a link among these leads to.
pub fn entries_named(folder: &Path, is_output: impl Fn(&str) -> bool) -> Vec<PathBuf> {
    let is_output = |path: &PathBuf| path.file_name().and_then(OsStr::to_str).is_some_and(&is_output);
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let present = Vec::from_iter(entries.map(|entry| entry.path()).filter(is_output));
    let absent = present.iter().filter(|path| !path.exists()).filter_map(|link| match Destination::of(link) {
        Ok(Destination::File(target)) if target.parent() == folder.canonicalize().ok().as_deref() => Some(target),
        _ => None,
    });
    absent.filter(is_output).chain(present.iter().cloned()).collect()
}
