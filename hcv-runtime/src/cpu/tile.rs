//! Runs one tile of a unit.
//!
//! All stages move down the tile together, each ahead of its readers by its margin, so a ring of a few rows holds all
//! that is still needed. Every address is listed before the first row, which leaves each row little more than a call.

use super::arena::Arena;
use super::memory::{prefetch, stream};
use super::reduce::{self, GROUP_ROWS, STACK_ROWS};
use super::run::{Job, Memory, Scratch};
use super::view::{Padding, View};
use crate::backend::Located;
use crate::data::host::fill;
use crate::error::Error;
use crate::graph::{Input, Stage};
use crate::kernel::Role;
use crate::kernel::access::{Argument, Lookup, Span};
use crate::kernel::fold::Bins;
use crate::kernel::ty::Ty;
use crate::plan::unit::{Footprint, Unit};
use crate::{Border, Pos};
use std::ops::Range;
use std::ptr::null_mut;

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

type Addresses = &'static mut [*mut u8];

/// How many rows and slices of a stage's output are needed at once.
fn lag(unit: &Unit, stage: usize, buffer: usize) -> [usize; 2] {
    let ahead = unit.footprints[stage].margin;
    [1, 2].map(|axis| {
        let needs = unit.readers[buffer].iter().map(|(reader, input)| {
            let (Footprint { scale, margin }, reader) = (unit.footprints[*reader], &unit.graph.stages[*reader]);
            let stride = reader.stride()[axis];
            ahead[axis] + (scale[axis] - 1) * stride + reader.reach(input)[axis] + 1 - margin[axis] * stride
        });
        needs.max().unwrap_or(1)
    })
}

/// The scratch that each column of a strip takes.
pub fn ring_bytes_per_pixel(unit: &Unit) -> usize {
    let bytes = |(index, stage): (usize, &Stage)| {
        let windows = stage.reads().filter(|input| input.role == Role::Window && unit.is_source(input.buffer));
        let read: usize =
            windows.map(|input| unit.graph.buffers[input.buffer].ty.size() * (2 * stage.radius[1] + 1)).sum();
        let written = stage.kernel.planes.iter().enumerate().map(|(plane, ty)| match stage.kernel.reduction {
            Some(_) if stage.is_keyed() => ty.size(),
            Some(_) => ty.size() * STACK_ROWS,
            None => ty.size() * lag(unit, index, stage.outputs.start + plane)[0],
        });
        (read + written.sum::<usize>()) * unit.footprints[index].scale[0]
    };
    unit.graph.stages.iter().enumerate().map(bytes).sum()
}

/// Copies a source's rows into a ring, for a window that reaches past the image's left or right edge.
struct Loader {
    /// Null for a constant row.
    from: Addresses,
    to: Addresses,
    bytes: usize,
    padding: Padding,
    next: usize,
}

/// What follows the computing of a row, for one of its planes.
enum Finish {
    Pad {
        rows: Addresses,
        padding: Padding,
    },
    /// Copies the tile's own part of a ring's row to the image.
    Store {
        rows: Addresses,
        skip: usize,
        image: View,
        bytes: usize,
    },
    Reduce {
        slots: [*mut u8; STACK_ROWS],
        partials: *mut u8,
    },
    Scatter {
        keys: *mut u8,
        items: *mut u8,
        first: *mut u8,
        bins: Bins,
    },
}

/// One stage, bound for one slice of the tile.
struct Pass<'a> {
    stage: &'a Stage,
    footprint: Footprint,
    span: Span,
    rows: Range<usize>,
    z: usize,
    needs_exact: bool,
    loaders: Vec<Loader>,
    finishes: Vec<Finish>,
}

/// The rows of an image that a tile goes through, for prefetching.
struct Trail {
    /// Where the first step reaches.
    first: *const u8,
    step: usize,
    bytes: usize,
}

struct Tile<'a> {
    job: &'a Job,
    unit: &'a Unit,
    memory: &'a Memory<'a>,
    bounds: [Range<usize>; 3],
    /// For each buffer: where readers in the unit find it.
    views: Vec<Option<View>>,
    trails: Vec<Trail>,
}

