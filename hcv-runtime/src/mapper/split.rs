//! Shares one unit among devices. Each takes the next piece when it is free, so shares follow their real speeds.

use super::placement::{HOST, Share};
use super::{Failure, unfit};
use crate::base::error::{Error, error};
use crate::base::sync::lock;
use crate::base::threads::{spawn_scoped, with_stack};
use crate::data::host::HostBuffer;
use crate::data::storage::{Buffers, Storage};
use crate::device::backend::{Outcome, Piece};
use crate::device::combine::combine_pieces;
use crate::graph::order::GROUP_ROWS;
use crate::graph::unit::Unit;
use crate::plan::search::Search;
use crate::plan::{Planner, Report, Reporter};
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Instant;

/// A piece is long enough to repay its launches, and short enough for the devices to end together.
const PIECE_SECONDS: f64 = 300e-6;
const PIECES: std::ops::RangeInclusive<f64> = 8.0..=48.0;
/// The threads that feed a device other than the host: one each for the upload, the kernel and the download.
const FEEDERS: usize = 3;

/// Gives a queue its next piece.
pub(crate) type Dealer<'a> = &'a (dyn Fn(usize) -> Option<usize> + Sync);

/// The rows or slices of each piece. `thickness` is a power of two, so each is a subtree of a reduction's order.
pub(crate) fn pieces_of(unit: &Unit, thickness: usize) -> Vec<Range<usize>> {
    let length = unit.domain.axes()[unit.split_axis()];
    (0..length).step_by(thickness).map(|start| start..length.min(start + thickness)).collect()
}

pub(super) fn share(
    unit: &Arc<Unit>,
    inputs: &Buffers,
    planners: &[&Planner],
    shares: &[Share],
    report: Reporter,
) -> Result<Outcome, Failure> {
    let axis = unit.split_axis();
    let speed = shares.iter().map(|share| 1.0 / share.seconds).sum::<f64>();
    let wanted = (1.0 / speed / PIECE_SECONDS).clamp(*PIECES.start(), *PIECES.end());
    let thickness = 1 << (unit.domain.axes()[axis] as f64 / wanted).log2().round() as u32;
    let pieces = pieces_of(unit, if axis == 1 { GROUP_ROWS.max(thickness) } else { thickness });
    let next = AtomicUsize::new(0);
    // The queue with the least latency never declines a piece, so every piece is taken.
    let quickest = shares.iter().min_by(|a, b| a.latency.total_cmp(&b.latency)).map(|share| share.queue);
    let deal = |queue: usize| {
        let own = shares.iter().find(|share| share.queue == queue)?;
        // A slow device leaves the last pieces to those that would finish them all sooner.
        let is_worth = |taken: usize| {
            quickest == Some(queue) || own.latency * (speed - 1.0 / own.seconds) <= (pieces.len() - taken) as f64
        };
        let take = |taken: usize| (taken < pieces.len() && is_worth(taken)).then_some(taken + 1);
        next.fetch_update(Ordering::Relaxed, Ordering::Relaxed, take).ok()
    };
    let members = Vec::from_iter(shares.iter().map(|share| (share.queue, planners[share.queue])));
    run_pieces(unit, inputs, &members, &pieces, &deal, report)
}

/// `members` are queues with their planners.
pub(crate) fn run_pieces(
    unit: &Arc<Unit>,
    inputs: &Buffers,
    members: &[(usize, &Planner)],
    pieces: &[Range<usize>],
    deal: Dealer,
    report: Reporter,
) -> Result<Outcome, Failure> {
    let on_host = |error| Failure { queue: HOST, error };
    let start = Instant::now();
    let image = |index: usize| unit.is_image(index).then(|| unit.room_on_host(index, inputs)).transpose();
    let images = (0..inputs.len()).map(image).collect::<Result<Vec<_>, _>>().map_err(on_host)?;
    let shared = SharedRun {
        unit,
        inputs,
        pieces,
        images,
        partials: pieces.iter().map(|_| Mutex::default()).collect(),
        has_faulted: AtomicBool::new(false),
        failure: Mutex::default(),
    };
    let feed = |&(queue, planner): &(usize, &Planner)| {
        if let Err(error) = shared.feed(queue, planner, deal, report) {
            lock(&shared.failure).get_or_insert(Failure { queue, error });
        }
    };
    std::thread::scope(|scope| {
        let feeders =
            members.iter().flat_map(|member| std::iter::repeat_n(member, if member.0 == HOST { 0 } else { FEEDERS }));
        for member in feeders {
            // If these threads cannot start, the caller feeds the device itself, below.
            let _ = spawn_scoped(scope, "hcv-feed", 0, || feed(member));
        }
        members.iter().for_each(feed);
    });
    let SharedRun { images, partials, has_faulted, failure, .. } = shared;
    if let Some(failure) = lock(&failure).take() {
        return Err(failure);
    }
    if has_faulted.into_inner() {
        return Ok(Outcome::Faulted(None));
    }
    let partials = partials.iter().map(|results| std::mem::take(&mut *lock(results))).collect();
    let denormals = members[0].1.backend.traits().denormals;
    let assembled = with_stack(unit.combining_stack_bytes, || denormals.during(|| assemble(unit, images, partials)));
    let outputs = assembled.flatten().map_err(on_host)?;
    Ok(outputs.map_or(Outcome::Faulted(None), |outputs| Outcome::Done(outputs, start.elapsed())))
}

