//! An output that cannot take back what it was given.

use crate::descriptor::duplicate;
use std::fs::File;
use std::io::{ErrorKind, Result, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

/// Beyond this many, bytes are passed on without waiting for a flush.
const MOST_BUFFERED: usize = 64 << 20;
/// How long to wait before writing again to a full pipe that does not block.
const PAUSE: Duration = Duration::from_millis(1);

/// An open descriptor, a pipe or a device.
///
/// It buffers up to 64 MiB until a flush, so that work which fails before then adds nothing to a file that is appended to.
#[derive(Debug)]
pub struct Stream {
    target: Target,
    buffer: Vec<u8>,
}

#[derive(Debug)]
enum Target {
    Open(File),
    /// It is opened at the first write. Opening a named pipe waits for its reader, who may read another output first.
    Unopened(PathBuf),
}

impl Stream {
    pub(crate) fn through(file: File) -> Stream {
        Stream { target: Target::Open(file), buffer: Vec::new() }
    }

    pub(crate) fn at(path: &Path) -> Stream {
        Stream { target: Target::Unopened(path.into()), buffer: Vec::new() }
    }

    /// Writes through the standard output of this process.
    pub fn standard_output() -> Result<Stream> {
        duplicate(std::io::stdout()).map(Stream::through)
    }
}

impl Target {
    fn send(&mut self, bytes: &[u8]) -> Result<()> {
        match self {
            Target::Open(file) => write_all_retrying(file, bytes),
            Target::Unopened(path) => {
                // A regular file gets here as another process's descriptor, and keeps what that has written.
                *self = Target::Open(File::options().write(true).append(path.is_file()).open(path)?);
                self.send(bytes)
            }
        }
    }
}

/// Like `write_all`, but it also works on a descriptor that another program has set not to block.
pub(crate) fn write_all_retrying(output: &mut impl Write, mut bytes: &[u8]) -> Result<()> {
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
        if self.buffer.len() + bytes.len() <= MOST_BUFFERED && self.buffer.try_reserve(bytes.len()).is_ok() {
            self.buffer.extend_from_slice(bytes);
        } else {
            self.flush()?;
            self.target.send(bytes)?;
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> Result<()> {
        let sent = self.target.send(&self.buffer);
        self.buffer.clear();
        sent
    }
}
