//! Works out every address that a pass will use.

use super::arena::Arena;
use super::pass::{Hint, Part, Pass, Sink};
use super::reduce;
use super::reduce::STACK_ROWS;
use super::run::Scratch;
use super::staging::padded_slices;
use super::tile::Tile;
use super::transfer::{Loader, WriteBack};
use super::view::{Layout, List, Padding, View};
use super::watch::Watch;
use crate::base::error::Result;
use crate::data::excerpt::Excerpt;
use crate::data::{Border, Pos, Shape};
use crate::device::streaming::LINE;
use crate::graph::footprint::Footprint;
use crate::graph::{Buffer, Input, Stage};
use crate::kernel::Role;
use crate::kernel::access::{Argument, Span};
use crate::kernel::lookup::{LONGEST_RUN, Lookup};
use crate::kernel::rows::Sweeps;
use crate::kernel::vector::width::MOST_COLUMNS;
use std::ops::Range;
use std::ptr::null_mut;

/// In a row of this many bytes, over all the slices of a window, two more calls for the edges cost less than copying all of it.
const LONG_ROW: usize = 2048;
/// In pixels.
const NARROW_STRIP: usize = 512;
/// They should still be in the cache when they go to their bins.
const VOTES_PER_CALL: usize = 2048;

/// The positions that a stage is computed at.
pub struct Extent<'a> {
    pub stage: &'a Stage,
    pub columns: Range<usize>,
    pub rows: Range<usize>,
    pub z: usize,
}

fn arguments(arena: &mut Arena, all: Vec<Argument>) -> Result<*const Argument> {
    let first = arena.take::<Argument>(all.len())?;
    // SAFETY: the room was taken for them.
    unsafe { first.copy_from_nonoverlapping(all.as_ptr(), all.len()) };
    Ok(first)
}

/// The chunk, made shorter for a kernel with several votes.
fn longest_chunk(stage: &Stage, chunk: usize) -> usize {
    match stage.votes() {
        1 => chunk,
        votes => chunk.min((VOTES_PER_CALL / votes).next_power_of_two().max(MOST_COLUMNS)),
    }
}

fn tables(stage: &Stage) -> impl Iterator<Item = &Input> {
    stage.reads().filter(|input| input.role == Role::Table)
}

