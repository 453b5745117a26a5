//! `Window`, `Table` and `Pos` as the plain functions see them. Generated code has faster forms of its own.

use super::{Border, Pixel, Shape};

/// Any pixel of an image, by its coordinates. Reads outside follow the image's border.
///
/// ```
/// use hcv::prelude::*;
///
/// #[map]
/// fn transpose(source: Table<u8>, p: Pos) -> u8 {
///     source.at(p.y, p.x)
/// }
///
/// let image = Image::from_vec([3, 2], vec![1, 2, 3, 4, 5, 6])?;
/// assert_eq!(transpose::apply([2, 3], &image).pixels()?, [1, 4, 2, 5, 3, 6]);
/// # Ok::<(), hcv::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Table<'a, T> {
    pixels: &'a [T],
    shape: Shape,
    border: Border,
}

impl<'a, T: Pixel> Table<'a, T> {
    pub(super) fn new(pixels: &'a [T], shape: Shape, border: Border) -> Table<'a, T> {
        Table { pixels, shape, border }
    }

    fn read(self, at: [i64; 3]) -> T {
        if let Some(index) = self.border.index(at, self.shape.axes()) {
            return self.pixels[index];
        }
        let constant = self.border.pixel(T::TY);
        // SAFETY: these are the bytes of one `T`, for which every bit pattern is valid.
        unsafe { constant.as_ptr().cast::<T>().read_unaligned() }
    }

    /// The pixel at these coordinates.
    #[must_use]
    pub fn at3(self, x: i32, y: i32, z: i32) -> T {
        self.read([x, y, z].map(i64::from))
    }

    /// The pixel at these coordinates in the first slice.
    #[must_use]
    pub fn at(self, x: i32, y: i32) -> T {
        self.at3(x, y, 0)
    }

    /// The pixel at `x` in the first row.
    #[must_use]
    pub fn get(self, x: i32) -> T {
        self.at3(x, 0, 0)
    }

    /// The extent in x.
    #[must_use]
    pub fn width(self) -> i32 {
        self.shape.width as i32
    }

    /// The extent in y.
    #[must_use]
    pub fn height(self) -> i32 {
        self.shape.height as i32
    }

    /// The extent in z.
    #[must_use]
    pub fn depth(self) -> i32 {
        self.shape.depth as i32
    }
}

/// The pixels around a position, by their offsets. Reads outside the image follow its border.
///
/// ```
/// use hcv::prelude::*;
///
/// #[stencil(radius = 1)]
/// fn rise(w: Window<i32>) -> i32 {
///     w.at(1, 0) - w.center()
/// }
///
/// let row = Image::from_vec([3, 1], vec![1, 4, 9])?;
/// assert_eq!(rise::apply(&row).pixels()?, [3, 5, 0]);
/// assert_eq!(rise(row.window(1, 0, 0)?), 5); // the plain function, as in a unit test
/// # Ok::<(), hcv::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Window<'a, T> {
    table: Table<'a, T>,
    center: [i64; 3],
}

impl<'a, T: Pixel> Window<'a, T> {
    pub(super) fn new(table: Table<'a, T>, center: [usize; 3]) -> Window<'a, T> {
        Window { table, center: center.map(|at| at as i64) }
    }

    /// The pixel at these offsets.
    #[must_use]
    pub fn at3(self, dx: i32, dy: i32, dz: i32) -> T {
        let [x, y, z] = self.center;
        self.table.read([x + i64::from(dx), y + i64::from(dy), z + i64::from(dz)])
    }

    /// The pixel at these offsets in the same slice.
    #[must_use]
    pub fn at(self, dx: i32, dy: i32) -> T {
        self.at3(dx, dy, 0)
    }

    /// The pixel at the position itself.
    #[must_use]
    pub fn center(self) -> T {
        self.at3(0, 0, 0)
    }
}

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
        let ([x, y, z], [width, height, depth]) = (at.map(|at| at as i32), shape.into().axes().map(|size| size as i32));
        Pos { x, y, z, width, height, depth }
    }
}
