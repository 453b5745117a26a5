//! Scans, and reductions along an axis. A tile spans the whole axis.

use super::arena::Arena;
use super::bind::Extent;
use super::tile::Tile;
use super::view::{List, View};
use crate::base::error::Result;
use crate::data::host::fill;
use crate::device::combine::{Combined, checked};
use crate::graph::order::RUN_LENGTH;
use crate::kernel::access::Argument;
use crate::kernel::code::Datum;
use crate::kernel::fold::Reduction;
use crate::kernel::{Along, Line};
use std::ops::Range;

/// Combines the rows of one pass into their lines.
pub struct LineFold {
    reduction: &'static Reduction,
    axis: usize,
    /// Of a line, and of a run.
    length: usize,
    run: usize,
    /// The runs that wait to be combined: a slice for each bit of a run's number.
    stack: View,
    /// For the items that start no run, and for the identity.
    spare: *mut u8,
    identities: *const u8,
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

impl Tile<'_> {
    /// Room for what lines carry from one position to the next: two states that take turns, or a stack of runs.
    pub fn carried(&self, arena: &mut Arena) -> Result<Option<View>> {
        let (Some(line), Some(stage)) = (self.unit.line(), self.unit.graph.stages.last()) else { return Ok(None) };
        let runs = |reduction| self.bounds[line.axis].len().div_ceil(run_length(reduction));
        let levels = line.reduction().map_or(2, |reduction| runs(reduction).ilog2() as usize + 1);
        let ty = stage.kernel.planes[stage.kernel.planes.len() - 1];
        let Range { start, end } = self.bounds[0].clone();
        let rows = if line.axis == 2 { self.bounds[1].len() } else { 1 };
        View::ring(arena, ty, &(start as isize..end as isize), rows, if line.axis == 0 { 1 } else { levels }).map(Some)
    }

    /// The states that a scan's pass reads, and the list of those that it writes.
    pub fn bind_states(&self, extent: &Extent, arena: &mut Arena) -> Result<Option<(Argument, List)>> {
        let (Some(&Line { axis, is_reversed, work: Along::Scan(init) }), Some(states)) =
            (extent.stage.kernel.line.as_ref(), self.carried)
        else {
            return Ok(None);
        };
        let Extent { columns, rows, z, .. } = extent;
        let init = init();
        let turns = |arena: &mut Arena, turn: usize| {
            List::of(arena, rows.clone(), |y| states.at(0, y, turn + if axis == 1 { y } else { *z }))
        };
        if axis == 0 {
            return Ok(Some((Argument { data: repeated(arena, &init, 1)?, slice_step: 0 }, turns(arena, 1)?)));
        }
        let first = if is_reversed { self.bounds[axis].end - 1 } else { 0 };
        let starting = if axis == 1 { first..first + 1 } else { rows.start..if *z == first { rows.end } else { 0 } };
        for y in starting {
            // SAFETY: the ring was made for these columns.
            unsafe { fill(states.at(columns.start as isize, y, first), columns.len(), init.as_ptr(), init.ty.size()) };
        }
        Ok(Some((turns(arena, 0)?.argument(0, 0), turns(arena, 1)?)))
    }

    /// The list of rows that the kernel writes its items to, and what combines them.
    pub fn bind_fold(&self, extent: &Extent, arena: &mut Arena) -> Result<Option<(List, LineFold)>> {
        let (Some(Line { axis, work: Along::Reduce(reduction), .. }), Some(stack)) =
            (&extent.stage.kernel.line, self.carried)
        else {
            return Ok(None);
        };
        let Extent { stage, columns, rows, z } = extent;
        let length = self.bounds[*axis].end;
        let ends = [1, columns.len(), if z + 1 == length { columns.len() } else { 0 }][*axis];
        let kept = stage.outputs.clone().enumerate().filter(|&(_, buffer)| self.unit.graph.buffers[buffer].kept);
        let fold = LineFold {
            reduction,
            axis: *axis,
            length,
            run: run_length(reduction),
            stack,
            spare: arena.take::<u8>(columns.len() * reduction.item.size())?,
            identities: repeated(arena, &(reduction.identity)(), ends)?,
            images: kept.map(|(field, buffer)| (self.image(buffer), reduction.item.offset(field))).collect(),
        };
        let spare = fold.spare.wrapping_sub(columns.start * reduction.item.size());
        let items = List::of(arena, rows.clone(), |y| match fold.place(y, *z) {
            (run, 0) => stack.at(0, y, run.count_ones() as usize),
            _ => spare,
        })?;
        Ok(Some((items, fold)))
    }
}

impl LineFold {
    /// The number of a row's run, and its place in that.
    fn place(&self, y: usize, z: usize) -> (usize, usize) {
        let along = [0, y, z][self.axis];
        (along / self.run, along % self.run)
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
        if self.axis == 0 {
            while count > 1 {
                let half = count.next_power_of_two() / 2;
                zip(level(0), level(0).wrapping_add(half * size), count - half)?;
                count = half;
            }
        } else {
            let (run, within) = self.place(y, z);
            let is_last = [0, y, z][self.axis] + 1 == self.length;
            let top = run.count_ones();
            if within > 0 {
                zip(level(top), self.spare, count)?;
            }
            let merges = if is_last { top } else { run.trailing_ones() * u32::from(within + 1 == self.run) };
            (top - merges..top).rev().try_for_each(|lower| zip(level(lower), level(lower + 1), count))?;
            if !is_last {
                return Ok(());
            }
        }
        zip(level(0), self.identities, count)?;
        for &(image, offset) in &self.images {
            // An image that is flat on the axis has its one row or slice at every coordinate.
            let (to, from) = (image.at(columns.start as isize, y, z), level(0).wrapping_add(offset));
            // SAFETY: the image holds that field of an item for each of the tile's lines.
            unsafe { copy_fields(to, from, count, image.pixel_bytes(), size) };
        }
        Ok(())
    }
}

/// # Safety
/// `to` has room for `count` fields of `bytes`, and `from` holds as many, `step` apart.
unsafe fn copy_fields(to: *mut u8, from: *const u8, count: usize, bytes: usize, step: usize) {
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
