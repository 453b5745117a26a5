//! The file that an encode grows beside its output, and finds again after it was killed.

use crate::Result;
use crate::files::{check_distinct, is_standard, writing};
use crate::format::{self, CodedGroup, Header, Record};
use std::fs::{self, File, TryLockError};
use std::io::{BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

pub struct Partial {
    /// Locked, and not buffered: a group is with the system as soon as it is written.
    file: File,
    pub path: PathBuf,
    output: PathBuf,
    pub groups: u64,
    pub frames: u64,
    /// It has a header, and nothing from an earlier encode that is still to be checked.
    is_resumed: bool,
}

impl Partial {
    pub fn open(output: &Path, input: Option<&Path>) -> Result<Partial> {
        let existing = fs::metadata(output).ok();
        let names_a_folder = output.to_string_lossy().ends_with(std::path::is_separator);
        if is_standard(output) || names_a_folder || existing.as_ref().is_some_and(|existing| !existing.is_file()) {
            return Err(writing(output)("an encode needs a regular file, from which it can resume"));
        }
        if existing.is_some_and(|existing| existing.permissions().readonly()) {
            return Err(writing(output)("the file is read-only"));
        }
        // A symbolic link is followed, not replaced.
        let output = if output.is_symlink() { output.canonicalize().map_err(writing(output))? } else { output.into() };
        let path = output.with_added_extension("part");
        check_distinct(input, [&*output, &*path])?;
        let file = Partial::lock(&path).map_err(writing(&path))?;
        Ok(Partial { file, path, output, groups: 0, frames: 0, is_resumed: false })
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
    pub fn resume(&mut self, header: &Header, mut is_unchanged: impl FnMut(&CodedGroup) -> Result<bool>) -> Result {
        let mut length = 0;
        self.file.rewind()?;
        if let Ok(mut earlier) = format::Reader::new(BufReader::new(&self.file))
            && earlier.header == *header
        {
            while let Ok(Some(group)) = earlier.read_group()
                && is_unchanged(&group)?
            {
                length = earlier.input.stream_position()?;
                (self.groups, self.frames) = (self.groups + 1, self.frames + u64::from(group.frames));
            }
        }
        self.file.set_len(length).and_then(|()| self.file.seek(SeekFrom::End(0))).map_err(writing(&self.path))?;
        self.is_resumed = true;
        if length == 0 { header.write(&mut self.file).map_err(writing(&self.path)) } else { Ok(()) }
    }

    pub fn append(&mut self, group: CodedGroup) -> Result {
        let frames = u64::from(group.frames);
        format::write_record(&mut self.file, &Record::Group(group)).map_err(writing(&self.path))?;
        (self.groups, self.frames) = (self.groups + 1, self.frames + frames);
        Ok(())
    }

    /// Makes it the output, and gives its size.
    pub fn commit(mut self) -> Result<u64> {
        let mut commit = || -> Result<u64> {
            format::write_record(&mut self.file, &Record::End { groups: self.groups })?;
            if let Ok(existing) = fs::metadata(&self.output) {
                self.file.set_permissions(existing.permissions())?;
            }
            self.file.sync_all()?;
            fs::rename(&self.path, &self.output)?;
            Ok(self.file.stream_position()?)
        };
        commit().map_err(writing(&self.output))
    }
}

/// With no group in it, there is nothing to resume from.
impl Drop for Partial {
    fn drop(&mut self) {
        if self.is_resumed && self.groups == 0 {
            let _ = fs::remove_file(&self.path);
        }
    }
}
