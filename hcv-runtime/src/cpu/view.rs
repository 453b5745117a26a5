//! Rows in images and in rings, and their extension by a border.

use super::arena::Arena;
use crate::base::error::Result;
use crate::data::Border;
use crate::data::host::fill;
use crate::data::ty::Ty;
use crate::device::streaming::LINE;
use crate::graph::Buffer;
use crate::kernel::access::Argument;
use std::ops::Range;

/// For each of some rows, the address that x = 0 has or would have. It lives until its arena is reset.
#[derive(Clone, Copy)]
pub struct List(*const *mut u8);

impl List {
    pub fn new(
        arena: &mut Arena,
        count: usize,
        write: impl FnOnce(&mut [*mut u8], &mut Arena) -> Result<()>,
    ) -> Result<List> {
        let first = arena.take::<*mut u8>(count)?;
        // SAFETY: the room is the list's alone, and is zeroed first.
        let entries = unsafe {
            first.write_bytes(0, count);
            std::slice::from_raw_parts_mut(first, count)
        };
        write(entries, arena).map(|()| List(first))
    }

    pub fn of(arena: &mut Arena, rows: Range<usize>, address: impl Fn(usize) -> *mut u8) -> Result<List> {
        List::new(arena, rows.len(), |entries, _| {
            entries.iter_mut().zip(rows).for_each(|(entry, y)| *entry = address(y));
            Ok(())
        })
    }

    /// # Safety
    /// The list has this entry, and its arena has not been reset.
    #[inline]
    pub unsafe fn get(self, entry: usize) -> *mut u8 {
        // SAFETY: as the caller promises.
        unsafe { *self.0.add(entry) }
    }

    pub fn argument(self, first_entry: usize, slice_step: usize) -> Argument {
        Argument { data: self.0.wrapping_add(first_entry).cast(), slice_step }
    }
}

/// Where each row of a buffer is. In a ring, rows and slices take turns in a few slots.
#[derive(Clone, Copy)]
pub struct View {
    /// The address that x = 0 has, or would have, in the first slot.
    origin: *mut u8,
    pixel_bytes: usize,
    pitch: usize,
    rows: usize,
    slices: usize,
}

impl View {
    pub fn image(first: *mut u8, buffer: &Buffer) -> View {
        let [width, rows, slices] = buffer.shape.axes();
        let pixel_bytes = buffer.ty.size();
        View { origin: first, pixel_bytes, pitch: width * pixel_bytes, rows, slices }
    }

    /// Room for `columns`, with the first of them that is inside the image at the start of a cache line.
    pub fn ring(arena: &mut Arena, ty: &Ty, columns: &Range<isize>, rows: usize, slices: usize) -> Result<View> {
        let pixel_bytes = ty.size();
        let start = columns.start.max(0) as usize;
        let before = (columns.start.min(0).unsigned_abs() * pixel_bytes).next_multiple_of(LINE);
        let pitch = before + ((columns.end as usize - start) * pixel_bytes).next_multiple_of(LINE);
        let first = arena.take::<u8>(pitch.saturating_mul(rows * slices))?;
        Ok(View {
            origin: first.wrapping_add(before).wrapping_sub(start * pixel_bytes),
            pixel_bytes,
            pitch,
            rows,
            slices,
        })
    }

    pub fn pixel_bytes(&self) -> usize {
        self.pixel_bytes
    }

    pub fn pitch(&self) -> usize {
        self.pitch
    }

    pub fn at(&self, x: isize, y: usize, z: usize) -> *mut u8 {
        let slot = z % self.slices * self.rows + y % self.rows;
        self.origin.wrapping_add(slot * self.pitch).wrapping_offset(x * self.pixel_bytes as isize)
    }

    /// Writes the address of each row from this one, stepping instead of dividing.
    pub fn list(&self, entries: &mut [*mut u8], first_row: usize, z: usize) {
        let first = self.at(0, 0, z);
        let mut slot = first_row % self.rows;
        for entry in entries {
            *entry = first.wrapping_add(slot * self.pitch);
            slot = if slot + 1 == self.rows { 0 } else { slot + 1 };
        }
    }

    pub fn rows(&self, arena: &mut Arena, rows: Range<usize>, z: usize) -> Result<List> {
        List::new(arena, rows.len(), |entries, _| {
            self.list(entries, rows.start, z);
            Ok(())
        })
    }

    /// As `list`, for rows and a slice that may lie outside an image of `size`. Constant rows get `outside`.
    pub fn list_bordered(
        &self,
        entries: &mut [*mut u8],
        [y, z]: [isize; 2],
        size: [usize; 3],
        border: Border,
        outside: *mut u8,
    ) {
        let Some(z) = border.remap(z as i64, size[2]) else { return entries.fill(outside) };
        let above = y.min(0).unsigned_abs().min(entries.len());
        let below = ((size[1] as isize - y).max(0) as usize).clamp(above, entries.len());
        self.list(&mut entries[above..below], y.max(0) as usize, z);
        for index in (0..above).chain(below..entries.len()) {
            entries[index] = border.remap(y as i64 + index as i64, size[1]).map_or(outside, |y| self.at(0, y, z));
        }
    }

    /// Writes a constant border into every slot of a ring, once: computing a row leaves its padding alone.
    ///
    /// # Safety
    /// The view is a ring made for `columns`, of pixels of this type.
    pub unsafe fn pad_with_constant(&self, ty: &Ty, columns: &Range<isize>, width: usize, border: Border) {
        let pixel = border.pixel(ty);
        for slot in 0..self.rows * self.slices {
            for side in [columns.start..0, width as isize..columns.end] {
                // SAFETY: the side is part of the ring's columns.
                unsafe { fill(self.at(side.start, slot, slot / self.rows), side.len(), pixel.as_ptr(), pixel.len()) };
            }
        }
    }
}

/// The pixels of a row that lie outside the image, each with the pixel that it copies.
pub struct Padding {
    /// Byte offsets from x = 0.
    copies: Vec<(isize, isize)>,
    pixel_bytes: usize,
}

impl Padding {
    /// For a row in which each of the image's pixels stands `repeats` times.
    pub fn new(ty: &Ty, columns: &Range<isize>, width: usize, border: Border, repeats: usize) -> Padding {
        let offset = |x: isize| x * ty.size() as isize;
        let outside = (columns.start..0).chain((width * repeats) as isize..columns.end);
        let source = |x: isize| border.remap((x as i64).div_euclid(repeats as i64), width);
        let copies = outside.filter_map(|x| Some((offset(x), offset(source(x)? as isize))));
        Padding { copies: copies.collect(), pixel_bytes: ty.size() }
    }

    pub fn is_empty(&self) -> bool {
        self.copies.is_empty()
    }

    /// # Safety
    /// Both are addresses of x = 0: `to` in a ring, and `from` in a row that has every pixel that
    /// is copied.
    #[inline]
    pub unsafe fn apply(&self, to: *mut u8, from: *const u8) {
        let copy_each = |bytes: usize| {
            for &(target, source) in &self.copies {
                // SAFETY: the target is outside the image and the source inside, so they differ.
                unsafe { to.wrapping_offset(target).copy_from_nonoverlapping(from.wrapping_offset(source), bytes) };
            }
        };
        // A copy of a constant size compiles to one move, and any other to a call of `memcpy`.
        match self.pixel_bytes {
            1 => copy_each(1),
            2 => copy_each(2),
            4 => copy_each(4),
            bytes => copy_each(bytes),
        }
    }
}
