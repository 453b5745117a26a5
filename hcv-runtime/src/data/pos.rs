//! A position, as a kernel sees it.

use super::Shape;

/// One of the positions that a kernel runs over, with the extent of them all.
///
/// ```
/// use hcv::prelude::*;
///
/// #[map]
/// fn ramp(p: Pos) -> f32 {
///     p.x as f32 / p.width as f32
/// }
///
/// assert_eq!(ramp::apply([4, 1]).pixels()?, [0.0, 0.25, 0.5, 0.75]);
/// assert_eq!(ramp(Pos::new([1, 0, 0], [4, 1])), 0.25);
/// # Ok::<(), hcv::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Pos {
    /// The column.
    pub x: i32,
    /// The row.
    pub y: i32,
    /// The slice.
    pub z: i32,
    /// The number of columns.
    pub width: i32,
    /// The number of rows.
    pub height: i32,
    /// The number of slices.
    pub depth: i32,
}

impl Pos {
    /// A position to call a plain function with.
    #[must_use]
    pub fn new(at: [usize; 3], shape: impl Into<Shape>) -> Pos {
        let [x, y, z] = at.map(|at| at as i32);
        let [width, height, depth] = shape.into().axes().map(|size| size as i32);
        Pos { x, y, z, width, height, depth }
    }
}
