//! Evaluation: the runtime, and what it does with pending work.

mod builder;
mod global;
mod host_stages;
mod in_place;
pub mod learning;
mod shares;
mod stream;
pub mod testing;
mod tiles;
mod trace;

pub use builder::{Devices, RuntimeBuilder};
pub use global::eval;
#[cfg(feature = "mpi")]
pub(crate) use shares::DeviceTotal;
pub use shares::Share;
pub use stream::{stream, try_stream};
pub use tiles::Tile;

use super::Evaluate;
use super::lazy::host_threads::HostThreads;
use super::lazy::node::Cell;
use crate::api::lazy::collect::Evaluation;
use crate::base::budget::Budget;
use crate::base::cancel;
use crate::base::context::Context;
use crate::base::error::{Error, Result};
use crate::base::float_mode::{Denormals, in_default_float_mode};
use crate::data::storage::Buffers;
use crate::graph::{Stage, Work};
use crate::mapper::{Mapper, Request};
use crate::plan::frames::Frame;
use crate::plan::{Effort, Plan, Planner, Report, locate_fault};
use crate::regions::{Demand, Limits};
use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Once};
use trace::Trace;

/// `tune` stops once other work has disturbed this many of its rounds in a row.
const MOST_DISTURBED_ROUNDS: usize = 32;
/// Each crop of a source has a pass, which is planned by a walk through all the others.
const CROPS_AT_ONCE: usize = 16;

/// Devices, threads and plans. It is cheap to clone, and any number of threads may evaluate on it at once.
///
/// ```
/// use hcv::prelude::*;
/// use hcv::{Devices, Runtime};
///
/// #[map]
/// fn invert(v: u8) -> u8 {
///     255 - v
/// }
///
/// let runtime = Runtime::builder().devices(Devices::Cpu).threads(2).build()?;
/// let negative = invert::apply(&Image::from_vec([2, 1], vec![0, 55])?);
/// println!("{}", runtime.explain(&negative)?);
/// runtime.eval(&negative)?;
/// assert_eq!(negative.pixels()?, [255, 200]);
/// # Ok::<(), hcv::Error>(())
/// ```
#[derive(Clone)]
pub struct Runtime(Arc<Shared>);

struct Shared {
    /// It locates faults, wherever they happened.
    cpu: Arc<Planner>,
    target: Target,
    host_threads: HostThreads,
    /// Set if it has a memory limit.
    budget: Option<Arc<Budget>>,
    limits: Limits,
    trace: Option<Trace>,
    units_run: AtomicU64,
    buffers_stored: AtomicU64,
    totals: shares::Totals,
}

#[derive(Clone)]
pub(crate) enum Target {
    /// With the reason.
    One(Arc<Planner>, &'static str),
    Any(Arc<Mapper>),
}

impl Runtime {
    /// Settings that start at their defaults, whatever the environment says.
    #[must_use]
    pub fn builder() -> RuntimeBuilder {
        RuntimeBuilder::default()
    }

    /// How many threads share one unit or one host stage.
    #[must_use]
    pub fn threads(&self) -> usize {
        self.0.cpu.backend.description().cores
    }

    /// Evaluates a reference, or a tuple or slice of references, together. Results stay on the device that made them.
    ///
    /// # Errors
    /// The first [`Error`] of any of the work.
    pub fn eval(&self, pending: impl Evaluate + Copy) -> Result<()> {
        self.eval_cells(&pending.hcv_cells(), false)
    }

    /// How [`eval`](Self::eval) would run now. Nothing is run or built.
    ///
    /// # Errors
    /// Those that `apply` recorded, such as [`Error::Shape`].
    pub fn explain(&self, pending: impl Evaluate + Copy) -> Result<Plan> {
        in_default_float_mode(|| self.explain_phases(&pending.hcv_cells()))
    }

    fn explain_work(&self, work: &Work) -> Plan {
        match &self.0.target {
            Target::One(planner, reason) => Plan::of(planner, work, reason),
            Target::Any(mapper) => mapper.explain(work),
        }
    }

    /// Tries the models' best tunings of pending work now, on every device that the runtime may use. The work
    /// stays pending, and later work of the same structure and shapes runs the fastest way that was found. Only
    /// [`on_host`](crate::Image::on_host) stages and what comes before them are evaluated.
    ///
    /// Runs that overlap other work on this runtime cannot be timed, so it stops early while a device stays busy. For
    /// the same reason it leaves work alone that runs in tiles. Under a crop it tunes the whole image's work.
    ///
    /// # Errors
    /// The first [`Error`] of any of the work.
    pub fn tune(&self, pending: impl Evaluate + Copy) -> Result<()> {
        self.enter(|| self.tune_work(&self.unblock(&pending.hcv_cells(), None, &mut |work| self.tune_work(work))?.work))
    }

