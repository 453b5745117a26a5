//! Saves a file that the user has named, whole or not at all.

use crate::{Destination, Draft, Stream};
use std::io::{self, Error, ErrorKind, Result, Seek, SeekFrom, Write};
use std::path::Path;
use tempfile::SpooledTempFile;

/// A scratch file stays in memory up to this many bytes.
const MOST_SCRATCH_IN_MEMORY: usize = 64 << 20;

type Outcome<E> = std::result::Result<(), E>;

/// What an encoder needs that does not write from the first byte to the last.
pub trait WriteSeek: Write + Seek {}

impl<T: Write + Seek> WriteSeek for T {}

/// A file is written beside its path and then put in place, so that a failure leaves what was there.
#[derive(Debug)]
pub struct WholeFile {
    sink: Sink,
    /// The first failure to write, which `commit` reports. An encoder that writes its last bytes as it is dropped has
    /// no way to report it.
    failure: Option<ErrorKind>,
    /// Whether a part of its content was left unfinished.
    is_incomplete: bool,
    is_empty: bool,
}

#[derive(Debug)]
enum Sink {
    Draft(Draft),
    Stream(Stream),
}

impl WholeFile {
    /// Starts the file. A symbolic link is followed, and is never replaced itself.
    pub fn create(path: &Path) -> Result<WholeFile> {
        match Destination::of(path)? {
            Destination::File(target) => Ok(WholeFile::new(Sink::Draft(Draft::create(target)?))),
            Destination::Stream(stream) => Ok(stream.into()),
        }
    }

    fn new(sink: Sink) -> WholeFile {
        WholeFile { sink, failure: None, is_incomplete: false, is_empty: true }
    }

    /// Runs `work`. If that fails once the file has content, the file can no longer be committed.
    pub fn in_one_piece<E>(&mut self, work: impl FnOnce(&mut WholeFile) -> Outcome<E>) -> Outcome<E> {
        // It stays set if `work` panics.
        let was_incomplete = std::mem::replace(&mut self.is_incomplete, true);
        let outcome = work(self);
        self.is_incomplete = was_incomplete || (outcome.is_err() && !self.is_empty);
        outcome
    }

    /// Appends what `work` writes to an empty file in which it can seek. A pipe gets nothing before that is complete.
    pub fn with_seeking<E: From<Error>>(&mut self, work: impl FnOnce(&mut dyn WriteSeek) -> Outcome<E>) -> Outcome<E> {
        if let (Sink::Draft(draft), true) = (&mut self.sink, self.is_empty) {
            self.is_empty = false;
            work(draft)?;
            return Ok(draft.seek(SeekFrom::End(0)).map(drop)?);
        }
        let mut scratch = self.scratch();
        work(&mut scratch)?;
        scratch.rewind()?;
        Ok(io::copy(&mut scratch, self).map(drop)?)
    }

    /// A file without a name. It lies beside the draft, or for a stream in the system's folder for temporary files.
    pub fn scratch(&self) -> SpooledTempFile {
        match &self.sink {
            Sink::Draft(draft) => tempfile::spooled_tempfile_in(MOST_SCRATCH_IN_MEMORY, &draft.folder),
            Sink::Stream(_) => tempfile::spooled_tempfile(MOST_SCRATCH_IN_MEMORY),
        }
    }

    /// Puts the file on the disk, and then gives it its name. A stream is flushed.
    pub fn commit(self) -> Result<()> {
        if let Some(failure) = self.failure {
            return Err(failure.into());
        } else if self.is_incomplete {
            return Err(Error::other("an earlier failure left it incomplete"));
        }
        match self.sink {
            Sink::Draft(draft) => draft.commit().map(drop),
            Sink::Stream(mut stream) => stream.flush(),
        }
    }

    fn remember_failure<T>(&mut self, step: impl FnOnce(&mut dyn Write) -> Result<T>) -> Result<T> {
        let outcome = match &mut self.sink {
            Sink::Draft(draft) => step(draft),
            Sink::Stream(stream) => step(stream),
        };
        let failure = outcome.as_ref().err().map(Error::kind).filter(|&kind| kind != ErrorKind::Interrupted);
        self.failure = self.failure.or(failure);
        outcome
    }
}

impl From<Stream> for WholeFile {
    fn from(stream: Stream) -> WholeFile {
        WholeFile::new(Sink::Stream(stream))
    }
}

impl Write for WholeFile {
    fn write(&mut self, bytes: &[u8]) -> Result<usize> {
        self.is_empty &= bytes.is_empty();
        self.remember_failure(|sink| sink.write(bytes))
    }

    fn flush(&mut self) -> Result<()> {
        self.remember_failure(|sink| sink.flush())
    }
}

/// Writes the text to a [`WholeFile`], and commits it.
pub fn write_whole(path: &Path, text: &str) -> Result<()> {
    let mut file = WholeFile::create(path)?;
    file.write_all(text.as_bytes())?;
    file.commit()
}
