//! Copies of rows into a stage's rings, and out of them.

use super::view::{Layout, List, Padding};
use crate::device::streaming::{LINE, stream};
use crate::kernel::access::Span;
use crate::kernel::copy::Place;
use std::ops::Range;

type Copier = unsafe fn(Place, Place, usize);

/// Copies an input's rows into a ring, where a stage cannot read them in place: at the left or right edge of a source,
/// for a window on interleaved channels, and in rows that are shorter than a block.
pub struct Loader {
    /// An entry is null for a constant row.
    pub from: (List, Layout),
    pub to: (List, Layout),
    pub copy: Copier,
    /// Those of each row that are copied.
    pub columns: Range<isize>,
    /// In y.
    pub reach: usize,
    /// The stage's factor in y.
    pub factor: usize,
    pub padding: Padding,
    pub next: usize,
}

impl Loader {
    /// Brings in the windows of some rows, which start at the entry `first`.
    ///
    /// # Safety
    /// The loader was bound with this span, and the rows are among its pass's.
    #[inline]
    pub unsafe fn load(&mut self, first: usize, rows: usize, span: &Span) {
        let first = if self.factor == 1 { first } else { span.input_row(first, self.factor) };
        // SAFETY: the lists have an entry for every row within the reach of those.
        unsafe { self.load_entries(first..first + 2 * self.reach + rows) }
    }

    /// Copies those of the rows that it has not copied yet.
    ///
    /// # Safety
    /// The loader is bound, and its lists have these entries.
    #[inline]
    pub unsafe fn load_entries(&mut self, entries: Range<usize>) {
        let x = self.columns.start;
        for entry in self.next.max(entries.start)..entries.end {
            // SAFETY: both lists have the entry, and both rows the columns.
            unsafe {
                let (to, from) = (self.to.0.get(entry), self.from.0.get(entry));
                if !from.is_null() {
                    (self.copy)(self.to.1.place(to, x), self.from.1.place(from, x), self.columns.len());
                    self.padding.apply(to, from);
                }
            }
        }
        self.next = entries.end;
    }
}

/// Copies the tile's own part of a ring's row to the image.
pub struct WriteBack {
    pub from: List,
    pub layout: Layout,
    /// Interleaves a planar row.
    pub join: Option<Copier>,
    /// The address of x = 0 in a row that holds joined pixels until they are streamed.
    pub joined: *mut u8,
    pub to: List,
    pub pixel_bytes: usize,
}

impl WriteBack {
    /// Copies up to the end of a part. Between parts it stops at a cache line, so that each line is written whole.
    ///
    /// # Safety
    /// The row is computed up to the end of the part, and the processor has the instruction set.
    #[inline]
    pub unsafe fn copy(&self, row: usize, part: Range<usize>, own: &Range<usize>, streaming_isa: Option<usize>) {
        // SAFETY: both lists have the row, and the bytes are within the tile's own columns, which are computed.
        unsafe {
            let (to, mut from) = (self.to.get(row), self.from.get(row));
            if let Some(join) = self.join {
                let columns = part.start.max(own.start)..part.end.min(own.end);
                let joined = if streaming_isa.is_some() { self.joined } else { to };
                let place = Place { first: joined.wrapping_add(columns.start * self.pixel_bytes), pitch: 0 };
                join(place, self.layout.place(from, columns.start as isize), columns.len());
                if streaming_isa.is_none() {
                    return;
                }
                from = joined;
            }
            let (least, most) = (own.start * self.pixel_bytes, own.end * self.pixel_bytes);
            let [start, end] = [part.start, part.end].map(|x| match x * self.pixel_bytes {
                offset if offset >= most => most,
                offset => offset.saturating_sub((to.addr() + offset) % LINE).max(least),
            });
            match streaming_isa {
                Some(isa) => stream(isa, to.add(start), from.wrapping_add(start), end - start),
                None => to.add(start).copy_from_nonoverlapping(from.wrapping_add(start), end - start),
            }
        }
    }
}
