//! The images of a folder, for a program that takes them one by one.

use crate::error::{Error, Result, error};
use crate::format::{Format, ends_with};
use std::path::{Path, PathBuf};

/// Images that are never written. Those that are not read either are listed too, to get their message.
const OTHER_ENDINGS: [&str; 14] = [
    ".pbm", ".pam", ".apng", ".stk", ".btf", ".svs", ".dcm", ".hdr", ".hdr.gz", ".bmp", ".gif", ".webp", ".heic",
    ".jp2",
];

/// The files of `folder` that are named as images, sorted by name. There is at least one.
///
/// It passes over subfolders, pipes, hidden files, and names with one of the `skipped` endings, in lower case. Give those of
/// your own results, so that a second run does not take them for inputs.
///
/// ```
/// # let temporary = tempfile::tempdir()?;
/// # let folder = temporary.path();
/// for name in ["b.png", "a.png", "a.labels.png"] {
///     hcv_io::write(folder.join(name), hcv::Image::from_fn([2, 2], |_, _, _| 0u8))?;
/// }
/// assert_eq!(hcv_io::list_images(folder, &[".labels.png"])?, [folder.join("a.png"), folder.join("b.png")]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn list_images(folder: impl AsRef<Path>, skipped: &[&str]) -> Result<Vec<PathBuf>, Error> {
    let folder = folder.as_ref();
    images(folder, skipped).map_err(|error| error.reading(folder))
}

fn images(folder: &Path, skipped: &[&str]) -> Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for entry in folder.read_dir()? {
        let (entry, has_any) = (entry?, |path: &Path, endings: &[&str]| endings.iter().any(|end| ends_with(path, end)));
        let (path, is_hidden) = (entry.path(), entry.file_name().as_encoded_bytes().starts_with(b"."));
        let is_image = Format::for_output(&path).is_ok() || has_any(&path, &OTHER_ENDINGS);
        // Reading a named pipe could wait for ever. A dangling link is listed, to get its message.
        let is_special = path.metadata().is_ok_and(|entry| !entry.is_file());
        if is_image && !is_hidden && !has_any(&path, skipped) && !is_special {
            paths.push(path);
        }
    }
    paths.sort();
    if paths.is_empty() { Err(error!(Empty, "it is a folder with no image")) } else { Ok(paths) }
}
