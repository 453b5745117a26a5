//! One stage going down one slice of a tile. Every address is listed beforehand, which leaves each row little more
//! than its calls.

use super::lines::LineFold;
use super::memory::{prefetch, repeat_pixels};
use super::reduce;
use super::reduce::STACK_ROWS;
use super::view::{List, Padding};
use crate::base::error::Error;
use crate::device::backend::Located;
use crate::device::combine;
use crate::device::streaming::{LINE, stream};
use crate::graph::order::GROUP_ROWS;
use crate::kernel::access::Span;
use crate::kernel::fold::{Bins, QUAD_ROWS, Reduction};
use crate::kernel::rows::{Rows, Vector};
use std::ops::Range;

pub enum Stop {
    Fault(Located),
    Error(Error),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Stop {
        Stop::Error(error)
    }
}

impl From<Located> for Stop {
    fn from(located: Located) -> Stop {
        Stop::Fault(located)
    }
}

/// Copies a source's rows into a ring, for a window that reaches past the image's left or right edge, or for upsampling.
pub struct Loader {
    /// Null for a constant row.
    pub from: List,
    pub to: List,
    /// The bytes of each row that are copied.
    pub bytes: Range<usize>,
    pub pixel_bytes: usize,
    /// In y.
    pub reach: usize,
    /// The stage's factors in x and y.
    pub upsample: [usize; 2],
    pub padding: Padding,
    pub next: usize,
}

/// Memory to ask for before a call, so that it arrives during the calls that follow.
pub struct Hint {
    /// Where step 0 would reach.
    pub first: *const u8,
    pub step: usize,
    pub bytes: usize,
}

/// The columns of one call.
pub struct Part {
    pub span: Span,
    pub loaders: Vec<Loader>,
    pub hints: Vec<Hint>,
}

/// Copies the tile's own part of a ring's row to the image.
pub struct Store {
    pub from: List,
    pub to: List,
    pub pixel_bytes: usize,
}

/// Where a stage's results go.
pub enum Sink {
    Images {
        paddings: Vec<(List, Padding)>,
        stores: Vec<Store>,
    },
    /// `partials` is this strip's result for the slice's first group, and `pitch` the bytes to the next group's.
    Value {
        reduction: &'static Reduction,
        slots: [*mut u8; STACK_ROWS],
        partials: *mut u8,
        pitch: usize,
        quads: Option<&'static Rows>,
    },
    Lines(LineFold),
    /// `keys` and `items` are the addresses of x = 0.
    Bins {
        reduction: &'static Reduction,
        keys: *mut u8,
        items: *mut u8,
        bins: Bins,
    },
}

pub struct Pass {
    pub code: &'static Rows,
    pub stacked: Option<(Vector, usize)>,
    pub isa: usize,
    pub streaming: bool,
    pub prefetch: isize,
    /// The rows that one step advances by, and how far ahead of it the stage is.
    pub scale: isize,
    pub margin: isize,
    /// What is computed, and the part of it that is the tile's own.
    pub columns: Range<usize>,
    pub rows: Range<usize>,
    pub own: [Range<usize>; 2],
    pub z: usize,
    pub next_row: usize,
    pub needs_exact: bool,
    pub parts: Vec<Part>,
    pub sink: Sink,
}

impl Pass {
    /// Computes the rows that are due at this step.
    ///
    /// # Safety
    /// The pass is bound, and its producers have been through the step.
    #[inline]
    pub unsafe fn step(&mut self, step: isize) -> Result<(), Stop> {
        let end = (step * self.scale + self.margin + 1).clamp(0, self.rows.end as isize) as usize;
        while self.next_row < end {
            // SAFETY: as the caller promises.
            self.next_row += unsafe { self.row(self.next_row, end) }?;
        }
        Ok(())
    }

    /// Makes an earlier row the next, for a pass that has no margin and keeps nothing from row to row.
    pub fn go_back_to(&mut self, y: usize) {
        self.next_row = y;
        self.parts.iter_mut().flat_map(|part| &mut part.loaders).for_each(|loader| loader.next = 0);
    }

