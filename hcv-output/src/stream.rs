//! An output that cannot take back what it was given.

use super::descriptor::duplicate;
use std::fs::File;
use std::io::{ErrorKind, Result, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

/// Above this, bytes are passed on without waiting for a flush.
const MOST_HELD: usize = 64 << 20;
/// How long a full pipe that does not block is left to its reader.
const PAUSE: Duration = Duration::from_millis(1);

/// It holds bytes back until a flush, so that work that fails before then adds nothing to a file that is appended to.
#[derive(Debug)]
pub struct Stream {
    end: End,
    held: Vec<u8>,
}

#[derive(Debug)]
enum End {
    Open(File),
    /// Opening a named pipe waits for its reader, who may be reading another output first.
    Unopened(PathBuf),
}

impl Stream {
    pub(super) fn through(file: File) -> Stream {
        Stream { end: End::Open(file), held: Vec::new() }
    }

    pub(super) fn at(path: &Path) -> Stream {
        Stream { end: End::Unopened(path.into()), held: Vec::new() }
    }

    /// The process's own.
    pub fn standard_output() -> Result<Stream> {
        duplicate(std::io::stdout()).map(Stream::through)
    }
}

impl End {
    fn send(&mut self, bytes: &[u8]) -> Result<()> {
        match self {
            End::Open(file) => write_patiently(file, bytes),
            End::Unopened(path) => {
                // A regular file gets here as another process's descriptor, and keeps what that has written.
                *self = End::Open(File::options().write(true).append(path.is_file()).open(path)?);
                self.send(bytes)
            }
        }
    }
}

/// As `write_all`, also for a descriptor that another program has set not to block.
pub(super) fn write_patiently(output: &mut impl Write, mut bytes: &[u8]) -> Result<()> {
    while !bytes.is_empty() {
        match output.write(bytes) {
            Ok(0) => return Err(ErrorKind::WriteZero.into()),
            Ok(written) => bytes = &bytes[written..],
            Err(cause) if cause.kind() == ErrorKind::WouldBlock => std::thread::sleep(PAUSE),
            Err(cause) if cause.kind() == ErrorKind::Interrupted => {}
            Err(cause) => return Err(cause),
        }
    }
    Ok(())
}

impl Write for Stream {
    fn write(&mut self, bytes: &[u8]) -> Result<usize> {
        if self.held.len() + bytes.len() <= MOST_HELD && self.held.try_reserve(bytes.len()).is_ok() {
            self.held.extend_from_slice(bytes);
        } else {
            self.flush()?;
            self.end.send(bytes)?;
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> Result<()> {
        let sent = self.end.send(&self.held);
        self.held.clear();
        sent
    }
}
