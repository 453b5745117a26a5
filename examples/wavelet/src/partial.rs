//! The file that an encode grows beside its output, and finds again after it was killed.

use crate::Result;
use crate::archive::Written;
use crate::files::writing;
use crate::format::{self, CodedGroup, Header};
use hcv_io::Draft;
use hcv_output::{Destination, put_in_place};
use std::fs::{self, File, TryLockError};
use std::io::{BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

pub struct Partial {
    /// Locked, and not buffered: a group is with the system as soon as it is written.
    pub file: File,
    pub path: PathBuf,
    output: PathBuf,
    /// Up to this length it has no group. None while it may hold those of an earlier encode, which are still unchecked.
    header_length: Option<u64>,
}

/// The file at the end of the path's links, since no link may be replaced.
fn followed(path: &Path) -> Result<PathBuf> {
    match Destination::of(path) {
        Ok(Destination::File(target)) => Ok(if path.is_symlink() { target } else { path.into() }),
        Ok(Destination::Stream(_)) => Err(writing(path)("an encode can resume only from a regular file")),
        Err(cause) if cause.kind() == std::io::ErrorKind::IsADirectory => {
            Err(writing(path)("it names a folder, and an encode needs a regular file, a pipe or a descriptor"))
        }
        Err(cause) => Err(writing(path)(cause)),
    }
}

impl Partial {
    /// Where the encode to `output` grows.
    pub fn path_for(output: &Path) -> Result<PathBuf> {
        Ok(followed(output)?.with_added_extension("part"))
    }

    pub fn open(output: &Path) -> Result<Partial> {
        let path = followed(&Partial::path_for(output)?)?;
        // An output that cannot be replaced is refused before the work.
        drop(Draft::create(output)?);
        let file = Partial::lock(&path).map_err(writing(&path))?;
        Ok(Partial { file, path, output: followed(output)?, header_length: None })
    }

    fn lock(path: &Path) -> Result<File> {
        let file = File::options().read(true).write(true).create(true).truncate(false).open(path)?;
        // Some shared file systems have no locks, which must not stop an encode.
        if let Err(TryLockError::WouldBlock) = file.try_lock() {
            return Err("another encode is writing it".into());
        }
        let mut start = Vec::new();
        (&file).take(format::START.len() as u64).read_to_end(&mut start)?;
        if format::START.starts_with(&start) {
            return Ok(file);
        }
        let author = if start.starts_with(format::SIGNATURE) { "another version's" } else { "no" };
        Err(format!("{author} encode left it; move it away").into())
    }

    /// Keeps the whole groups of an earlier encode with this header, as long as `is_unchanged` holds for them.
    pub fn resume(
        &mut self,
        header: &Header,
        mut is_unchanged: impl FnMut(&CodedGroup) -> Result<bool>,
    ) -> Result<Written> {
        let mut kept = Written::default();
        self.file.rewind()?;
        if let Ok(mut earlier) = format::Reader::new(BufReader::new(&self.file))
            && earlier.header == *header
        {
            while let Ok(Some(group)) = earlier.read_group()
                && is_unchanged(&group)?
            {
                kept.bytes = earlier.input.stream_position()?;
                kept.groups += 1;
                kept.frames += u64::from(group.frames);
            }
        }
        self.file.set_len(kept.bytes).and_then(|()| self.file.seek(SeekFrom::End(0))).map_err(writing(&self.path))?;
        let mut start = Vec::new();
        header.write(&mut start)?;
        self.header_length = Some(start.len() as u64);
        Ok(kept)
    }

    /// Makes it the output. If that fails, it stays for the next encode.
    pub fn commit(self) -> Result {
        put_in_place(&self.file, &self.path, &self.output).map(drop).map_err(writing(&self.output))
    }
}

/// With no group in it, there is nothing to resume from.
impl Drop for Partial {
    fn drop(&mut self) {
        if self.file.metadata().is_ok_and(|file| Some(file.len()) <= self.header_length) {
            let _ = fs::remove_file(&self.path);
        }
    }
}
