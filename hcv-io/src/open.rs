//! From a path to pictures whose pixels are pending.

use crate::error::Error;
use crate::picture::Picture;
use crate::planes::Index;
use crate::read::{one, outcomes, readable};
use crate::wanted::{Pick, Wanted};
use std::path::Path;

fn pending(path: &Path, pick: Pick) -> Wanted<'_> {
    Wanted { path, pick, at_once: false }
}

/// As [`read`](crate::read()), but it reads only headers. The pixels are pending, and an evaluation reads the regions
/// that it needs, so the file may be larger than memory.
///
/// Damaged pixels are an error of that evaluation, and so is a file that has changed by then.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("slide.png");
/// # hcv_io::write(&path, hcv::Image::from_fn([64, 48], |x, _, _| x as u8))?;
/// let slide = hcv_io::open(&path)?;
/// let field = slide.to_gray_f32()?.crop([40, 20, 0], [3, 1]);
/// assert_eq!(field.pixels()?, [40.0, 41.0, 42.0]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn open(path: impl AsRef<Path>) -> Result<Picture, Error> {
    one(pending(path.as_ref(), Pick::One))
}

/// As [`read_all`](crate::read_all), with the pending pixels of [`open`].
pub fn open_all(path: impl AsRef<Path>) -> Result<Vec<Picture>, Error> {
    readable(open_each(path)?)
}

/// As [`read_each`](crate::read_each), with the pending pixels of [`open`].
pub fn open_each(path: impl AsRef<Path>) -> Result<Vec<Result<Picture, Error>>, Error> {
    outcomes(pending(path.as_ref(), Pick::All))
}

/// One of the pictures of [`open_all`], counted from 0.
pub fn open_nth(path: impl AsRef<Path>, index: usize) -> Result<Picture, Error> {
    one(pending(path.as_ref(), Pick::Nth(index)))
}

/// The picture of [`open_all`] with this series, time point and channel.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("cells.png");
/// # hcv_io::write(&path, hcv::Image::from_fn([2, 2], |_, _, _| 0u8))?;
/// use hcv_io::Index;
///
/// assert!(hcv_io::open_at(&path, Index::new(0, 0, 0)).is_ok());
/// assert!(hcv_io::open_at(&path, Index::new(0, 0, 1)).unwrap_err().to_string().contains("channel 1"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn open_at(path: impl AsRef<Path>, index: Index) -> Result<Picture, Error> {
    one(pending(path.as_ref(), Pick::At(index)))
}
