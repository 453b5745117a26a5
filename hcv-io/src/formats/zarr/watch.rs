//! Notices when a store changes while it is open.
//!
//! A store may have millions of chunks, so they are not listed when it is opened. Instead, whatever a read touches must
//! not have changed since.

use crate::error::{Error, Result, error};
use std::fs::{self, Metadata};
use std::io::ErrorKind::NotFound;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

/// A file's times come from a clock that can lag by this much.
const TICK: Duration = Duration::from_millis(10);

pub struct Watch {
    pub root: PathBuf,
    opened: SystemTime,
}

/// Unlike the time of modification, it cannot be set, and a rename moves it too.
#[cfg(unix)]
pub fn last_change(file: &Metadata) -> Result<SystemTime> {
    use std::os::unix::fs::MetadataExt;
    Ok(SystemTime::UNIX_EPOCH + Duration::new(file.ctime().max(0) as u64, file.ctime_nsec() as u32))
}

#[cfg(not(unix))]
pub fn last_change(file: &Metadata) -> Result<SystemTime> {
    Ok(file.modified()?)
}

pub fn changed() -> Error {
    error!(Changed, "it has changed since the store was opened")
}

impl Watch {
    pub fn new(root: &Path) -> Result<Watch> {
        let watch = Watch { root: root.canonicalize()?, opened: SystemTime::now() };
        // From here on, every change gets a later time than `opened`.
        std::thread::sleep(TICK);
        Ok(watch)
    }

    /// Gives what is at the path, if anything. It is an error if that was written, replaced or removed while open.
    pub fn unchanged(&self, path: &Path) -> Result<Option<Metadata>> {
        // A removal shows in the nearest folder that is left.
        for step in path.ancestors() {
            match fs::metadata(step) {
                Ok(found) if last_change(&found)? > self.opened => return Err(changed()),
                Ok(found) => return Ok((step == path).then_some(found)),
                Err(cause) if cause.kind() != NotFound => return Err(cause.into()),
                Err(_) if step.is_symlink() => return Err(error!(Invalid, "it is a link that leads nowhere")),
                Err(_) if step == self.root => break,
                Err(_) => {}
            }
        }
        Err(changed())
    }
}
