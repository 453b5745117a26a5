//! One run of a unit: allocates its outputs, shares its tiles among threads, and finishes its reductions.

use super::arena::Arena;
use super::knobs::Knobs;
use super::pass::Stop;
use super::reduce::{Histogram, most_threads_for_bins};
use super::{bands, flush, reduce, rings, staging, tile};
use crate::base::error::Result;
use crate::base::float_mode::Denormals;
use crate::base::sync::lock;
use crate::base::threads::with_stack;
use crate::data::Border;
use crate::data::host::HostBuffer;
use crate::data::storage::Storage;
use crate::data::strided::Strided;
use crate::device::backend::{Located, Outcome, Piece, Prepared};
use crate::device::combine;
use crate::device::traits::COARSEST_SCALE;
use crate::device::workers::Workers;
use crate::graph::footprint::Footprint;
use crate::graph::order::{GROUP_ROWS, RUN_LENGTH};
use crate::graph::unit::Unit;
use crate::graph::{Buffer, Region, Stage};
use crate::kernel::Role;
use crate::kernel::vector::width::MOST_COLUMNS;
use std::cell::Cell;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Instant;

pub struct Job {
    pub unit: Arc<Unit>,
    pub knobs: Knobs,
    /// The size of a tile, and their number on each axis.
    pub tile: [usize; 3],
    pub counts: [usize; 3],
    pub region: Region,
    /// For each buffer, as `staging::staged` gives it.
    pub staged: Vec<Option<(Footprint, Border)>>,
    /// For each buffer, as `rings::predecessors` gives it.
    pub predecessors: Vec<Option<usize>>,
    /// Whether rings keep their channels interleaved, for the kernels' flat code.
    pub is_flat: bool,
    /// As `tile::rounds` gives them.
    pub rounds: Vec<Range<usize>>,
    pub workers: Arc<Workers>,
    pub denormals: Denormals,
}

/// The memory of one run.
pub struct Memory<'a> {
    /// For each buffer of the unit: a source, a kept image, or a value's partial results.
    pub buffers: Vec<Option<&'a HostBuffer>>,
    /// A row of items for each band, where a reduction down the columns has several.
    pub bands: Option<&'a HostBuffer>,
}

/// What one thread works with.
#[derive(Default)]
pub struct Scratch {
    pub rings: Arena,
    pub lists: Arena,
    /// With their stages.
    pub histograms: Vec<(usize, Histogram)>,
}

thread_local!(static SCRATCH: Cell<Scratch> = Cell::default());

fn tile_counts(size: [usize; 3], tile: [usize; 3]) -> [usize; 3] {
    std::array::from_fn(|axis| size[axis].div_ceil(tile[axis]))
}

/// The knobs' tile, made smaller where that shares a region of this size more evenly.
fn fitted_tile(unit: &Unit, knobs: Knobs, size: [usize; 3]) -> [usize; 3] {
    let mut tile = knobs.tile();
    // The knobs were chosen for the whole unit, so a piece of it may have too few tiles for the threads.
    while size != unit.domain.axes()
        && tile[1].is_multiple_of(2 * GROUP_ROWS)
        && tile_counts(size, tile).iter().product::<usize>() < 2 * knobs.threads
    {
        tile[1] /= 2;
    }
    if !unit.reduces_to_value() {
        // The strips are made equal, so that the last is not a sliver.
        tile[0] = tile[0].min(size[0].div_ceil(size[0].div_ceil(tile[0]).max(1)).next_multiple_of(MOST_COLUMNS)).max(1);
        // The tiles are made shorter until each thread gets the same number.
        let [across, down, deep] = tile_counts(size, tile);
        if let Some(even) = (down..=2 * down).find(|down| (across * down * deep).is_multiple_of(knobs.threads)) {
            tile[1] = size[1].div_ceil(even.max(1)).max(1);
        }
        // A row that is upsampled to many would be loaded or computed again by each tile that had some of them.
        let factor = unit.row_factor();
        if factor > COARSEST_SCALE {
            tile[1] = (tile[1] / factor).max(1) * factor;
        }
    }
    if bands::reduction(unit).is_some() {
        tile[1] = knobs.tile()[1].next_power_of_two().max(RUN_LENGTH);
    } else if let Some(line) = unit.line() {
        tile[line.axis] = size[line.axis].max(1);
    }
    tile
}

impl Job {
    pub fn new(unit: &Arc<Unit>, knobs: Knobs, workers: &Arc<Workers>, denormals: Denormals, region: Region) -> Job {
        let size = region.each_ref().map(|range| range.len());
        let tile = fitted_tile(unit, knobs, size);
        let is_flat = !knobs.planes && rings::can_be_flat(unit) && tile[0].min(size[0]) >= MOST_COLUMNS;
        Job {
            unit: Arc::clone(unit),
            knobs,
            tile,
            counts: tile_counts(size, tile),
            region,
            staged: (0..unit.graph.buffers.len()).map(|buffer| staging::staged(unit, buffer, is_flat)).collect(),
            predecessors: rings::predecessors(unit),
            is_flat,
            rounds: tile::rounds(unit),
            workers: Arc::clone(workers),
            denormals,
        }
    }

