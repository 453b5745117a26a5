//! Saves a file that the user has named, whole or not at all.

use std::fs::{self, File};
use std::io::{BufWriter, Error, ErrorKind, Result, Write};
use std::path::{Path, PathBuf};
use tempfile::TempPath;

/// Is written beside its path and then renamed, so that a failure leaves what was there.
#[derive(Debug)]
pub struct WholeFile {
    file: BufWriter<File>,
    /// The temporary name, and the one that it replaces.
    rename: Option<(TempPath, PathBuf)>,
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// The same for every spelling of a path, whether or not the file exists yet.
pub fn resolved(path: &Path) -> Result<PathBuf> {
    path.canonicalize().or_else(|absent| match path.file_name() {
        Some(name) => Ok(folder_of(path).canonicalize()?.join(name)),
        None => Err(absent),
    })
}

impl WholeFile {
    /// Follows a link, and keeps the permissions of the file that it replaces.
    pub fn create(path: &Path) -> Result<WholeFile> {
        let existing = fs::metadata(path).ok();
        // Renaming would replace a pipe or a device itself.
        if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
            return Ok(WholeFile { file: BufWriter::new(File::options().write(true).open(path)?), rename: None });
        }
        let permissions = existing.map(|existing| existing.permissions());
        if permissions.as_ref().is_some_and(fs::Permissions::readonly) {
            return Err(Error::new(ErrorKind::PermissionDenied, "the file is read-only"));
        }
        let target = resolved(path)?;
        // tempfile's own files are readable by their owner alone.
        let draft = tempfile::Builder::new().prefix(".hcv-").make_in(folder_of(&target), |name| File::create_new(name));
        let (file, name) = draft?.into_parts();
        if let Some(permissions) = permissions {
            file.set_permissions(permissions)?;
        }
        Ok(WholeFile { file: BufWriter::new(file), rename: Some((name, target)) })
    }

    /// Puts the file on the disk, and then gives it its name.
    pub fn commit(self) -> Result<()> {
        let file = self.file.into_inner()?;
        let Some((name, target)) = self.rename else { return Ok(()) };
        file.sync_all()?;
        Ok(name.persist(target)?)
    }
}

impl Write for WholeFile {
    fn write(&mut self, bytes: &[u8]) -> Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> Result<()> {
        self.file.flush()
    }
}

/// A [`WholeFile`] in one call.
pub fn write_whole(path: &Path, text: &str) -> Result<()> {
    let mut file = WholeFile::create(path)?;
    file.write_all(text.as_bytes())?;
    file.commit()
}
