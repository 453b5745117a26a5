//! Every measurement, one JSON line each, appended as it is made.

use crate::error::{Cause, Result};
use crate::file::{self, Header, LARGEST_FILE};
use hcv_output::{Destination, Stream};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fs::{File, TryLockError};
use std::io::{Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

const FORMAT: &str = "hcv exploration journal";

#[derive(Serialize, Deserialize)]
pub struct Entry {
    pub subject: String,
    /// A portable metric has no device.
    pub device: Option<String>,
    pub knobs: BTreeMap<String, f64>,
    pub metric: String,
    pub value: f64,
}

pub struct Journal {
    path: PathBuf,
    sink: Sink,
}

enum Sink {
    /// It is locked while it is open.
    File(File),
    /// A descriptor or a pipe is only written, since reading it could wait for ever.
    Stream(Stream),
}

fn line(value: &impl Serialize) -> Result<Vec<u8>, Cause> {
    Ok((serde_json::to_string(value)? + "\n").into_bytes())
}

/// Opens or makes the file, and locks it against other explorations.
fn open_locked(path: &Path) -> Result<File, Cause> {
    let file = File::options().read(true).write(true).create(true).truncate(false).open(path)?;
    match file.try_lock() {
        Ok(()) => Ok(file),
        Err(TryLockError::WouldBlock) => Err("another exploration is using it".into()),
        Err(TryLockError::Error(cause)) => Err(cause.into()),
    }
}

/// Reads the entries, repairs what a killed process left half written, and seeks to where the next entry goes.
fn recover(file: &mut File) -> Result<Vec<Entry>, Cause> {
    let mut bytes = file::read(file)?;
    let header = line(&Header::new(FORMAT))?;
    // A new file is empty, and so also holds a part of the header.
    if let Some(missing) = header.strip_prefix(&bytes[..]) {
        file.write_all(missing)?;
        bytes = header;
    }
    let whole = without_torn_line(&bytes);
    let entries = parse(whole)?;
    file.set_len(whole.len() as u64)?;
    file.seek(SeekFrom::End(0))?;
    if !whole.ends_with(b"\n") {
        file.write_all(b"\n")?;
    }
    Ok(entries)
}

/// A last line that has no line break and is no entry was being written when its process was killed.
fn without_torn_line(bytes: &[u8]) -> &[u8] {
    match bytes.iter().rposition(|&byte| byte == b'\n') {
        Some(end) if serde_json::from_slice::<Entry>(&bytes[end..]).is_err() => &bytes[..=end],
        _ => bytes,
    }
}

fn parse(bytes: &[u8]) -> Result<Vec<Entry>, Cause> {
    let lines = file::without_byte_order_mark(bytes).split(|&byte| byte == b'\n');
    let mut lines = lines.zip(1usize..).filter(|(line, _)| !line.trim_ascii().is_empty());
    Header::check(lines.next().unwrap_or_default().0, FORMAT)?;
    let entry = |(line, number)| {
        serde_json::from_slice(line).map_err(|cause| format!("line {number} is damaged ({cause})").into())
    };
    lines.map(entry).collect()
}

impl Journal {
    /// Gives the journal and the entries that it already has. A file that is refused is left as it was.
    pub fn open(path: PathBuf) -> Result<(Journal, Vec<Entry>)> {
        let (sink, entries) = file::with_path(&path, || {
            if let Destination::Stream(mut stream) = Destination::of(&path)? {
                stream.write_all(&line(&Header::new(FORMAT))?)?;
                return Ok((Sink::Stream(stream), Vec::new()));
            }
            let mut file = open_locked(&path)?;
            let entries = recover(&mut file)?;
            Ok((Sink::File(file), entries))
        })?;
        Ok((Journal { path, sink }, entries))
    }

    /// Refuses an entry that would make the file too large to open again.
    pub fn append(&mut self, entry: &Entry) -> Result<()> {
        file::with_path(&self.path, || {
            let line = line(entry)?;
            let file = match &mut self.sink {
                Sink::File(file) => file,
                Sink::Stream(stream) => return Ok(stream.write_all(&line).and_then(|()| stream.flush())?),
            };
            if file.stream_position()? + line.len() as u64 > LARGEST_FILE {
                return Err(format!("it has reached the limit of {} MiB", LARGEST_FILE >> 20).into());
            }
            Ok(file.write_all(&line)?)
        })
    }
}

impl Drop for Journal {
    /// Closing the file is not enough to unlock it: a child process that another thread is starting shares the handle
    /// for a moment.
    fn drop(&mut self) {
        if let Sink::File(file) = &self.sink {
            let _ = file.unlock();
        }
    }
}
