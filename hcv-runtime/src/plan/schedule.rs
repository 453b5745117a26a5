//! Runs a graph's units in order, and chooses among the ways to cut it.

use super::cache::Planner;
use super::fusion::Cuts;
use super::search::Search;
use super::space::Tuning;
use super::unit::Unit;
use crate::backend::Outcome;
use crate::data::storage::Storage;
use crate::error::{Result, lock};
use crate::graph::{Graph, Work};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

/// The share of a plan's running time that may go to trials.
const TRIAL_SHARE: f64 = 0.05;
/// Other cuts are tuned only if, untuned, they are within this factor of the best.
const PROMISING: f64 = 1.2;

pub(crate) type Buffers = Vec<Option<Arc<Storage>>>;

pub(crate) struct Step {
    pub unit: Arc<Unit>,
    /// The graph's index for each stage and each buffer of the unit.
    pub stages: Vec<usize>,
    pub buffers: Vec<usize>,
    /// The graph's buffers that nothing needs afterwards.
    pub released: Vec<usize>,
    pub search: Arc<Mutex<Search>>,
}

/// One way to cut a graph.
pub(crate) struct Partition {
    pub steps: Vec<Step>,
}

impl Partition {
    pub fn new(graph: &Graph, mut steps: Vec<Step>) -> Partition {
        let mut is_needed: Vec<bool> = graph.buffers.iter().map(|buffer| buffer.kept).collect();
        for step in steps.iter_mut().rev() {
            step.released = step
                .buffers
                .iter()
                .copied()
                .filter(|&buffer| !std::mem::replace(&mut is_needed[buffer], true))
                .collect();
        }
        Partition { steps }
    }

    fn seconds(&self) -> Option<f64> {
        self.steps.iter().map(|step| lock(&step.search).seconds()).sum()
    }

    fn is_settled(&self) -> bool {
        self.steps.iter().all(|step| lock(&step.search).is_settled())
    }

    fn groups_like(&self, other: &Partition) -> bool {
        self.steps.iter().map(|step| &step.stages).eq(other.steps.iter().map(|step| &step.stages))
    }
}

/// How much a run may spend on finding a faster way.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Effort {
    /// Nothing, and its time is not recorded.
    None,
    /// What earlier runs of the plan have saved up.
    Budgeted,
    /// It is a trial, if any is left.
    Trial,
}

/// One unit's run.
pub(crate) struct Report<'a> {
    pub unit: &'a Unit,
    pub tuning: &'a Tuning,
    pub start: Instant,
    pub time: Duration,
}

/// The plan for one graph on one device.
pub(crate) struct Schedule(Mutex<Progress>);

struct Progress {
    /// The best first.
    partitions: Vec<Arc<Partition>>,
    /// How many of `Cuts::ALL` have been looked at.
    cuts_seen: usize,
    /// Seconds that trials may still take.
    credit: f64,
    is_settled: bool,
}

impl Schedule {
    pub fn new(first: Partition) -> Schedule {
        Schedule(Mutex::new(Progress {
            partitions: vec![Arc::new(first)],
            cuts_seen: 0,
            credit: 0.0,
            is_settled: false,
        }))
    }

    pub fn best(&self) -> Arc<Partition> {
        Arc::clone(&lock(&self.0).partitions[0])
    }

    pub fn is_settled(&self) -> bool {
        lock(&self.0).is_settled
    }

    /// Gives every buffer that is kept, or None if a stage faulted.
    pub fn run(
        &self,
        planner: &Planner,
        work: &Work,
        effort: Effort,
        report: &dyn Fn(Report),
    ) -> Result<Option<Buffers>> {
        let backend = &*planner.backend;
        let (partition, is_trial) = {
            let mut progress = lock(&self.0);
            let can_pay = effort == Effort::Budgeted && progress.credit > backend.traits().build_seconds;
            let trial =
                (effort == Effort::Trial || can_pay).then(|| progress.next_trial(planner, &work.graph)).flatten();
            (Arc::clone(trial.as_ref().unwrap_or(&progress.partitions[0])), trial.is_some())
        };
        let start = Instant::now();
        let buffers = execute(&partition, work, |step, inputs| {
            loop {
                let (tuning, prepared) = lock(&step.search).next(backend, is_trial)?;
                let start = Instant::now();
                let outcome = prepared.run(inputs);
                if let Ok(Outcome::Done(_, time)) = outcome {
                    report(Report { unit: &step.unit, tuning: &tuning, start, time });
                    if effort != Effort::None {
                        lock(&step.search).record(&tuning, time.as_secs_f64());
                    }
                }
                if outcome.is_ok() || !lock(&step.search).reject(&tuning) {
                    return outcome;
                }
            }
        });
        if buffers.is_err() && lock(&self.0).reject(&partition) {
            return self.run(planner, work, Effort::None, report);
        }
        if effort == Effort::Budgeted {
            let spent = start.elapsed().as_secs_f64();
            lock(&self.0).credit += if is_trial { -spent } else { TRIAL_SHARE * spent };
        }
        buffers
    }
}

impl Progress {
    /// Drops a partition that failed to run, unless it is the best, and says whether it did.
    fn reject(&mut self, failed: &Arc<Partition>) -> bool {
        let is_trial = !Arc::ptr_eq(failed, &self.partitions[0]);
        self.partitions.retain(|partition| !(is_trial && Arc::ptr_eq(partition, failed)));
        is_trial
    }

    /// The partition that has something left to try.
    fn next_trial(&mut self, planner: &Planner, graph: &Graph) -> Option<Arc<Partition>> {
        while !self.is_settled {
            let times: Vec<Option<f64>> = self.partitions.iter().map(|partition| partition.seconds()).collect();
            let Some(best) = times[0] else { return Some(Arc::clone(&self.partitions[0])) };
            if let Some(faster) = times.iter().position(|time| time.is_some_and(|time| time < 0.97 * best)) {
                self.partitions.swap(0, faster);
                continue;
            }
            let is_open = |(partition, time): &(&Arc<Partition>, Option<f64>)| {
                time.is_none_or(|time| time <= PROMISING * best && !partition.is_settled())
            };
            if let Some((partition, _)) = self.partitions.iter().zip(times).find(is_open) {
                return Some(Arc::clone(partition));
            }
            let Some(&cuts) = Cuts::ALL.get(self.cuts_seen) else { break };
            self.cuts_seen += 1;
            let is_new = |new: &Partition| !self.partitions.iter().any(|old| old.groups_like(new));
            self.partitions.extend(planner.partition(graph, cuts).filter(is_new).map(Arc::new));
        }
        self.partitions.truncate(1);
        self.is_settled = true;
        None
    }
}

/// Feeds each step its inputs and frees what is no longer needed. Gives None if a step faulted.
pub(crate) fn execute(
    partition: &Partition,
    work: &Work,
    mut run: impl FnMut(&Step, &[Option<Arc<Storage>>]) -> Result<Outcome>,
) -> Result<Option<Buffers>> {
    let mut buffers = work.sources.clone();
    for step in &partition.steps {
        let outputs = if step.unit.domain.pixels() == 0 {
            step.unit.identities()?
        } else {
            match run(step, &Vec::from_iter(step.buffers.iter().map(|&buffer| buffers[buffer].clone())))? {
                Outcome::Done(outputs, _) => outputs,
                Outcome::Faulted(_) => return Ok(None),
            }
        };
        for ((buffer, _), output) in step.unit.kept().zip(outputs) {
            buffers[step.buffers[buffer]] = Some(Arc::new(output));
        }
        step.released.iter().for_each(|&buffer| buffers[buffer] = None);
    }
    Ok(Some(buffers))
}
