//! Stands in for `linux.rs` on other systems.

use std::fs::File;
use std::io::{ErrorKind, Result};
use std::path::{Path, PathBuf};

pub fn nameless(_: &Path, _: u32) -> Option<(File, PathBuf)> {
    None
}

pub fn link(_: &Path, _: &Path) -> Result<()> {
    Err(ErrorKind::Unsupported.into())
}

pub fn exchange(_: &Path, _: &Path) -> Result<()> {
    Err(ErrorKind::Unsupported.into())
}

pub fn start_writeback(_: &File) {}

pub fn sync_below(folder: &Path) -> Result<()> {
    crate::files_below(folder).iter().try_for_each(|path| File::options().write(true).open(path)?.sync_all())
}