pub fn run(job: &Job, memory: &Memory, bounds: [Range<usize>; 3], scratch: &mut Scratch) -> Result<(), Stop> {
    let unit = &*job.unit;
    let mut tile = Tile { job, unit, memory, bounds, views: Vec::new(), trails: Vec::new() };
    scratch.rings.reset();
    tile.views =
        (0..unit.graph.buffers.len()).map(|buffer| tile.view(buffer, &mut scratch.rings)).collect::<Result<_, _>>()?;
    let lead = |axis: usize| {
        unit.footprints.iter().map(|at| (2 * at.margin[axis]).div_ceil(at.scale[axis])).max().unwrap_or(0) as isize
    };
    let steps =
        |axis: usize, bounds: &[Range<usize>; 3]| bounds[axis].start as isize - lead(axis)..bounds[axis].end as isize;
    for z_step in steps(2, &tile.bounds) {
        scratch.lists.reset();
        tile.trails.clear();
        let mut passes = Vec::with_capacity(unit.footprints.len());
        for (stage, footprint) in unit.footprints.iter().enumerate() {
            let z = z_step + footprint.margin[2] as isize;
            if z >= 0 && tile.inside(stage, 2).contains(&(z as usize)) {
                passes.push(tile.bind(stage, z as usize, scratch)?);
            }
        }
        let count = passes.len();
        for step in steps(1, &tile.bounds) {
            for (turn, pass) in passes.iter_mut().enumerate() {
                tile.prefetch(step, turn, count);
                let newest = step * pass.footprint.scale[1] as isize + pass.footprint.margin[1] as isize;
                let oldest = (newest + 1 - pass.footprint.scale[1] as isize).max(pass.rows.start as isize);
                for y in oldest..(newest + 1).min(pass.rows.end as isize) {
                    // SAFETY: the pass is bound for this row, and its producers have computed the rows that it reads.
                    unsafe { tile.row(pass, y as usize) }?;
                }
            }
        }
    }
    Ok(())
}

fn addresses(arena: &mut Arena, count: usize) -> Result<Addresses, Error> {
    let first = arena.take::<*mut u8>(count)?;
    // SAFETY: the room is zeroed first, and the arena is not reset while a pass uses it.
    unsafe {
        first.write_bytes(0, count);
        Ok(std::slice::from_raw_parts_mut(first, count))
    }
}

fn constant_row(arena: &mut Arena, ty: &Ty, border: Border, length: usize) -> Result<*mut u8, Error> {
    let row = arena.take::<u8>(length * ty.size())?;
    // SAFETY: the row was taken for this many pixels.
    unsafe { fill(row, length, border.pixel(ty).as_ptr(), ty.size()) };
    Ok(row)
}

impl<'a> Tile<'a> {
    /// A footprint's coordinates on one axis, which may reach outside the image.
    fn reach(&self, Footprint { scale, margin }: Footprint, axis: usize) -> Range<isize> {
        let Range { start, end } = self.bounds[axis];
        (start * scale[axis]) as isize - margin[axis] as isize..((end - 1) * scale[axis] + margin[axis] + 1) as isize
    }

    /// The coordinates at which a stage is computed.
    fn inside(&self, stage: usize, axis: usize) -> Range<usize> {
        let reach = self.reach(self.unit.footprints[stage], axis);
        reach.start.max(0) as usize..self.unit.graph.stages[stage].domain.axes()[axis].min(reach.end as usize)
    }

    fn address(&self, buffer: usize) -> *mut u8 {
        self.memory.0[buffer].expect("sources and kept buffers have memory").as_ptr()
    }

    fn image(&self, buffer: usize) -> View {
        View::image(self.address(buffer), &self.unit.graph.buffers[buffer])
    }

    /// An output that nothing in the unit needs a copy of is written straight to its image.
    fn is_direct(&self, stage: usize, buffer: usize) -> bool {
        let is_last = self.unit.readers[buffer].is_empty() && self.unit.footprints[stage] == Footprint::TILE;
        self.unit.graph.buffers[buffer].kept && is_last && !self.job.settings.streaming
    }

