//! Rows in images and in rings, and their extension by a border.

use super::arena::Arena;
use crate::base::error::Result;
use crate::data::Border;
use crate::data::host::{HostBuffer, fill};
use crate::data::ty::Ty;
use crate::device::streaming::LINE;
use crate::graph::Buffer;
use crate::kernel::access::Argument;
use crate::kernel::copy::Place;
use crate::kernel::vector::width::MOST_COLUMNS;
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

    /// For rows whose planes have this pitch.
    pub fn argument(self, first_entry: usize, pitch: usize) -> Argument {
        Argument { pitch, ..Argument::value(self.0.wrapping_add(first_entry).cast()) }
    }
}

/// Where the pixels of a row are, and their channels.
#[derive(Clone, Copy)]
pub struct Layout {
    /// The bytes from one column to the next.
    pub step: usize,
    /// The pixels that each plane has room for, or 0 if the channels are interleaved.
    pub pitch: usize,
    pub planes: usize,
}

impl Layout {
    pub fn interleaved(ty: &Ty) -> Layout {
        Layout { step: ty.size(), pitch: 0, planes: 1 }
    }

    /// A column of the row whose x = 0 is at `origin`.
    #[inline]
    pub fn place(self, origin: *mut u8, x: isize) -> Place {
        Place { first: origin.wrapping_offset(x * self.step as isize), pitch: self.pitch }
    }

    /// The bytes from x = 0 to a channel that has `size` bytes.
    fn offset(self, x: isize, channel: usize, size: usize) -> isize {
        x * self.step as isize + (channel * size * self.pitch.max(1)) as isize
    }

    /// A row of a border's constant for these columns. Gives the address of x = 0.
    pub fn constant_row(self, arena: &mut Arena, ty: &Ty, border: Border, columns: &Range<isize>) -> Result<*mut u8> {
        let size = self.step;
        let bytes = (columns.len() + (self.planes - 1) * self.pitch) * self.step;
        let row = arena.take::<u8>(bytes)?;
        // SAFETY: the row was taken for this many steps, and every plane of the constant is the same.
        unsafe { fill(row, bytes / size, border.pixel(ty).as_ptr(), size) };
        Ok(row.wrapping_offset(-columns.start * self.step as isize))
    }
}

/// Where each row of a buffer is. In a ring, rows and slices take turns in a few slots.
#[derive(Clone, Copy)]
pub struct View {
    /// The address that x = 0 has, or would have, in the first slot.
    origin: *mut u8,
    pub layout: Layout,
    /// The bytes from one slot to the next.
    pitch: usize,
    rows: usize,
    slices: usize,
}

impl View {
    pub fn image(pixels: &HostBuffer, buffer: &Buffer) -> View {
        let [width, rows, slices] = buffer.shape.axes();
        let pitch = pixels.pitch(width * buffer.ty.size());
        View { origin: pixels.as_ptr(), layout: Layout::interleaved(buffer.ty), pitch, rows, slices }
    }

    /// Room for `columns`, with the first of them that is inside the image at the start of a cache line.
    pub fn ring(arena: &mut Arena, ty: &Ty, columns: &Range<isize>, rows: usize, slices: usize) -> Result<View> {
        View::ring_of_planes(arena, ty.size(), 1, columns, [rows, slices])
    }

    /// As `ring`, with a plane for each channel if the pixels can have them. Kernels read such a ring.
    pub fn planar_ring(arena: &mut Arena, ty: &Ty, columns: &Range<isize>, rows: usize, slices: usize) -> Result<View> {
        let planes = if ty.can_be_planar() { ty.channels() } else { 1 };
        View::ring_of_planes(arena, ty.size() / planes, planes, columns, [rows, slices])
    }

