//! Saves a folder that the user has named, whole or not at all.

use crate::destination::{MOST_LINKS, folder_of};
use crate::distinct::identity;
use crate::draft::PREFIX;
use crate::system;
use std::ffi::OsString;
use std::fs::{self, File, TryLockError};
use std::io::{Error, ErrorKind, Result};
use std::path::{Path, PathBuf};

const LOCK: &str = "lock";
/// The new content, and after the commit what it has replaced.
const NEW: &str = "new";
/// The old content, between two renames, on a file system that cannot swap two names.
const OLD: &str = "old";

/// Says why a folder that is not empty may not be replaced.
pub type Guard = fn(&Path) -> Result<()>;

/// A folder is filled beside its path and then put in place, so that a failure leaves what was there.
///
/// The draft lies in a hidden folder whose name follows from the target's. A killed process leaves that behind, and the
/// next draft for the same target removes it. A lock, which ends with its process, tells it from one that is in use.
#[derive(Debug)]
pub struct WholeFolder {
    hidden: PathBuf,
    target: PathBuf,
    guard: Guard,
    _lock: File,
}

impl WholeFolder {
    /// Starts the folder. A symbolic link is followed, and is never replaced itself.
    pub fn create(path: &Path, guard: Guard) -> Result<WholeFolder> {
        let (folder, name) = resolve(path)?;
        let hidden = folder.join(OsString::from_iter([PREFIX.as_ref(), &*name, ".draft".as_ref()]));
        let draft = WholeFolder { _lock: lock(&hidden)?, hidden, target: folder.join(name), guard };
        let hidden = draft.hidden.display();
        draft
            .clear()
            .map_err(|cause| Error::new(cause.kind(), format!("cannot remove the old draft {hidden}: {cause}")))?;
        draft.existing()?;
        fs::create_dir(draft.path())?;
        Ok(draft)
    }

    /// Where the content goes.
    pub fn path(&self) -> PathBuf {
        self.hidden.join(NEW)
    }

    /// Puts the content on the disk, and then gives it its name.
    pub fn commit(self) -> Result<()> {
        let (new, old) = (self.path(), self.hidden.join(OLD));
        system::sync_below(&new)?;
        // The work may have taken hours, so the guard is asked again.
        let Some(existing) = self.existing()? else { return fs::rename(&new, &self.target) };
        fs::set_permissions(&new, existing.permissions())?;
        if system::exchange(&new, &self.target).is_err() {
            fs::rename(&self.target, &old)?;
            fs::rename(&new, &self.target)?;
        }
        Ok(())
    }

    /// What the commit would replace.
    fn existing(&self) -> Result<Option<fs::Metadata>> {
        let existing = match fs::symlink_metadata(&self.target) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(None),
            existing => existing?,
        };
        if !existing.is_dir() {
            return Err(Error::new(ErrorKind::NotADirectory, "the output is a folder, and this is something else"));
        } else if existing.permissions().readonly() {
            return Err(Error::new(ErrorKind::PermissionDenied, "the folder is read-only"));
        } else if self.target.read_dir()?.next().is_some() {
            (self.guard)(&self.target)?;
        }
        Ok(Some(existing))
    }

    /// Undoes or finishes a commit that stopped halfway, and removes the content that has no use.
    fn clear(&self) -> Result<()> {
        let (new, old) = (self.path(), self.hidden.join(OLD));
        if old.exists() {
            // It loses this name before any of its files, so that half of it can never be put back.
            fs::rename(&old, if new.exists() { &self.target } else { &new })?;
        }
        if new.exists() { fs::remove_dir_all(new) } else { Ok(()) }
    }
}

impl Drop for WholeFolder {
    fn drop(&mut self) {
        // What cannot be removed now is left to the next draft.
        let _ =
            self.clear().and_then(|()| fs::remove_file(self.hidden.join(LOCK))).map(|()| fs::remove_dir(&self.hidden));
    }
}

/// The folder and the name at the end of the path's links.
fn resolve(path: &Path) -> Result<(PathBuf, OsString)> {
    // The system is asked first, since it refuses to follow some links that can be read.
    path.try_exists()?;
    let mut step = path.to_owned();
    for _ in 0..=MOST_LINKS {
        let name = step.file_name().ok_or_else(|| Error::other("it does not end in a name"))?.to_owned();
        let folder = folder_of(&step).canonicalize()?;
        match folder.join(&name).read_link() {
            Ok(next) => step = folder.join(next),
            Err(_) => return Ok((folder, name)),
        }
    }
    Err(Error::other("its links form a ring"))
}

/// Makes the hidden folder, or takes over the one that a killed process has left.
fn lock(hidden: &Path) -> Result<File> {
    let is_new = match fs::create_dir(hidden) {
        Err(cause) if cause.kind() == ErrorKind::AlreadyExists && hidden.is_dir() && !hidden.is_symlink() => false,
        made => made.map(|()| true)?,
    };
    let path = hidden.join(LOCK);
    let file = File::options().create(true).append(true).open(&path)?;
    // An owner that has just finished has removed the file that was opened here.
    let is_current = || Ok::<_, Error>(identity(&file.metadata()?) == identity(&path.metadata()?));
    let busy = |cause: String| Err(Error::new(ErrorKind::ResourceBusy, cause));
    match file.try_lock() {
        Ok(()) if is_current().unwrap_or(false) => Ok(file),
        Ok(()) | Err(TryLockError::WouldBlock) => busy("it is already being written".into()),
        // Some file systems of clusters have no locks.
        Err(TryLockError::Error(_)) if is_new => Ok(file),
        Err(TryLockError::Error(_)) => busy(format!("it may be being written; if not, remove {}", hidden.display())),
    }
}
