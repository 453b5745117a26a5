//! Outputs whose reader may leave early, as `head` does.

use hcv_io::{Draft, ErrorKind, Picture};
use std::error::Error;
use std::io::{self, ErrorKind::BrokenPipe, Write};
use std::path::Path;

/// Whether the error says only that a pipe has lost its reader.
pub fn is_closed_pipe(error: &(dyn Error + 'static)) -> bool {
    if let Some(hcv::tradeoff::Error::File { cause, .. }) = error.downcast_ref() {
        return is_closed_pipe(&**cause);
    }
    error.downcast_ref().map(io::Error::kind) == Some(BrokenPipe)
        || error.downcast_ref().map(hcv_io::Error::kind) == Some(ErrorKind::Io(BrokenPipe))
}

/// Takes a write to a closed pipe for done.
pub fn unless_closed<E: Error + 'static>(written: Result<(), E>) -> Result<(), E> {
    written.or_else(|error| if is_closed_pipe(&error) { Ok(()) } else { Err(error) })
}

/// A [`Draft`] that drops what a closed pipe does not take, so that the command's other outputs are still written.
pub struct Output(Draft);

impl Output {
    /// As [`Draft::create`].
    pub fn create(path: impl AsRef<Path>) -> Result<Output, hcv_io::Error> {
        Draft::create(path).map(Output)
    }

    /// As [`Draft::write_picture`].
    pub fn write_picture(&mut self, picture: impl Into<Picture>) -> Result<(), hcv_io::Error> {
        unless_closed(self.0.write_picture(picture))
    }

    /// As [`Draft::commit`].
    pub fn commit(self) -> Result<(), hcv_io::Error> {
        unless_closed(self.0.commit())
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        unless_closed(self.0.write_all(bytes)).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        unless_closed(self.0.flush())
    }
}

/// The message for a failure in a temporary file, which has no name of its own.
pub fn in_temporary_file(cause: impl std::fmt::Display) -> String {
    format!("cannot use a temporary file in {}, which TMPDIR sets: {cause}", std::env::temp_dir().display())
}
