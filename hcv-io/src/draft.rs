//! Files that appear whole or not at all.

use crate::error::{Error, Result, error};
use hcv::__private::{WholeFile, resolved};
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

/// A buffered file that takes its name only on [`commit`](Draft::commit). Dropped before that, it leaves nothing
/// behind, and a file that had the name is untouched.
///
/// A new file gets the usual permissions, and a replaced one keeps its own. A symbolic link to a file is followed. A
/// pipe or a device, such as `/dev/null`, cannot be replaced and is written directly.
///
/// ```
/// use std::io::Write;
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("areas.csv");
/// let mut table = hcv_io::Draft::create(&path)?;
/// writeln!(table, "label,area")?;
/// assert!(!path.exists());
/// table.commit()?;
/// assert_eq!(std::fs::read_to_string(&path)?, "label,area\n");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
#[must_use = "the file appears only on `commit`"]
pub struct Draft {
    file: WholeFile,
    pub(crate) path: PathBuf,
}

impl Draft {
    /// Starts a file beside `path`. Call it before long work, to learn early that the folder is not writable.
    pub fn create(path: impl AsRef<Path>) -> Result<Draft, Error> {
        let path = path.as_ref();
        let file = WholeFile::create(path).map_err(|error| Error::from(error).writing(path))?;
        Ok(Draft { file, path: path.into() })
    }

    /// Puts the file on the disk, and then gives it its name.
    pub fn commit(self) -> Result<(), Error> {
        self.file.commit().map_err(|error| Error::from(error).writing(&self.path))
    }
}

impl Write for Draft {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

/// Fails if an output is one of the inputs or another of the outputs, however the paths are spelt.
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
    let inputs = inputs.into_iter().filter_map(|input| input.as_ref().canonicalize().ok());
    let mut taken: std::collections::HashMap<_, _> = inputs.map(|input| (input, "an input")).collect();
    for output in outputs {
        let output = output.as_ref();
        // Nothing is lost in a pipe or a device.
        let replaced = fs::metadata(output).map_or(true, |existing| existing.is_file());
        if replaced && let Some(role) = resolved(output).ok().and_then(|name| taken.insert(name, "another output")) {
            return Err(error!(Invalid, "it is also {role}").writing(output));
        }
    }
    Ok(())
}
