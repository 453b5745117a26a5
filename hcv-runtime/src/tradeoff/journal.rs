//! Every measurement, one JSON line each, appended as it is made.

use super::error::{Cause, Result};
use super::file::{self, Header};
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

/// It is locked while it is open.
pub struct Journal {
    path: PathBuf,
    file: File,
}

fn line(value: &impl Serialize) -> Result<Vec<u8>, Cause> {
    Ok((serde_json::to_string(value)? + "\n").into_bytes())
}

impl Journal {
    /// Changes nothing in a file that it refuses.
    pub fn open(path: PathBuf) -> Result<(Journal, Vec<Entry>)> {
        file::about(&path, || {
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
            // What follows the last line's end was being written at a kill.
            let whole = bytes.iter().rposition(|&byte| byte == b'\n').map_or(0, |end| end + 1);
            let mut lines = bytes[..whole].split_inclusive(|&byte| byte == b'\n');
            Header::check(lines.next().unwrap_or_default(), FORMAT)?;
            let entry = |(line, number)| {
                serde_json::from_slice(line).map_err(|cause| format!("line {number} is damaged ({cause})"))
            };
            let entries = lines.zip(2usize..).map(entry).collect::<Result<_, _>>()?;
            file.set_len(whole as u64)?;
            file.seek(SeekFrom::End(0))?;
            Ok((Journal { path: path.clone(), file }, entries))
        })
    }

    pub fn append(&mut self, entry: &Entry) -> Result<()> {
        file::about(&self.path, || Ok(self.file.write_all(&line(entry)?)?))
    }
}

impl Drop for Journal {
    /// Closing would not unlock it while a process that another thread is starting still shares the handle.
    fn drop(&mut self) {
        let _ = self.file.unlock();
    }
}
