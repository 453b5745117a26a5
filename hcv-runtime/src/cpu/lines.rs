//! Scans, and reductions along an axis. A tile spans the whole axis, unless it is a band.

use super::arena::Arena;
use super::bind::Extent;
use super::tile::Tile;
use super::view::{List, View};
use crate::base::error::Result;
use crate::data::host::fill;
use crate::data::ty::{Form, Ty};
use crate::device::combine::{Combined, checked};
use crate::graph::Stage;
use crate::graph::order::RUN_LENGTH;
use crate::kernel::access::Argument;
use crate::kernel::code::Datum;
use crate::kernel::fold::Reduction;
use crate::kernel::rows::Rows;
use crate::kernel::{Along, Line};
use std::ops::Range;

/// Combines the rows of one pass into their lines.
pub struct LineFold {
    reduction: &'static Reduction,
    axis: usize,
    /// Where the tile starts on the axis.
    first: usize,
    /// Of the tile's part of a line, and of a run.
    length: usize,
    run: usize,
    /// The runs that wait to be combined: a slice for each bit of a run's number.
    stack: View,
    /// For the items that start no run. With `running`, it takes turns with the run's own row instead.
    spare: View,
    running: Option<&'static Rows>,
    identities: *const u8,
    /// The row that takes a band's results, at x = 0.
    band: Option<*mut u8>,
    /// Those that are kept, each with its field's offset in an item.
    images: Vec<(View, usize)>,
}

fn run_length(reduction: &Reduction) -> usize {
    if reduction.is_order_free() { usize::MAX } else { RUN_LENGTH }
}

fn repeated(arena: &mut Arena, value: &Datum, count: usize) -> Result<*const u8> {
    let row = arena.take::<u8>(count * value.ty.size())?;
    // SAFETY: the row was taken for this many.
    unsafe { fill(row, count, value.as_ptr(), value.ty.size()) };
    Ok(row)
}

/// Fills a row with a value. Unless the pitch is 0, each part goes to the plane that its offset gives.
///
/// # Safety
/// `value` points to a value of the type, and the row has room for `count`.
unsafe fn fill_planes(row: *mut u8, pitch: usize, count: usize, value: *const u8, ty: &Ty) {
    // SAFETY: a part lies inside the value, and its plane inside the row.
    let part =
        |ty: &Ty, offset: usize| unsafe { fill_planes(row.add(offset * pitch), pitch, count, value.add(offset), ty) };
    match ty.form {
        Form::Array(element, length) if pitch > 0 => {
            (0..length).for_each(|index| part(element, index * element.size()))
        }
        Form::Tuple(fields) if pitch > 0 => fields.iter().for_each(|&(field, offset)| part(field, offset)),
        // SAFETY: as the caller promises.
        _ => unsafe { fill(row, count, value, ty.size()) },
    }
}

