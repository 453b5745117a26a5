//! One run of a unit: allocates its outputs, shares its tiles among threads, and finishes its reductions.

use super::arena::Arena;
use super::knobs::Knobs;
use super::pass::Stop;
use super::reduce::Histogram;
use super::{reduce, tile};
use crate::base::error::Result;
use crate::base::sync::lock;
use crate::base::threads::with_stack;
use crate::data::host::HostBuffer;
use crate::data::storage::Storage;
use crate::device::backend::{Located, Outcome, Piece, Prepared};
use crate::device::combine;
use crate::device::workers::Workers;
use crate::graph::order::GROUP_ROWS;
use crate::graph::unit::Unit;
use crate::graph::{Region, Stage};
use crate::kernel::lanes::LANES;
use std::cell::Cell;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Instant;

pub struct Job {
    pub unit: Arc<Unit>,
    pub knobs: Knobs,
    /// The size of a tile, and their number on each axis.
    pub tile: [usize; 3],
    pub counts: [usize; 3],
    region: Region,
    pub workers: Arc<Workers>,
}

/// The memory of one run, for each buffer of the unit: a source, a kept image, or a value's partial results.
pub struct Memory<'a>(pub Vec<Option<&'a HostBuffer>>);

/// What one thread works with.
#[derive(Default)]
pub struct Scratch {
    pub rings: Arena,
    pub lists: Arena,
    /// With their stages.
    pub histograms: Vec<(usize, Histogram)>,
}

thread_local!(static SCRATCH: Cell<Scratch> = Cell::default());

