//! What only Linux can do for a draft. Elsewhere `portable.rs` stands in.

use std::ffi::{CStr, CString};
use std::fs::File;
use std::io::{Error, Result};
use std::os::fd::AsRawFd;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

fn checked(status: impl Into<i64>) -> Result<()> {
    if status.into() == 0 { Ok(()) } else { Err(Error::last_os_error()) }
}

fn on_paths(paths: [&Path; 2], call: impl FnOnce(&CStr, &CStr) -> i64) -> Result<()> {
    let [first, second] = paths.map(|path| CString::new(path.as_os_str().as_encoded_bytes()));
    checked(call(&first?, &second?))
}

/// A file with no name, which vanishes with its process, and a path that leads to it. Not every file system has them.
pub fn nameless(folder: &Path, mode: u32) -> Option<(File, PathBuf)> {
    let file = File::options().read(true).write(true).custom_flags(libc::O_TMPFILE).mode(mode).open(folder).ok()?;
    let path = PathBuf::from(format!("/proc/self/fd/{}", file.as_raw_fd()));
    path.exists().then_some((file, path))
}

/// Gives a name to the file behind a path of [`nameless`].
pub fn link(path: &Path, name: &Path) -> Result<()> {
    on_paths([path, name], |path, name| {
        // SAFETY: both paths end in a zero.
        unsafe { libc::linkat(libc::AT_FDCWD, path.as_ptr(), libc::AT_FDCWD, name.as_ptr(), libc::AT_SYMLINK_FOLLOW) }
            .into()
    })
}

/// Swaps two names in one step. Not every file system can.
pub fn exchange(first: &Path, second: &Path) -> Result<()> {
    on_paths([first, second], |first, second| {
        let (here, flags) = (libc::AT_FDCWD, libc::RENAME_EXCHANGE);
        // SAFETY: these are the call's arguments, and both paths end in a zero.
        unsafe { libc::syscall(libc::SYS_renameat2, here, first.as_ptr(), here, second.as_ptr(), flags) }
    })
}

/// Has the disk start on what was written. A failure shows again when the file is synced.
pub fn start_writeback(file: &File) {
    // SAFETY: it takes no pointer.
    unsafe { libc::sync_file_range(file.as_raw_fd(), 0, 0, libc::SYNC_FILE_RANGE_WRITE) };
}

/// Waits until all below `folder` is on the disk. One call for the file system is far faster than one for each file.
pub fn sync_below(folder: &Path) -> Result<()> {
    let folder = File::open(folder)?;
    // SAFETY: it takes no pointer.
    checked(unsafe { libc::syncfs(folder.as_raw_fd()) })
}