    pub fn groups_per_slice(&self) -> usize {
        self.unit.domain.height.div_ceil(GROUP_ROWS)
    }

    fn bounds(&self, index: usize) -> Region {
        let [across, down, _] = self.counts;
        let place = [index % across, index / across % down, index / across / down];
        std::array::from_fn(|axis| {
            let start = self.region[axis].start + place[axis] * self.tile[axis];
            start..self.region[axis].end.min(start + self.tile[axis])
        })
    }

    fn keyed(&self) -> impl Iterator<Item = (usize, &Stage, usize)> {
        let bins = |stage: &Stage| self.unit.graph.buffers[stage.outputs.start].shape.pixels();
        self.unit
            .reductions()
            .filter(|(_, stage)| stage.is_keyed())
            .map(move |(index, stage)| (index, stage, bins(stage)))
    }

    /// Whether the tiles can read a source in place. A table counts its stride in pixels, and in an `i32`.
    fn can_read(&self, buffer: usize, pixels: &HostBuffer) -> bool {
        let Some(Strided { pitch, .. }) = pixels.strided() else { return true };
        let size = self.unit.graph.buffers[buffer].ty.size();
        (pitch.is_multiple_of(size) && i32::try_from(pitch / size).is_ok())
            || self.unit.readers[buffer].iter().all(|(_, input)| input.role != Role::Table)
    }

    /// Runs every tile, and gives the threads' bins.
    fn sweep(&self, memory: &Memory) -> std::result::Result<Vec<(usize, Histogram)>, Stop> {
        let tiles = self.counts.iter().product::<usize>();
        let next = AtomicUsize::new(0);
        let stop = Mutex::new(None);
        let is_stopping = AtomicBool::new(false);
        let histograms = Mutex::new(Vec::new());
        let work = |scratch: &mut Scratch| {
            while let index = next.fetch_add(1, Ordering::Relaxed)
                && index < tiles
            {
                let bounds = self.bounds(index);
                // After a fault, only tiles that could hold an earlier one still run.
                let first = Some([bounds[2].start, bounds[1].start, bounds[0].start]);
                if is_stopping.load(Ordering::Relaxed)
                    && lock(&stop).as_ref().is_some_and(|stop: &Stop| stop.precedes(first))
                {
                    continue;
                }
                if let Err(found) = self.allocate_bins(scratch).and_then(|()| tile::run(self, memory, bounds, scratch))
                {
                    let found = found.in_scan_order(&self.unit);
                    let mut stop = lock(&stop);
                    *stop = Some(stop.take().filter(|earlier| earlier.precedes(found.position())).unwrap_or(found));
                    is_stopping.store(true, Ordering::Relaxed);
                }
            }
        };
        let votes = |stage: &Stage| self.unit.domain.pixels() as f64 * stage.votes() as f64;
        let most_for_bins = self.keyed().map(|(_, stage, bins)| most_threads_for_bins(votes(stage), bins as f64)).min();
        let take_tiles = || {
            let mut scratch = SCRATCH.try_with(Cell::take).unwrap_or_default();
            self.denormals.during(|| work(&mut scratch));
            crate::device::streaming::fence();
            lock(&histograms).append(&mut scratch.histograms);
            scratch.rings.trim();
            scratch.lists.trim();
            // A thread that is exiting has no cache to return it to.
            let _ = SCRATCH.try_with(|cache| cache.set(scratch));
        };
        // A helper that cannot get enough stack leaves its tiles to the caller, which has enough already.
        let threads = self.knobs.threads.min(tiles).min(most_for_bins.unwrap_or(tiles));
        self.workers.share(threads, &|| _ = with_stack(self.unit.stack_bytes, take_tiles));
        let stop = lock(&stop).take();
        let histograms = std::mem::take(&mut *lock(&histograms));
        stop.map_or(Ok(histograms), |stop| Err(stop.in_scan_order(&self.unit)))
    }

    fn allocate_bins(&self, scratch: &mut Scratch) -> std::result::Result<(), Stop> {
        for (index, stage, bins) in self.keyed().skip(scratch.histograms.len()) {
            let reduction = stage.kernel.reduction.as_ref().expect("a keyed stage reduces");
            scratch.histograms.push((index, Histogram::new(reduction, bins)?));
        }
        Ok(())
    }

