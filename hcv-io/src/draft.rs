//! Files that appear whole or not at all.

use crate::error::{Error, Result, error};
use crate::store::{check_replaceable, is_named_as_store};
use hcv_output::{Stream, WholeFile, WholeFolder};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

/// A buffered file that takes its name only on [`commit`](Draft::commit). Dropped before that, it leaves nothing
/// behind, and a file that had the name is untouched.
///
/// A new file gets the usual permissions, and a replaced one keeps its own, its owner, its group and its hard links.
/// Symbolic links are followed, and never replaced. An open descriptor, such as `/dev/stdout`, a pipe or a device is
/// written through: it gets the bytes at `commit`, at a flush, or once 64 MiB are waiting.
///
/// With the feature `zarr`, a name that ends in `.zarr` is that of a folder, which takes one picture and no bytes.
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
    pub(crate) sink: Sink,
    pub(crate) path: PathBuf,
}

#[derive(Debug)]
pub(crate) enum Sink {
    File(WholeFile),
    /// It has room for one picture, and `is_complete` says that it has got it.
    Store {
        folder: WholeFolder,
        is_complete: bool,
    },
}

impl Draft {
    /// Starts a file beside `path`. Call it before long work, to learn early that the folder is not writable.
    pub fn create(path: impl AsRef<Path>) -> Result<Draft, Error> {
        let path = path.as_ref();
        let sink = match cfg!(feature = "zarr") && is_named_as_store(path) {
            true => {
                WholeFolder::create(path, check_replaceable).map(|folder| Sink::Store { folder, is_complete: false })
            }
            false => WholeFile::create(path).map(Sink::File),
        };
        Ok(Draft { sink: sink.map_err(|error| Error::from(error).writing(path))?, path: path.into() })
    }

    /// Writes through the process's standard output.
    pub fn standard_output() -> Result<Draft, Error> {
        let path = PathBuf::from("the standard output");
        let stream = Stream::standard_output().map_err(|error| Error::from(error).writing(&path))?;
        Ok(Draft { sink: Sink::File(stream.into()), path })
    }

    /// Puts the file on the disk, and then gives it its name.
    pub fn commit(self) -> Result<(), Error> {
        let committed = match self.sink {
            Sink::File(file) => file.commit().map_err(Error::from),
            Sink::Store { folder, is_complete: true } => folder.commit().map_err(Error::from),
            Sink::Store { .. } => Err(error!(Invalid, "no picture was written to it")),
        };
        committed.map_err(|error| error.writing(&self.path))
    }

    fn file(&mut self) -> io::Result<&mut WholeFile> {
        match &mut self.sink {
            Sink::File(file) => Ok(file),
            Sink::Store { .. } => Err(io::Error::new(io::ErrorKind::IsADirectory, "a Zarr store takes only a picture")),
        }
    }
}

impl Write for Draft {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file()?.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file()?.flush()
    }
}
