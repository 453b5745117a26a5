//! The two files of a NIfTI pair, which only their names tie together.

use std::path::{Path, PathBuf};

const HEADER: &str = "hdr";
const SAMPLES: &str = "img";

/// The file beside `path` with the extension `other` in place of `own`. Either of the two may be gzipped.
fn partner(path: &Path, own: &str, other: &str) -> Option<PathBuf> {
    let plain = if is_gzipped(path) { path.with_extension("") } else { path.into() };
    let extension = plain.extension().filter(|extension| extension.eq_ignore_ascii_case(own))?;
    let other = if extension == own { other.into() } else { other.to_uppercase() };
    let mut endings = ["", ".gz", ".GZ"];
    // Where both forms are there, those that are stored alike belong together.
    endings.rotate_left(usize::from(is_gzipped(path)));
    endings.into_iter().map(|ending| plain.with_extension(format!("{other}{ending}"))).find(|path| path.is_file())
}

/// Raw samples can start with any bytes, so only the name can say.
pub fn is_gzipped(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gz"))
}

pub fn header_of(samples: &Path) -> Option<PathBuf> {
    partner(samples, SAMPLES, HEADER)
}

pub fn samples_of(header: &Path) -> Option<PathBuf> {
    partner(header, HEADER, SAMPLES)
}
