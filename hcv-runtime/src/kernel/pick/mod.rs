//! Reads one row of a table at a column for each lane. Columns that lie close together cost two loads and a permutation
//! for a whole vector, where a gather fetches each alone.

#[cfg(target_arch = "x86_64")]
mod x86;

use super::access::Fetch;
use super::cursor::Cursor;
use super::data::Data;
use super::lanes::{LANES, Lanes};
use super::lookup::Lookup;
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ops::Range;

/// Room for a block's pixels. Small ones get a word each, since kernels widen them anyway.
#[repr(C, align(64))]
pub union Room<T: Copy> {
    words: [u32; LANES],
    pixels: [T; LANES],
}

const fn fits_word<T>() -> bool {
    size_of::<T>() <= size_of::<u32>()
}

impl<T: Copy> Room<T> {
    /// # Safety
    /// `room` can be written, and `lane` is below `LANES`.
    #[inline(always)]
    unsafe fn put(room: *mut Self, lane: usize, pixel: &T) {
        // SAFETY: there is room for every lane, in the form that `Picked` reads.
        unsafe {
            if const { fits_word::<T>() } {
                let mut word = 0u32;
                (&raw mut word).cast::<T>().write(*pixel);
                room.cast::<u32>().add(lane).write(word);
            } else {
                room.cast::<T>().add(lane).write(*pixel);
            }
        }
    }
}

/// A filled [`Room`].
#[derive(Clone, Copy)]
pub struct Picked<T> {
    room: *const u32,
    block: usize,
    pixel: PhantomData<T>,
}

impl<T: Data> Fetch for Picked<T> {
    type Pixel = T;

    #[inline(always)]
    unsafe fn fetch(self, x: usize) -> T {
        // SAFETY: `x` is inside the block, and `put` or a permutation has filled its lane.
        unsafe {
            if const { fits_word::<T>() } {
                let word = *self.room.add(x - self.block);
                *(&raw const word).cast()
            } else {
                *self.room.cast::<T>().add(x - self.block)
            }
        }
    }
}

/// One row of a table that is not empty.
#[derive(Clone, Copy)]
struct Row<T> {
    first: *const T,
    width: i32,
}

impl<T: Copy> Row<T> {
    /// Reads as the `Clamp` border does, and tells whether a column was outside.
    #[inline(always)]
    unsafe fn pick_each(self, columns: &[i32; LANES], lanes: Range<usize>, room: *mut Room<T>) -> bool {
        let mut is_outside = false;
        for lane in lanes {
            let mut x = columns[lane];
            if x as u32 >= self.width as u32 {
                std::hint::cold_path();
                (x, is_outside) = (x.min(self.width - 1).max(0), true);
            }
            // SAFETY: the column is inside the row.
            unsafe { Room::put(room, lane, &*self.first.add(x as u32 as usize)) };
        }
        is_outside
    }

    #[inline(never)]
    unsafe fn pick_all(self, columns: &[i32; LANES], room: *mut Room<T>) -> bool {
        // SAFETY: the caller's condition is the same.
        unsafe { self.pick_each(columns, 0..LANES, room) }
    }
}

impl<T: Data> Lookup<T> {
    #[inline(always)]
    pub(crate) unsafe fn pick(
        self,
        columns: &Lanes<i32>,
        [y, z]: [i32; 2],
        room: &mut MaybeUninit<Room<T>>,
        cursor: &Cursor<false>,
    ) -> Picked<T> {
        let ([width, height, depth], columns, room) = (self.size, &columns.0, room.as_mut_ptr());
        let (near_y, near_z) = (y.min(height - 1).max(0), z.min(depth - 1).max(0));
        // SAFETY: vector code sees no table that is empty or too long for an `i32`, the row is one of the table's, and the
        // back end offers no instruction set that the processor lacks.
        unsafe {
            let row = Row { first: self.pixels.add(((near_z * height + near_y) * width) as usize), width };
            let is_beside = match cursor.isa {
                #[cfg(target_arch = "x86_64")]
                2 if const { fits_word::<T>() } => x86::avx512(row, columns, room),
                #[cfg(target_arch = "x86_64")]
                1 if const { fits_word::<T>() } => x86::avx2(row, columns, room),
                _ => row.pick_all(columns, room),
            };
            if !cursor.tables_clamp && (is_beside || [near_y, near_z] != [y, z]) {
                // A copy made here keeps the table in registers on the other path.
                { self }.pick_by_border(columns, y, z, room);
            }
        }
        Picked { room: room.cast(), block: cursor.block, pixel: PhantomData }
    }

    #[cold]
    #[inline(never)]
    unsafe fn pick_by_border(&self, columns: &[i32; LANES], y: i32, z: i32, room: *mut Room<T>) {
        let size = self.size.map(|size| size as usize);
        let row = self.border.index([0, y.into(), z.into()], size);
        for (lane, &x) in columns.iter().enumerate() {
            let index = row.and_then(|row| Some(row + self.border.remap(x.into(), size[0])?));
            // SAFETY: the border gives an index inside the table, and `outside` points to a pixel.
            unsafe { Room::put(room, lane, &*index.map_or(self.outside, |index| self.pixels.add(index))) };
        }
    }
}
