//! Tells whether a file is still what it was when it was opened.

use crate::error::{Error, Result, error};
use std::fs::{File, Metadata};
#[cfg(unix)]
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// The longest step of the clock by which Linux dates files, and a little more.
const TICK: Duration = Duration::from_millis(11);

pub struct Stamp {
    /// It is absolute, since the program may change its folder.
    path: PathBuf,
    metadata: Metadata,
}

fn changed() -> Error {
    error!(Changed, "the file has changed since it was opened")
}

impl Stamp {
    pub fn new(path: &Path, metadata: Metadata) -> Result<Stamp> {
        Ok(Stamp { path: std::path::absolute(path)?, metadata })
    }

    pub fn len(&self) -> usize {
        self.metadata.len() as usize
    }

    /// A second write within the tick of the last would leave the file's times as they are, so this waits that out.
    pub fn settle(&self) {
        if let Some(age) = self.metadata.modified().ok().and_then(|time| time.elapsed().ok()) {
            std::thread::sleep(TICK.saturating_sub(age));
        }
    }

    pub fn reopen(&self) -> Result<File> {
        // What has the name now may be a pipe, and opening that would wait.
        if !self.is_same_file(&self.path.metadata()?) {
            return Err(changed());
        }
        Ok(File::open(&self.path)?)
    }

    /// A write dates the file before it touches the content, so a check after a read covers all of that read.
    pub fn check(&self, file: &File) -> Result {
        let now = file.metadata()?;
        let looks_same = now.len() == self.metadata.len() && now.modified().ok() == self.metadata.modified().ok();
        if looks_same && self.is_same_file(&now) && !self.is_backdated(&now) { Ok(()) } else { Err(changed()) }
    }

    #[cfg(unix)]
    fn is_same_file(&self, other: &Metadata) -> bool {
        (other.dev(), other.ino()) == (self.metadata.dev(), self.metadata.ino())
    }

    /// A writer can set the time of modification back, but not that of the last change. A link, a removal and a
    /// rename move that too, and leave the content alone.
    #[cfg(unix)]
    fn is_backdated(&self, now: &Metadata) -> bool {
        (now.ctime(), now.ctime_nsec()) != (self.metadata.ctime(), self.metadata.ctime_nsec())
            && now.nlink() == self.metadata.nlink()
            && self.path.metadata().is_ok_and(|named| self.is_same_file(&named))
    }

    #[cfg(not(unix))]
    fn is_same_file(&self, other: &Metadata) -> bool {
        other.created().ok() == self.metadata.created().ok()
    }

    #[cfg(not(unix))]
    fn is_backdated(&self, _: &Metadata) -> bool {
        false
    }
}
