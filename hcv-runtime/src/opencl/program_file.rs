//! A built program on disk, with what its first run showed.
//!
//! A file is the header, the SHA-256 of the rest, the verdict's byte and the driver's binary. Any other file, such as one
//! of version 1, which has no verdict, is built again.

use sha2::{Digest, Sha256};
use std::path::Path;

const HEADER: &[u8] = b"hcv program 2\n";

/// How a program's results have compared with the CPU's. A later verdict overrules an earlier one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Unchecked = 0,
    /// On an image so small that the code for whole tiles may not have run.
    RightWhenSmall = 1,
    Right = 2,
    Wrong = 3,
}

impl Verdict {
    pub fn from_byte(byte: u8) -> Option<Verdict> {
        [Verdict::Unchecked, Verdict::RightWhenSmall, Verdict::Right, Verdict::Wrong].get(usize::from(byte)).copied()
    }
}

/// Drivers may crash on a damaged binary, so none reaches them.
pub fn read(path: &Path) -> Option<(Verdict, Vec<u8>)> {
    let file = std::fs::read(path).ok()?;
    let (checksum, rest) = file.strip_prefix(HEADER)?.split_at_checked(Sha256::output_size())?;
    let (&verdict, binary) = rest.split_first().filter(|_| Sha256::digest(rest)[..] == *checksum)?;
    Some((Verdict::from_byte(verdict)?, binary.to_vec()))
}

/// Without the file a program is built and checked again, so a folder that cannot be written is no error.
pub fn write(path: &Path, verdict: Verdict, binary: &[u8]) {
    let rest = [&[verdict as u8], binary].concat();
    let _ = crate::base::cache_folder::replace(path, &[HEADER, &Sha256::digest(&rest)[..], &rest].concat());
    path.parent().map(crate::base::cache_folder::trim);
}

/// A wrong program needs no binary, so that verdict is written even where the driver gave none.
pub fn record(path: &Path, verdict: Verdict) {
    if verdict == Verdict::Wrong {
        write(path, verdict, &[]);
    } else if let Some((_, binary)) = read(path).filter(|(stored, _)| *stored < verdict) {
        write(path, verdict, &binary);
    }
}

#[cfg(test)]
mod tests {
    use super::{Verdict, read, record};

    #[test]
    fn version_1_is_built_again_and_version_2_opens() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("program");
        std::fs::write(&path, include_bytes!("fixtures/program-1.bin")).unwrap();
        assert_eq!(read(&path), None);
        std::fs::write(&path, include_bytes!("fixtures/program-2.bin")).unwrap();
        assert_eq!(read(&path), Some((Verdict::RightWhenSmall, b"a driver's binary".to_vec())));
        record(&path, Verdict::Right);
        assert_eq!(read(&path), Some((Verdict::Right, b"a driver's binary".to_vec())));
        record(&path, Verdict::Wrong);
        record(&path, Verdict::Right);
        assert_eq!(read(&path), Some((Verdict::Wrong, Vec::new())));
    }
}
