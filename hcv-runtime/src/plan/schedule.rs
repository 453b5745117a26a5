//! Runs a graph on one device, and chooses among the ways to cut it.

use super::fusion::Cuts;
use super::partition::{Buffers, Partition};
use super::planner::Planner;
use super::search::{TRIED_ON_REPEATS, TRIED_ON_REQUEST};
use super::space::Tuning;
use super::unit::Unit;
use crate::backend::Outcome;
use crate::error::Result;
use crate::graph::Graph;
use crate::sync::lock;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

/// The share of a plan's running time that trials may waste.
const TRIAL_SHARE: f64 = 0.05;
/// Other cuts are tried only if they are expected within this factor of the best.
const PROMISING: f64 = 1.25;
/// Other cuts take the lead if they are measured, or only predicted, below these factors of the best.
const MEASURED_LEAD: f64 = 0.97;
const PREDICTED_LEAD: f64 = 0.85;
/// In a larger graph, planning every way to cut it would hold up the first run.
const MOST_STAGES_COMPARED: usize = 64;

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

/// One run of a unit, or of a piece of it.
pub(crate) struct Report<'a> {
    pub planner: &'a Planner,
    pub unit: &'a Unit,
    pub tuning: &'a Tuning,
    /// The rows or slices of a piece.
    pub piece: Option<std::ops::Range<usize>>,
    pub start: Instant,
    pub predicted: f64,
    pub time: Duration,
}

pub(crate) type Reporter<'a> = &'a (dyn Fn(Report) + Sync);

/// The plan for one graph on one device.
pub(crate) struct Schedule(Mutex<Progress>);

struct Progress {
    /// The best first.
    partitions: Vec<Arc<Partition>>,
    has_all_cuts: bool,
    /// Seconds that trials may still waste.
    credit: f64,
    /// Nothing is left to try down to this rank.
    settled_to: usize,
}

impl Schedule {
    pub fn new(planner: &Planner, graph: &Graph) -> Schedule {
        let first = Cuts::ALL.into_iter().find_map(|cuts| planner.partition(graph, cuts));
        let first = Arc::new(first.expect("a device holds any single stage"));
        // The models compare cuts at once where that takes less than a build, or where others have been measured.
        let builds = !planner.backend.traits().runs_rust;
        let compares = first.any(|search| search.is_learned() && (builds || search.was_recalled()));
        let mut progress = Progress { partitions: vec![first], has_all_cuts: false, credit: 0.0, settled_to: 0 };
        if compares && graph.stages.len() <= MOST_STAGES_COMPARED {
            progress.add_other_cuts(planner, graph);
            progress.elect();
        }
        Schedule(Mutex::new(progress))
    }

    pub fn best(&self) -> Arc<Partition> {
        Arc::clone(&lock(&self.0).partitions[0])
    }

    pub fn is_fully_tuned(&self) -> bool {
        lock(&self.0).settled_to >= TRIED_ON_REQUEST
    }

    /// Gives every buffer that is kept, or None if a stage faulted.
    pub fn run(
        &self,
        planner: &Planner,
        graph: &Graph,
        sources: &Buffers,
        effort: Effort,
        report: Reporter,
    ) -> Result<Option<Buffers>> {
        let (backend, build_seconds) = (&*planner.backend, planner.backend.traits().build_seconds);
        let (best, trial, credit) = {
            let mut progress = lock(&self.0);
            let depth = match effort {
                Effort::Trial => TRIED_ON_REQUEST,
                Effort::Budgeted if progress.credit > build_seconds => TRIED_ON_REPEATS,
                _ => 0,
            };
            let credit = if effort == Effort::Budgeted { progress.credit } else { f64::INFINITY };
            let is_paid = |partition: &Arc<Partition>| partition.unbuilt().count() as f64 * build_seconds < credit;
            let trial = progress.next_trial(planner, graph, depth).filter(is_paid).map(|partition| (partition, depth));
            (Arc::clone(&progress.partitions[0]), trial, credit)
        };
        let (partition, depth) = trial.clone().unwrap_or((Arc::clone(&best), 0));
        let is_wanted = |search: &super::search::Search| search.is_learned() && (depth > 0 || !search.is_measured());
        let (turn, mut running, mut building) = (
            planner.take_turn(effort == Effort::Trial || (effort == Effort::Budgeted && partition.any(is_wanted))),
            0.0,
            0.0,
        );
        let buffers = partition.execute(sources, |step, inputs| {
            loop {
                // A run starts only as many trials as its credit builds.
                let depth = if building < credit { depth } else { 0 };
                let (mut search, asked) = (lock(&step.search), Instant::now());
                let ((tuning, prepared), predicted) = (search.next(backend, depth)?, search.seconds());
                drop(search);
                let (start, outcome) = (Instant::now(), prepared.run(inputs, None));
                building += start.duration_since(asked).as_secs_f64();
                if let Ok(Outcome::Done(_, time)) = outcome {
                    running += time.as_secs_f64();
                    report(Report { planner, unit: &step.unit, tuning: &tuning, piece: None, start, predicted, time });
                    if effort != Effort::None && turn.is_alone() {
                        lock(&step.search).record(&tuning, time.as_secs_f64());
                    }
                }
                if outcome.is_ok() || !lock(&step.search).reject(&tuning) {
                    return outcome;
                }
            }
        });
        drop(turn);
        if buffers.is_err() && lock(&self.0).reject(&partition) {
            return self.run(planner, graph, sources, Effort::None, report);
        }
        if effort == Effort::Budgeted {
            let wasted = if trial.is_some() { building + (running - best.seconds()).max(0.0) } else { 0.0 };
            let earned = TRIAL_SHARE * running - wasted;
            lock(&self.0).credit += earned;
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

    fn add_other_cuts(&mut self, planner: &Planner, graph: &Graph) {
        if !std::mem::replace(&mut self.has_all_cuts, true) && graph.stages.len() > 1 {
            for partition in Cuts::ALL.into_iter().filter_map(|cuts| planner.partition(graph, cuts)) {
                if !self.partitions.iter().any(|old| old.groups_like(&partition)) {
                    self.partitions.push(Arc::new(partition));
                }
            }
        }
    }

    /// Puts the fastest first. A measurement is never given up for a prediction.
    fn elect(&mut self) {
        for other in 1..self.partitions.len() {
            let lead = match [0, other].map(|index| self.partitions[index].is_measured()) {
                [true, false] => continue,
                [true, true] => MEASURED_LEAD,
                [false, _] => PREDICTED_LEAD,
            };
            if self.partitions[other].seconds() < lead * self.partitions[0].seconds() {
                self.partitions.swap(0, other);
            }
        }
    }

    /// The partition that has something left to try down to this rank.
    fn next_trial(&mut self, planner: &Planner, graph: &Graph, depth: usize) -> Option<Arc<Partition>> {
        while self.settled_to < depth {
            self.elect();
            let limit = PROMISING * self.partitions[0].seconds();
            let is_open = |partition: &&Arc<Partition>| {
                partition.seconds() <= limit && partition.any(|search| !search.is_settled(depth))
            };
            match self.partitions.iter().find(is_open) {
                Some(partition) => return Some(Arc::clone(partition)),
                None if self.has_all_cuts => self.settled_to = depth,
                None => self.add_other_cuts(planner, graph),
            }
        }
        None
    }
}
