//! One stage going down one slice of a tile. Every address is listed beforehand, which leaves each row little more
//! than its calls.

use super::lines::LineFold;
use super::reduce;
use super::reduce::STACK_ROWS;
use super::transfer::{Loader, WriteBack};
use super::view::{List, Padding};
use super::watch::Watch;
use crate::base::error::Error;
use crate::base::prefetch::prefetch_line;
use crate::device::backend::Located;
use crate::device::combine;
use crate::device::streaming::LINE;
use crate::graph::footprint::Footprint;
use crate::graph::order::GROUP_ROWS;
use crate::kernel::access::Span;
use crate::kernel::fold::{Bins, Reduction};
use crate::kernel::folding::QUAD_ROWS;
use crate::kernel::rows::{Rows, Sweep};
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

/// Where a stage's results go.
pub enum Sink {
    Images {
        paddings: Vec<(List, Padding)>,
        write_backs: Vec<WriteBack>,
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
    pub large: Option<Sweep>,
    /// It takes the place of the quick code where the rings are interleaved.
    pub flat: Option<Sweep>,
    pub isa: usize,
    pub streaming: bool,
    /// How many batches ahead the hints reach.
    pub prefetch: Option<isize>,
    pub footprint: Footprint,
    /// What is computed, and the part of it that is the tile's own.
    pub columns: Range<usize>,
    pub rows: Range<usize>,
    pub own: [Range<usize>; 2],
    pub z: usize,
    pub next_row: usize,
    pub needs_exact: bool,
    pub parts: Vec<Part>,
    pub sink: Sink,
    pub watch: Option<Watch>,
}

/// The rows that one call computes.
struct Batch {
    code: &'static Rows,
    quick: Option<Sweep>,
    rows: Range<usize>,
    /// The rows that it writes, counted from the pass's first. A reduction writes one row for the whole batch.
    written: Range<usize>,
}

impl Pass {
    /// Computes the rows that are due at this step.
    ///
    /// # Safety
    /// The pass is bound, and its producers have been through the step.
    #[inline]
    pub unsafe fn step(&mut self, step: isize) -> Result<(), Stop> {
        let end = (self.footprint.front(1, step) + 1).clamp(0, self.rows.end as isize) as usize;
        while self.next_row < end {
            // SAFETY: as the caller promises.
            self.next_row += unsafe { self.run_batch(self.next_row, end) }?;
        }
        Ok(())
    }

    /// Makes an earlier row the next, for a pass that has no margin and keeps nothing from row to row.
    pub fn go_back_to(&mut self, y: usize) {
        self.next_row = y;
        self.parts.iter_mut().flat_map(|part| &mut part.loaders).for_each(|loader| loader.next = 0);
    }

    /// Computes one batch, and gives the number of its rows.
    ///
    /// # Safety
    /// As for `step`, and the rows from `y` to `due_end` are due.
    #[inline]
    unsafe fn run_batch(&mut self, y: usize, due_end: usize) -> Result<usize, Stop> {
        let batch = self.batch(y, due_end);
        let prefetched = self.steps_to_prefetch(&batch);
        // SAFETY: `bind` listed every address that these use, for rows of the lengths that they use.
        unsafe {
            for index in 0..self.parts.len() {
                let part = &mut self.parts[index];
                if let Some(watch) = &mut self.watch {
                    watch.before_call(part.span.length * batch.rows.len())?;
                }
                part.prefetch(&prefetched);
                part.load(&batch.written);
                let span = &self.parts[index].span;
                self.compute(span, &batch)?;
                self.deliver(span, &batch.written);
            }
            self.finish(&batch)?;
        }
        Ok(batch.rows.len())
    }

    /// As many rows from `y` on as one call can compute.
    #[inline]
    fn batch(&self, y: usize, due_end: usize) -> Batch {
        let row = y - self.rows.start;
        let (code, count) = match self.sink {
            Sink::Value { quads: Some(quads), .. } if y.is_multiple_of(QUAD_ROWS) && y + QUAD_ROWS <= self.rows.end => {
                (quads, QUAD_ROWS)
            }
            Sink::Lines(ref fold) => (fold.running_code(y, self.z).unwrap_or(self.code), 1),
            _ => (self.code, 1),
        };
        match self.large {
            Some(large @ Sweep { rows, .. }) if y + rows <= due_end => {
                Batch { code, quick: Some(large), rows: y..y + rows, written: row..row + rows }
            }
            _ => Batch {
                code,
                quick: self.flat.or(code.quick.as_ref().map(|sweeps| sweeps[self.isa])),
                rows: y..y + count,
                written: row..row + 1,
            },
        }
    }

