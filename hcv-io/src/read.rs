//! From a path to pictures.

use crate::error::{Error, Result, without_panic};
use crate::format::Format;
use crate::formats;
use crate::input::Input;
use crate::memory;
use crate::pair;
use crate::picture::Picture;
use crate::planes::Index;
use crate::store::is_store;
use crate::wanted::{Pick, Wanted};
use std::path::Path;

fn at_once(path: &Path, pick: Pick) -> Wanted<'_> {
    Wanted { path, pick, at_once: true }
}

/// Reads an image or a volume from a file, or from a folder of DICOM files. The content decides the format.
///
/// It applies EXIF orientation, palettes, calibrations, rescale slopes and byte order. Where there are several
/// pictures, the error says what they are. For more than 4 GiB of pixels, call [`open`](crate::open()).
pub fn read(path: impl AsRef<Path>) -> Result<Picture, Error> {
    one(at_once(path.as_ref(), Pick::One))
}

/// As [`read`], for what may hold several pictures: the volumes of a 4-D NIfTI file, the positions, time points and
/// channels of a TIFF stack, the frames of an animation, or the series of a DICOM folder. There is at least one.
///
/// A DICOM series that cannot be read is left out, unless the folder has no other. [`read_each`] says why.
///
/// ```
/// # let temporary = tempfile::tempdir()?;
/// # let folder = temporary.path();
/// # let path = folder.join("photo.png");
/// # hcv_io::write(&path, hcv::Image::from_fn([2, 2], |_, _, _| 0u8))?;
/// assert_eq!(hcv_io::read_all(&path)?.len(), 1);
/// assert!(hcv_io::read_nth(&path, 1).unwrap_err().to_string().contains("there is no 1"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn read_all(path: impl AsRef<Path>) -> Result<Vec<Picture>, Error> {
    readable(read_each(path)?)
}

/// As [`read_all`], with an error in the place of each DICOM series that it leaves out. The errors of damaged files
/// that belong to no series come last. There is at least one item.
///
/// ```
/// # let temporary = tempfile::tempdir()?;
/// # let path = temporary.path().join("photo.png");
/// # hcv_io::write(&path, hcv::Image::from_fn([2, 2], |_, _, _| 0u8))?;
/// let mut pictures = Vec::new();
/// for outcome in hcv_io::read_each(&path)? {
///     match outcome {
///         Ok(picture) => pictures.push(picture),
///         Err(error) => eprintln!("left out: {error}"),
///     }
/// }
/// assert_eq!(pictures.len(), 1);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn read_each(path: impl AsRef<Path>) -> Result<Vec<Result<Picture, Error>>, Error> {
    outcomes(at_once(path.as_ref(), Pick::All))
}

/// One of the pictures of [`read_all`], counted from 0. Only its pixels are read.
pub fn read_nth(path: impl AsRef<Path>, index: usize) -> Result<Picture, Error> {
    one(at_once(path.as_ref(), Pick::Nth(index)))
}

/// The picture of [`read_all`] with this series, time point and channel. Only its pixels are read.
pub fn read_at(path: impl AsRef<Path>, index: Index) -> Result<Picture, Error> {
    one(at_once(path.as_ref(), Pick::At(index)))
}

pub(crate) fn one(wanted: Wanted) -> Result<Picture> {
    outcomes(wanted)?.swap_remove(0)
}

/// The pictures, or the first error if there is none.
pub(crate) fn readable(mut all: Vec<Result<Picture>>) -> Result<Vec<Picture>> {
    if all.iter().any(Result::is_ok) {
        all.retain(Result::is_ok);
    }
    all.into_iter().collect()
}

pub(crate) fn outcomes(wanted: Wanted) -> Result<Vec<Result<Picture>>> {
    let blame = |error: Error| error.reading(wanted.path);
    let all = hcv::in_default_float_mode(|| without_panic(|| dispatch(wanted))).map_err(blame)?;
    Ok(all.into_iter().map(|outcome| outcome.map_err(blame)).collect())
}

fn dispatch(wanted: Wanted) -> Result<Vec<Result<Picture>>> {
    if is_store(wanted.path) {
        #[cfg(feature = "zarr")]
        return formats::zarr::open(wanted);
        #[cfg(not(feature = "zarr"))]
        return Err(Format::Zarr.left_out());
    }
    if wanted.path.is_dir() {
        #[cfg(feature = "dicom")]
        return formats::dicom::open_folder(wanted);
        #[cfg(not(feature = "dicom"))]
        return Err(Format::Dicom.left_out());
    }
    let header = pair::header_of(wanted.path);
    let path = header.as_deref().unwrap_or(wanted.path);
    let pictures = Input::open(path, !wanted.at_once)?.unchanged(|input| of_file(input, path, wanted))?;
    memory::collected(pictures.len(), pictures.into_iter().map(Ok))
}

#[cfg_attr(not(any(feature = "tiff", feature = "nifti")), expect(unused_variables))]
fn of_file(input: &Input, path: &Path, wanted: Wanted) -> Result<Vec<Picture>> {
    match input.format()? {
        Format::Png => formats::whole::open(input, formats::apng::CODEC, wanted),
        Format::Bmp => formats::whole::open(input, formats::lossless::BMP, wanted),
        Format::WebP => formats::whole::open(input, formats::webp::CODEC, wanted),
        Format::Pnm => formats::whole::open(input, formats::pnm::CODEC, wanted),
        Format::Jpeg => formats::whole::open(input, formats::jpeg::CODEC, wanted),
        Format::Pfm => formats::whole::open(input, formats::pfm::CODEC, wanted),
        #[cfg(feature = "tiff")]
        Format::Tiff => formats::tiff::open(input, path, wanted),
        #[cfg(feature = "nifti")]
        Format::Nifti => formats::nifti::open(input, path, wanted),
        #[cfg(feature = "dicom")]
        Format::Dicom => formats::dicom::open_file(input, wanted),
        format => Err(format.left_out()),
    }
}
