//! How a row function reads a table.

use super::access::{Fetch, Plane, Readable};
use super::cursor::{Cursor, Site};
use super::data::Data;
use super::lanes::LANES;
use crate::data::Border;
use std::mem::MaybeUninit;
use std::ptr::null;

/// A `Table` in generated code. Its layout does not depend on `T`, so the back end makes one without knowing it.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Lookup<T> {
    /// Points to one pixel even when the table is empty.
    pub(crate) pixels: *const T,
    /// The border's constant, or any pixel.
    pub(crate) outside: *const T,
    pub(crate) size: [i32; 3],
    pub(crate) border: Border,
}

// SAFETY: it only reads, from an image that outlives the unit's run.
unsafe impl<T> Send for Lookup<T> {}
// SAFETY: as for `Send`.
unsafe impl<T> Sync for Lookup<T> {}

impl<T> Lookup<T> {
    pub(crate) const UNBOUND: Self = Lookup { pixels: null(), outside: null(), size: [0; 3], border: Border::Clamp };

    /// The coordinate after at most one fold, without branches or division, and whether it is still outside.
    #[inline(always)]
    fn fold(&self, at: i32, size: i32, clamps: bool) -> (i32, bool) {
        let (flip, below, above) = match self.border {
            _ if clamps => (0, 0, 0),
            Border::Mirror => (-1, 1, size.wrapping_mul(2) - 1),
            Border::Reflect => (-1, 0, size.wrapping_mul(2)),
            Border::Wrap => (0, size, -size),
            Border::Clamp | Border::Constant(_) => (0, 0, 0),
        };
        let folded = match at {
            _ if at < 0 => (at ^ flip).wrapping_add(below),
            _ if at >= size => (at ^ flip).wrapping_add(above),
            _ => at,
        };
        (folded.min(size - 1).max(0), folded as u32 >= size as u32)
    }
}

#[derive(Clone, Copy)]
pub struct Fetched<T>(T);

impl<T: Data> Fetch for Fetched<T> {
    type Pixel = T;

    #[inline(always)]
    unsafe fn fetch(self, _: usize) -> T {
        self.0
    }
}

impl<T: Data> Readable for Lookup<T> {
    type Pixel = T;
    type Located = Fetched<T>;

    #[inline(always)]
    unsafe fn locate<const EXACT: bool>(self, at: [i32; 3], site: Site, cursor: &mut Cursor<EXACT>) -> Fetched<T> {
        let [width, height, depth] = self.size;
        let pixel = if EXACT {
            let is_empty = self.size.contains(&0);
            cursor.check(is_empty, "a read of an empty table", site);
            let index = self.border.index(at.map(i64::from), self.size.map(|size| size as usize));
            index.map_or(self.outside, |index| self.pixels.wrapping_add(index))
        } else {
            // Empty tables, and those too long for an `i32` index, only reach the exact form.
            let clamps = cursor.tables_clamp;
            let (x, y, z) =
                (self.fold(at[0], width, clamps), self.fold(at[1], height, clamps), self.fold(at[2], depth, clamps));
            let outside = (x.1 | y.1 | z.1) & !clamps;
            let folds = matches!(self.border, Border::Mirror | Border::Reflect | Border::Wrap);
            cursor.trouble |= outside & folds;
            let index = z.0.wrapping_mul(height).wrapping_add(y.0).wrapping_mul(width).wrapping_add(x.0);
            // SAFETY: every coordinate is clamped into the table, and `outside` points to a pixel.
            let (inside, constant) = unsafe { (*self.pixels.offset(index as isize), *self.outside) };
            return Fetched(if outside & matches!(self.border, Border::Constant(_)) { constant } else { inside });
        };
        // SAFETY: the border gave an index inside the table, or `outside`, which points to a pixel.
        Fetched(unsafe { *pixel })
    }
}

/// Room for a block's pixels.
pub type Spill<T> = MaybeUninit<[T; LANES]>;

impl<T: Data> Lookup<T> {
    /// The pixels from `at` onwards, one for each lane: in place if all are inside the table, and otherwise in `spill`.
    #[inline(always)]
    pub(crate) unsafe fn run_from(self, at: [i32; 3], spill: &mut Spill<T>, cursor: &Cursor<false>) -> Plane<T> {
        let ([x, y, z], [width, height, depth]) = (at, self.size);
        // Neither depends on the block, so LLVM works them out once for the row.
        let starts =
            if (y as u32) < height as u32 && (z as u32) < depth as u32 { (width - LANES as i32 + 1).max(0) } else { 0 };
        let row = self.pixels.wrapping_offset(z.wrapping_mul(height).wrapping_add(y).wrapping_mul(width) as isize);
        let first = if (x as u32) < starts as u32 {
            row.wrapping_add(x as usize)
        } else {
            // A copy made here keeps the table in registers on the other path.
            // SAFETY: the table is bound.
            unsafe { { self }.copy_run(x, y, z, spill) }
        };
        Plane { first: first.wrapping_sub(cursor.block), stride: 1 }
    }

    #[cold]
    #[inline(never)]
    unsafe fn copy_run(&self, x: i32, y: i32, z: i32, spill: &mut Spill<T>) -> *const T {
        let (size, to) = (self.size.map(|size| size as usize), spill.as_mut_ptr().cast::<T>());
        let row = self.border.index([0, y.into(), z.into()], size).map(|index| self.pixels.wrapping_add(index));
        let (start, end) = (i64::from(x), i64::from(x) + LANES as i64);
        let inside = (start.max(0).min(end) - start) as usize..(end.min(size[0] as i64).max(start) - start) as usize;
        // SAFETY: the border gives columns of a row of the table, `outside` points to a pixel, and all lanes have room.
        unsafe {
            let Some(row) = row else { return spill.write([*self.outside; LANES]).as_ptr() };
            if inside.len() == LANES {
                return row.add(x as usize);
            }
            to.add(inside.start).copy_from_nonoverlapping(row.add(x.clamp(0, self.size[0]) as usize), inside.len());
            let pixel = |lane: usize| {
                let column = self.border.remap(x.wrapping_add(lane as i32).into(), size[0]);
                *column.map_or(self.outside, |column| row.add(column))
            };
            // Where `x` wraps round, one side holds both ends of the row.
            let is_flat = matches!(self.border, Border::Clamp | Border::Constant(_)) && end <= i32::MAX.into();
            for side in [0..inside.start, inside.end..LANES].into_iter().filter(|side| !side.is_empty()) {
                let first = pixel(side.start);
                side.for_each(|lane| to.add(lane).write(if is_flat { first } else { pixel(lane) }));
            }
        }
        to
    }
}
