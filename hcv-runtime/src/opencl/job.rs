//! A unit with its program. No result leaves a program before it has been compared with the CPU.

use super::check::{Finding, check, verdict_if_right};
use super::memory::{Counters, Memory};
use super::pace::Pace;
use super::program_file::Verdict;
use super::programs::{COMPILER_STACK_BYTES, Program, wrong_results};
use super::settings::Settings;
use super::source;
use crate::base::cancel;
use crate::base::error::{Error, Result, error};
use crate::base::exit::{InDriver, while_loading};
use crate::base::float_mode::Denormals;
use crate::base::pool::with_idle_memory;
use crate::base::sync::lock;
use crate::base::threads::with_stack;
use crate::data::storage::Storage;
use crate::device::backend::{Backend, Outcome, Piece, Prepared};
use crate::graph::unit::Unit;
use std::collections::BTreeSet;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex};
use std::time::Instant;

#[derive(Clone)]
pub struct Job {
    pub unit: Arc<Unit>,
    pub settings: Settings,
    pub arguments: Vec<source::Argument>,
    pub program: Arc<Program>,
    /// The program divides approximately or loses denormals, as `fast_math` allows.
    pub is_approximate: bool,
    /// A reduction runs as that of a large image does, with several tiles for a work-item and a pass over the partial
    /// results, so that a small sample checks that code too.
    pub takes_long_paths: bool,
    pub denormals: Denormals,
    /// Set if a launch might be long.
    pub pace: Option<Arc<Pace>>,
    pub memory: Arc<Memory>,
    pub counters: Arc<Counters>,
    /// The device that the first run is compared with. It must run on the calling thread alone.
    pub reference: Arc<dyn Backend>,
}

impl Prepared for Job {
    fn run(&self, sources: &[Option<Arc<Storage>>], piece: Option<&Piece>) -> Result<Outcome> {
        if self.is_wrong() {
            return Err(self.refusal());
        }
        let outcome = if self.is_settled() {
            with_stack(self.unit.combining_stack_bytes, || {
                let _inside = InDriver::enter()?;
                with_idle_memory(|| self.execute(sources, piece))
            })
        } else {
            // A driver may finish compiling at the first launch.
            let stack_bytes = COMPILER_STACK_BYTES.max(self.unit.stack_bytes);
            with_stack(stack_bytes, || while_loading(|| self.first_run(sources, piece)))
        };
        // This run may have shown it to be wrong, or one on another thread.
        if self.is_wrong() { Err(self.refusal()) } else { outcome? }
    }

    /// A reduction to a value ends on the host.
    fn can_be_queued(&self) -> bool {
        self.is_settled() && !self.is_wrong() && !self.unit.reduces_to_value()
    }

    fn needs_check(&self) -> bool {
        self.program.verdict() < verdict_if_right(&self.unit)
    }

    fn is_wrong(&self) -> bool {
        self.program.verdict() == Verdict::Wrong
    }
}

impl Job {
    /// None unless a long launch must be cut up, for a display's watchdog or for an evaluation's token.
    pub fn pace(&self) -> Option<&Arc<Pace>> {
        self.pace.as_ref().filter(|_| self.memory.driver.may_drive_display || cancel::is_possible())
    }

    fn is_settled(&self) -> bool {
        self.program.has_run.load(Ordering::Relaxed) && !self.needs_check()
    }

    /// Threads that come here at once each check their own run, so that none waits for another's.
    fn first_run(&self, sources: &[Option<Arc<Storage>>], piece: Option<&Piece>) -> Result<Outcome> {
        let start = Instant::now();
        let outcome = with_idle_memory(|| self.execute(sources, piece))?;
        self.program.has_run.store(true, Ordering::Relaxed);
        if self.needs_check() {
            let run_time = start.elapsed();
            let cold_time = self.program.build_time + run_time;
            // A check that a deadline stopped would start again with each frame, and stop that too.
            match cancel::uncancelled(|| with_idle_memory(|| check(self, sources, piece, &outcome, cold_time)))? {
                Finding::Agrees => self.program.judge(verdict_if_right(&self.unit)),
                Finding::Excused => self.program.trust_in_this_process(),
                Finding::Faults => {}
                Finding::Differs => {
                    self.program.judge(Verdict::Wrong);
                    self.counters.wrong_programs.fetch_add(1, Ordering::Relaxed);
                    self.warn();
                }
            }
            *lock(&self.counters.checking) += start.elapsed() - run_time;
        }
        Ok(outcome)
    }

    fn refusal(&self) -> Error {
        error!(Device, "{}: {}", self.unit.title(), wrong_results(self.memory.driver))
    }

    /// Logs one warning for these kernels, however many of their programs are wrong.
    fn warn(&self) {
        static WARNINGS: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
        let warning = self.refusal().to_string();
        // An approximate program may differ rightly, and only gives way to the exact one.
        if !self.is_approximate && lock(&WARNINGS).insert(warning.clone()) {
            log::warn!("{warning}; that program is not used");
        }
    }
}