    fn ring_of_planes(
        arena: &mut Arena,
        step: usize,
        planes: usize,
        columns: &Range<isize>,
        [rows, slices]: [usize; 2],
    ) -> Result<View> {
        let start = columns.start.max(0) as usize;
        let before = (columns.start.min(0).unsigned_abs() * step).next_multiple_of(LINE);
        // With an odd number of lines, planes and rows fall into different sets of the cache.
        let plane_bytes = (before + ((columns.end as usize - start) * step).next_multiple_of(LINE)) | LINE;
        let layout = Layout { step, pitch: if planes > 1 { plane_bytes / step } else { 0 }, planes };
        let pitch = plane_bytes * planes;
        let first = arena.take::<u8>(pitch.saturating_mul(rows * slices))?;
        Ok(View { origin: first.wrapping_add(before).wrapping_sub(start * step), layout, pitch, rows, slices })
    }

    /// Room for a scan's states in this many columns, and at least in a block. Their parts may differ in size, so the
    /// addresses are those of the first column.
    pub fn states(arena: &mut Arena, ty: &Ty, columns: usize, rows: usize, slices: usize) -> Result<View> {
        let room = columns.next_multiple_of(MOST_COLUMNS);
        let layout = Layout { step: 0, pitch: if ty.can_be_planar() { room } else { 0 }, planes: 1 };
        let pitch = room * ty.size();
        Ok(View { origin: arena.take::<u8>(pitch.saturating_mul(rows * slices))?, layout, pitch, rows, slices })
    }

    pub fn last_slice(&self) -> View {
        View { origin: self.at(0, 0, self.slices - 1), slices: 1, ..*self }
    }

    pub fn pitch(&self) -> usize {
        self.pitch
    }

    pub fn at(&self, x: isize, y: usize, z: usize) -> *mut u8 {
        let slot = z % self.slices * self.rows + y % self.rows;
        self.origin.wrapping_add(slot * self.pitch).wrapping_offset(x * self.layout.step as isize)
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
        let Layout { step, pitch, planes } = self.layout;
        for slot in 0..self.rows * self.slices {
            for (plane, side) in
                (0..planes).flat_map(|plane| [(plane, columns.start..0), (plane, width as isize..columns.end)])
            {
                let first = self.at(side.start + (plane * pitch) as isize, slot, slot / self.rows);
                // SAFETY: the side is part of the ring's columns.
                unsafe { fill(first, side.len(), pixel.as_ptr(), step) };
            }
        }
    }
}

/// The pixels of a row that lie outside the image, each with the pixel that it copies.
pub struct Padding {
    /// Byte offsets from x = 0.
    copies: Vec<(isize, isize)>,
    /// Of each copy.
    bytes: usize,
}

impl Padding {
    pub const NONE: Padding = Padding { copies: Vec::new(), bytes: 0 };

    /// For a ring that is padded from an image's row. The layouts are those of `apply`.
    pub fn new(layouts: [Layout; 2], columns: &Range<isize>, width: usize, border: Border) -> Padding {
        Padding::from_columns(layouts, columns, &(0..width as isize), width, border)
    }

    /// For a ring that is padded from itself. Its columns may reach further out than any reader does, and the ring need
    /// not have what those would copy.
    pub fn in_ring(layout: Layout, columns: &Range<isize>, width: usize, border: Border) -> Padding {
        Padding::from_columns([layout; 2], columns, columns, width, border)
    }

    fn from_columns(
        [to, from]: [Layout; 2],
        columns: &Range<isize>,
        held: &Range<isize>,
        width: usize,
        border: Border,
    ) -> Padding {
        let outside = (columns.start..0).chain(width as isize..columns.end);
        let pairs = outside.filter_map(|x| Some((x, border.remap(x as i64, width)? as isize)));
        let pairs = pairs.filter(|(_, source)| held.contains(source));
        let in_planes = |(x, source)| {
            (0..to.planes).map(move |plane| (to.offset(x, plane, to.step), from.offset(source, plane, to.step)))
        };
        Padding { copies: pairs.flat_map(in_planes).collect(), bytes: to.step }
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
        match self.bytes {
            1 => copy_each(1),
            2 => copy_each(2),
            4 => copy_each(4),
            8 => copy_each(8),
            bytes => copy_each(bytes),
        }
    }
}
