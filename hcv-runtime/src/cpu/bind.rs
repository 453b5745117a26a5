//! Works out every address that a pass will use.

use super::arena::Arena;
use super::pass::{Hint, Loader, Part, Pass, Sink, WriteBack};
use super::reduce;
use super::reduce::STACK_ROWS;
use super::run::Scratch;
use super::tile::{Tile, is_reversed_along};
use super::view::{List, Padding, View};
use crate::base::error::Result;
use crate::data::host::fill;
use crate::data::ty::Ty;
use crate::data::{Border, Pos};
use crate::device::streaming::LINE;
use crate::graph::footprint::Footprint;
use crate::graph::{Input, Stage};
use crate::kernel::Role;
use crate::kernel::access::{Argument, Span};
use crate::kernel::lookup::Lookup;
use std::ops::Range;
use std::ptr::null_mut;

/// In a row of this many bytes, over all the slices of a window, two more calls for the edges cost less than copying all of it.
const LONG_ROW: usize = 2048;

/// The positions that a stage is computed at.
pub struct Extent<'a> {
    pub stage: &'a Stage,
    pub columns: Range<usize>,
    pub rows: Range<usize>,
    pub z: usize,
}

fn constant_row(arena: &mut Arena, ty: &Ty, border: Border, length: usize) -> Result<*mut u8> {
    let row = arena.take::<u8>(length * ty.size())?;
    // SAFETY: the row was taken for this many pixels.
    unsafe { fill(row, length, border.pixel(ty).as_ptr(), ty.size()) };
    Ok(row)
}

fn arguments(arena: &mut Arena, all: Vec<Argument>) -> Result<*const Argument> {
    let first = arena.take::<Argument>(all.len())?;
    // SAFETY: the room was taken for them.
    unsafe { first.copy_from_nonoverlapping(all.as_ptr(), all.len()) };
    Ok(first)
}

fn tables(stage: &Stage) -> impl Iterator<Item = &Input> {
    stage.reads().filter(|input| input.role == Role::Table)
}