    fn compute(
        &self,
        sources: &[Option<&HostBuffer>],
        piece: Option<&Piece>,
    ) -> std::result::Result<Vec<Storage>, Stop> {
        let mut outputs = Vec::new();
        let banded = bands::reduction(&self.unit).filter(|_| self.counts[1] > 1);
        let bands =
            banded.map(|reduction| HostBuffer::allocate(reduction.item, self.counts[1] * self.unit.domain.width));
        let bands = bands.transpose()?;
        let mut memory = Memory { buffers: sources.to_vec(), bands: bands.as_ref() };
        for (index, buffer) in self.unit.kept() {
            match piece.and_then(|piece| piece.images[index].as_ref()) {
                Some(image) => memory.buffers[index] = Some(image),
                None => {
                    let destination = sources[index].filter(|_| self.unit.is_image(index)).and_then(HostBuffer::alias);
                    outputs.push((index, destination.map_or_else(|| self.allocate(buffer), Ok)?));
                }
            }
        }
        outputs.iter().for_each(|(index, output)| memory.buffers[*index] = Some(output));
        let histograms = self.sweep(&memory)?;
        // SAFETY: every tile has run.
        unsafe { bands::finish(&self.unit, self.knobs.isa, &memory, self.counts[1], &self.region[0]) }?;
        let finish = |(index, output): (usize, HostBuffer)| {
            self.finish(&self.unit.graph.buffers[index], output, &histograms, piece.is_some()).map(Storage::on_host)
        };
        outputs.into_iter().map(finish).collect()
    }

    /// The memory that the tiles write for an output: its pixels, or the partial results of a value.
    fn allocate(&self, buffer: &Buffer) -> Result<HostBuffer> {
        let stage = &self.unit.graph.stages[buffer.producer.expect("a kept buffer is produced")];
        let count = match &stage.kernel.reduction {
            // Each thread has bins of its own.
            Some(_) if stage.is_keyed() => 0,
            Some(_) => self.groups_per_slice() * self.unit.domain.depth * self.counts[0],
            None => return HostBuffer::for_image(buffer.ty, buffer.shape.pixels()),
        };
        HostBuffer::allocate(buffer.ty, count)
    }

    /// An output, from what the tiles wrote for it.
    fn finish(
        &self,
        buffer: &Buffer,
        written: HostBuffer,
        histograms: &[(usize, Histogram)],
        is_piece: bool,
    ) -> std::result::Result<HostBuffer, Stop> {
        let stage = buffer.producer.expect("a kept buffer is produced");
        let Some(reduction) = &self.unit.graph.stages[stage].kernel.reduction else { return Ok(written) };
        if reduction.scatter.is_some() {
            let parts = histograms.iter().filter(|(owner, _)| *owner == stage).map(|(_, part)| part);
            return Ok(reduce::merge(reduction, self, buffer.shape.pixels(), &Vec::from_iter(parts))?);
        }
        let [_, rows, slices] = &self.region;
        let strips = self.counts[0];
        let first = slices.start * self.groups_per_slice() + rows.start / GROUP_ROWS;
        let groups = slices.len() * rows.len().div_ceil(GROUP_ROWS);
        // SAFETY: the tiles wrote a partial result for every group and strip of the region.
        let value = unsafe {
            let partials = written.as_ptr().add(first * strips * reduction.item.size());
            combine::finish_value(reduction, self.knobs.isa, partials, groups, strips, strips, is_piece)
        };
        Ok(value??)
    }
}

impl Prepared for Job {
    fn run(&self, buffers: &[Option<Arc<Storage>>], piece: Option<&Piece>) -> Result<Outcome> {
        let readings = buffers.iter().enumerate().map(|(index, storage)| {
            storage.as_ref().map(|storage| storage.read_if(|pixels| self.can_read(index, pixels))).transpose()
        });
        let readings = readings.collect::<Result<Vec<_>>>()?;
        let sources = Vec::from_iter(readings.iter().map(Option::as_deref));
        let start = Instant::now();
        let own =
            piece.map(|piece| Job::new(&self.unit, self.knobs, &self.workers, self.denormals, piece.region.clone()));
        let compute = || own.as_ref().unwrap_or(self).compute(&sources, piece);
        match with_stack(self.unit.stack_bytes, || self.denormals.during(compute))? {
            Ok(outputs) => {
                if self.denormals == Denormals::Flushed {
                    // SAFETY: the run has just written them.
                    unsafe { flush::outputs(self, &outputs, piece) }?;
                }
                Ok(Outcome::Done(outputs, start.elapsed()))
            }
            Err(Stop::Fault(located)) => Ok(Outcome::Faulted(Some(located))),
            Err(Stop::Error(error)) => Err(error),
        }
    }
}

impl Stop {
    /// Counts a position from the far end of a reversed scan, or back again: what follows a fault there is made up.
    fn in_scan_order(mut self, unit: &Unit) -> Stop {
        if let (Stop::Fault(Located { position: Some(position), .. }), Some(line)) = (&mut self, unit.line())
            && line.is_reversed
        {
            position[2 - line.axis] = unit.domain.axes()[line.axis] - 1 - position[2 - line.axis];
        }
        self
    }

    fn position(&self) -> Option<[usize; 3]> {
        if let Stop::Fault(Located { position, .. }) = self { *position } else { None }
    }

    /// A fault in a combiner comes after all others, and an error before.
    fn precedes(&self, other: Option<[usize; 3]>) -> bool {
        let last = [usize::MAX; 3];
        matches!(self, Stop::Error(_)) || self.position().unwrap_or(last) <= other.unwrap_or(last)
    }
}
