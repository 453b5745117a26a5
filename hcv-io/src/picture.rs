//! Pixels with their size and place in the world.

use crate::display::DisplayHints;
use crate::error::Result;
use crate::levels::Levels;
use crate::pixels::Pixels;
use crate::planes::Index;
use crate::raster::Raster;
use hcv::{Shape, in_default_float_mode};
use std::array::from_fn;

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
    /// Which series, time point and channel of its file it is. It is never written.
    pub index: Index,
    /// The name of its series: a DICOM series' number and description, or an OME image's name. It is never written.
    pub series: Option<String>,
    /// The name of its channel, if the file says. It is never written.
    pub channel_name: Option<String>,
    /// How to show the pixels.
    pub display: DisplayHints,
    pub(crate) levels: Levels,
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
    /// A result on the same grid, with its input's spacing, orientation, index and names. It has other values, so it
    /// has no display hints and no smaller levels.
    ///
    /// Pixels of another shape lie on an unknown grid, and get no spacing and no orientation. Place those with
    /// [`with_cropped`](Self::with_cropped) or [`with_resized`](Self::with_resized).
    #[must_use]
    pub fn with_pixels(&self, pixels: impl Into<Pixels>) -> Picture {
        let (display, levels) = Default::default();
        let result = Picture { pixels: pixels.into(), display, levels, ..self.clone() };
        if result.pixels.shape() == self.pixels.shape() {
            return result;
        }
        Picture { spacing: None, orientation: None, ..result }
    }

    /// As [`with_pixels`](Self::with_pixels), for a crop whose first pixel is this picture's pixel `first`.
    ///
    /// ```
    /// use hcv_io::{Orientation, Picture};
    ///
    /// let image = hcv::Image::from_fn([40, 40], |x, _, _| x as u8);
    /// let mut scan = Picture::from(&image);
    /// scan.spacing = Some([0.5; 3]);
    /// scan.orientation = Some(Orientation::new([0.0; 3], [[-1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]]));
    /// let part = image.crop([20, 4, 0], [8, 8]);
    /// assert_eq!(scan.with_pixels(&part).orientation, None);
    /// assert_eq!(scan.with_cropped([20, 4, 0], &part).orientation.unwrap().origin, [-10.0, 2.0, 0.0]);
    /// ```
    #[must_use]
    pub fn with_cropped(&self, first: [usize; 3], pixels: impl Into<Pixels>) -> Picture {
        in_default_float_mode(|| self.on_grid(first.map(|place| place as f64), [1.0; 3], pixels.into()))
    }

    /// As [`with_pixels`](Self::with_pixels), for pixels that cover the same field from edge to edge, as those of
    /// `hcv_vision::resize` do.
    ///
    /// ```
    /// use hcv_io::{Orientation, Picture};
    ///
    /// let mut scan = Picture::from(hcv::Image::from_fn([40, 40], |_, _, _| 0u8));
    /// scan.spacing = Some([0.5; 3]);
    /// scan.orientation = Some(Orientation::new([0.0; 3], [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]]));
    /// let small = scan.with_resized(hcv::Image::from_fn([20, 10], |_, _, _| 0u8));
    /// assert_eq!(small.spacing, Some([1.0, 2.0, 0.5]));
    /// assert_eq!(small.orientation.unwrap().origin, [0.25, 0.75, 0.0]);
    /// ```
    #[must_use]
    pub fn with_resized(&self, pixels: impl Into<Pixels>) -> Picture {
        let pixels = pixels.into();
        let extents = |Shape { width, height, depth }| [width, height, depth].map(|extent| extent as f64);
        let (old, new) = (extents(self.pixels.shape()), extents(pixels.shape()));
        in_default_float_mode(|| {
            let steps = from_fn(|axis| old[axis] / new[axis]);
            self.on_grid(steps.map(|step| (step - 1.0) / 2.0), steps, pixels)
        })
    }

    /// The new grid's first centre and its steps are in this picture's pixels.
    pub(crate) fn on_grid(&self, first: [f64; 3], steps: [f64; 3], pixels: Pixels) -> Picture {
        let spacing = self.spacing.map(|spacing| from_fn(|axis| spacing[axis] * steps[axis]));
        let orientation = self.orientation.zip(self.spacing).map(|(old, spacing)| {
            let shift = |i: usize| (0..3).map(|axis| first[axis] * spacing[axis] * old.axes[axis][i]).sum::<f64>();
            Orientation { origin: from_fn(|i| old.origin[i] + shift(i)), ..old }
        });
        Picture { spacing, orientation, ..self.with_pixels(pixels) }
    }

    pub(crate) fn from_raster(raster: Raster) -> Result<Picture> {
        Pixels::from_raster(raster).map(Picture::from)
    }
}

impl<T: Into<Pixels>> From<T> for Picture {
    fn from(pixels: T) -> Picture {
        Picture {
            pixels: pixels.into(),
            spacing: None,
            orientation: None,
            index: Index::default(),
            series: None,
            channel_name: None,
            display: DisplayHints::default(),
            levels: Levels::default(),
        }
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