/// What the devices share while they run a unit's pieces.
struct SharedRun<'a> {
    unit: &'a Arc<Unit>,
    inputs: &'a Buffers,
    pieces: &'a [Range<usize>],
    images: Vec<Option<HostBuffer>>,
    /// The results of each piece's reductions.
    partials: Vec<Mutex<Vec<Storage>>>,
    has_faulted: AtomicBool,
    failure: Mutex<Option<Failure>>,
}

impl SharedRun<'_> {
    /// Runs the pieces that one queue is dealt, until none is left or any device stops.
    fn feed(&self, queue: usize, planner: &Planner, deal: Dealer, report: Reporter) -> Result<(), Error> {
        let unit = self.unit;
        let backend = &*planner.backend;
        let axis = unit.split_axis();
        let search = planner.search(unit).ok_or_else(|| error!(Limit, "{} cannot hold the unit", backend.name()))?;
        let (tuning, prepared) = Search::next(&search, backend, 0).map_err(|cause| unfit(&cause))?;
        let _running = planner.runs.start();
        let seconds = lock(&search).seconds();
        while let Some(index) = deal(queue).filter(|_| !self.has_stopped()) {
            let mut region = unit.region();
            let rows = &self.pieces[index];
            let start = Instant::now();
            let predicted = seconds * rows.len() as f64 / region[axis].len() as f64;
            region[axis] = rows.clone();
            let outcome = prepared.run(self.inputs, Some(&Piece { region, images: &self.images }));
            let outcome = outcome.map_err(|cause| if prepared.is_wrong() { unfit(&cause) } else { cause });
            let Outcome::Done(results, time) = outcome? else {
                self.has_faulted.store(true, Ordering::Relaxed);
                break;
            };
            results.iter().try_for_each(|result| result.host().map(drop))?;
            *lock(&self.partials[index]) = results;
            report(Report {
                planner,
                unit,
                tuning: &tuning,
                piece: Some(rows.clone()),
                span: start..Instant::now(),
                predicted,
                time,
            });
        }
        Ok(())
    }

    fn has_stopped(&self) -> bool {
        self.has_faulted.load(Ordering::Relaxed) || lock(&self.failure).is_some()
    }
}

/// The unit's outputs, from the images that the pieces filled and each piece's reductions. None if a combiner faulted.
fn assemble(
    unit: &Unit,
    images: Vec<Option<HostBuffer>>,
    partials: Vec<Vec<Storage>>,
) -> Result<Option<Vec<Storage>>, Error> {
    let mut partials = Vec::from_iter(partials.into_iter().map(Vec::into_iter));
    let mut outputs = Vec::new();
    for (buffer, image) in unit.graph.buffers.iter().zip(images).filter(|(buffer, _)| buffer.kept) {
        let whole = match image {
            Some(image) => Some(image),
            None => {
                let stage = &unit.graph.stages[buffer.producer.expect("a kept buffer is produced")];
                let results =
                    partials.iter_mut().map(|results| results.next().expect("every piece has every reduction"));
                combine_pieces(stage, buffer, &Vec::from_iter(results))?
            }
        };
        let Some(whole) = whole else { return Ok(None) };
        outputs.push(Storage::on_host(whole));
    }
    Ok(Some(outputs))
}