impl Tile<'_> {
    /// Room for a stack of runs and a spare one, or for the two slices of states that take turns in a scan along z.
    pub fn carried(&self, arena: &mut Arena) -> Result<Option<View>> {
        let (Some(line), Some(stage)) = (self.unit.line(), self.unit.graph.stages.last()) else { return Ok(None) };
        let runs = |reduction| self.bounds[line.axis].len().div_ceil(run_length(reduction));
        let levels = line.reduction().map_or(2, |reduction| runs(reduction).ilog2() as usize + 2);
        let ty = stage.kernel.planes[stage.kernel.planes.len() - 1];
        let Range { start, end } = self.bounds[0].clone();
        let rows = if line.axis == 2 { self.bounds[1].len() } else { 1 };
        let levels = if line.axis == 0 { 1 } else { levels };
        match line.work {
            Along::Scan(_) if line.axis == 2 => View::states(arena, ty, end - start, rows, levels).map(Some),
            Along::Scan(_) => Ok(None),
            Along::Reduce(_) => View::ring(arena, ty, &(start as isize..end as isize), rows, levels).map(Some),
        }
    }

    /// The states that a scan's pass reads, and along y or z those that it writes.
    pub fn bind_states(&self, extent: &Extent, arena: &mut Arena) -> Result<Option<(Argument, Option<Argument>)>> {
        let Some(Line { axis, is_reversed, work: Along::Scan(init) }) = extent.stage.kernel.line else {
            return Ok(None);
        };
        let Extent { columns, rows, z, .. } = extent;
        let init = init();
        let states = match (axis, self.carried) {
            (0, _) => return Ok(Some((Argument::value(repeated(arena, &init, 1)?), None))),
            (_, Some(slices)) => slices,
            (_, None) => View::states(arena, init.ty, columns.len(), 1, 2)?,
        };
        let turns = |arena: &mut Arena, turn: usize| {
            let list = List::of(arena, rows.clone(), |y| states.at(0, y, turn + if axis == 1 { y } else { *z }));
            list.map(|list| Argument { origin: columns.start, ..list.argument(0, states.layout.pitch) })
        };
        let first = if is_reversed { self.bounds[axis].end - 1 } else { 0 };
        let starting = if axis == 1 { first..first + 1 } else { rows.start..if *z == first { rows.end } else { 0 } };
        for y in starting {
            // SAFETY: the ring was made for these columns.
            unsafe { fill_planes(states.at(0, y, first), states.layout.pitch, columns.len(), init.as_ptr(), init.ty) };
        }
        Ok(Some((turns(arena, 0)?, Some(turns(arena, 1)?))))
    }

    /// The rows that the kernel writes to, those that hold the earlier results, and what combines them.
    pub fn bind_fold(&self, extent: &Extent, arena: &mut Arena) -> Result<Option<(Vec<Argument>, LineFold)>> {
        let (Some(Line { axis, work: Along::Reduce(reduction), .. }), Some(stack)) =
            (&extent.stage.kernel.line, self.carried)
        else {
            return Ok(None);
        };
        let Extent { stage, columns, rows, z } = extent;
        let (first, length) = (self.bounds[*axis].start, self.bounds[*axis].len());
        let band_start = first / self.job.tile[1] * self.unit.domain.width * reduction.item.size();
        let ends = [1, columns.len(), if z + 1 == length { columns.len() } else { 0 }][*axis];
        let kept = stage.outputs.clone().enumerate().filter(|&(_, buffer)| self.unit.graph.buffers[buffer].kept);
        let spare = stack.last_slice();
        let fold = LineFold {
            reduction,
            axis: *axis,
            first,
            length,
            band: self.memory.bands.map(|bands| bands.as_ptr().wrapping_add(band_start)),
            run: run_length(reduction),
            stack,
            spare,
            running: reduction.running.as_ref().filter(|running| columns.len() >= self.block_columns(&running.quick)),
            identities: repeated(arena, &(reduction.identity)(), ends)?,
            images: kept.map(|(field, buffer)| (self.image(buffer), field_offset(reduction, stage, field))).collect(),
        };
        let mut list = |back: usize| {
            let list = List::of(arena, rows.clone(), |y| fold.target(y, fold.along(y, *z).saturating_sub(back)));
            list.map(|list| list.argument(0, 0))
        };
        let lists = (0..=usize::from(fold.running.is_some())).map(&mut list).collect::<Result<_>>()?;
        Ok(Some((lists, fold)))
    }
}

impl LineFold {
    fn along(&self, y: usize, z: usize) -> usize {
        [0, y, z][self.axis] - self.first
    }

    /// The number of a row's run, and its place in that.
    fn place(&self, y: usize, z: usize) -> (usize, usize) {
        let along = self.along(y, z);
        (along / self.run, along % self.run)
    }

