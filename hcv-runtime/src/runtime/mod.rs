//! Evaluation: the runtime, and the global one behind `pixels` and `get`.

mod builder;
pub mod learning;
mod stream;
pub mod testing;
mod trace;

pub use builder::{Devices, RuntimeBuilder};
pub use stream::{stream, try_stream};

use crate::error::{Error, Result};
use crate::graph::node::Cell;
use crate::graph::{Evaluate, Work};
use crate::plan::{Effort, Plan, Planner, Report, find_fault};
use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Once, OnceLock};
use trace::Trace;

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
    cpu: Planner,
    /// Runs everything when it is there. The CPU then only locates faults.
    opencl: Option<Planner>,
    learning: bool,
    trace: Option<Trace>,
    units_run: AtomicU64,
    buffers_stored: AtomicU64,
}

pub(crate) fn global() -> Result<&'static Runtime> {
    static GLOBAL: OnceLock<Result<Runtime>> = OnceLock::new();
    GLOBAL.get_or_init(|| RuntimeBuilder::from_environment()?.build()).as_ref().map_err(Error::clone)
}

/// Evaluates a reference, or a tuple or slice of references, together on the global runtime.
///
/// # Errors
/// The first [`Error`] of any of the work.
pub fn eval(pending: impl Evaluate + Copy) -> Result<()> {
    global()?.eval(pending)
}

impl Runtime {
    /// Settings that start at their defaults, whatever the environment says.
    #[must_use]
    pub fn builder() -> RuntimeBuilder {
        RuntimeBuilder::default()
    }

    /// The runtime behind [`eval`], `pixels` and `get`, which takes its settings from the `HCV_` variables.
    ///
    /// # Errors
    /// [`Error::Setting`] or [`Error::Device`], if they ask for what cannot be had.
    pub fn global() -> Result<&'static Runtime> {
        global()
    }

    /// Evaluates a reference, or a tuple or slice of references, together. Results stay on the device that made them.
    ///
    /// # Errors
    /// The first [`Error`] of any of the work.
    pub fn eval(&self, pending: impl Evaluate + Copy) -> Result<()> {
        self.eval_cells(&pending.cells())
    }

    /// How [`eval`](Self::eval) would run now. Nothing is run or built.
    ///
    /// # Errors
    /// Those that `apply` recorded, such as [`Error::Shape`].
    pub fn explain(&self, pending: impl Evaluate + Copy) -> Result<Plan> {
        Ok(Plan::of(self.planner(), &Work::collect(&pending.cells())?))
    }

    /// Searches now for the fastest way to run pending work, which stays pending. Later work of the same structure
    /// and shapes runs that way. It takes a few hundred runs, and on OpenCL some tens of builds.
    ///
    /// # Errors
    /// The first [`Error`] of any of the work.
    pub fn tune(&self, pending: impl Evaluate + Copy) -> Result<()> {
        let work = Work::collect(&pending.cells())?;
        let schedule = self.planner().schedule(&work.graph);
        while !schedule.is_settled() && self.times_are_telling(&work) {
            // The best so far is measured in turn with each trial, so that both see the same load.
            for effort in [Effort::Budgeted, Effort::Trial] {
                schedule
                    .run(self.planner(), &work, effort, &|report| self.report(report))?
                    .ok_or_else(|| self.fault(&work))?;
            }
        }
        Ok(())
    }

    /// The name of the device that runs the work.
    #[must_use]
    pub fn device_name(&self) -> String {
        self.planner().backend.name().to_owned()
    }

    fn planner(&self) -> &Planner {
        self.0.opencl.as_ref().unwrap_or(&self.0.cpu)
    }

    pub(crate) fn eval_cells(&self, roots: &[Arc<Cell>]) -> Result<()> {
        let work = Work::collect(roots)?;
        work.mark_visited();
        self.run(&work)
    }

    fn run(&self, work: &Work) -> Result<()> {
        if work.results.is_empty() {
            return Ok(());
        }
        let effort = if self.times_are_telling(work) && self.0.learning { Effort::Budgeted } else { Effort::None };
        let buffers =
            self.planner().schedule(&work.graph).run(self.planner(), work, effort, &|report| self.report(report))?;
        self.publish(work, buffers)
    }

    fn publish(&self, work: &Work, buffers: Option<Vec<Option<Arc<crate::data::storage::Storage>>>>) -> Result<()> {
        let mut buffers = buffers.ok_or_else(|| self.fault(work))?;
        for (cell, buffer) in &work.results {
            cell.publish(buffers[*buffer].take().expect("a kept buffer is computed"));
        }
        Ok(())
    }

    fn fault(&self, work: &Work) -> Error {
        find_fault(&self.0.cpu, work, self.planner().backend.name())
    }

    /// False for CPU kernels that were compiled without optimisation, which get one warning if they are large.
    fn times_are_telling(&self, work: &Work) -> bool {
        static WARNING: Once = Once::new();
        let is_slow =
            |stage: &&crate::graph::Stage| !stage.kernel.optimised && self.planner().backend.traits().runs_rust;
        let Some(stage) = work.graph.stages.iter().find(is_slow) else { return true };
        if stage.domain.pixels() >= 1 << 18 {
            WARNING.call_once(|| {
                eprintln!(
                    "hcv: kernel `{}` was compiled without optimisation and runs over 100x slower; use `--release`, \
                     or set `opt-level = 3` under `[profile.dev]` in Cargo.toml",
                    stage.kernel.name()
                );
            });
        }
        false
    }

    fn report(&self, report: Report) {
        self.0.units_run.fetch_add(1, Ordering::Relaxed);
        self.0.buffers_stored.fetch_add(report.unit.kept().count() as u64, Ordering::Relaxed);
        if let Some(trace) = &self.0.trace {
            trace.record(&*self.planner().backend, &report);
        }
    }
}

impl fmt::Debug for Runtime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Runtime({})", self.device_name())
    }
}
