//! Pixels with their size and place in the world.

use crate::error::Result;
use crate::pixels::Pixels;
use crate::raster::Raster;

/// What a file holds. Made from an `Image` or from [`Pixels`] with `into()`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Picture {
    /// The image or the volume.
    pub pixels: Pixels,
    /// Millimetres from one pixel to the next along x, y and z, if the file says. Each is positive. Where it gives only
    /// x and y, z is as x.
    pub spacing: Option<[f64; 3]>,
    /// Where the grid lies, if the file says.
    pub orientation: Option<Orientation>,
    /// The number and description of a DICOM series, to tell it from the others in its folder. It is never written.
    pub series: Option<String>,
}

/// Places a grid in a world whose axes point to the patient's right, front and top (RAS), as NIfTI's do.
///
/// Pixel `(x, y, z)` is centred on `origin + x * spacing[0] * axes[0] + y * spacing[1] * axes[1] + …`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Orientation {
    /// The centre of the first pixel, in millimetres.
    pub origin: [f64; 3],
    /// The unit vectors along which x, y and z grow. A tilted gantry makes them oblique.
    pub axes: [[f64; 3]; 3],
    /// What the world is fixed to.
    pub space: Space,
}

/// What world coordinates are relative to. The discriminants are NIfTI's codes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Space {
    /// The scanner.
    Scanner = 1,
    /// Another image.
    Aligned = 2,
    /// The Talairach atlas.
    Talairach = 3,
    /// The MNI 152 template.
    Mni = 4,
    /// Another template.
    Template = 5,
}

impl Space {
    pub(crate) fn from_code(code: i32) -> Option<Space> {
        let all = [Space::Scanner, Space::Aligned, Space::Talairach, Space::Mni, Space::Template];
        all.into_iter().find(|&space| space as i32 == code)
    }
}

impl Orientation {
    /// An orientation in the scanner's space.
    ///
    /// ```
    /// use hcv_io::{Orientation, Space};
    ///
    /// let to_left_back_and_top = [[-1.0, 0.0, 0.0], [0.0, -1.0, 0.0], [0.0, 0.0, 1.0]];
    /// let axial = Orientation::new([90.0, 120.0, -70.0], to_left_back_and_top);
    /// assert_eq!((axial.origin[2], axial.space), (-70.0, Space::Scanner));
    /// ```
    pub fn new(origin: [f64; 3], axes: [[f64; 3]; 3]) -> Orientation {
        Orientation { origin, axes, space: Space::Scanner }
    }
}

impl Picture {
    /// Other pixels on the same grid: a result that keeps its input's spacing and orientation.
    #[must_use]
    pub fn with_pixels(&self, pixels: impl Into<Pixels>) -> Picture {
        Picture { pixels: pixels.into(), ..self.clone() }
    }

    pub(crate) fn from_raster(raster: Raster) -> Result<Picture> {
        Pixels::from_raster(raster).map(Picture::from)
    }
}

impl<T: Into<Pixels>> From<T> for Picture {
    fn from(pixels: T) -> Picture {
        Picture { pixels: pixels.into(), spacing: None, orientation: None, series: None }
    }
}

impl From<&Picture> for Picture {
    fn from(picture: &Picture) -> Picture {
        picture.clone()
    }
}

/// Writers put 0 where they know no spacing.
pub(crate) fn usable(spacing: &[f64; 3]) -> bool {
    spacing.iter().all(|step| step.is_finite() && *step > 0.0)
}
