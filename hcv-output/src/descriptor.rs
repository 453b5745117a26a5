//! Paths that name an open descriptor, such as `/proc/self/fd/1`.
//!
//! Opening such a path again would lose the descriptor's offset and its append mode, and fails for a socket.

use crate::stream::Stream;
use std::fs::File;
use std::io::{Error, Result};
use std::path::Path;

#[derive(Debug, thiserror::Error)]
#[error("descriptor {0} is not open for writing")]
#[cfg_attr(not(unix), allow(dead_code))]
struct Unusable(String);

/// Whether the error is that of a descriptor that cannot be written.
pub fn is_unusable(error: &Error) -> bool {
    error.get_ref().is_some_and(|cause| cause.is::<Unusable>())
}

/// Another handle on a standard stream, which shares its offset.
#[cfg(unix)]
pub fn duplicate(stream: impl std::os::fd::AsFd) -> Result<File> {
    Ok(stream.as_fd().try_clone_to_owned()?.into())
}

#[cfg(windows)]
pub fn duplicate(stream: impl std::os::windows::io::AsHandle) -> Result<File> {
    Ok(stream.as_handle().try_clone_to_owned()?.into())
}

/// Gives a stream if `path` names a descriptor. The caller must have resolved the links among its folders.
#[cfg(unix)]
pub fn stream_named_by(path: &Path) -> Result<Option<Stream>> {
    use crate::distinct::identity;
    use std::io::Write;
    use std::os::fd::{BorrowedFd, RawFd};
    use std::os::unix::fs::FileTypeExt;

    let parts = Vec::from_iter(path.iter().map(|part| part.to_str().unwrap_or_default()));
    let (process, name) = match parts[..] {
        ["/", "dev", "fd", name] => (None, name),
        ["/", "proc", process, "fd", name] | ["/", "proc", process, "task", _, "fd", name] => (Some(process), name),
        _ => return Ok(None),
    };
    let (Ok(number @ 0..), Ok(named)) = (name.parse::<RawFd>(), path.metadata()) else {
        return Err(Error::other(Unusable(name.into())));
    };
    // A script's `/proc/$$/fd/1` is another process's name for a descriptor that this one has inherited.
    let is_own = process.is_none_or(|process| {
        let own = Path::new("/proc/self/fd").join(name).metadata();
        Path::new("/proc/self/task").join(process).exists() || own.is_ok_and(|own| identity(&own) == identity(&named))
    });
    if !is_own {
        return Ok(Some(Stream::at(path)));
    }
    // SAFETY: the number is not -1, its descriptor was just seen to be open, and it is borrowed only to be duplicated.
    let mut file = duplicate(unsafe { BorrowedFd::borrow_raw(number) })?;
    // Writing nothing tells whether it may be written, but a socket could take that for a message.
    if !named.file_type().is_socket() && file.write(&[]).is_err() {
        return Err(Error::other(Unusable(name.into())));
    }
    Ok(Some(Stream::through(file)))
}

#[cfg(not(unix))]
pub fn stream_named_by(_: &Path) -> Result<Option<Stream>> {
    Ok(None)
}
