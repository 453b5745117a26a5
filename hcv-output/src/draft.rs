//! A temporary file that becomes its target once it is complete.

use crate::attributes::copy_attributes;
use crate::destination::folder_of;
use crate::replace::{HalfWritten, put_in_place};
use std::fs::{self, File, Metadata};
use std::io::{BufWriter, Error, ErrorKind, Result};
use std::path::{Path, PathBuf};
use tempfile::{Builder, NamedTempFile, TempPath};

const PREFIX: &str = ".hcv-";

/// The new content of a regular file. If it is dropped before [`commit`](Draft::commit), the file stays as it was.
#[derive(Debug)]
pub struct Draft {
    /// Where the new content goes.
    pub file: BufWriter<File>,
    pub(crate) name: TempPath,
    target: PathBuf,
}

impl Draft {
    /// Starts a draft for the path in a [`Destination::File`](crate::Destination::File).
    pub fn create(target: PathBuf) -> Result<Draft> {
        let temporary = match fs::metadata(&target) {
            Ok(existing) => for_existing_file(&target, &existing)?,
            Err(_) => for_new_file(&target)?,
        };
        let (file, name) = temporary.into_parts();
        Ok(Draft { file: BufWriter::new(file), name, target })
    }

    /// Puts the content in place, and gives the target, open for writing.
    pub fn commit(mut self) -> Result<File> {
        let placed = put_in_place(&self.file.into_inner()?, &self.name, &self.target);
        // After a success the draft is already gone, and beside a half-written target it is the only whole copy.
        let is_half_written = |error: &Error| error.get_ref().is_some_and(|cause| cause.is::<HalfWritten>());
        self.name.disable_cleanup(placed.as_ref().err().is_none_or(is_half_written));
        placed
    }
}

fn for_new_file(target: &Path) -> Result<NamedTempFile> {
    // A new file gets the usual permissions, whereas tempfile's own files are readable by their owner alone.
    Builder::new().prefix(PREFIX).make_in(folder_of(target), |name| File::create_new(name))
}

fn for_existing_file(target: &Path, existing: &Metadata) -> Result<NamedTempFile> {
    if existing.permissions().readonly() {
        return Err(Error::new(ErrorKind::PermissionDenied, "the file is read-only"));
    }
    let (draft, is_beside) = match Builder::new().prefix(PREFIX).tempfile_in(folder_of(target)) {
        // A file can be writable in a folder that is not.
        Err(cause) if matches!(cause.kind(), ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem) => {
            (Builder::new().prefix(PREFIX).tempfile()?, false)
        }
        draft => (draft?, true),
    };
    if !is_beside || !copy_attributes(draft.as_file(), draft.path(), target, existing) {
        // The draft will have to be copied into the target. If that is not allowed, say so before the work is done.
        File::options().write(true).open(target)?;
    }
    Ok(draft)
}
