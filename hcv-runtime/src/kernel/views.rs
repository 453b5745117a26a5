//! `Window` and `Table` as the plain functions see them. Generated code has faster forms of its own.

use super::pixel::Element;
use crate::data::{Border, Shape};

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

impl<'a, T: Element> Table<'a, T> {
    pub(crate) fn new(pixels: &'a [T], shape: Shape, border: Border) -> Table<'a, T> {
        Table { pixels, shape, border }
    }

    fn read(self, at: [i64; 3]) -> T {
        if let Some(index) = self.border.index(at, self.shape.axes()) {
            return self.pixels[index];
        }
        let constant = self.border.pixel(T::TY);
        // SAFETY: these are the bytes of one `T`, with a valid value in each part.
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

impl<'a, T: Element> Window<'a, T> {
    pub(crate) fn new(table: Table<'a, T>, center: [usize; 3]) -> Window<'a, T> {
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
