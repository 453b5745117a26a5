//! Reaches into the planner, for this project's tests and studies.

use super::{Runtime, RuntimeBuilder, Target};
use crate::api::Evaluate;
use crate::api::lazy::collect::Evaluation;
use crate::base::error::Result;
use crate::base::sync::lock;
use crate::data::Shape;
pub use crate::device::activity::Activity;
use crate::device::tuning::Tuning;
use crate::kernel::cursor::Cursor;
use crate::mapper::split::{pieces_of, run_pieces};
use crate::plan::Planner;
use crate::plan::fusion::Cuts;
use crate::plan::search::Search;
use crate::regions::Limits;
use crate::{cpu, opencl};
use std::sync::atomic::Ordering;

/// The ways to cut a graph. 0 is the first choice, and the last leaves it unfused.
pub const CUTS: usize = Cuts::ALL.len();

/// For calling an operation outside a kernel.
pub const CURSOR: Cursor<true> = Cursor::START;

/// A device whose memory is only this large.
pub fn with_device_memory(builder: RuntimeBuilder, bytes: usize) -> RuntimeBuilder {
    let mut builder = builder;
    builder.device_memory = Some(bytes);
    builder
}

/// A runtime with the same devices and plans, whose tiles have this shape.
pub fn with_tile_shape(runtime: &Runtime, tile: impl Into<Shape>) -> Runtime {
    let limits = Limits { tile: Some(tile.into()), ..runtime.0.limits };
    Runtime::new(runtime.0.cpu.clone(), runtime.0.target.clone(), runtime.0.budget.clone(), limits, None)
}

/// What the runtime has done so far. Transfers, launches and builds are those of its last device.
pub fn activity(runtime: &Runtime) -> Activity {
    Activity {
        plans: runtime.planner().plans_made.load(Ordering::Relaxed),
        units: runtime.0.units_run.load(Ordering::Relaxed),
        stored: runtime.0.buffers_stored.load(Ordering::Relaxed),
        ..runtime.planners().last().map_or_else(Activity::default, |planner| planner.backend.activity())
    }
}

/// Returns once no warm-up, build of a trial or fit of the models is running.
pub fn wait_for_background(runtime: &Runtime) {
    let is_warming_up = || matches!(&runtime.0.target, Target::Any(mapper) if mapper.is_warming_up());
    let is_learning = |planner: &&Planner| planner.trial_builds.is_taken() || planner.learner.is_fitting();
    while is_warming_up() || runtime.planners().iter().any(is_learning) {
        std::thread::sleep(std::time::Duration::from_micros(200));
    }
}

/// The knobs of the first choice's last unit, with their values.
pub fn knobs(runtime: &Runtime, pending: impl Evaluate) -> Result<Vec<(&'static str, Vec<usize>)>> {
    let partition = runtime.planner().schedule(&Evaluation::collect(&pending.hcv_cells())?.work.graph).best();
    let knobs = partition.steps.last().map(|step| runtime.planner().backend.knob_values(&step.unit));
    Ok(knobs.unwrap_or_default())
}

/// A setting for the knobs of another kind of unit is passed over, so one list can serve every device.
fn with_settings(mut tuning: Tuning, settings: &[(&str, usize)]) -> Tuning {
    let known = [cpu::Knobs::NAMES, opencl::TileKnobs::NAMES, opencl::LineKnobs::NAMES].concat();
    for (knob, value) in settings {
        assert!(known.contains(knob), "no back end has a knob `{knob}`");
        tuning.0.iter_mut().filter(|(name, _)| name == knob).for_each(|(_, old)| *old = *value);
    }
    tuning
}

/// Evaluates with these cuts, and with each unit's first choice changed by these settings where the device holds the
/// result. A setting need not be one of its knob's values. Gives the number of units that took the settings, and the
/// seconds that all units ran for; or None, with nothing evaluated, if the device cannot hold the cuts.
pub fn eval_as(
    runtime: &Runtime,
    pending: impl Evaluate,
    cuts: usize,
    settings: &[(&str, usize)],
) -> Result<Option<(usize, f64)>> {
    let evaluation = runtime.unblock(&pending.hcv_cells(), None, &mut |_| Ok(()))?;
    let backend = &runtime.planner().backend;
    let Some(partition) = runtime.planner().partition(&evaluation.work.graph, Cuts::ALL[cuts]) else { return Ok(None) };
    let flushed = runtime.flushed(&evaluation.work)?;
    let sources = &flushed.as_ref().unwrap_or(&evaluation.work).sources;
    let mut changed = 0;
    let mut seconds = 0.0;
    let buffers = partition.execute(sources, |step, inputs| {
        let first = lock(&step.search).best().clone();
        let wanted = with_settings(first.clone(), settings);
        let is_held = backend.holds(&step.unit, &wanted);
        changed += usize::from(is_held);
        let outcome = backend.prepare(&step.unit, if is_held { &wanted } else { &first })?.run(inputs, None)?;
        if let crate::device::backend::Outcome::Done(_, time) = &outcome {
            seconds += time.as_secs_f64();
        }
        Ok(outcome)
    })?;
    runtime.publish(&evaluation, buffers).map(|()| Some((changed, seconds)))
}

/// Evaluates on an OpenCL runtime with each of the CPU's units in pieces of this many rows or slices. The CPU
/// takes those that `is_on_cpu` names. Gives the number of units that were split.
pub fn eval_split(
    runtime: &Runtime,
    pending: impl Evaluate,
    thickness: usize,
    is_on_cpu: impl Fn(usize) -> bool + Sync,
) -> Result<usize> {
    let evaluation = runtime.unblock(&pending.hcv_cells(), None, &mut |_| Ok(()))?;
    let members = [(0, &*runtime.0.cpu), (1, runtime.planner())];
    let flushed = runtime.flushed(&evaluation.work)?;
    let sources = &flushed.as_ref().unwrap_or(&evaluation.work).sources;
    let mut split = 0;
    let buffers = runtime.0.cpu.schedule(&evaluation.work.graph).best().execute(sources, |step, inputs| {
        if !step.unit.is_divisible() || runtime.planner().search(&step.unit).is_none() {
            let (_, prepared) = Search::next(&step.search, &*runtime.0.cpu.backend, 0)?;
            return prepared.run(inputs, None);
        }
        split += 1;
        let pieces = pieces_of(&step.unit, thickness);
        let left = std::sync::Mutex::new(Vec::from_iter(0..pieces.len()));
        let deal = |queue: usize| lock(&left).extract_if(.., |piece| is_on_cpu(*piece) == (queue == 0)).next();
        run_pieces(&step.unit, inputs, &members, &pieces, &deal, &|report| runtime.report(report))
            .map_err(|failure| failure.error)
    })?;
    runtime.publish(&evaluation, buffers).map(|()| split)
}
