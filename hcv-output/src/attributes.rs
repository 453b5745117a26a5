//! What a file has beside its content: an owner, a group, permissions, extended attributes and other names.

use std::fs::{File, Metadata};
use std::path::Path;

/// Makes `draft` like the file at `target`. Gives false if renaming it would still lose something that the target has.
#[cfg(unix)]
pub fn copy_attributes(draft: &File, name: &Path, target: &Path, existing: &Metadata) -> bool {
    use std::os::unix::fs::{MetadataExt, fchown};
    let owners = |file: &Metadata| (file.uid(), file.gid());
    // Some file systems refuse even a change to what is already so.
    let has_owners = || {
        draft.metadata().is_ok_and(|own| owners(&own) == owners(existing))
            || fchown(draft, Some(existing.uid()), Some(existing.gid())).is_ok()
    };
    // A change of owner clears some permissions, so those come second.
    existing.nlink() == 1
        && has_owners()
        && draft.set_permissions(existing.permissions()).is_ok()
        && extended_attributes(name) == extended_attributes(target)
}

#[cfg(not(unix))]
pub fn copy_attributes(draft: &File, _: &Path, _: &Path, existing: &Metadata) -> bool {
    draft.set_permissions(existing.permissions()).is_ok()
}

/// Gives the value of each by its name. Access control lists are among them.
#[cfg(target_os = "linux")]
fn extended_attributes(path: &Path) -> std::collections::BTreeMap<Vec<u8>, Vec<u8>> {
    /// Linux allows no longer list of names, and no longer value.
    const LONGEST: usize = 1 << 16;
    fn filled(fill: impl FnOnce(*mut u8) -> isize) -> Vec<u8> {
        let mut bytes = vec![0; LONGEST];
        let length = fill(bytes.as_mut_ptr());
        bytes.truncate(length.try_into().unwrap_or(0));
        bytes
    }
    let path = std::ffi::CString::new(path.as_os_str().as_encoded_bytes()).unwrap_or_default();
    // SAFETY: the path ends in a zero, and the buffer has the length that is given.
    let names = filled(|names| unsafe { libc::listxattr(path.as_ptr(), names.cast(), LONGEST) });
    let value = |name: &[u8]| {
        // SAFETY: as above, and each name of the list ends in a zero too.
        filled(|value| unsafe { libc::getxattr(path.as_ptr(), name.as_ptr().cast(), value.cast(), LONGEST) })
    };
    names.split_inclusive(|&byte| byte == 0).map(|name| (name.into(), value(name))).collect()
}

#[cfg(all(unix, not(target_os = "linux")))]
fn extended_attributes(_: &Path) -> Vec<u8> {
    Vec::new()
}