    #[inline]
    fn steps_to_prefetch(&self, batch: &Batch) -> Range<isize> {
        let Some(ahead) = self.prefetch else { return 0..0 };
        let Footprint { scale: [_, scale, _], divisor: [_, divisor, _], margin: [_, margin, _] } = self.footprint;
        let count = (batch.rows.len() * divisor) as isize;
        let step = (batch.rows.start as isize - margin as isize) * divisor as isize / scale as isize;
        let first = step + ahead * count;
        first..(first + count).min(self.own[1].end as isize)
    }

    /// Calls the kernel. Where its vector form raises a flag, the exact form runs to find out why.
    ///
    /// # Safety
    /// The span is one of the pass's, and its inputs are loaded for the batch.
    #[inline]
    unsafe fn compute(&self, span: &Span, batch: &Batch) -> Result<(), Located> {
        let first = batch.written.start;
        // SAFETY: as the caller promises.
        let fault = unsafe {
            match self.sink {
                Sink::Bins { reduction: Reduction { bin_row: Some(bin_row), .. }, bins, .. } => {
                    bin_row(span, first, bins).map(|fault| (first, fault))
                }
                _ if self.needs_exact || batch.quick.is_none_or(|quick| (quick.run)(span, first)) => {
                    batch.written.clone().find_map(|row| Some((row, (batch.code.exact)(span, row)?)))
                }
                _ => None,
            }
        };
        let Some((row, (offset, fault))) = fault else { return Ok(()) };
        Err(Located { fault, position: Some([self.z, self.rows.start + row, span.position.x as usize + offset]) })
    }

    /// Moves the results of one call to their images or bins, while they are still in the cache.
    ///
    /// # Safety
    /// The span has just been computed for these rows.
    #[inline]
    unsafe fn deliver(&self, span: &Span, written: &Range<usize>) {
        let x = span.position.x as usize;
        match &self.sink {
            Sink::Images { write_backs, .. } if !write_backs.is_empty() => {
                for row in written.clone().filter(|row| self.own[1].contains(&(self.rows.start + row))) {
                    for write_back in write_backs {
                        // SAFETY: the row is computed up to the end of the span, with this instruction set.
                        unsafe {
                            write_back.copy(row, x..x + span.length, &self.own[0], self.streaming.then_some(self.isa))
                        };
                    }
                }
            }
            &Sink::Bins {
                reduction: &Reduction { scatter: Some(scatter), bin_row: None, item, votes, .. },
                keys,
                items,
                bins,
            } => {
                // SAFETY: the call has written a key and an item for each vote of the span's columns.
                unsafe {
                    scatter(
                        keys.cast::<u32>().wrapping_add(x),
                        items.wrapping_add(x * item.size()),
                        votes * span.length,
                        bins,
                    )
                };
            }
            _ => {}
        }
    }

    /// Does what needs the whole width of the tile: it pads the rows of a ring, or combines those of a reduction.
    ///
    /// # Safety
    /// Every part has been computed for the batch.
    #[inline]
    unsafe fn finish(&self, batch: &Batch) -> Result<(), Located> {
        let Range { start: y, end } = batch.rows;
        // SAFETY: the rows are whole, and the sink was bound for rows of this length.
        unsafe {
            match &self.sink {
                Sink::Images { paddings, .. } => {
                    for row in batch.written.clone() {
                        paddings.iter().for_each(|(rows, padding)| padding.apply(rows.get(row), rows.get(row)));
                    }
                }
                &Sink::Value { reduction, ref slots, partials, pitch, .. } => {
                    let length = self.columns.len();
                    let ends_group = end.is_multiple_of(GROUP_ROWS) || end == self.rows.end;
                    reduce::push_rows(reduction, self.isa, slots, length, y..end, ends_group)?;
                    if ends_group {
                        let result = combine::fold_pairs(reduction, self.isa, slots[0], slots[1], length)?;
                        partials.add(y / GROUP_ROWS * pitch).copy_from_nonoverlapping(result, reduction.item.size());
                    }
                }
                Sink::Lines(fold) => fold.push(self.isa, &self.columns, y, self.z)?,
                Sink::Bins { .. } => {}
            }
        }
        Ok(())
    }
}

impl Part {
    #[inline]
    fn prefetch(&self, steps: &Range<isize>) {
        for hint in &self.hints {
            for first in steps.clone().map(|step| hint.first.wrapping_offset(step * hint.step as isize)) {
                (0..hint.bytes).step_by(LINE).for_each(|offset| prefetch_line(first.wrapping_add(offset)));
            }
        }
    }

    /// # Safety
    /// These are rows of the part's pass, counted from its first.
    #[inline]
    unsafe fn load(&mut self, rows: &Range<usize>) {
        for loader in &mut self.loaders {
            // SAFETY: the loader was bound with this span.
            unsafe { loader.load(rows.start * self.span.row_step, rows.len(), &self.span) };
        }
    }
}