    fn view(&self, index: usize, arena: &mut Arena) -> Result<Option<View>, Error> {
        let buffer = &self.unit.graph.buffers[index];
        let stage = match buffer.producer {
            Some(stage) if self.unit.graph.stages[stage].kernel.reduction.is_some() => return Ok(None),
            Some(stage) if !self.is_direct(stage, index) => stage,
            _ => return Ok(Some(self.image(index))),
        };
        let (columns, [rows, slices]) = (self.reach(self.unit.footprints[stage], 0), lag(self.unit, stage, index));
        // A slice that is read later than it is computed is held whole.
        let rows = if slices > 1 { self.inside(stage, 1).len() } else { rows };
        let ring = View::ring(arena, buffer.ty, &columns, rows, slices)?;
        if let border @ Border::Constant(_) = self.unit.border(stage) {
            // SAFETY: the ring was made for these columns.
            unsafe { ring.pad_with_constant(buffer.ty, &columns, buffer.shape.width, border) };
        }
        Ok(Some(ring))
    }

    fn bind(&mut self, index: usize, z: usize, scratch: &mut Scratch) -> Result<Pass<'a>, Error> {
        let (stage, footprint) = (&self.unit.graph.stages[index], self.unit.footprints[index]);
        let (columns, rows, planes) = (self.inside(index, 0), self.inside(index, 1), stage.kernel.planes.len());
        let arguments = scratch.lists.take::<Argument>(stage.inputs.len() + planes)?;
        let tables = || stage.reads().filter(|input| input.role == Role::Table);
        let span = Span {
            arguments,
            outputs: arguments.wrapping_add(stage.inputs.len()),
            length: columns.len(),
            position: Pos::new([columns.start, rows.start, z], stage.domain),
            radius: stage.radius.map(|radius| radius as i32),
            row_step: stage.stride()[1],
            tables_clamp: tables().all(|input| input.border == Border::Clamp),
        };
        let needs_exact =
            tables().any(|input| !(1..1 << 31).contains(&self.unit.graph.buffers[input.buffer].shape.pixels()));
        let mut pass = Pass { stage, footprint, span, rows, z, needs_exact, loaders: Vec::new(), finishes: Vec::new() };
        for (slot, input) in stage.inputs.iter().enumerate() {
            let argument = match input {
                Some(input @ Input { role: Role::Pixel | Role::Window, .. }) => {
                    self.bind_rows(&mut pass, input, &mut scratch.lists)?
                }
                Some(input @ Input { role: Role::Table, .. }) => self.bind_table(input, &mut scratch.lists)?,
                other => Argument { data: other.map_or(null_mut(), |param| self.address(param.buffer)), slice_step: 0 },
            };
            // SAFETY: there is room for every input.
            unsafe { arguments.add(slot).write(argument) };
        }
        for (plane, rows) in self.bind_outputs(&mut pass, index, scratch)?.into_iter().enumerate() {
            // SAFETY: there is room for every plane after the inputs.
            unsafe { arguments.add(stage.inputs.len() + plane).write(Argument { data: rows.cast(), slice_step: 0 }) };
        }
        Ok(pass)
    }

    fn bind_table(&self, input: &Input, arena: &mut Arena) -> Result<Argument, Error> {
        let buffer = &self.unit.graph.buffers[input.buffer];
        let (outside, lookup) = (constant_row(arena, buffer.ty, input.border, 1)?, arena.take::<Lookup<u8>>(1)?);
        let pixels = if buffer.shape.pixels() == 0 { outside } else { self.address(input.buffer) };
        let size = buffer.shape.axes().map(|size| size as i32);
        // SAFETY: the room was taken for it.
        unsafe { lookup.write(Lookup { pixels, outside, size, border: input.border }) };
        Ok(Argument { data: lookup.cast(), slice_step: 0 })
    }

    /// Lists the rows of a pixel or window input, from the first that the first row reaches to the last.
    fn bind_rows(&mut self, pass: &mut Pass, input: &Input, arena: &mut Arena) -> Result<Argument, Error> {
        let (buffer, view) =
            (&self.unit.graph.buffers[input.buffer], self.views[input.buffer].expect("it is an image"));
        let ([sx, sy, sz], [rx, ry, rz], size) = (pass.stage.stride(), pass.stage.reach(input), buffer.shape.axes());
        let (x, y) = (pass.span.position.x as isize * sx as isize, (pass.rows.start * sy) as isize - ry as isize);
        let columns = x - rx as isize..x + ((pass.span.length - 1) * sx + rx + 1) as isize;
        let height = (pass.rows.len() - 1) * sy + 2 * ry + 1;
        let outside = match input.border {
            Border::Constant(_) => {
                constant_row(arena, buffer.ty, input.border, columns.len())?.wrapping_add(rx * buffer.ty.size())
            }
            _ => null_mut(),
        };
        let (is_source, inner) =
            (self.unit.is_source(input.buffer), columns.start.max(0)..columns.end.min(size[0] as isize));
        let entries = addresses(arena, height * (2 * rz + 1))?;
        for (slice, entries) in entries.chunks_mut(height).enumerate() {
            let z = (pass.z * sz + slice) as isize - rz as isize;
            if !is_source || inner == columns {
                view.list_bordered(entries, [x, y, z], size, input.border, outside);
                continue;
            }
            let (from, to) = (addresses(arena, height)?, addresses(arena, height)?);
            let ring = View::ring(arena, buffer.ty, &columns, 2 * ry + 1, 1)?;
            view.list_bordered(from, [inner.start, y, z], size, input.border, null_mut());
            ring.list(to, inner.start, 0, 0);
            ring.list(entries, x, 0, 0);
            if !outside.is_null() {
                // SAFETY: the ring was made for these columns.
                unsafe { ring.pad_with_constant(buffer.ty, &columns, size[0], input.border) };
                entries
                    .iter_mut()
                    .zip(&*from)
                    .filter(|(_, from)| from.is_null())
                    .for_each(|(entry, _)| *entry = outside);
            }
            let padding = Padding::new(buffer.ty, &columns, size[0], input.border);
            pass.loaders.push(Loader { from, to, bytes: inner.len() * buffer.ty.size(), padding, next: 0 });
        }
        if is_source
            && self.unit.readers[input.buffer]
                .first()
                .is_some_and(|(first, _)| std::ptr::eq(&self.unit.graph.stages[*first], pass.stage))
        {
            let (at, z) = (pass.footprint.through(pass.stage, input), (pass.z * sz + rz).min(size[2] - 1));
            let first = view.at(inner.start, 0, z).wrapping_add(at.margin[1] * view.pitch());
            self.trails.push(Trail { first, step: at.scale[1] * view.pitch(), bytes: inner.len() * buffer.ty.size() });
        }
        Ok(Argument { data: entries.as_ptr().wrapping_add(rz * height + ry).cast(), slice_step: height })
    }

    /// Lists the rows of each plane that the stage writes.
    fn bind_outputs(
        &mut self,
        pass: &mut Pass,
        index: usize,
        scratch: &mut Scratch,
    ) -> Result<Vec<*const *mut u8>, Error> {
        let Scratch { lists: arena, histograms, .. } = scratch;
        let (stage, length, x) = (pass.stage, pass.span.length, pass.span.position.x as isize);
        let mut lists =
            stage.kernel.planes.iter().map(|_| addresses(arena, pass.rows.len())).collect::<Result<Vec<_>, _>>()?;
        let firsts = lists.iter().map(|rows| rows.as_ptr()).collect();
        let mut row_of = |plane: usize| arena.take::<u8>(length * stage.kernel.planes[plane].size());
        if let Some((_, histogram)) = histograms.iter().find(|(owner, _)| *owner == index) {
            let (keys, items) = (row_of(0)?, row_of(1)?);
            lists[0].fill(keys);
            lists[1].fill(items);
            pass.finishes.push(Finish::Scatter { keys, items, first: histogram.memory.as_ptr(), bins: histogram.bins });
        } else if stage.kernel.reduction.is_some() {
            let mut slots = [null_mut(); STACK_ROWS];
            slots.iter_mut().try_for_each(|slot| row_of(0).map(|row| *slot = row))?;
            lists[0].iter_mut().zip(pass.rows.clone()).for_each(|(entry, y)| *entry = slots[reduce::stack_slot(y)]);
            pass.finishes.push(Finish::Reduce { slots, partials: self.address(stage.outputs.start) });
        } else {
            for (output, rows) in stage.outputs.clone().zip(lists) {
                self.views[output].expect("it is an image").list(rows, x, pass.rows.start, pass.z);
                self.finish_image(pass, index, output, rows);
            }
        }
        Ok(firsts)
    }

    fn finish_image(&mut self, pass: &mut Pass, stage: usize, output: usize, rows: Addresses) {
        let (buffer, own) = (&self.unit.graph.buffers[output], self.bounds[0].clone());
        let (first, count, bytes) = (rows.as_mut_ptr(), rows.len(), own.len() * buffer.ty.size());
        // SAFETY: from here on the list is only read.
        let rows = || unsafe { std::slice::from_raw_parts_mut(first, count) };
        let padding =
            Padding::new(buffer.ty, &self.reach(pass.footprint, 0), buffer.shape.width, self.unit.border(stage));
        if !padding.is_empty() {
            pass.finishes.push(Finish::Pad { rows: rows(), padding });
        }
        if buffer.kept && self.bounds[2].contains(&pass.z) {
            let (image, skip) = (self.image(output), (own.start - pass.span.position.x as usize) * buffer.ty.size());
            if !self.job.settings.streaming {
                self.trails.push(Trail { first: image.at(own.start as isize, 0, pass.z), step: image.pitch(), bytes });
            }
            if !self.is_direct(stage, output) {
                pass.finishes.push(Finish::Store { rows: rows(), skip, image, bytes });
            }
        }
    }

    /// Asks for this turn's share of the rows that a later step will need. Spread out, the requests overlap the work.
    #[inline]
    fn prefetch(&self, step: isize, turn: usize, turns: usize) {
        let ahead = step + self.job.settings.prefetch as isize;
        if ahead > step && ahead < self.bounds[1].end as isize {
            for trail in &self.trails {
                let share = trail.bytes.div_ceil(turns).next_multiple_of(super::arena::LINE);
                let first = trail.first.wrapping_offset(ahead * trail.step as isize).wrapping_add(turn * share);
                prefetch(first, share.min(trail.bytes.saturating_sub(turn * share)));
            }
        }
    }

    #[inline]
    unsafe fn row(&self, pass: &mut Pass, y: usize) -> Result<(), Stop> {
        let (row, kernel, settings) = (y - pass.rows.start, pass.stage.kernel, &self.job.settings);
        // SAFETY: `bind` listed every address that is used here, for rows of the lengths that are used here.
        unsafe {
            let first = row * pass.span.row_step;
            for loader in &mut pass.loaders {
                let end = first + 2 * pass.stage.radius[1] + 1;
                for entry in (loader.next.max(first)..end).filter(|&entry| !loader.from[entry].is_null()) {
                    loader.to[entry].copy_from_nonoverlapping(loader.from[entry], loader.bytes);
                    loader.padding.apply(loader.to[entry], loader.from[entry]);
                }
                loader.next = end;
            }
            if (pass.needs_exact || (kernel.rows.vector)(settings.isa, &pass.span, row))
                && let Some((x, fault)) = (kernel.rows.exact)(&pass.span, row)
            {
                return Err(Located { fault, position: Some([pass.z, y, pass.span.position.x as usize + x]) }.into());
            }
            for finish in &pass.finishes {
                match (finish, &kernel.reduction) {
                    (Finish::Pad { rows, padding }, _) => padding.apply(rows[row], rows[row]),
                    (Finish::Store { rows, skip, image, bytes }, _) if self.bounds[1].contains(&y) => {
                        let (to, from) = (image.at(self.bounds[0].start as isize, y, pass.z), rows[row].add(*skip));
                        if settings.streaming {
                            stream(settings.isa, to, from, *bytes)
                        } else {
                            to.copy_from_nonoverlapping(from, *bytes)
                        }
                    }
                    (Finish::Reduce { slots, partials }, Some(reduction)) => {
                        let (is_last, size) =
                            ((y + 1) % GROUP_ROWS == 0 || y + 1 == pass.rows.end, reduction.item.size());
                        reduce::push_row(reduction, settings.isa, slots, pass.span.length, y, is_last)?;
                        if is_last {
                            let result =
                                reduce::fold_pairs(reduction, settings.isa, slots[0], slots[1], pass.span.length)?;
                            let group = pass.z * self.job.groups_per_slice() + y / GROUP_ROWS;
                            let partial = group * self.job.counts[0] + self.bounds[0].start / self.job.tile[0];
                            partials.add(partial * size).copy_from_nonoverlapping(result, size);
                        }
                    }
                    (&Finish::Scatter { keys, items, first, bins }, Some(reduction)) => {
                        reduction.scatter.inspect(|scatter| scatter(keys.cast(), items, pass.span.length, first, bins));
                    }
                    _ => {}
                }
            }
        }
        Ok(())
    }
}
