//! Work that goes through `on_host`: each such stage runs between two graphs.

use super::Runtime;
use crate::api::lazy::collect::Evaluation;
use crate::api::lazy::node::Cell;
use crate::api::lazy::phases::{Phase, pending_before, phases};
use crate::base::error::{Error, Result};
use crate::base::free_memory::check_room;
use crate::data::storage::Storage;
use crate::graph::Work;
use crate::plan::frames::Frame;
use crate::plan::{Plan, PlannedUnit, find_fault, locate_fault};
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

/// Of the intermediates that the user has handles to, an evaluation leaves this many bytes computed, and one more image.
const MOST_BYTES_LEFT: usize = 16 << 20;

/// What earlier phases have computed for later ones.
///
/// Pixels that go into their cell live as long as any handle that leads to it. So they are held here instead, until
/// their last reader has run, unless the cell must let go of a host stage's result or the user may want them again.
struct Intermediates {
    asked_for: HashSet<*const Cell>,
    /// With the cell, so that its address stays its own.
    held: HashMap<*const Cell, (Arc<Cell>, Arc<Storage>)>,
    bytes_left: usize,
}

impl Intermediates {
    fn get(&self, cell: &Arc<Cell>) -> Option<Arc<Storage>> {
        self.held.get(&Arc::as_ptr(cell)).map(|(_, storage)| Arc::clone(storage))
    }

    fn add(&mut self, cell: &Arc<Cell>, storage: Arc<Storage>, follows_host_stage: bool) {
        let is_published = if self.asked_for.contains(&Arc::as_ptr(cell)) {
            true
        } else if cell.has_handles() {
            let fits = self.bytes_left <= MOST_BYTES_LEFT;
            self.bytes_left = self.bytes_left.saturating_add(cell.bytes());
            fits
        } else {
            follows_host_stage
        };
        if is_published {
            cell.publish(storage);
        } else {
            self.held.insert(Arc::as_ptr(cell), (Arc::clone(cell), storage));
        }
    }
}

type Visit<'a> = &'a mut dyn FnMut(&Work) -> Result<()>;

/// A fault, with the order of its call.
type Faulted = Option<(u64, Error)>;

impl Runtime {
    /// Runs the host stages that the roots need, and gives the work that is left. Each earlier graph goes to `visit`
    /// before it runs.
    pub(super) fn unblock(&self, roots: &[Arc<Cell>], frame: Option<Frame>, visit: Visit) -> Result<Evaluation> {
        let asked_for = roots.iter().map(Arc::as_ptr).collect();
        let mut intermediates = Intermediates { asked_for, held: HashMap::new(), bytes_left: 0 };
        for phase in phases(roots, self.0.limits)? {
            if let Some((order, fault)) = self.run_phase(&phase, &mut intermediates, frame, visit)? {
                // A stage that only a later phase needs may have been applied first, and then its fault is the one.
                drop(intermediates);
                let earlier = self.unblock(&pending_before(roots, order)?, frame, &mut |_| Ok(()))?;
                // Work in tiles does not promise the first fault, and could not store the earlier stages.
                if self.0.limits.needs_tiles(&earlier.work) {
                    return Err(fault);
                }
                let read = self.with_machine(false, None, |machine| machine.with_sources_read(&earlier.work))?;
                return Err(find_fault(&self.0.cpu, read.as_ref().unwrap_or(&earlier.work))?
                    .map_or(fault, |(_, earlier)| earlier));
            }
            phase.finished.iter().for_each(|cell| _ = intermediates.held.remove(cell));
        }
        Evaluation::collect_with(roots, &|cell| intermediates.get(cell))
    }

    fn run_phase(
        &self,
        Phase { roots, stage, result, after_host_stages, .. }: &Phase,
        intermediates: &mut Intermediates,
        frame: Option<Frame>,
        visit: Visit,
    ) -> Result<Faulted> {
        let evaluation = Evaluation::collect_with(roots, &|cell| intermediates.get(cell))?;
        if evaluation.work.is_supplied() && stage.input().storage().is_none() {
            check_room(stage.input().bytes(), || stage.needs())?;
        }
        let were_computed_before =
            Vec::from_iter(evaluation.results.iter().map(|(_, buffer)| evaluation.recomputes(*buffer)));
        evaluation.mark_visited();
        let computed = match visit(&evaluation.work).and_then(|()| self.compute(&evaluation.work, false, frame)) {
            Err(Error::Fault { .. }) if !evaluation.work.is_supplied() => None,
            computed => computed?,
        };
        let Some(mut buffers) = computed else { return locate_fault(&self.0.cpu, &evaluation.work).map(Some) };
        for ((cell, buffer), was_computed_before) in evaluation.results.iter().zip(were_computed_before) {
            let Some(storage) = buffers[*buffer].take() else { continue };
            if was_computed_before {
                // What one evaluation after another needs, such as a stream's state, is kept from its second time on.
                cell.publish(storage);
            } else {
                intermediates.add(cell, storage, after_host_stages.contains(&Arc::as_ptr(cell)));
            }
        }
        drop((evaluation, buffers));
        let input = intermediates.get(stage.input()).or_else(|| stage.input().storage());
        match stage.run(result, input.expect("the phase computes its stage's input"), &self.0.host_threads) {
            Err(fault @ Error::Fault { .. }) => Ok(Some((stage.order, fault))),
            ending => ending.map(|()| None),
        }
    }

    /// Shows each graph that an evaluation would run, with the host stage that follows it. The last has none.
    pub(super) fn foresee(
        &self,
        roots: &[Arc<Cell>],
        mut visit: impl FnMut(Evaluation, Option<&Phase>) -> Result<()>,
    ) -> Result<()> {
        let phases = phases(roots, self.0.limits)?;
        let mut given = HashSet::new();
        for phase in phases.iter().map(Some).chain([None]) {
            let roots = phase.map_or(roots, |phase| &phase.roots);
            let stand_in = |cell: &Arc<Cell>| given.contains(&Arc::as_ptr(cell)).then(Storage::stand_in);
            visit(Evaluation::collect_with(roots, &stand_in)?, phase)?;
            given.extend(roots.iter().map(Arc::as_ptr));
        }
        Ok(())
    }

    pub(super) fn explain_phases(&self, roots: &[Arc<Cell>]) -> Result<Plan> {
        let mut units = Vec::new();
        self.foresee(roots, |Evaluation { work, .. }, phase| {
            let by_regions = self.with_machine(false, None, |machine| {
                machine.explain(&work, &|own, demand| self.explain_part(own, demand))
            })?;
            units.extend(by_regions.unwrap_or_else(|| self.explain_work(&work)).units);
            units.extend(phase.map(|Phase { stage, result, .. }| {
                let reason = format!("it is plain Rust, at {}, whose time is not predicted", stage.location);
                let unit = PlannedUnit::outside("on_host", result.shape, self.0.cpu.backend.name(), reason);
                PlannedUnit { whole: Vec::from_iter(work.is_supplied().then(|| stage.needs())), ..unit }
            }));
            Ok(())
        })?;
        Ok(Plan { units })
    }
}