    fn tune_work(&self, work: &Work) -> Result<()> {
        // Tiles run several at a time, and so are never timed.
        if self.0.limits.needs_tiles(work) {
            return Ok(());
        }
        let read = self.with_machine(false, None, |machine| machine.with_sources_read(work))?;
        let work = read.as_ref().unwrap_or(work);
        let flushed = self.flushed(work)?;
        let work = flushed.as_ref().unwrap_or(work);
        let tune_on = |planner: &Planner| {
            planner.admit(work)?;
            let schedule = planner.schedule(&work.graph);
            let mut disturbed = 0;
            while !schedule.is_fully_tuned() && is_worth_timing(planner, work) && disturbed < MOST_DISTURBED_ROUNDS {
                let dropped = planner.timings_dropped.load(Ordering::Relaxed);
                // The best so far is measured in turn with each trial, so that both see the same load.
                for effort in [Effort::Budgeted, Effort::Trial] {
                    let report = &|report: Report| self.report(report);
                    let buffers = schedule.run(planner, &work.graph, &work.sources, effort, None, report);
                    buffers?.ok_or_else(|| self.fault(work))?;
                }
                disturbed = if planner.timings_dropped.load(Ordering::Relaxed) == dropped { 0 } else { disturbed + 1 };
            }
            Ok(())
        };
        tune_on(self.planner())?;
        if let Target::Any(mapper) = &self.0.target {
            mapper.try_other_devices(work, tune_on)?;
        }
        Ok(())
    }

    /// The device's name. Under [`Devices::Auto`] on a machine that may have a GPU, it is the CPU's and ` and any GPU`.
    /// It is the same in every run with these settings, so it can label stored timings.
    #[must_use]
    pub fn device_name(&self) -> String {
        let others = if matches!(self.0.target, Target::Any(_)) { " and any GPU" } else { "" };
        format!("{}{others}", self.planner().backend.name())
    }

    pub(crate) fn new(
        cpu: Arc<Planner>,
        target: Target,
        budget: Option<Arc<Budget>>,
        limits: Limits,
        trace: Option<Trace>,
    ) -> Runtime {
        let (units_run, buffers_stored, totals) = Default::default();
        let host_threads = HostThreads::new(cpu.backend.description().cores);
        Runtime(Arc::new(Shared {
            cpu,
            target,
            host_threads,
            budget,
            limits,
            trace,
            units_run,
            buffers_stored,
            totals,
        }))
    }

    fn planner(&self) -> &Planner {
        if let Target::One(planner, _) = &self.0.target { planner } else { &self.0.cpu }
    }

    /// Those of the devices that are open, with `planner` first.
    fn planners(&self) -> Vec<&Planner> {
        match &self.0.target {
            Target::One(planner, _) => vec![planner],
            Target::Any(mapper) => mapper.device_set.devices().into_iter().map(|device| &*device.planner).collect(),
        }
    }

    /// Sets a caller's thread up to work for this runtime.
    fn enter<T>(&self, work: impl FnOnce() -> T) -> T {
        crate::base::exit::prepare_this_thread();
        Context::current().with_budget(&self.0.budget).during(|| in_default_float_mode(work))
    }

    pub(crate) fn eval_cells(&self, roots: &[Arc<Cell>], wants_host: bool) -> Result<()> {
        let evaluation = Evaluation::collect(roots)?;
        if roots.len() > CROPS_AT_ONCE && evaluation.work.has_crops && evaluation.work.is_supplied() {
            return roots.chunks(CROPS_AT_ONCE).try_for_each(|roots| self.eval_cells(roots, wants_host));
        }
        evaluation.mark_visited();
        self.enter(|| self.showing_progress(roots, None, || self.run(evaluation, wants_host, None)))
    }

    /// Runs the host stages that an evaluation needs, and gives the rest of it.
    fn without_host_stages(&self, mut evaluation: Evaluation, frame: Option<Frame>) -> Result<Evaluation> {
        if let Some(roots) = evaluation.blocked.take() {
            // Its nodes would keep the result of every host stage alive.
            drop(evaluation);
            evaluation = self.unblock(&roots, frame, &mut |_| Ok(()))?;
            evaluation.mark_visited();
        }
        Ok(evaluation)
    }

