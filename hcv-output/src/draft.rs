//! A temporary file that becomes its target once it is complete.

use crate::attributes::copy_attributes;
use crate::destination::folder_of;
use crate::replace::{HalfWritten, put_in_place};
use crate::system;
use std::fs::{self, File, Metadata};
use std::io::{BufWriter, Error, ErrorKind, Result, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use tempfile::{Builder, TempPath};

pub(crate) const PREFIX: &str = ".hcv-";
/// After this many bytes the disk is told to start, so that it works while the rest is computed.
const WRITEBACK_BYTES: usize = 8 << 20;

/// The new content of a regular file. If it is dropped before [`commit`](Draft::commit), the file stays as it was.
#[derive(Debug)]
pub struct Draft {
    file: BufWriter<File>,
    name: Name,
    pub(crate) folder: PathBuf,
    target: PathBuf,
    since_writeback: usize,
}

#[derive(Debug)]
enum Name {
    /// The file is in no folder yet, so a killed process leaves nothing. This path leads to it through its descriptor.
    None(PathBuf),
    Hidden(TempPath),
}

impl Draft {
    /// Starts a draft for the path in a [`Destination::File`](crate::Destination::File).
    pub fn create(target: PathBuf) -> Result<Draft> {
        match fs::metadata(&target) {
            Ok(existing) => Draft::for_existing_file(&target, &existing),
            Err(_) => Draft::in_folder(folder_of(&target), &target, false),
        }
    }

    /// Only its owner can read a private draft. Any other gets the usual permissions.
    fn in_folder(folder: &Path, target: &Path, is_private: bool) -> Result<Draft> {
        let hidden = || match is_private {
            true => Builder::new().prefix(PREFIX).tempfile_in(folder),
            false => Builder::new().prefix(PREFIX).make_in(folder, |name| File::create_new(name)),
        };
        let (file, name) = match system::nameless(folder, if is_private { 0o600 } else { 0o666 }) {
            Some((file, path)) => (file, Name::None(path)),
            None => hidden().map(|file| file.into_parts()).map(|(file, name)| (file, Name::Hidden(name)))?,
        };
        Ok(Draft { file: BufWriter::new(file), name, folder: folder.into(), target: target.into(), since_writeback: 0 })
    }

    fn for_existing_file(target: &Path, existing: &Metadata) -> Result<Draft> {
        if existing.permissions().readonly() {
            return Err(Error::new(ErrorKind::PermissionDenied, "the file is read-only"));
        }
        let (draft, is_beside) = match Draft::in_folder(folder_of(target), target, true) {
            // A file can be writable in a folder that is not.
            Err(cause) if matches!(cause.kind(), ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem) => {
                (Draft::in_folder(&tempfile::env::temp_dir(), target, true)?, false)
            }
            draft => (draft?, true),
        };
        let path: &Path = match &draft.name {
            Name::None(path) => path,
            Name::Hidden(path) => path,
        };
        if !is_beside || !copy_attributes(draft.file.get_ref(), path, target, existing) {
            // The draft will have to be copied into the target. If that is not allowed, say so before the work is done.
            File::options().write(true).open(target)?;
        }
        Ok(draft)
    }

    /// Puts the content in place, and gives the target, open for writing.
    pub fn commit(self) -> Result<File> {
        let file = self.file.into_inner()?;
        let mut name = match self.name {
            Name::Hidden(name) => name,
            Name::None(path) => {
                // The long wait comes first, while a kill still leaves nothing.
                file.sync_data()?;
                Builder::new().prefix(PREFIX).make_in(&self.folder, |name| system::link(&path, name))?.into_temp_path()
            }
        };
        let placed = put_in_place(&file, &name, &self.target);
        // After a success the draft is already gone, and beside a half-written target it is the only whole copy.
        let is_half_written = |error: &Error| error.get_ref().is_some_and(|cause| cause.is::<HalfWritten>());
        name.disable_cleanup(placed.as_ref().err().is_none_or(is_half_written));
        placed
    }
}

impl Write for Draft {
    fn write(&mut self, bytes: &[u8]) -> Result<usize> {
        if self.since_writeback >= WRITEBACK_BYTES {
            system::start_writeback(self.file.get_ref());
            self.since_writeback = 0;
        }
        self.file.write(bytes).inspect(|written| self.since_writeback += written)
    }

    fn flush(&mut self) -> Result<()> {
        self.file.flush()
    }
}

impl Seek for Draft {
    fn seek(&mut self, place: SeekFrom) -> Result<u64> {
        self.file.seek(place)
    }
}
