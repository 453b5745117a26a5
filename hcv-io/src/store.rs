//! Tells a Zarr store from other folders.

use std::io::{self, ErrorKind};
use std::path::Path;

/// Every group and array has one of these.
const NODE_FILES: [&str; 3] = ["zarr.json", ".zgroup", ".zarray"];
/// What else Zarr, bioformats2raw and file managers put in a group.
const OTHER_FILES: [&str; 6] = [".zattrs", ".zmetadata", "OME", "METADATA.ome.xml", ".DS_Store", "Thumbs.db"];

pub fn is_named_as_store(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("zarr"))
}

pub fn is_store(folder: &Path) -> bool {
    NODE_FILES.iter().any(|name| folder.join(name).is_file())
}

/// Refuses a folder that is no store, or that holds anything else at its top.
pub fn check_replaceable(folder: &Path) -> io::Result<()> {
    let refusal = |cause: String| Err(io::Error::new(ErrorKind::AlreadyExists, format!("{cause}, so it is kept")));
    if !is_store(folder) {
        return refusal("it is a folder that is not a Zarr store".into());
    }
    for entry in folder.read_dir()? {
        let (path, name) = entry.map(|entry| (entry.path(), entry.file_name()))?;
        if !NODE_FILES.iter().chain(&OTHER_FILES).any(|known| name == *known) && !is_store(&path) {
            return refusal(format!("it holds {}, which is no part of a Zarr group", name.display()));
        }
    }
    Ok(())
}