    fn run(&self, evaluation: Evaluation, wants_host: bool, frame: Option<Frame>) -> Result<()> {
        let evaluation = self.without_host_stages(evaluation, frame)?;
        self.publish(&evaluation, self.compute(&evaluation.work, wants_host, frame)?)?;
        if wants_host {
            let mut asked_for = evaluation.results.iter().filter(|(_, at)| evaluation.work.asked_for.contains(at));
            asked_for.try_for_each(|(cell, _)| cell.evaluated()?.host().map(drop))?;
        }
        Ok(())
    }

    /// Gives the buffers that are asked for and perhaps other kept ones, or None if a stage faulted and it is not known
    /// where. The work must not be blocked.
    fn compute(&self, work: &Work, wants_host: bool, frame: Option<Frame>) -> Result<Option<Buffers>> {
        match self.with_machine(wants_host, frame, |machine| machine.evaluate(work)) {
            Ok(None) => self.compute_whole(work, Demand::Whole, wants_host, frame),
            // A replay of the whole work finds the fault that comes first.
            Err(Error::Fault { .. }) if !work.is_supplied() => Ok(None),
            by_regions => by_regions,
        }
    }

    /// Gives every buffer that is kept, or None if a stage faulted.
    fn compute_whole(
        &self,
        work: &Work,
        demand: Demand,
        wants_host: bool,
        frame: Option<Frame>,
    ) -> Result<Option<Buffers>> {
        if work.results().next().is_none() {
            return Ok(Some(Vec::new()));
        }
        cancel::check()?;
        let is_learning = is_worth_timing(self.planner(), work) && !self.0.cpu.is_frozen && demand == Demand::Whole;
        let effort = if is_learning { Effort::Budgeted } else { Effort::None };
        let report = &|report: Report| self.report(report);
        let flushed = self.flushed(work)?;
        let work = flushed.as_ref().unwrap_or(work);
        let buffers = match &self.0.target {
            Target::Any(mapper) if demand == Demand::Whole || self.repays_a_trip(work) => {
                mapper.run(work, Request { effort, wants_host, frame }, report)
            }
            _ => {
                let planner = self.planner();
                planner.admit(work)?;
                planner.schedule(&work.graph).run(planner, &work.graph, &work.buffers(), effort, frame, report)
            }
        }?;
        if flushed.is_some() {
            // A later evaluation would download these to look for denormals.
            buffers.iter().flatten().flatten().for_each(|result| _ = result.flushed.set(None));
        }
        Ok(buffers)
    }

    /// None if this runtime keeps denormals.
    fn flushed(&self, work: &Work) -> Result<Option<Work>> {
        (self.0.cpu.backend.traits().denormals == Denormals::Flushed).then(|| work.flushed()).transpose()
    }

    fn publish(&self, evaluation: &Evaluation, buffers: Option<Buffers>) -> Result<()> {
        let mut buffers = buffers.ok_or_else(|| self.fault(&evaluation.work))?;
        for (cell, buffer) in &evaluation.results {
            buffers[*buffer].take().into_iter().for_each(|storage| cell.publish(storage));
        }
        Ok(())
    }

    fn fault(&self, work: &Work) -> Error {
        locate_fault(&self.0.cpu, work).map_or_else(|error| error, |(_, fault)| fault)
    }

    fn report(&self, report: Report) {
        self.0.units_run.fetch_add(1, Ordering::Relaxed);
        self.0.buffers_stored.fetch_add(report.unit.kept().count() as u64, Ordering::Relaxed);
        self.0.totals.record(&report);
        if let Some(trace) = &self.0.trace {
            trace.record(&report);
        }
    }
}

/// False for CPU kernels that were compiled without optimisation, which get one warning if they are large.
fn is_worth_timing(planner: &Planner, work: &Work) -> bool {
    static WARNING: Once = Once::new();
    let is_slow = |stage: &&Stage| !stage.kernel.optimised && planner.backend.traits().runs_rust;
    let Some(stage) = work.graph.stages.iter().find(is_slow) else { return true };
    if stage.domain.pixels() >= 1 << 18 {
        WARNING.call_once(|| {
            log::warn!(
                "kernel `{}` was compiled without optimisation and runs over 100x slower; use `--release`, \
                 or set `opt-level = 3` under `[profile.dev]` in Cargo.toml",
                stage.kernel.name()
            );
        });
    }
    false
}

impl fmt::Debug for Runtime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Runtime({})", self.device_name())
    }
}
