//! What the stored formats share.

use crate::error::{Cause, Error, Result};
use serde::{Deserialize, Serialize};
use std::fs::File;
use std::io::Read;
use std::path::Path;

const VERSION: u32 = 1;
pub const LARGEST_FILE: u64 = 64 << 20;

/// The fields that every version of a format has.
#[derive(Serialize, Deserialize)]
pub struct Header {
    format: String,
    version: u32,
}

impl Header {
    pub fn new(format: &str) -> Header {
        Header { format: format.into(), version: VERSION }
    }

    pub fn check(json: &[u8], expected: &str) -> Result<(), Cause> {
        let Header { format, version } = serde_json::from_slice(json)
            .map_err(|cause| format!("it is damaged, or not in the format {expected:?} ({cause})"))?;
        if format != expected {
            return Err(format!("its format is {format:?}, not {expected:?}").into());
        }
        if version != VERSION {
            return Err(format!("it has version {version}, and this release of hcv reads version {VERSION}").into());
        }
        Ok(())
    }
}

/// Names `path` in any error from `work`.
pub fn with_path<T>(path: &Path, work: impl FnOnce() -> Result<T, Cause>) -> Result<T> {
    work().map_err(|cause| Error::File { path: path.into(), cause })
}

/// Some editors put this mark at the start of a file.
pub fn without_byte_order_mark(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes)
}

/// Reads a whole file, unless it is too large.
pub fn read(file: &File) -> Result<Vec<u8>, Cause> {
    let mut bytes = Vec::new();
    if file.take(LARGEST_FILE + 1).read_to_end(&mut bytes)? as u64 > LARGEST_FILE {
        return Err(format!("it is over the limit of {} MiB", LARGEST_FILE >> 20).into());
    }
    Ok(bytes)
}
