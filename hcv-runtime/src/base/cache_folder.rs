//! Files that many processes share. Each is replaced whole, so a reader or a kill never meets half of one.

use etcetera::BaseStrategy;
use std::io::{Result, Write};
use std::path::{Path, PathBuf};

/// In one folder. Above it, the oldest quarter goes.
const MOST_FILES: usize = 4096;

/// None where the user has no home.
pub(crate) fn default_cache_dir() -> Option<PathBuf> {
    Some(etcetera::choose_base_strategy().ok()?.cache_dir().join("hcv"))
}

/// The folder that `HCV_CACHE_DIR` names, or else the default.
pub fn global_cache_dir() -> Option<PathBuf> {
    std::env::var_os("HCV_CACHE_DIR").filter(|path| !path.is_empty()).map(PathBuf::from).or_else(default_cache_dir)
}

pub(crate) fn replace(path: &Path, contents: &[u8]) -> Result<()> {
    let folder = path.parent().expect("the path is a folder and a name");
    std::fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(contents)?;
    file.persist(path)?;
    Ok(())
}

/// Keeps a folder that has grown within its bound, and gives the number of its files.
pub(crate) fn trim(folder: &Path) -> usize {
    let mut entries = Vec::from_iter(std::fs::read_dir(folder).into_iter().flatten().flatten());
    if entries.len() > MOST_FILES {
        entries.sort_by_cached_key(|entry| entry.metadata().and_then(|metadata| metadata.modified()).ok());
        // Another process may be removing the same ones.
        entries.drain(..MOST_FILES / 4).for_each(|oldest| _ = std::fs::remove_file(oldest.path()));
    }
    entries.len()
}
