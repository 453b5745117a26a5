//! From a unit and its settings to a job with a built program.

use super::job::Job;
use super::pace::BRIEF_SECONDS;
use super::programs::{COMPILER_STACK_BYTES, Program};
use super::settings::{Memory, Settings};
use super::source::Division;
use super::{OpenCl, source};
use crate::base::cancel;
use crate::base::error::{Result, error};
use crate::base::float_mode::Denormals;
use crate::base::threads::with_stack;
use crate::device::backend::Backend;
use crate::graph::unit::Unit;
use std::sync::Arc;

/// The largest value of a reduction, in bytes. Each work-item holds a tile of them, so an H100 reserves 5 GB of its
/// memory for values of 1 KB, and 35 GB for values of 2 KB.
const LARGEST_VALUE: usize = 2048;

impl OpenCl {
    pub(super) fn build(&self, unit: &Arc<Unit>, settings: Settings) -> Result<Job> {
        let settings = self.with_room(unit, settings)?;
        let built = with_stack(COMPILER_STACK_BYTES.max(unit.stack_bytes), || self.program(unit, &settings))?;
        let (program, is_approximate) = built.map_err(|cause| error!(Device, "{}: {cause}", unit.title()))?;
        let largest = 1 << program.unit.largest_group.ilog2();
        // Only a form that shares local memory has the group's size in its source.
        if settings.group > largest && matches!(settings.memory, Memory::Local | Memory::Tables) {
            return Err(error!(Device, "{} runs this kernel in groups of at most {largest}", self.driver.name()));
        }
        let may_be_long = unit.any_code(|tally| tally.open_loops > 0) || self.traits().seconds(unit) > BRIEF_SECONDS;
        let loses_denormals = !self.driver.has_denormals && self.denormals == Denormals::Kept;
        Ok(Job {
            unit: Arc::clone(unit),
            settings: settings.in_groups_of_at_most(largest),
            arguments: source::arguments(unit),
            program,
            is_approximate: is_approximate || (loses_denormals && unit.any_code(|tally| tally.has_fast_math)),
            denormals: self.denormals,
            pace: may_be_long.then(Arc::default),
            takes_long_paths: false,
            memory: Arc::clone(&self.memory),
            counters: Arc::clone(&self.memory.counters),
            reference: Arc::clone(&self.reference),
        })
    }

    /// Halves the group until the device holds it. A driver that is asked for more may abort, or count as lost.
    fn with_room(&self, unit: &Unit, settings: Settings) -> Result<Settings> {
        let values = unit.reductions().filter(|(_, stage)| !stage.is_keyed());
        let sizes = values.map(|(_, stage)| unit.graph.buffers[stage.outputs.start].ty.size());
        if let Some(size) = sizes.max().filter(|&size| size > LARGEST_VALUE) {
            return Err(error!(
                Limit,
                "{} reduces to {size} bytes, but the limit on OpenCL is {LARGEST_VALUE}",
                unit.title()
            ));
        }
        let smaller = (1..settings.group.ilog2()).rev().map(|power| settings.in_groups_of_at_most(1 << power));
        let held = [settings].into_iter().chain(smaller).find(|settings| settings.has_room(unit, self.driver));
        held.ok_or_else(|| error!(Limit, "the arrays of {} are too large for {}", unit.title(), self.driver.name()))
    }

    /// Also says whether it divides approximately. Such a program cannot be told from a wrong one once its results
    /// stray far, so then the exact one takes its place.
    fn program(&self, unit: &Unit, settings: &Settings) -> Result<(Arc<Program>, bool)> {
        let program = |division| {
            let source = source::generate(unit, settings, self.driver, division, self.denormals);
            let programs = Arc::clone(&self.programs);
            // A build that is no longer waited for still leaves its program for the next evaluation.
            cancel::wait_for_job("hcv-build", move || programs.get(&source))?
        };
        if unit.any_code(|tally| tally.divides_approximately)
            && let Ok(program) = program(Division::Approximate)
        {
            return Ok((program, true));
        }
        Ok((program(Division::Exact)?, false))
    }
}
