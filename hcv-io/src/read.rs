//! From a path to pictures.

use crate::error::{Error, Result, error, without_panic};
use crate::format::{Format, SIGNATURE_LENGTH};
use crate::formats::{self, Wanted};
use crate::memory;
use crate::pair;
use crate::picture::Picture;
use crate::raster::MAX_BYTES;
use image::ImageFormat;
use std::fs::File;
use std::io::Read;
use std::path::Path;

/// Reads an image or a volume from a file, or from a folder of DICOM files. The content decides the format.
///
/// It applies EXIF orientation, palettes, calibrations, rescale slopes and byte order. Where there are several
/// pictures, the error says what they are.
pub fn read(path: impl AsRef<Path>) -> Result<Picture, Error> {
    outcomes(path.as_ref(), Wanted::One)?.swap_remove(0)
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
    let mut all = read_each(path)?;
    if all.iter().any(Result::is_ok) {
        all.retain(Result::is_ok);
    }
    all.into_iter().collect()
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
    outcomes(path.as_ref(), Wanted::All)
}

/// One of the pictures of [`read_all`], counted from 0.
pub fn read_nth(path: impl AsRef<Path>, index: usize) -> Result<Picture, Error> {
    let pictures = read_all(&path)?;
    let last = pictures.len() - 1;
    let absent = || error!(Invalid, "its pictures go from 0 to {last}, so there is no {index}").reading(path.as_ref());
    pictures.into_iter().nth(index).ok_or_else(absent)
}

fn outcomes(path: &Path, wanted: Wanted) -> Result<Vec<Result<Picture>>> {
    let decode = || match path.is_dir() {
        #[cfg(feature = "dicom")]
        true => formats::dicom::decode_folder(path, wanted),
        #[cfg(not(feature = "dicom"))]
        true => Err(Format::Dicom.left_out()),
        false => {
            let pictures = decode_file(pair::header_of(path).as_deref().unwrap_or(path), wanted)?;
            memory::collected(pictures.len(), pictures.into_iter().map(Ok))
        }
    };
    let blame = |error: Error| error.reading(path);
    let all = hcv::in_default_float_mode(|| without_panic(decode)).map_err(blame)?;
    Ok(all.into_iter().map(|outcome| outcome.map_err(blame)).collect())
}

fn decode_file(path: &Path, wanted: Wanted) -> Result<Vec<Picture>> {
    let (format, content) = load(path)?;
    let one = |raster| Ok(vec![Picture::from_raster(raster)?]);
    match format {
        Format::Png => match formats::apng::decode(&content, wanted)? {
            Some(frames) => Ok(frames),
            None => one(formats::lossless::decode(&content, ImageFormat::Png)?),
        },
        Format::Bmp => one(formats::lossless::decode(&content, ImageFormat::Bmp)?),
        Format::WebP => formats::webp::decode(&content, wanted),
        Format::Pnm => Ok(vec![formats::pnm::decode(&content)?]),
        Format::Jpeg => one(formats::jpeg::decode(&content)?),
        Format::Pfm => one(formats::pfm::decode(&content)?),
        #[cfg(feature = "tiff")]
        Format::Tiff => formats::tiff::decode(content, path, wanted),
        #[cfg(feature = "nifti")]
        Format::Nifti => formats::nifti::decode(&content, path, wanted),
        #[cfg(feature = "dicom")]
        Format::Dicom => formats::dicom::decode_file(content, wanted),
        #[cfg(not(all(feature = "tiff", feature = "nifti", feature = "dicom")))]
        _ => Err(format.left_out()),
    }
}

pub(crate) fn signature(file: &mut File) -> Result<Vec<u8>> {
    let mut start = Vec::new();
    file.take(SIGNATURE_LENGTH).read_to_end(&mut start)?;
    Ok(start)
}

/// Looks at the start and the length first, so that a large file of another kind is refused at once.
pub(crate) fn load(path: &Path) -> Result<(Format, Vec<u8>)> {
    let mut file = File::open(path)?;
    let mut content = signature(&mut file)?;
    let format = Format::of_content(&content)?;
    let length = file.metadata()?.len();
    if length <= MAX_BYTES {
        memory::grow(&mut content, length as usize)?;
        // A pipe has no length.
        file.take(MAX_BYTES).read_to_end(&mut content)?;
    }
    if length.max(content.len() as u64) > MAX_BYTES {
        return Err(error!(Limit, "the file is past the limit of {} GiB", MAX_BYTES >> 30));
    }
    Ok((format, content))
}
