//! One row of pixels in memory, as generated code reads and writes it.
//!
//! An image interleaves its channels. Between stages, a pixel with several parts is planar instead, so that a vector
//! of one channel is a plain load:
//!
//! ```text
//! interleaved    r g b r g b r g b
//! planar         r r r . . g g g . . b b b . .     with a pitch of 5
//! ```

use super::cursor::Cursor;
use super::data::Data;
use super::vector::for_each_part;
use super::vector::memory::Starts;
use super::vector::registers::Baseline;
use super::vector::width::Words1;
use std::marker::PhantomData;
use std::mem::MaybeUninit;

/// A visit needs a width for the offsets in a vector, which are of no use here.
type AnyWidth = Words1<Baseline>;

pub struct Row<T> {
    /// The address of column 0 in this row, and in those below it that a stack also covers.
    pub(super) starts: Starts,
    /// The column of the cursor's `x = 0`.
    pub(super) column: isize,
    pub(super) stride: usize,
    /// The pixels that each plane has room for, or 0 if the row is interleaved.
    pub(super) pitch: usize,
    pub(super) pixel: PhantomData<T>,
}

impl<T> Clone for Row<T> {
    #[inline(always)]
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Row<T> {}

impl<T> Row<T> {
    #[inline(always)]
    pub(super) fn new(start: *const u8, pitch: usize) -> Row<T> {
        Row { starts: [start.cast_mut(); _], column: 0, stride: 1, pitch, pixel: PhantomData }
    }

    #[inline(always)]
    pub(super) fn retype<U>(self) -> Row<U> {
        Row { starts: self.starts, column: self.column, stride: self.stride, pitch: self.pitch, pixel: PhantomData }
    }

    /// The bytes from a start to the part at `x` that has this offset in a pixel, and this size.
    #[inline(always)]
    pub(super) fn plane_offset(&self, x: usize, offset: usize, size: usize) -> isize {
        (offset * self.pitch) as isize + (self.column + (x * self.stride) as isize) * size as isize
    }

    /// One plane of a planar row of arrays.
    #[inline(always)]
    pub(super) fn channel<E>(self, channel: usize) -> Row<E> {
        Row { column: self.column + (channel * self.pitch) as isize, ..self.retype() }
    }

    #[inline(always)]
    fn address<P>(&self, x: usize, offset: usize) -> *mut P {
        self.starts[0].wrapping_offset(self.plane_offset(x, offset, size_of::<P>())).cast()
    }
}

impl<T: Data> Row<T> {
    #[inline(always)]
    pub unsafe fn pixel<const EXACT: bool>(&self, cursor: &Cursor<EXACT>) -> T {
        // SAFETY: the cursor is inside the row.
        unsafe { self.fetch(cursor.x) }
    }

    #[inline(always)]
    pub(super) unsafe fn fetch(&self, x: usize) -> T {
        #[inline(always)]
        fn from_planes<T: Data, S: super::vector::Simd>(row: Row<()>, x: usize) -> T {
            let mut pixel = MaybeUninit::<T>::uninit();
            let to = pixel.as_mut_ptr().cast::<u8>();
            for_each_part!(<T, S> [row: Row<()>, x: usize, to: *mut u8] |P, offset, _| {
                // SAFETY: each part has a plane, and `x` is inside it.
                unsafe {
                    *to.add(offset).cast() = *row.address::<P>(x, offset);
                }
            });
            // SAFETY: every part has been written.
            unsafe { pixel.assume_init() }
        }
        if const { T::TY.can_be_planar() } && self.pitch != 0 {
            return from_planes::<T, AnyWidth>(self.retype(), x);
        }
        // SAFETY: `x` is inside the row, which is padded by the radius on both sides.
        unsafe { *self.address(x, 0) }
    }

    #[inline(always)]
    pub(super) unsafe fn store(&self, x: usize, pixel: &T) {
        #[inline(always)]
        fn to_planes<T: Data, S: super::vector::Simd>(row: Row<()>, x: usize, pixel: &T) {
            let from = std::ptr::from_ref(pixel).cast::<u8>();
            for_each_part!(<T, S> [row: Row<()>, x: usize, from: *const u8] |P, offset, _| {
                // SAFETY: each part has a plane, and `x` is inside it.
                unsafe {
                    *row.address::<P>(x, offset) = *from.add(offset).cast();
                }
            });
        }
        if const { T::TY.can_be_planar() } && self.pitch != 0 {
            return to_planes::<T, AnyWidth>(self.retype(), x, pixel);
        }
        // SAFETY: `x` is inside the row.
        unsafe { *self.address(x, 0) = *pixel }
    }
}