impl Tile<'_> {
    pub fn bind(&mut self, index: usize, z: usize, scratch: &mut Scratch) -> Result<Pass> {
        let unit = self.unit;
        let knobs = self.job.knobs;
        let stage = &unit.graph.stages[index];
        let footprint = unit.footprints[index];
        let extent = Extent { stage, columns: self.inside(index, 0), rows: self.inside(index, 1), z };
        let (mut planes, sink) = self.bind_outputs(index, &extent, scratch)?;
        let (state, next_states) = self.bind_states(&extent, &mut scratch.lists)?.unzip();
        planes.extend(next_states);
        let outputs = arguments(&mut scratch.lists, planes.iter().map(|list| list.argument(0, 0)).collect())?;
        let mut parts = Vec::new();
        for columns in self.sections(&extent) {
            let section = Extent { columns, rows: extent.rows.clone(), ..extent };
            self.bind_section(&section, state, outputs, &mut parts, &mut scratch.lists)?;
        }
        self.hint_sources(index, z);
        Ok(Pass {
            code: &stage.kernel.rows,
            stacked: stage.kernel.stacked.filter(|_| knobs.stacking),
            isa: knobs.isa,
            streaming: knobs.streaming,
            prefetch: knobs.prefetch as isize * if is_reversed_along(unit, 1) { -1 } else { 1 },
            scale: footprint.scale[1] as isize,
            margin: footprint.margin[1] as isize,
            own: [self.bounds[0].clone(), self.bounds[1].clone()],
            next_row: extent.rows.start,
            columns: extent.columns,
            rows: extent.rows,
            z,
            needs_exact: tables(stage)
                .any(|input| !(1..1 << 31).contains(&unit.graph.buffers[input.buffer].shape.pixels())),
            parts,
            sink,
        })
    }

    /// Adds one part for each chunk of a section. The first part loads the windows for all of them.
    fn bind_section(
        &self,
        section: &Extent,
        state: Option<Argument>,
        outputs: *const Argument,
        parts: &mut Vec<Part>,
        arena: &mut Arena,
    ) -> Result<()> {
        let stage = section.stage;
        let mut loaders = Vec::new();
        let inputs = self.bind_inputs(section, state, &mut loaders, arena)?;
        let is_serial = state.is_some() && self.unit.goes_along(0);
        let chunk_length = if is_serial { usize::MAX } else { self.job.knobs.chunk };
        // The last chunk takes the remainder, so that none is too short for vectors.
        let chunks = (section.columns.len() / chunk_length).max(1);
        for (chunk, x) in section.columns.clone().step_by(chunk_length).take(chunks).enumerate() {
            let span = Span {
                inputs,
                outputs,
                length: if chunk + 1 == chunks { section.columns.end - x } else { chunk_length },
                position: Pos::new([x, section.rows.start, section.z], stage.domain),
                radius: stage.radius.map(|radius| radius as i32),
                row_step: stage.stride()[1],
                tables_clamp: tables(stage).all(|input| input.border == Border::Clamp),
                isa: self.job.knobs.isa,
                is_reversed: is_reversed_along(self.unit, 0),
            };
            parts.push(Part { span, loaders: std::mem::take(&mut loaders), hints: Vec::new() });
        }
        Ok(())
    }

    /// One argument for each of the kernel's parameters. A scan's state is the first.
    fn bind_inputs(
        &self,
        section: &Extent,
        state: Option<Argument>,
        loaders: &mut Vec<Loader>,
        arena: &mut Arena,
    ) -> Result<*const Argument> {
        let inputs = section.stage.inputs.iter().skip(usize::from(state.is_some())).map(|input| match input {
            Some(input @ Input { role: Role::Pixel | Role::Window, .. }) => {
                self.bind_rows(section, input, loaders, arena)
            }
            Some(input @ Input { role: Role::Table, .. }) => self.bind_table(input, arena),
            other => Ok(Argument { data: other.map_or(null_mut(), |param| self.address(param.buffer)), slice_step: 0 }),
        });
        let inputs = state.map(Ok).into_iter().chain(inputs).collect::<Result<_>>()?;
        arguments(arena, inputs)
    }

    /// Splits off the ends of a long row where windows leave a source, so that the rest is read in place.
    fn sections(&self, Extent { stage, columns, .. }: &Extent) -> Vec<Range<usize>> {
        let mut windows = stage.reads().filter(|input| input.role == Role::Window && self.unit.is_source(input.buffer));
        let radius = stage.radius[0];
        let stride = stage.stride()[0];
        let mut cuts = vec![columns.start, columns.end];
        if let Some(source) = windows.next().map(|input| &self.unit.graph.buffers[input.buffer])
            && stage.upsample()[0] == 1
            && let edge = radius.div_ceil(stride).next_multiple_of(stage.kernel.rows.shortest)
            && columns.len() * stride * source.ty.size() * (2 * stage.radius[2] + 1) >= LONG_ROW
            && columns.len() >= 4 * edge
        {
            cuts.extend((columns.start * stride < radius).then_some(columns.start + edge));
            cuts.extend(((columns.end - 1) * stride + radius >= source.shape.width).then_some(columns.end - edge));
            cuts.sort_unstable();
        }
        cuts.windows(2).map(|cut| cut[0]..cut[1]).collect()
    }

    fn bind_table(&self, input: &Input, arena: &mut Arena) -> Result<Argument> {
        let buffer = &self.unit.graph.buffers[input.buffer];
        let outside = constant_row(arena, buffer.ty, input.border, 1)?;
        let lookup = arena.take::<Lookup<u8>>(1)?;
        let pixels = if buffer.shape.pixels() == 0 { outside } else { self.address(input.buffer) };
        let size = buffer.shape.axes().map(|size| size as i32);
        // SAFETY: the room was taken for it.
        unsafe { lookup.write(Lookup { pixels, outside, size, border: input.border }) };
        Ok(Argument { data: lookup.cast(), slice_step: 0 })
    }

    /// Lists the rows of a pixel or window input, from the first that the first row reaches to the last.
    fn bind_rows(
        &self,
        extent: &Extent,
        input: &Input,
        loaders: &mut Vec<Loader>,
        arena: &mut Arena,
    ) -> Result<Argument> {
        let buffer = &self.unit.graph.buffers[input.buffer];
        let view = self.views[input.buffer].expect("it is an image");
        let at = Footprint::TILE.through(extent.stage, input);
        let [_, ry, rz] = extent.stage.reach(input);
        let size = buffer.shape.axes();
        let pixel_bytes = buffer.ty.size();
        let border = input.border;
        let read = at.reach(0, &extent.columns);
        let rows = at.reach(1, &extent.rows);
        let [across, down, _] = at.divisor;
        let y = rows.start;
        let height = rows.len();
        let first_slice = at.reach(2, &(extent.z..extent.z + 1)).start;
        // For upsampling, each pixel is repeated along the row, so that the row's reads stay contiguous.
        let columns = read.start * across as isize..read.end * across as isize;
        let constant =
            matches!(border, Border::Constant(_)).then(|| constant_row(arena, buffer.ty, border, columns.len()));
        let constant = constant.transpose()?.map(|row| row.wrapping_offset(-columns.start * pixel_bytes as isize));
        let inner = read.start.max(0) as usize..size[0].min(read.end as usize);
        let list = List::new(arena, height * (2 * rz + 1), |entries, arena| {
            for (slice, entries) in entries.chunks_mut(height).enumerate() {
                let z = first_slice + slice as isize;
                if !self.unit.is_source(input.buffer) || inner.len() == columns.len() {
                    view.list_bordered(entries, [y, z], size, border, constant.unwrap_or_default());
                    continue;
                }
                let ring = View::ring(arena, buffer.ty, &columns, 2 * ry + self.rows_per_step, 1)?;
                ring.list(entries, 0, 0);
                let from = List::new(arena, height, |from, _| {
                    view.list_bordered(from, [y, z], size, border, null_mut());
                    if let Some(constant) = constant {
                        // SAFETY: the ring was made for these columns.
                        unsafe { ring.pad_with_constant(buffer.ty, &columns, size[0] * across, border) };
                        entries
                            .iter_mut()
                            .zip(from)
                            .filter(|(_, from)| from.is_null())
                            .for_each(|(entry, _)| *entry = constant);
                    }
                    Ok(())
                })?;
                let to = ring.rows(arena, 0..height, 0)?;
                let padding = Padding::new(buffer.ty, &columns, size[0], border, across);
                loaders.push(Loader {
                    from,
                    to,
                    bytes: inner.start * pixel_bytes..inner.end * pixel_bytes,
                    pixel_bytes,
                    reach: ry,
                    upsample: [across, down],
                    padding,
                    next: 0,
                });
            }
            Ok(())
        })?;
        Ok(list.argument(rz * height + ry, height))
    }

    /// Lists the rows of each plane that the stage writes.
    fn bind_outputs(&mut self, index: usize, extent: &Extent, scratch: &mut Scratch) -> Result<(Vec<List>, Sink)> {
        let Scratch { lists: arena, histograms, .. } = scratch;
        let Extent { stage, columns, rows, z } = extent;
        if let Some((items, fold)) = self.bind_fold(extent, arena)? {
            return Ok((vec![items], Sink::Lines(fold)));
        }
        let Some(reduction) = &stage.kernel.reduction else { return self.bind_images(index, extent, arena) };
        let origin = |plane: usize, row: *mut u8| row.wrapping_sub(columns.start * stage.kernel.planes[plane].size());
        let mut take_row = |plane: usize| arena.take::<u8>(columns.len() * stage.kernel.planes[plane].size());
        if let Some((_, histogram)) = histograms.iter().find(|(owner, _)| *owner == index) {
            let keys = origin(0, take_row(0)?);
            let items = origin(1, take_row(1)?);
            return Ok((
                vec![List::of(arena, rows.clone(), |_| keys)?, List::of(arena, rows.clone(), |_| items)?],
                Sink::Bins { reduction, keys, items, bins: histogram.bins() },
            ));
        }
        let mut slots = [null_mut(); STACK_ROWS];
        slots.iter_mut().try_for_each(|slot| take_row(0).map(|row| *slot = row))?;
        let size = reduction.item.size();
        let strips = self.job.counts[0];
        let first = z * self.job.groups_per_slice() * strips + columns.start / self.job.tile[0];
        let partials = self.address(stage.outputs.start).wrapping_add(first * size);
        // Combining four rows in one call needs all four inputs at once, which a ring does not hold.
        let reads_in_place = stage.reads().all(|input| input.role != Role::Window && self.unit.is_source(input.buffer));
        let quads = reduction.quads.as_ref().filter(|_| reads_in_place && !self.unit.graph.may_fault(stage));
        let list = List::of(arena, rows.clone(), |y| origin(0, slots[reduce::stack_slot(y)]))?;
        Ok((vec![list], Sink::Value { reduction, slots, partials, pitch: strips * size, quads }))
    }

    fn bind_images(
        &mut self,
        index: usize,
        Extent { stage, rows, z, .. }: &Extent,
        arena: &mut Arena,
    ) -> Result<(Vec<List>, Sink)> {
        let mut planes = Vec::new();
        let mut paddings = Vec::new();
        let mut write_backs = Vec::new();
        for output in stage.outputs.clone() {
            let buffer = &self.unit.graph.buffers[output];
            let own = self.bounds[0].clone();
            let from = self.views[output].expect("it is an image").rows(arena, rows.clone(), *z)?;
            let padding = Padding::new(
                buffer.ty,
                &self.reach(self.unit.footprints[index], 0),
                buffer.shape.width,
                self.unit.border(index),
                1,
            );
            paddings.extend((!padding.is_empty()).then_some((from, padding)));
            if buffer.kept && self.bounds[2].contains(z) {
                let image = self.image(output);
                let pixel_bytes = buffer.ty.size();
                if !self.job.knobs.streaming {
                    self.hints.push(Hint {
                        first: image.at(own.start as isize, 0, *z),
                        step: image.pitch(),
                        bytes: own.len() * pixel_bytes,
                    });
                }
                if !self.is_direct(index, output) {
                    write_backs.push(WriteBack { from, to: image.rows(arena, rows.clone(), *z)?, pixel_bytes });
                }
            }
            planes.push(from);
        }
        Ok((planes, Sink::Images { paddings, write_backs }))
    }

    /// Adds a hint for each source that this stage is the first to read.
    fn hint_sources(&mut self, index: usize, z: usize) {
        let stage = &self.unit.graph.stages[index];
        for input in stage.reads().filter(|input| input.role.follows_position()) {
            if self.unit.is_source(input.buffer)
                && self.unit.readers[input.buffer][0].0 == index
                && stage.upsample() == [1; 3]
            {
                let buffer = &self.unit.graph.buffers[input.buffer];
                let image = self.image(input.buffer);
                let at = self.unit.footprints[index].through(stage, input);
                let columns = self.reach(at, 0);
                let z = z * stage.stride()[2] + stage.reach(input)[2];
                let first = image
                    .at(columns.start, 0, z.min(buffer.shape.depth - 1))
                    .wrapping_add(at.margin[1] * image.pitch());
                self.hints.push(Hint {
                    first,
                    step: at.scale[1] * image.pitch(),
                    bytes: columns.len() * buffer.ty.size(),
                });
            }
        }
    }

    /// Spreads the hints over a step's calls by their lengths. In one burst they would stall the core.
    pub fn spread_hints(&mut self, passes: &mut [Pass]) {
        let total: usize = passes.iter().flat_map(|pass| &pass.parts).map(|part| part.span.length).sum();
        for hint in self.hints.drain(..).filter(|_| self.job.knobs.prefetch > 0) {
            let mut covered = 0;
            let mut start = 0;
            for part in passes.iter_mut().flat_map(|pass| &mut pass.parts) {
                covered += part.span.length;
                let end = (hint.bytes * covered / total).next_multiple_of(LINE);
                part.hints.extend((end > start).then(|| Hint {
                    first: hint.first.wrapping_add(start),
                    bytes: end - start,
                    ..hint
                }));
                start = end;
            }
        }
    }
}
