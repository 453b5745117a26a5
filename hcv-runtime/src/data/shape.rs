//! The extent of an image.

use crate::base::error::{Result, error};
use std::fmt;

/// The extent of an image in pixels. Made from `[width, height]`, `[width, height, depth]` or its fields.
///
/// ```
/// let flat = hcv::Shape::from([640, 480]);
/// assert_eq!(hcv::Shape { depth: 9, ..flat }.to_string(), "640x480x9");
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Shape {
    /// The extent in x, which runs fastest in memory.
    pub width: usize,
    /// The extent in y.
    pub height: usize,
    /// The extent in z: 1 for a flat image.
    pub depth: usize,
}

/// Leaves room in an `i32` for a coordinate to be mirrored, or a radius to be added.
const LONGEST_AXIS: usize = (1 << 30) - 1;
const MOST_PIXELS: usize = 1 << 40;

impl Shape {
    pub(crate) const POINT: Shape = Shape { width: 1, height: 1, depth: 1 };

    pub(crate) fn axes(self) -> [usize; 3] {
        [self.width, self.height, self.depth]
    }

    /// Rounded up.
    pub(crate) fn divided(self, by: [usize; 3]) -> Shape {
        Shape::from([0, 1, 2].map(|axis| self.axes()[axis].div_ceil(by[axis])))
    }

    /// With 1 on this axis.
    pub(crate) fn flattened(self, axis: usize) -> Shape {
        Shape::from([0, 1, 2].map(|own| if own == axis { 1 } else { self.axes()[own] }))
    }

    /// Saturates, for shapes that are not yet checked.
    pub(crate) fn pixels(self) -> usize {
        self.width.saturating_mul(self.height).saturating_mul(self.depth)
    }

    pub(crate) fn checked(self) -> Result<Shape> {
        if self.axes().iter().any(|&axis| axis > LONGEST_AXIS) || self.pixels() > MOST_PIXELS {
            return Err(error!(
                Limit,
                "an image of {self} is too large: an axis is below 2^30, and all pixels at most 2^40"
            ));
        }
        Ok(self)
    }
}

impl From<[usize; 2]> for Shape {
    fn from([width, height]: [usize; 2]) -> Shape {
        Shape { width, height, depth: 1 }
    }
}

impl From<[usize; 3]> for Shape {
    fn from([width, height, depth]: [usize; 3]) -> Shape {
        Shape { width, height, depth }
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}x{}", self.width, self.height)?;
        if self.depth == 1 { Ok(()) } else { write!(f, "x{}", self.depth) }
    }
}
