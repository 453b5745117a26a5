//! Saves a file that the user has named, whole or not at all.

use std::fs::{self, File};
use std::io::{Error, ErrorKind, Result, Write};
use std::path::Path;

/// Writes beside `path` and then renames, so that a failure leaves what was there.
pub fn write_whole(path: &Path, text: &str) -> Result<()> {
    // Renaming would replace a link, a pipe or a device itself.
    if path.exists() && !path.is_file() {
        return fs::write(path, text);
    }
    let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let permissions = path.metadata().ok().map(|existing| existing.permissions());
    if permissions.as_ref().is_some_and(fs::Permissions::readonly) {
        return Err(Error::new(ErrorKind::PermissionDenied, "the file is read-only"));
    }
    // Unlike tempfile's own files, this one gets the user's usual permissions.
    let mut draft = tempfile::Builder::new().make_in(path.parent().unwrap_or(&path), |name| File::create_new(name))?;
    permissions.map_or(Ok(()), |permissions| draft.as_file().set_permissions(permissions))?;
    draft.write_all(text.as_bytes())?;
    draft.as_file().sync_all()?;
    Ok(draft.persist(path).map(drop)?)
}