impl Tile<'_> {
    pub fn bind(&mut self, index: usize, z: usize, is_bottom_up: bool, scratch: &mut Scratch) -> Result<Pass> {
        let unit = self.unit;
        let knobs = self.job.knobs;
        let stage = &unit.graph.stages[index];
        let footprint = unit.footprints[index];
        let extent = Extent { stage, columns: self.inside(index, 0), rows: self.inside(index, 1), z };
        let watch = Watch::of(stage);
        let chunk = longest_chunk(stage, knobs.chunk.min(watch.as_ref().map_or(usize::MAX, Watch::longest_chunk)));
        let (mut planes, sink) = self.bind_outputs(index, &extent, chunk, scratch)?;
        let (state, next_states) = self.bind_states(&extent, &mut scratch.lists)?.unzip();
        planes.extend(next_states.flatten());
        let outputs = arguments(&mut scratch.lists, planes)?;
        let mut parts: Vec<Part> = Vec::new();
        for columns in self.sections(&extent) {
            let section = Extent { columns, rows: extent.rows.clone(), ..extent };
            self.bind_section(&section, chunk, state, outputs, &mut parts, &mut scratch.lists)?;
        }
        self.hint_sources(index, z);
        Ok(Pass {
            code: &stage.kernel.rows,
            large: stage.kernel.rows.large.map(|sweeps| sweeps[knobs.isa]).filter(|large| {
                let is_wanted = if large.rows == 1 { !knobs.short_blocks } else { knobs.stacking };
                is_wanted && parts.iter().all(|part| part.span.length >= large.columns)
            }),
            flat: stage.kernel.rows.flat.filter(|_| self.job.is_flat).map(|sweeps| sweeps[knobs.isa]),
            isa: knobs.isa,
            streaming: knobs.streaming,
            prefetch: self.prefetch_distance().map(|batches| if is_bottom_up { -batches } else { batches }),
            footprint,
            own: [self.bounds[0].clone(), self.bounds[1].clone()],
            next_row: extent.rows.start,
            columns: extent.columns,
            rows: extent.rows,
            z,
            needs_exact: tables(stage).any(|table| !self.suits_vectors(table.buffer)),
            parts,
            sink,
            watch,
        })
    }

    /// Adds one part for each chunk of a section. The first part loads the windows for all of them.
    fn bind_section(
        &self,
        section: &Extent,
        chunk: usize,
        state: Option<Argument>,
        outputs: *const Argument,
        parts: &mut Vec<Part>,
        arena: &mut Arena,
    ) -> Result<()> {
        let stage = section.stage;
        let mut loaders = Vec::new();
        let inputs = self.bind_inputs(section, state, &mut loaders, arena)?;
        let excerpt = self.positions(stage);
        let is_serial = state.is_some() && self.unit.goes_along(0);
        let chunk_length = if is_serial { usize::MAX } else { chunk.saturating_mul(stage.upsample()[0]) };
        // The last chunk takes the remainder, so that none is too short for vectors.
        let chunks = (section.columns.len() / chunk_length).max(1);
        for (chunk, x) in section.columns.clone().step_by(chunk_length).take(chunks).enumerate() {
            let span = Span {
                inputs,
                outputs,
                length: if chunk + 1 == chunks { section.columns.end - x } else { chunk_length },
                position: Pos::new([x, section.rows.start, section.z], stage.domain),
                excerpt,
                radius: stage.radius.map(|radius| radius as i32),
                row_step: stage.stride()[1],
                is_reversed: stage.is_reversed_along(0),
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
        let inputs = section.stage.inputs.iter().enumerate().skip(usize::from(state.is_some()));
        let inputs = inputs.map(|(index, input)| match input {
            Some(Input { role: Role::Pixel | Role::Window, .. }) => self.bind_rows(section, index, loaders, arena),
            Some(input @ Input { role: Role::Table, .. }) => {
                self.bind_table(input, section.stage.excerpt(index), arena)
            }
            other => Ok(Argument::value(other.map_or(null_mut(), |param| self.address(param.buffer)))),
        });
        let inputs = state.map(Ok).into_iter().chain(inputs).collect::<Result<_>>()?;
        arguments(arena, inputs)
    }

    /// What a param says of an image of this shape, or else that the image is whole.
    fn excerpt(&self, param: Option<usize>, shape: Shape) -> Excerpt {
        // SAFETY: the param of an excerpt has its layout.
        param.map_or(Excerpt::all_of(shape), |param| unsafe { *self.address(param).cast() })
    }

    fn positions(&self, stage: &Stage) -> Excerpt {
        self.excerpt(stage.positions().find_map(|parameter| stage.excerpt(parameter)), stage.domain)
    }

    /// The columns that one block of this code reads, however short its span.
    pub fn block_columns(&self, sweeps: &Sweeps) -> usize {
        sweeps.map_or(1, |sweeps| sweeps[self.job.knobs.isa].columns)
    }

    /// Whether a source's rows have the layout that the stage needs, so that it reads them in place away from the edges.
    fn is_readable(&self, input: &Input) -> bool {
        input.role != Role::Window || self.job.is_flat || !self.unit.graph.buffers[input.buffer].ty.can_be_planar()
    }

    /// Splits off the ends of a long row where reads leave a source, so that the rest is read in place.
    fn sections(&self, Extent { stage, columns, .. }: &Extent) -> Vec<Range<usize>> {
        let radius = stage.radius[0];
        let stride = stage.stride()[0];
        let factor = stage.upsample()[0];
        let mut sources = stage.reads().filter(|input| {
            let can_leave = input.role == Role::Window || (input.role == Role::Pixel && stride > 1);
            can_leave && self.reads_image(input.buffer) && self.is_readable(input)
        });
        let block = self.block_columns(&stage.kernel.rows.quick).max(self.block_columns(&stage.kernel.rows.large));
        let mut cuts = vec![columns.start, columns.end];
        if let Some(source) = sources.next().map(|input| &self.unit.graph.buffers[input.buffer])
            && let edge = (radius + stride - 1).div_ceil(stride).next_multiple_of(block) * factor
            && columns.len() * stride * source.ty.size() * padded_slices(stage) >= LONG_ROW * factor
            && columns.len() >= 4 * edge
        {
            cuts.extend((columns.start * stride / factor < radius).then_some(columns.start + edge));
            cuts.extend(
                (edge > 0 && columns.end.div_ceil(factor) * stride + radius > source.shape.width)
                    .then_some(columns.end - edge),
            );
        }
        // The positions of a span follow each other.
        let seam = self.positions(stage).seam[0] as usize;
        cuts.extend((columns.contains(&seam) && !cuts.contains(&seam)).then_some(seam));
        cuts.sort_unstable();
        cuts.windows(2).map(|cut| cut[0]..cut[1]).collect()
    }

    /// The pixels from one row of a table to the next, and from its first pixel to its end.
    fn table_extent(&self, table: usize) -> (usize, usize) {
        let Buffer { shape, ty, .. } = self.unit.graph.buffers[table];
        match self.pixels(table).strided().map(|strided| strided.pitch / ty.size()) {
            Some(stride) => (stride, (shape.height * shape.depth - 1) * stride + shape.width),
            None => (shape.width, shape.pixels()),
        }
    }

    /// Vector code clamps its coordinates into a table, and has offsets of 32 bits.
    fn suits_vectors(&self, table: usize) -> bool {
        let (_, pixels) = self.table_extent(table);
        (1..1 << 31).contains(&pixels.saturating_mul(self.unit.graph.buffers[table].ty.channels()))
    }

    fn bind_table(&self, input: &Input, excerpt: Option<usize>, arena: &mut Arena) -> Result<Argument> {
        let buffer = &self.unit.graph.buffers[input.buffer];
        let outside = Layout::interleaved(buffer.ty).constant_row(arena, buffer.ty, input.border, &(0..1))?;
        let (stride, spanned) = self.table_extent(input.buffer);
        let own_bytes = spanned * buffer.ty.size();
        let bytes = own_bytes.max(LONGEST_RUN);
        let pixels = if bytes == own_bytes { self.address(input.buffer) } else { arena.take::<u8>(bytes)? };
        let lookup = arena.take::<Lookup<u8>>(1)?;
        let size = buffer.shape.axes().map(|size| size as i32);
        let Excerpt { origin, whole, .. } = self.excerpt(excerpt, buffer.shape);
        // SAFETY: the room was taken for the lookup, and for the pixels of a table that is shorter than a run.
        unsafe {
            if (1..bytes).contains(&own_bytes) {
                pixels.copy_from_nonoverlapping(self.address(input.buffer), own_bytes);
            }
            lookup.write(Lookup {
                pixels,
                bytes,
                outside,
                size,
                whole,
                origin,
                stride: stride as i32,
                border: input.border,
            });
        }
        Ok(Argument::value(lookup.cast()))
    }

    /// Lists the rows of a pixel or window input, from the first that the first row reaches to the last.
    fn bind_rows(
        &self,
        extent: &Extent,
        index: usize,
        loaders: &mut Vec<Loader>,
        arena: &mut Arena,
    ) -> Result<Argument> {
        let stage = extent.stage;
        let input = &stage.inputs[index].expect("it is an image");
        let buffer = &self.unit.graph.buffers[input.buffer];
        let view = self.views[input.buffer].expect("it is an image");
        let at = Footprint::TILE.through(stage, input);
        let [_, ry, rz] = stage.reach(input);
        let size = buffer.shape.axes();
        let border = input.border;
        let read = at.reach(0, &extent.columns);
        let rows = at.reach(1, &extent.rows);
        let first_slice = at.reach(2, &(extent.z..extent.z + 1)).start;
        // A block reads all its lanes in a short row too, and the pixels that a stride skips after the last.
        let lanes = (read.len() - 2 * at.margin[0]).div_ceil(at.scale[0]);
        let idle_lanes = self.block_columns(&stage.kernel.rows.quick).saturating_sub(lanes);
        let touched = read.start..read.end + ((idle_lanes + 1) * at.scale[0] - 1) as isize;
        let reads_image = self.reads_image(input.buffer);
        let is_in_place = match reads_image {
            true => self.is_readable(input) && touched.start >= 0 && touched.end <= size[0] as isize,
            false => idle_lanes == 0,
        };
        // A window that is taller than the image would hold some rows many times, so each row then has its own slot.
        let slots = (2 * ry + self.rows_per_step).min(size[1]);
        let ring = if self.job.is_flat { View::ring } else { View::planar_ring };
        let has_centres = touched.end <= (size[0] + at.margin[0]) as isize;
        let is_cross = padded_slices(stage) == 1 && reads_image && self.is_readable(input) && has_centres;
        let first_copied = if is_cross { rz } else { 0 };
        let rings = (0..if is_in_place { 0 } else { 2 * (rz - first_copied) + 1 })
            .map(|_| ring(arena, buffer.ty, &touched, slots, 1));
        let rings = rings.collect::<Result<Vec<_>>>()?;
        let layout = rings.first().unwrap_or(&view).layout;
        let constant = match border {
            Border::Constant(_) if input.role == Role::Window => {
                layout.constant_row(arena, buffer.ty, border, &touched)?
            }
            _ => null_mut(),
        };
        let height = rows.len();
        let list = List::new(arena, height * (2 * rz + 1), |entries, arena| {
            for (slice, entries) in entries.chunks_mut(height).enumerate() {
                let first = [rows.start, first_slice + slice as isize];
                let Some(ring) = slice.checked_sub(first_copied).and_then(|copied| rings.get(copied)) else {
                    view.list_bordered(entries, first, size, border, constant);
                    continue;
                };
                match slots == size[1] {
                    true => ring.list_bordered(entries, [rows.start, 0], size, border, constant),
                    false => ring.list(entries, 0, 0),
                }
                let to = List::of(arena, 0..height, |entry| entries[entry])?;
                let from = List::new(arena, height, |from, _| {
                    view.list_bordered(from, first, size, border, null_mut());
                    entries
                        .iter_mut()
                        .zip(from)
                        .filter(|(_, from)| from.is_null())
                        .for_each(|(entry, _)| *entry = constant);
                    Ok(())
                })?;
                if !constant.is_null() {
                    // SAFETY: the ring was made for these columns.
                    unsafe { ring.pad_with_constant(buffer.ty, &read, size[0], border) };
                }
                // A stage has already padded its own ring.
                let (copied, padding) = match reads_image {
                    true => (
                        read.start.max(0)..read.end.min(size[0] as isize),
                        Padding::new([layout, view.layout], &read, size[0], border),
                    ),
                    false => (read.clone(), Padding::NONE),
                };
                loaders.push(Loader {
                    from: (from, view.layout),
                    to: (to, layout),
                    copy: stage.kernel.loaders[index].expect("it is read by position").0[self.job.knobs.isa],
                    columns: copied,
                    reach: ry,
                    factor: at.divisor[1],
                    padding,
                    next: 0,
                });
            }
            Ok(())
        })?;
        Ok(Argument { slice_step: height, ..list.argument(rz * height + ry, layout.pitch) })
    }

    /// Lists the rows of each plane that the stage writes.
    fn bind_outputs(
        &mut self,
        index: usize,
        extent: &Extent,
        chunk: usize,
        scratch: &mut Scratch,
    ) -> Result<(Vec<Argument>, Sink)> {
        let Scratch { lists: arena, histograms, .. } = scratch;
        let Extent { stage, columns, rows, z } = extent;
        if let Some((items, fold)) = self.bind_fold(extent, arena)? {
            return Ok((items, Sink::Lines(fold)));
        }
        let Some(reduction) = &stage.kernel.reduction else { return self.bind_images(index, extent, arena) };
        let origin = |plane: usize, row: *mut u8| row.wrapping_sub(columns.start * stage.kernel.planes[plane].size());
        // A call's further votes follow its first ones, and the last call takes up to two chunks.
        let length = columns.len() + (reduction.votes - 1) * columns.len().min(chunk.saturating_mul(2));
        let mut take_row = |plane: usize| arena.take::<u8>(length * stage.kernel.planes[plane].size());
        if let Some((_, histogram)) = histograms.iter().find(|(owner, _)| *owner == index) {
            let keys = origin(0, take_row(0)?);
            let items = origin(1, take_row(1)?);
            return Ok((
                vec![
                    List::of(arena, rows.clone(), |_| keys)?.argument(0, 0),
                    List::of(arena, rows.clone(), |_| items)?.argument(0, 0),
                ],
                Sink::Bins { reduction, keys, items, bins: histogram.bins() },
            ));
        }
        let mut slots = [null_mut(); STACK_ROWS];
        slots.iter_mut().try_for_each(|slot| take_row(0).map(|row| *slot = row))?;
        let size = reduction.item.size();
        let strips = self.job.counts[0];
        let first =
            z * self.job.groups_per_slice() * strips + (columns.start - self.job.region[0].start) / self.job.tile[0];
        let partials = self.address(stage.outputs.start).wrapping_add(first * size);
        // Combining four rows in one call needs all four inputs at once, which a ring does not hold.
        let reads_in_place = stage.reads().all(|input| input.role != Role::Window && self.reads_image(input.buffer));
        let quads = reduction.quads.as_ref().filter(|quads| {
            let block = self.block_columns(&quads.quick).max(self.block_columns(&stage.kernel.rows.quick));
            reads_in_place && stage.stride()[0] == 1 && columns.len() >= block && !self.unit.graph.may_fault(stage)
        });
        let list = List::of(arena, rows.clone(), |y| origin(0, slots[reduce::stack_slot(y)]))?;
        Ok((vec![list.argument(0, 0)], Sink::Value { reduction, slots, partials, pitch: strips * size, quads }))
    }

    fn bind_images(
        &mut self,
        index: usize,
        Extent { stage, rows, z, .. }: &Extent,
        arena: &mut Arena,
    ) -> Result<(Vec<Argument>, Sink)> {
        let mut planes = Vec::new();
        let mut paddings = Vec::new();
        let mut write_backs = Vec::new();
        for (output, joiner) in stage.outputs.clone().zip(stage.kernel.joiners) {
            let buffer = &self.unit.graph.buffers[output];
            let own = self.bounds[0].clone();
            let view = self.views[output].expect("it is an image");
            let from = view.rows(arena, rows.clone(), *z)?;
            let padding = Padding::in_ring(
                view.layout,
                &self.reach(self.unit.footprints[index], 0),
                buffer.shape.width,
                self.unit.border(index),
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
                    let to = image.rows(arena, rows.clone(), *z)?;
                    let join = joiner.filter(|_| view.layout.pitch > 0).map(|joiner| joiner.0[self.job.knobs.isa]);
                    let joined = arena.take::<u8>(if join.is_some() { own.len() * pixel_bytes } else { 0 })?;
                    let joined = joined.wrapping_sub(own.start * pixel_bytes);
                    write_backs.push(WriteBack { from, layout: view.layout, join, joined, to, pixel_bytes });
                }
            }
            planes.push(from.argument(0, view.layout.pitch));
        }
        Ok((planes, Sink::Images { paddings, write_backs }))
    }

    /// Adds a hint for each source that this stage is the first to read.
    fn hint_sources(&mut self, index: usize, z: usize) {
        let stage = &self.unit.graph.stages[index];
        for input in stage.reads().filter(|input| input.role.follows_position()) {
            let at = self.unit.footprints[index].through(stage, input).reduced();
            if self.unit.is_source(input.buffer)
                && self.unit.readers[input.buffer][0].0 == index
                && at.divisor == [1; 3]
            {
                let buffer = &self.unit.graph.buffers[input.buffer];
                let image = self.image(input.buffer);
                let columns = self.reach(at, 0);
                let z = z.saturating_add_signed(self.slices_ahead()) * stage.stride()[2] + stage.reach(input)[2];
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

    /// A line along z soon leaves each slice, which the processor cannot foresee. It asks for the next slice's rows.
    fn slices_ahead(&self) -> isize {
        self.unit.line().filter(|line| line.axis == 2).map_or(0, |line| if line.is_reversed { -1 } else { 1 })
    }

    fn prefetch_distance(&self) -> Option<isize> {
        if self.slices_ahead() != 0 {
            return Some(0);
        }
        // A scan down a narrow strip is through two rows before the memory has answered.
        let least = if self.unit.goes_along(1) && self.job.tile[0] <= NARROW_STRIP { 8 } else { 0 };
        Some(self.job.knobs.prefetch.max(least) as isize).filter(|&rows| rows > 0)
    }

    /// Spreads the hints over a step's calls by their lengths. In one burst they would stall the core.
    pub fn spread_hints(&mut self, passes: &mut [Pass]) {
        let total: usize = passes.iter().flat_map(|pass| &pass.parts).map(|part| part.span.length).sum();
        let prefetches = self.prefetch_distance().is_some();
        for hint in self.hints.drain(..).filter(|_| prefetches) {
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
