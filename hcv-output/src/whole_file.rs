//! Saves a file that the user has named, whole or not at all.

use super::attributes::imitate;
use super::destination::{Destination, folder_of};
use super::replace::{HalfWritten, put_in_place};
use super::stream::Stream;
use std::fs::{self, File};
use std::io::{BufWriter, Error, ErrorKind, Result, Write};
use std::path::{Path, PathBuf};
use tempfile::{NamedTempFile, TempPath};

/// A file is written beside its path and then put in place, so that a failure leaves what was there.
#[derive(Debug)]
pub struct WholeFile {
    sink: Sink,
    /// An encoder that writes its last bytes as it is dropped cannot report that they were lost.
    failure: Option<ErrorKind>,
}

#[derive(Debug)]
enum Sink {
    Draft(Draft),
    Stream(Stream),
}

#[derive(Debug)]
pub struct Draft {
    pub file: BufWriter<File>,
    name: TempPath,
    target: PathBuf,
}

impl Draft {
    /// `target` is a [`Destination::File`].
    pub fn create(target: PathBuf) -> Result<Draft> {
        let mut builder = tempfile::Builder::new();
        builder.prefix(".hcv-");
        let Ok(existing) = fs::metadata(&target) else {
            // tempfile's own files are readable by their owner alone.
            return Ok(Draft::of(builder.make_in(folder_of(&target), |name| File::create_new(name))?, target));
        };
        if existing.permissions().readonly() {
            return Err(Error::new(ErrorKind::PermissionDenied, "the file is read-only"));
        }
        let (draft, is_beside) = match builder.tempfile_in(folder_of(&target)) {
            // A file can be writable in a folder that is not.
            Err(cause) if matches!(cause.kind(), ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem) => {
                (builder.tempfile()?, false)
            }
            draft => (draft?, true),
        };
        if !is_beside || !imitate(draft.as_file(), draft.path(), &target, &existing) {
            // It will be copied into the target, and a refusal should come before the work.
            File::options().write(true).open(&target)?;
        }
        Ok(Draft::of(draft, target))
    }

    fn of(draft: NamedTempFile, target: PathBuf) -> Draft {
        let (file, name) = draft.into_parts();
        Draft { file: BufWriter::new(file), name, target }
    }

    /// Gives the target, open for writing.
    pub fn commit(mut self) -> Result<File> {
        let placed = put_in_place(&self.file.into_inner()?, &self.name, &self.target);
        let is_half_written = |error: &Error| error.get_ref().is_some_and(|cause| cause.is::<HalfWritten>());
        self.name.disable_cleanup(placed.as_ref().err().is_none_or(is_half_written));
        placed
    }
}

impl WholeFile {
    /// Follows links, and replaces none.
    pub fn create(path: &Path) -> Result<WholeFile> {
        match Destination::of(path)? {
            Destination::File(target) => Ok(WholeFile { sink: Sink::Draft(Draft::create(target)?), failure: None }),
            Destination::Stream(stream) => Ok(stream.into()),
        }
    }

    /// Puts the file on the disk, and then gives it its name. A stream is flushed.
    pub fn commit(self) -> Result<()> {
        if let Some(failure) = self.failure {
            return Err(failure.into());
        }
        match self.sink {
            Sink::Draft(draft) => draft.commit().map(drop),
            Sink::Stream(mut stream) => stream.flush(),
        }
    }

    fn attempt<T>(&mut self, step: impl FnOnce(&mut dyn Write) -> Result<T>) -> Result<T> {
        let outcome = match &mut self.sink {
            Sink::Draft(draft) => step(&mut draft.file),
            Sink::Stream(stream) => step(stream),
        };
        let failure = outcome.as_ref().err().map(Error::kind).filter(|&kind| kind != ErrorKind::Interrupted);
        self.failure = self.failure.or(failure);
        outcome
    }
}

impl From<Stream> for WholeFile {
    fn from(stream: Stream) -> WholeFile {
        WholeFile { sink: Sink::Stream(stream), failure: None }
    }
}

impl Write for WholeFile {
    fn write(&mut self, bytes: &[u8]) -> Result<usize> {
        self.attempt(|sink| sink.write(bytes))
    }

    fn flush(&mut self) -> Result<()> {
        self.attempt(|sink| sink.flush())
    }
}

/// A [`WholeFile`] in one call.
pub fn write_whole(path: &Path, text: &str) -> Result<()> {
    let mut file = WholeFile::create(path)?;
    file.write_all(text.as_bytes())?;
    file.commit()
}
