//! Saves a file that the user has named, whole or not at all.

use crate::{Destination, Draft, Stream};
use std::io::{Error, ErrorKind, Result, Write};
use std::path::Path;

/// A file is written beside its path and then put in place, so that a failure leaves what was there.
#[derive(Debug)]
pub struct WholeFile {
    sink: Sink,
    /// The first failure to write, which `commit` reports. An encoder that writes its last bytes as it is dropped has
    /// no way to report it.
    failure: Option<ErrorKind>,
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

    fn remember_failure<T>(&mut self, step: impl FnOnce(&mut dyn Write) -> Result<T>) -> Result<T> {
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
