//! Reads and writes PNG and JPEG files.

use crate::Result;
use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader, RgbImage};
use std::io::{Cursor, Write};
use std::path::Path;

/// Turns the picture upright by its EXIF orientation, as a viewer would.
pub fn read(path: &Path) -> Result<RgbImage> {
    let decode = || -> Result<RgbImage> {
        let mut decoder = ImageReader::open(path)?.with_guessed_format()?.into_decoder()?;
        // `from_decoder` would allocate whatever the header claims.
        image::Limits::default().reserve(decoder.total_bytes())?;
        let orientation = decoder.orientation()?;
        let mut picture = DynamicImage::from_decoder(decoder)?;
        picture.apply_orientation(orientation);
        Ok(picture.into_rgb8())
    };
    decode().map_err(|error| format!("cannot read {} as PNG or JPEG: {error}", path.display()).into())
}

pub fn output_format(path: &Path) -> Result<ImageFormat> {
    match ImageFormat::from_path(path) {
        Ok(format @ (ImageFormat::Png | ImageFormat::Jpeg)) => Ok(format),
        _ => Err(format!("cannot write {}: the name must end in .png, .jpg or .jpeg", path.display()).into()),
    }
}

/// A failure leaves no partial file.
pub fn write(picture: &RgbImage, path: &Path, format: ImageFormat) -> Result {
    let (mut encoded, mut draft) = (Cursor::new(Vec::new()), hcv_io::Draft::create(path)?);
    let written = picture.write_to(&mut encoded, format).and_then(|()| Ok(draft.write_all(encoded.get_ref())?));
    written.map_err(|error| format!("cannot write {}: {error}", path.display()))?;
    Ok(draft.commit()?)
}
