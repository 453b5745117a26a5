//! Work that goes through `on_host`: each such stage runs between two graphs.

use super::Runtime;
use crate::error::{Error, Result};
use crate::graph::Work;
use crate::graph::node::Cell;
use crate::graph::phases::{Phase, pending_before, phases};
use crate::plan::{Plan, PlannedUnit};
use std::collections::HashSet;
use std::sync::Arc;

impl Runtime {
    /// Runs the host stages that the roots need, and gives the work that is left. Each earlier graph goes to `visit`
    /// before it runs.
    pub(super) fn unblock(
        &self,
        roots: &[Arc<Cell>],
        is_frame: bool,
        mut visit: impl FnMut(&Work) -> Result<()>,
    ) -> Result<Work> {
        for phase in phases(roots)? {
            let work = Work::collect(&phase.roots)?;
            work.mark_visited();
            let ending = visit(&work).and_then(|()| self.run(&work, false, is_frame));
            drop(work);
            if let Err(error) = ending.and_then(|()| phase.stage.run(&phase.result)) {
                // A stage that only a later phase needs may have been applied first, and then its fault is the one.
                if let Error::Fault { .. } = error {
                    self.run(&Work::collect(&pending_before(roots, &phase.stage)?)?, false, is_frame)?;
                }
                return Err(error);
            }
        }
        Work::collect(roots)
    }

    pub(super) fn explain_phases(&self, roots: &[Arc<Cell>]) -> Result<Plan> {
        let (mut units, mut given, phases) = (Vec::new(), HashSet::new(), phases(roots)?);
        for Phase { roots, stage, result } in &phases {
            units.extend(self.explain_work(&Work::collect_after(roots, &given)?).units);
            given.extend(roots.iter().map(Arc::as_ptr));
            units.push(PlannedUnit::on_host(result.shape, self.0.cpu.backend.name(), stage.location));
        }
        units.extend(self.explain_work(&Work::collect_after(roots, &given)?).units);
        Ok(Plan { units })
    }
}
