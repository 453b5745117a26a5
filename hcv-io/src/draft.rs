//! Files that appear whole or not at all.

use crate::error::{Error, Result};
use hcv_output::{Stream, WholeFile};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

/// A buffered file that takes its name only on [`commit`](Draft::commit). Dropped before that, it leaves nothing
/// behind, and a file that had the name is untouched.
///
/// A new file gets the usual permissions, and a replaced one keeps its own, its owner, its group and its hard links.
/// Symbolic links are followed, and never replaced. An open descriptor, such as `/dev/stdout`, a pipe or a device is
/// written through: it gets the bytes at `commit`, at a flush, or once 64 MiB are waiting.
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
    pub(crate) file: WholeFile,
    pub(crate) path: PathBuf,
}

impl Draft {
    /// Starts a file beside `path`. Call it before long work, to learn early that the folder is not writable.
    pub fn create(path: impl AsRef<Path>) -> Result<Draft, Error> {
        let path = path.as_ref();
        let file = WholeFile::create(path).map_err(|error| Error::from(error).writing(path))?;
        Ok(Draft { file, path: path.into() })
    }

    /// Writes through the process's standard output.
    pub fn standard_output() -> Result<Draft, Error> {
        let path = PathBuf::from("the standard output");
        let stream = Stream::standard_output().map_err(|error| Error::from(error).writing(&path))?;
        Ok(Draft { file: stream.into(), path })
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
