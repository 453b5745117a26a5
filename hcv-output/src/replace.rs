//! Gives a finished draft's content to its target.

use crate::attributes::copy_attributes;
use std::fs::{self, File};
use std::io::{self, Error, Read, Result, Seek, SeekFrom};
use std::path::{Path, PathBuf};

/// The target has lost its old content, so the draft must stay.
#[derive(Debug, thiserror::Error)]
#[error("{cause}; it is half written, and its new content is in {}", draft.display())]
pub(crate) struct HalfWritten {
    cause: Error,
    draft: PathBuf,
}

/// Renames `draft`, whose path is `name`. Where that would lose the target's owner, attributes or other names, or is
/// not allowed, it is copied into the target and then removed. Gives the target, open for writing.
pub fn put_in_place(draft: &File, name: &Path, target: &Path) -> Result<File> {
    let existing = fs::metadata(target).ok();
    let can_rename = existing.as_ref().is_none_or(|existing| copy_attributes(draft, name, target, existing));
    draft.sync_all()?;
    if can_rename {
        match fs::rename(name, target) {
            Ok(()) => return draft.try_clone(),
            Err(cause) if existing.is_none() => return Err(cause),
            // A file that is mounted by itself, as in a container, can only be written.
            Err(_) => {}
        }
    }
    let file = overwrite(draft, name, target)?;
    // The output is whole even if its draft cannot be removed.
    let _ = fs::remove_file(name);
    Ok(file)
}

/// Copies the draft into the target, which stays the same file.
fn overwrite(draft: &File, name: &Path, target: &Path) -> Result<File> {
    let file = File::options().write(true).open(target)?;
    let old_length = file.metadata()?.len();
    let new_length = draft.metadata()?.len();
    let overlap = old_length.min(new_length);
    // The part that needs new room goes first, so that a full disk leaves the old content.
    if let Err(cause) = copy(draft, &file, overlap, new_length) {
        file.set_len(old_length)?;
        return Err(cause);
    }
    copy(draft, &file, 0, overlap)
        .and_then(|()| file.set_len(new_length))
        .and_then(|()| file.sync_all())
        .map_err(|cause| Error::new(cause.kind(), HalfWritten { cause, draft: name.into() }))?;
    Ok(file)
}

/// Copies a range of bytes and waits for the disk, since some file systems say only then that they are full.
fn copy(mut from: &File, mut to: &File, start: u64, end: u64) -> Result<()> {
    from.seek(SeekFrom::Start(start))?;
    to.seek(SeekFrom::Start(start))?;
    io::copy(&mut from.take(end - start), &mut to)?;
    to.sync_data()
}