    /// The row that the kernel writes to at this place along the line.
    fn target(&self, y: usize, along: usize) -> *mut u8 {
        let (run, within) = (along / self.run, along % self.run);
        let left = (self.run - within).min(self.length - along) - 1;
        // A block may go over some pixels twice, so running results cannot be updated in place.
        let is_spare = if self.running.is_some() { left % 2 == 1 } else { within > 0 };
        if is_spare { self.spare.at(0, y, 0) } else { self.stack.at(0, y, run.count_ones() as usize) }
    }

    /// The code for a row that is combined as it is computed.
    #[inline]
    pub fn running_code(&self, y: usize, z: usize) -> Option<&'static Rows> {
        self.running.filter(|_| self.place(y, z).1 > 0)
    }

    /// Takes in a row, and writes the results of the lines that it ends.
    ///
    /// # Safety
    /// The row's items are written, and every earlier row of the tile has been taken in.
    pub unsafe fn push(&self, isa: usize, columns: &Range<usize>, y: usize, z: usize) -> Combined {
        let size = self.reduction.item.size();
        let mut count = columns.len();
        let level = |level: u32| self.stack.at(columns.start as isize, y, level as usize);
        // SAFETY: the levels and the spare row are separate, and each holds the tile's columns.
        let zip =
            |left: *mut u8, right: *const u8, count| checked(unsafe { (self.reduction.zip)(isa, left, right, count) });
        if let Some(fold_row) = self.reduction.fold_row {
            // SAFETY: the row holds the tile's columns.
            unsafe { fold_row(isa, level(0), count) };
            count = 1;
        } else if self.axis == 0 {
            while count > 1 {
                let half = count.next_power_of_two() / 2;
                zip(level(0), level(0).wrapping_add(half * size), count - half)?;
                count = half;
            }
        } else {
            let (run, within) = self.place(y, z);
            let is_last = self.along(y, z) + 1 == self.length;
            let top = run.count_ones();
            if within > 0 && self.running.is_none() {
                zip(level(top), self.spare.at(columns.start as isize, y, 0), count)?;
            }
            let merges = if is_last { top } else { run.trailing_ones() * u32::from(within + 1 == self.run) };
            (top - merges..top).rev().try_for_each(|lower| zip(level(lower), level(lower + 1), count))?;
            if !is_last {
                return Ok(());
            }
        }
        if let Some(band) = self.band {
            // SAFETY: the band has an item for each column of the image.
            unsafe { band.add(columns.start * size).copy_from_nonoverlapping(level(0), count * size) };
            return Ok(());
        }
        zip(level(0), self.identities, count)?;
        for &(image, offset) in &self.images {
            // An image that is flat on the axis has its one row or slice at every coordinate.
            let (to, from) = (image.at(columns.start as isize, y, z), level(0).wrapping_add(offset));
            // SAFETY: the image holds that field of an item for each of the tile's lines.
            unsafe { copy_fields(to, from, count, image.layout.step, size) };
        }
        Ok(())
    }
}

/// The offset in an item of what one of a stage's images holds. A tuple has an image for each field.
pub fn field_offset(reduction: &Reduction, stage: &Stage, field: usize) -> usize {
    if stage.outputs.len() > 1 { reduction.item.offset(field) } else { 0 }
}

/// # Safety
/// `to` has room for `count` fields of `bytes`, and `from` holds as many, `step` apart.
pub unsafe fn copy_fields(to: *mut u8, from: *const u8, count: usize, bytes: usize, step: usize) {
    // SAFETY: as the caller promises.
    let copy = |index: usize, bytes: usize| unsafe {
        to.add(index * bytes).copy_from_nonoverlapping(from.add(index * step), bytes)
    };
    // A copy of a constant size compiles to one move, and any other to a call of `memcpy`.
    match bytes {
        _ if bytes == step => copy(0, count * bytes),
        1 => (0..count).for_each(|index| copy(index, 1)),
        2 => (0..count).for_each(|index| copy(index, 2)),
        4 => (0..count).for_each(|index| copy(index, 4)),
        _ => (0..count).for_each(|index| copy(index, bytes)),
    }
}