    /// Gives the number of rows that it has done.
    ///
    /// # Safety
    /// As for `step`, and the rows from `y` to `due_end` are due.
    #[inline]
    unsafe fn row(&mut self, y: usize, due_end: usize) -> Result<usize, Stop> {
        let (row, isa) = (y - self.rows.start, self.isa);
        let (code, count) = match self.sink {
            Sink::Value { quads: Some(quads), .. } if y.is_multiple_of(QUAD_ROWS) && y + QUAD_ROWS <= self.rows.end => {
                (quads, QUAD_ROWS)
            }
            _ => (self.code, 1),
        };
        let stacked = self.stacked.filter(|(_, rows)| y + rows <= due_end);
        let written = row..row + stacked.map_or(1, |(_, rows)| rows);
        let (vector, count) = stacked.unwrap_or((code.vector, count));
        let ahead = (y as isize - self.margin) / self.scale + self.prefetch * count as isize;
        let ahead = ahead..(ahead + count as isize).min(self.own[1].end as isize);
        // SAFETY: `bind` listed every address that is used here, for rows of the lengths that are used here.
        unsafe {
            for Part { span, loaders, hints } in &mut self.parts {
                for hint in &*hints {
                    ahead
                        .clone()
                        .for_each(|step| prefetch(hint.first.wrapping_offset(step * hint.step as isize), hint.bytes));
                }
                loaders.iter_mut().for_each(|loader| loader.load(row * span.row_step, written.len(), span));
                let x = span.position.x as usize;
                let fault = match self.sink {
                    Sink::Bins { reduction: Reduction { bin_row: Some(bin_row), .. }, bins, .. } => {
                        bin_row(span, row, bins).map(|fault| (row, fault))
                    }
                    _ if self.needs_exact || vector(isa, span, row) => {
                        written.clone().find_map(|row| Some((row, (code.exact)(span, row)?)))
                    }
                    _ => None,
                };
                if let Some((row, (offset, fault))) = fault {
                    return Err(Located { fault, position: Some([self.z, self.rows.start + row, x + offset]) }.into());
                }
                match &self.sink {
                    Sink::Images { stores, .. } if !stores.is_empty() => {
                        for row in written.clone().filter(|row| self.own[1].contains(&(self.rows.start + row))) {
                            stores.iter().for_each(|store| {
                                store.copy(row, x..x + span.length, &self.own[0], self.streaming.then_some(isa))
                            });
                        }
                    }
                    &Sink::Bins {
                        reduction: &Reduction { scatter: Some(scatter), bin_row: None, item, .. },
                        keys,
                        items,
                        bins,
                    } => {
                        scatter(
                            keys.cast::<u32>().wrapping_add(x),
                            items.wrapping_add(x * item.size()),
                            span.length,
                            bins,
                        );
                    }
                    _ => {}
                }
            }
            match &self.sink {
                Sink::Images { paddings, .. } => {
                    for row in written {
                        paddings.iter().for_each(|(rows, padding)| padding.apply(rows.get(row), rows.get(row)));
                    }
                }
                &Sink::Value { reduction, ref slots, partials, pitch, .. } => {
                    let (end, length) = (y + count, self.columns.len());
                    let is_last = end.is_multiple_of(GROUP_ROWS) || end == self.rows.end;
                    reduce::push_rows(reduction, isa, slots, length, y..end, is_last)?;
                    if is_last {
                        let result = combine::fold_pairs(reduction, isa, slots[0], slots[1], length)?;
                        partials.add(y / GROUP_ROWS * pitch).copy_from_nonoverlapping(result, reduction.item.size());
                    }
                }
                Sink::Lines(fold) => fold.push(isa, &self.columns, y, self.z)?,
                Sink::Bins { .. } => {}
            }
        }
        Ok(count)
    }
}

impl Loader {
    /// Brings in the windows of some rows, which start at the entry `first`.
    ///
    /// # Safety
    /// The loader was bound with this span, and the rows are among its pass's.
    #[inline]
    unsafe fn load(&mut self, first: usize, rows: usize, span: &Span) {
        let [across, down] = self.upsample;
        let first = if down == 1 { first } else { span.input_row(first, down) };
        let (end, start) = (first + 2 * self.reach + rows, self.bytes.start);
        for entry in self.next.max(first)..end {
            // SAFETY: both lists have the entry, and both rows the bytes.
            unsafe {
                let (to, from) = (self.to.get(entry), self.from.get(entry));
                if !from.is_null() {
                    repeat_pixels(
                        to.wrapping_add(start * across),
                        from.add(start),
                        self.bytes.len(),
                        self.pixel_bytes,
                        across,
                    );
                    self.padding.apply(to, from);
                }
            }
        }
        self.next = end;
    }
}

impl Store {
    /// Copies up to the end of a part. Between parts it stops at a cache line, so that each line is written whole.
    ///
    /// # Safety
    /// The row is computed up to the end of the part, and the processor has the instruction set.
    #[inline]
    unsafe fn copy(&self, row: usize, part: Range<usize>, own: &Range<usize>, streaming_isa: Option<usize>) {
        // SAFETY: both lists have the row, and the bytes are within the tile's own columns, which are computed.
        unsafe {
            let (to, from) = (self.to.get(row), self.from.get(row));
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
