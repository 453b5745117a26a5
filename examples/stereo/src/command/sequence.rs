//! The frames of `stereo run`.

use std::path::{Path, PathBuf};
use stereo::{Pair, Result, files, scene};

/// How long a sequence that repeats runs, unless the user says.
const REPEATED_FRAMES: usize = 300;

pub enum Sequence {
    Repeated(Vec<Pair>),
    Files(Vec<(PathBuf, PathBuf)>),
}

impl Sequence {
    pub fn simulated(frames: Option<usize>) -> Result<Sequence> {
        let numbers = 0..scene::PERIOD.min(frames.unwrap_or(REPEATED_FRAMES));
        let pairs = numbers.map(|number| scene::frame(scene::SIZE, number).0.copy_on_host());
        pairs.collect::<Result<_>>().map(Sequence::Repeated)
    }

    pub fn of_pair(left: &Path, right: &Path) -> Result<Sequence> {
        Ok(Sequence::Repeated(vec![files::read_pair(left, right)?]))
    }

    /// Reads no picture yet.
    pub fn of_folders(left: &Path, right: &Path) -> Result<Sequence> {
        let (lefts, rights) = (pictures(left)?, pictures(right)?);
        if lefts.len() != rights.len() {
            let (left, right, counts) = (left.display(), right.display(), [lefts.len(), rights.len()]);
            return Err(format!("{left} has {} pictures and {right} has {}", counts[0], counts[1]).into());
        }
        Ok(Sequence::Files(lefts.into_iter().zip(rights).collect()))
    }

    /// The files of the folders. None is left to read of a pair that repeats.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        let pairs = if let Sequence::Files(pairs) = self { &pairs[..] } else { &[] };
        pairs.iter().flat_map(|(left, right)| [&**left, &**right])
    }

    pub fn length(&self, asked: Option<usize>) -> usize {
        match self {
            Sequence::Repeated(_) => asked.unwrap_or(REPEATED_FRAMES),
            Sequence::Files(paths) => paths.len().min(asked.unwrap_or(usize::MAX)),
        }
    }

    pub fn frame(&self, number: usize) -> Result<Pair> {
        match self {
            Sequence::Repeated(pairs) => pairs[number % pairs.len()].copy_on_host(),
            Sequence::Files(paths) => files::read_pair(&paths[number].0, &paths[number].1),
        }
    }
}

/// Shorter names come first, so that `9.png` precedes `10.png`.
fn pictures(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut paths = hcv_io::list_images(folder, &[])?;
    paths.sort_by_key(|path| path.as_os_str().len());
    Ok(paths)
}
