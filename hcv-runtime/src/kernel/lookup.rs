//! How scalar code reads a table.

use super::access::Readable;
use super::cursor::{Cursor, Site};
use super::data::Data;
use crate::data::Border;
use std::ptr::null;

/// The most bytes that vector code loads at once for a run of neighbouring pixels.
pub(crate) const LONGEST_RUN: usize = 32;

/// A `Table` in generated code. Its layout does not depend on `T`, so the back end makes one without knowing it.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Lookup<T> {
    pub(crate) pixels: *const T,
    /// How many can be read at `pixels`. There are at least `LONGEST_RUN`.
    pub(crate) bytes: usize,
    /// The border's constant, or any pixel.
    pub(crate) outside: *const T,
    /// Of the pixels that are here. They may be a part of an image, which has the size `whole`.
    pub(crate) size: [i32; 3],
    pub(crate) whole: [i32; 3],
    /// What a kernel's coordinates lose before the border applies to them.
    pub(crate) origin: [i32; 3],
    /// The pixels from one row to the next.
    pub(crate) stride: i32,
    pub(crate) border: Border,
}

// SAFETY: it only reads, from an image that outlives the unit's run.
unsafe impl<T> Send for Lookup<T> {}
// SAFETY: as for `Send`.
unsafe impl<T> Sync for Lookup<T> {}

impl<T> Lookup<T> {
    pub(crate) const UNBOUND: Self = Lookup {
        pixels: null(),
        bytes: 0,
        outside: null(),
        size: [0; 3],
        whole: [0; 3],
        origin: [0; 3],
        stride: 0,
        border: Border::Clamp,
    };
}

impl<T: Data> Lookup<T> {
    /// A kernel's coordinates as those of the pixels that are here.
    #[inline(always)]
    pub(super) fn local(&self, [x, y, z]: [i32; 3]) -> [i32; 3] {
        [x.wrapping_sub(self.origin[0]), y.wrapping_sub(self.origin[1]), z.wrapping_sub(self.origin[2])]
    }

    /// Reads at any local coordinates, through the border.
    #[cold]
    #[inline(never)]
    pub(super) unsafe fn beyond(self, at: [i32; 3]) -> T {
        let inside = |axis: usize| self.border.remap(at[axis].into(), self.size[axis] as usize);
        let index = || Some(self.index([inside(0)?, inside(1)?, inside(2)?]));
        // SAFETY: the border gives coordinates inside the table, and `outside` points to a pixel.
        unsafe { *index().map_or(self.outside, |index| self.pixels.add(index)) }
    }

    /// Copies `count` neighbours in a row, from some local coordinates on. Only those that are outside the row go one by
    /// one. The table is not empty, and its border is no constant.
    #[inline(never)]
    pub(super) unsafe fn copy_run(self, [x, y, z]: [i32; 3], to: *mut T, count: usize) {
        let inside = |at: i32, axis: usize| self.border.remap(at.into(), self.size[axis] as usize).unwrap_or(0);
        let (row, width) =
            (self.pixels.wrapping_add(self.index([0, inside(y, 1), inside(z, 2)])), self.size[0] as usize);
        let mut place = 0;
        while place < count {
            let column = x.wrapping_add(place as i32);
            let length = (count - place).min(width.saturating_sub(column as u32 as usize));
            // SAFETY: `to` has room for them, and the pixels are inside the row.
            unsafe {
                match length {
                    0 => to.add(place).write(*row.add(inside(column, 0))),
                    _ => to.add(place).copy_from_nonoverlapping(row.add(column as usize), length),
                }
            }
            place += length.max(1);
        }
    }

    #[inline(always)]
    fn index(&self, [x, y, z]: [usize; 3]) -> usize {
        (z * self.size[1] as usize + y) * self.stride as usize + x
    }
}

impl<T: Data> Readable for Lookup<T> {
    type Pixel = T;

    #[inline(always)]
    unsafe fn read<const EXACT: bool>(self, at: [i32; 3], site: Site, cursor: &mut Cursor<EXACT>) -> T {
        let at = self.local(at);
        let [x, y, z] = [at[0] as u32 as usize, at[1] as u32 as usize, at[2] as u32 as usize];
        let [width, height, depth] = [self.size[0] as usize, self.size[1] as usize, self.size[2] as usize];
        if (x < width) & (y < height) & (z < depth) {
            // SAFETY: the coordinates are inside the table.
            return unsafe { *self.pixels.add(self.index([x, y, z])) };
        }
        cursor.check(width == 0 || height == 0 || depth == 0, "a read of an empty table", site);
        // The call gets values that are put together here. Given `self`, every read would keep that in memory.
        let size = [width as i32, height as i32, depth as i32];
        let table = Lookup {
            pixels: self.pixels,
            outside: self.outside,
            size,
            stride: self.stride,
            border: self.border,
            ..Lookup::UNBOUND
        };
        // SAFETY: the table is bound, and `beyond` uses only these fields.
        unsafe { table.beyond([x as i32, y as i32, z as i32]) }
    }
}
