//! Every measurement, one JSON line each, appended as it is made.

use super::error::{Cause, Result};
use super::file::{self, Header, LARGEST_FILE};
use hcv_output::{Destination, Stream};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fs::{File, TryLockError};
use std::io::{Seek, SeekFrom, Write};
use std::path::PathBuf;

const FORMAT: &str = "hcv exploration journal";

#[derive(Serialize, Deserialize)]
pub struct Entry {
    pub subject: String,
    /// None for a portable metric.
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

impl Journal {
    /// Changes nothing in a file that it refuses.
    pub fn open(path: PathBuf) -> Result<(Journal, Vec<Entry>)> {
        file::about(&path, || {
            if let Destination::Stream(mut stream) = Destination::of(&path)? {
                stream.write_all(&line(&Header::new(FORMAT))?)?;
                return Ok((Journal { path: path.clone(), sink: Sink::Stream(stream) }, Vec::new()));
            }
            let mut file = File::options().read(true).write(true).create(true).truncate(false).open(&path)?;
            file.try_lock().map_err(|failure| match failure {
                TryLockError::WouldBlock => "another exploration is using it".into(),
                TryLockError::Error(cause) => Cause::from(cause),
            })?;
            let (mut bytes, header) = (file::read(&file)?, line(&Header::new(FORMAT))?);
            if let Some(missing) = header.strip_prefix(&bytes[..]) {
                file.write_all(missing)?;
                bytes = header;
            }
            // A last line that has no end and is no entry was being written at a kill.
            if let Some(end) = bytes.iter().rposition(|&byte| byte == b'\n')
                && serde_json::from_slice::<Entry>(&bytes[end..]).is_err()
            {
                bytes.truncate(end + 1);
            }
            let lines = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes).split(|&byte| byte == b'\n');
            let mut lines = lines.zip(1usize..).filter(|(line, _)| !line.trim_ascii().is_empty());
            Header::check(lines.next().unwrap_or_default().0, FORMAT)?;
            let entry = |(line, number)| {
                serde_json::from_slice(line).map_err(|cause| format!("line {number} is damaged ({cause})"))
            };
            let entries = lines.map(entry).collect::<Result<_, _>>()?;
            file.set_len(bytes.len() as u64)?;
            file.seek(SeekFrom::End(0))?;
            if !bytes.ends_with(b"\n") {
                file.write_all(b"\n")?;
            }
            Ok((Journal { path: path.clone(), sink: Sink::File(file) }, entries))
        })
    }

    /// Never lets the file grow too large to open.
    pub fn append(&mut self, entry: &Entry) -> Result<()> {
        file::about(&self.path, || {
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
    /// Closing would not unlock it while a process that another thread is starting still shares the handle.
    fn drop(&mut self) {
        if let Sink::File(file) = &self.sink {
            let _ = file.unlock();
        }
    }
}
