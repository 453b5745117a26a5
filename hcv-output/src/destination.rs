//! What an output's path leads to.

use crate::descriptor;
use crate::stream::Stream;
use std::fs;
use std::io::{Error, ErrorKind, Result};
use std::path::{Path, PathBuf, is_separator};

/// Linux follows this many links before it gives up.
pub(crate) const MOST_LINKS: usize = 40;

/// What an output's path leads to, once all its links are followed.
#[derive(Debug)]
pub enum Destination {
    /// A regular file, or the name for one. No part of this path is a link.
    File(PathBuf),
    /// An open descriptor, a pipe or a device, none of which can be replaced.
    Stream(Stream),
}

pub(crate) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

impl Destination {
    /// Finds where `path` leads. It changes nothing, and does not wait for a pipe's reader.
    pub fn of(path: &Path) -> Result<Destination> {
        // The system is asked first, since it refuses to follow some links that can be read.
        let existing = match fs::metadata(path) {
            Ok(existing) if existing.is_dir() => return Err(is_a_folder()),
            Ok(existing) => Some(existing),
            Err(cause) if cause.kind() == ErrorKind::NotFound => None,
            Err(cause) => return Err(cause),
        };
        let mut step = path.to_owned();
        for _ in 0..=MOST_LINKS {
            let name = step.file_name().filter(|_| !step.to_string_lossy().ends_with(is_separator));
            let name = name.ok_or_else(is_a_folder)?;
            let folder = folder_of(&step).canonicalize()?;
            step = folder.join(name);
            if let Some(stream) = descriptor::stream_named_by(&step)? {
                return Ok(Destination::Stream(stream));
            }
            if step.is_symlink() {
                step = folder.join(step.read_link()?);
            } else if existing.is_some_and(|existing| !existing.is_file()) {
                return Ok(Destination::Stream(Stream::at(path)));
            } else {
                return Ok(Destination::File(step));
            }
        }
        Err(Error::other("its links form a ring"))
    }
}

fn is_a_folder() -> Error {
    Error::new(ErrorKind::IsADirectory, "it names a folder")
}