impl Job {
    pub fn new(unit: &Arc<Unit>, knobs: Knobs, workers: &Arc<Workers>, region: Region) -> Job {
        let (size, mut tile) = (region.each_ref().map(|range| range.len()), knobs.tile());
        // A piece has fewer tiles than the tuning was chosen for.
        while size != unit.domain.axes()
            && tile[1].is_multiple_of(2 * GROUP_ROWS)
            && (0..3).map(|axis| size[axis].div_ceil(tile[axis])).product::<usize>() < 2 * knobs.threads
        {
            tile[1] /= 2;
        }
        if !unit.reduces_to_value() {
            // Equal strips, so that the last is not a sliver.
            tile[0] = tile[0].min(size[0].div_ceil(size[0].div_ceil(tile[0]).max(1)).next_multiple_of(LANES)).max(1);
            // Shorter tiles, until the threads get as many each.
            let [across, down, deep] = std::array::from_fn(|axis| size[axis].div_ceil(tile[axis]));
            if let Some(even) = (down..=2 * down).find(|down| (across * down * deep).is_multiple_of(knobs.threads)) {
                tile[1] = size[1].div_ceil(even.max(1)).max(1);
            }
        }
        if let Some(line) = unit.line() {
            tile[line.axis] = size[line.axis].max(1);
        }
        let (unit, workers) = (Arc::clone(unit), Arc::clone(workers));
        Job { counts: std::array::from_fn(|axis| size[axis].div_ceil(tile[axis])), unit, knobs, tile, region, workers }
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

    /// Runs every tile, and gives the threads' bins.
    fn sweep(&self, memory: &Memory) -> std::result::Result<Vec<(usize, Histogram)>, Stop> {
        let (tiles, next) = (self.counts.iter().product::<usize>(), AtomicUsize::new(0));
        let (stop, is_stopping, histograms) = (Mutex::new(None), AtomicBool::new(false), Mutex::new(Vec::new()));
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
                if let Err(found) = self.ready(scratch).and_then(|()| tile::run(self, memory, bounds, scratch)) {
                    let (found, mut stop) = (found.in_scan_order(&self.unit), lock(&stop));
                    *stop = Some(stop.take().filter(|earlier| earlier.precedes(found.position())).unwrap_or(found));
                    is_stopping.store(true, Ordering::Relaxed);
                }
            }
        };
        // Each thread clears and merges bins of its own, which must not outweigh its share of the pixels.
        let most_for_bins = self.keyed().map(|(.., bins)| self.unit.domain.pixels() / bins.max(1)).min();
        let take_tiles = || {
            let mut scratch = SCRATCH.try_with(Cell::take).unwrap_or_default();
            work(&mut scratch);
            crate::device::streaming::fence();
            lock(&histograms).append(&mut scratch.histograms);
            scratch.rings.trim();
            scratch.lists.trim();
            // A thread that is exiting has no cache to return it to.
            let _ = SCRATCH.try_with(|cache| cache.set(scratch));
        };
        // The caller has the stack already, and takes the tiles of a helper that cannot get it.
        let threads = self.knobs.threads.min(tiles).min(most_for_bins.unwrap_or(tiles));
        self.workers.share(threads, &|| _ = with_stack(self.unit.stack_bytes, take_tiles));
        let (stop, histograms) = (lock(&stop).take(), std::mem::take(&mut *lock(&histograms)));
        stop.map_or(Ok(histograms), |stop| Err(stop.in_scan_order(&self.unit)))
    }

    fn ready(&self, scratch: &mut Scratch) -> std::result::Result<(), Stop> {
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
        let (unit, isa, groups) = (&self.unit, self.knobs.isa, self.groups_per_slice() * self.unit.domain.depth);
        let (mut outputs, mut memory) = (Vec::new(), Memory(sources.to_vec()));
        for (index, buffer) in unit.kept() {
            if let Some(image) = piece.and_then(|piece| piece.images[index].as_ref()) {
                memory.0[index] = Some(image);
                continue;
            }
            let stage = buffer.producer.expect("a kept buffer is produced");
            let count = match &unit.graph.stages[stage] {
                keyed if keyed.is_keyed() => 0,
                reducing if reducing.kernel.reduction.is_some() => groups * self.counts[0],
                _ => buffer.shape.pixels(),
            };
            outputs.push((index, stage, HostBuffer::allocate(buffer.ty, count)?));
        }
        outputs.iter().for_each(|(index, _, output)| memory.0[*index] = Some(output));
        let histograms = self.sweep(&memory)?;

        let finish = |(index, stage, output): (usize, usize, HostBuffer)| {
            Ok(Storage::on_host(match &unit.graph.stages[stage].kernel.reduction {
                Some(reduction) if reduction.scatter.is_some() => {
                    let parts = histograms.iter().filter(|(owner, _)| *owner == stage).map(|(_, part)| part);
                    reduce::merge(reduction, isa, unit.graph.buffers[index].shape.pixels(), parts)?
                }
                // SAFETY: the tiles wrote a partial result for every group and strip of the region.
                Some(reduction) => unsafe {
                    let ([_, rows, slices], strips) = (&self.region, self.counts[0]);
                    let first = slices.start * self.groups_per_slice() + rows.start / GROUP_ROWS;
                    let partials = output.as_ptr().add(first * strips * reduction.item.size());
                    let groups = slices.len() * rows.len().div_ceil(GROUP_ROWS);
                    combine::finish_value(reduction, isa, partials, groups, strips, strips, piece.is_some())
                }??,
                None => output,
            }))
        };
        outputs.into_iter().map(finish).collect()
    }
}

impl Prepared for Job {
    fn run(&self, buffers: &[Option<Arc<Storage>>], piece: Option<&Piece>) -> Result<Outcome> {
        let sources = buffers.iter().map(|storage| storage.as_ref().map(|storage| storage.host()).transpose());
        let (sources, start) = (sources.collect::<Result<Vec<_>>>()?, Instant::now());
        let own = piece.map(|piece| Job::new(&self.unit, self.knobs, &self.workers, piece.region.clone()));
        match with_stack(self.unit.stack_bytes, || own.as_ref().unwrap_or(self).compute(&sources, piece))? {
            Ok(outputs) => Ok(Outcome::Done(outputs, start.elapsed())),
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
