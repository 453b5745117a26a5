//! Tells when two paths are one file.

use crate::descriptor;
use crate::destination::{Destination, folder_of};
use std::collections::HashMap;
use std::fs::Metadata;
use std::io::{Error, ErrorKind};
use std::path::{Component, Path, PathBuf};

/// An output that must not be written, with the cause.
pub type Refusal = (PathBuf, Error);

#[derive(PartialEq, Eq, Hash)]
enum Key {
    Identity([u64; 2]),
    /// This stands in for a file that is still to be made, and on a system that gives no identities.
    Name(PathBuf),
}

/// Gives the device and the inode, which are the same under every name of a file, hard links and descriptors included.
#[cfg(unix)]
pub(crate) fn identity(file: &Metadata) -> Option<[u64; 2]> {
    use std::os::unix::fs::MetadataExt;
    Some([file.dev(), file.ino()])
}

#[cfg(not(unix))]
pub(crate) fn identity(_: &Metadata) -> Option<[u64; 2]> {
    None
}

/// Whether it is a terminal or a null device, in which nothing is stored.
#[cfg(unix)]
pub(crate) fn is_device(file: &Metadata) -> bool {
    std::os::unix::fs::FileTypeExt::is_char_device(&file.file_type())
}

#[cfg(not(unix))]
pub(crate) fn is_device(file: &Metadata) -> bool {
    !file.is_file() && !file.is_dir()
}

/// A socket may be both an input and an output, since what is written to it does not replace what is read.
#[cfg(unix)]
fn is_socket(file: &Metadata) -> bool {
    std::os::unix::fs::FileTypeExt::is_socket(&file.file_type())
}

#[cfg(not(unix))]
fn is_socket(_: &Metadata) -> bool {
    false
}

/// The folder's path without links, as it will be once its missing parts are made.
fn resolve_folder(folder: &Path) -> PathBuf {
    folder.canonicalize().unwrap_or_else(|_| {
        let path = match folder.components().next_back() {
            Some(Component::Normal(name)) => resolve_folder(folder_of(folder)).join(name),
            Some(Component::ParentDir) => folder_of(&resolve_folder(folder_of(folder))).into(),
            _ => folder.into(),
        };
        path.canonicalize().unwrap_or(path)
    })
}

fn key(path: &Path) -> Option<Key> {
    match (path.metadata(), Destination::of(path)) {
        (Ok(file), _) if is_device(&file) => None,
        (Ok(file), _) => identity(&file).map(Key::Identity).or_else(|| path.canonicalize().ok().map(Key::Name)),
        (Err(_), Ok(Destination::File(target))) => Some(Key::Name(target)),
        (Err(_), _) => Some(Key::Name(path.into())),
    }
}

/// Refuses an output that is one of the inputs or another of the outputs. It also refuses a descriptor that is not open,
/// whose number a file of the program's own could take later.
pub fn check_distinct(
    inputs: impl IntoIterator<Item = impl AsRef<Path>>,
    outputs: impl IntoIterator<Item = impl AsRef<Path>>,
) -> Result<(), Refusal> {
    let can_be_overwritten = |input: &Path| input.metadata().is_ok_and(|file| !is_socket(&file));
    let inputs =
        inputs.into_iter().filter(|input| can_be_overwritten(input.as_ref())).filter_map(|input| key(input.as_ref()));
    let mut taken: HashMap<_, _> = inputs.map(|input| (input, "an input")).collect();
    for output in outputs {
        let output = output.as_ref();
        let Some(name) = output.file_name() else { continue };
        let path = resolve_folder(folder_of(output)).join(name);
        if let Some(role) = key(&path).and_then(|key| taken.insert(key, "another output")) {
            return Err((output.into(), Error::new(ErrorKind::InvalidInput, format!("it is also {role}"))));
        }
        if let Some(cause) = Destination::of(&path).err().filter(descriptor::is_unusable) {
            return Err((output.into(), cause));
        }
    }
    Ok(())
}

/// Every file in a folder and its subfolders. Links to folders are not followed, as they can form a ring.
pub fn files_below(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let files = |entry: std::fs::DirEntry| match entry.file_type() {
        Ok(kind) if kind.is_dir() => files_below(&entry.path()),
        _ => vec![entry.path()],
    };
    entries.flat_map(files).collect()
}
