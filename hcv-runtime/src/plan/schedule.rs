//! Runs a graph on one device, and chooses among the ways to cut it.

use super::first_cuts::PREDICTED_LEAD;
use super::frames::Frame;
use super::fusion::Cuts;
use super::partition::Partition;
use super::planner::Planner;
use super::run::Run;
use super::search::{Search, TRIED_ON_REPEATS, TRIED_ON_REQUEST};
use crate::base::error::Result;
use crate::base::sync::lock;
use crate::data::storage::Buffers;
use crate::device::tuning::Tuning;
use crate::graph::Graph;
use crate::graph::unit::Unit;
use std::ops::Range;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

/// The share of a plan's running time that trials may waste.
const TRIAL_SHARE: f64 = 0.05;
/// Other cuts are tried only if they are expected within this factor of the best.
const PROMISING: f64 = 1.25;
/// Other cuts take the lead if they are measured below this factor of the best.
const MEASURED_LEAD: f64 = 0.97;

/// How much a run may spend on finding a faster way.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Effort {
    /// Nothing, and its time is not recorded.
    None,
    /// A share of the time of the earlier runs of the plan.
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
    pub piece: Option<Range<usize>>,
    pub span: Range<Instant>,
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
    /// The latest run had a suspect unit, whose trials need no credit.
    is_recovering: bool,
}

impl Schedule {
    pub fn new(planner: &Planner, graph: &Graph) -> Schedule {
        let first = Arc::new(planner.first_partition(graph));
        let compares = first.compares_measurements(graph);
        let mut progress =
            Progress { partitions: vec![first], has_all_cuts: false, credit: 0.0, settled_to: 0, is_recovering: false };
        if compares {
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
        frame: Option<Frame>,
        report: Reporter,
    ) -> Result<Option<Buffers>> {
        let (best, mut trial, credit, is_recovery) = {
            let mut progress = lock(&self.0);
            let recovery = progress.recovery(planner, effort);
            let is_recovery = recovery.is_some();
            let trial = recovery.or_else(|| progress.affordable_trial(planner, graph, effort));
            let credit = if effort == Effort::Budgeted && !is_recovery { progress.credit } else { f64::INFINITY };
            (Arc::clone(&progress.partitions[0]), trial, credit, is_recovery)
        };
        let is_unchecked = |(partition, depth): &mut (Arc<Partition>, usize)| {
            builds_in_background(planner, effort) && partition.any(|search| search.needs_rehearsal(*depth))
        };
        if let Some((partition, depth)) = trial.take_if(is_unchecked)
            && planner.rehearse(&partition, depth, graph, sources)
            && !is_recovery
        {
            lock(&self.0).credit -= partition.seconds();
        }
        let (partition, depth) = trial.clone().unwrap_or((Arc::clone(&best), 0));
        let turn = frame.map(|frame| {
            let is_wanted = |search: &Search| search.is_learned() && (depth > 0 || !search.is_measured());
            frame.wait_for_turn(planner, effort != Effort::None && partition.any(is_wanted))
        });
        let may_build = !builds_in_background(planner, effort);
        if trial.is_none() {
            partition.build_together(&*planner.backend);
        }
        let is_learning = trial.is_some() || (effort != Effort::None && !partition.is_measured());
        let start = Instant::now();
        let mut run = Run::new(planner, effort, is_learning || planner.is_traced, report);
        let buffers = run.partition(&partition, sources, |step, building| {
            // A unit gets a trial if that is built already, or if the credit still covers building it.
            let is_wanted = depth > 0 && (!is_recovery || lock(&step.search).is_recovering());
            let is_at_hand = is_wanted && (lock(&step.search).is_prepared(depth) || (may_build && building < credit));
            if is_at_hand { depth } else { 0 }
        });
        if let Some(mut turn) = turn {
            turn.was_disturbed = run.was_disturbed;
        }
        if let (Err(_), Err(cancelled)) = (&buffers, crate::base::cancel::check()) {
            // Under a deadline for each frame, a trial that is too slow would otherwise get every later frame too.
            if trial.is_some() && start.elapsed().as_secs_f64() > best.seconds() {
                partition.steps.iter().for_each(|step| lock(&step.search).drop_trial(depth));
                lock(&self.0).reject(&partition);
            }
            return Err(cancelled);
        }
        planner.learner.remember(std::mem::take(&mut run.records));
        if buffers.is_err() && (lock(&self.0).reject(&partition) || run.has_dropped_trials) {
            return self.run(planner, graph, sources, Effort::None, frame, report);
        }
        if effort == Effort::Budgeted {
            let is_charged = trial.is_some() && !is_recovery;
            let wasted = if is_charged { run.building + (run.running - best.seconds()).max(0.0) } else { 0.0 };
            let mut progress = lock(&self.0);
            progress.credit += TRIAL_SHARE * run.running - wasted;
            progress.is_recovering = run.is_recovering;
        }
        buffers
    }
}

fn builds_in_background(planner: &Planner, effort: Effort) -> bool {
    effort == Effort::Budgeted && planner.backend.traits().builds_slowly()
}

impl Progress {
    /// The best partition and the depth of its trials, if a suspect unit has one that can run now.
    fn recovery(&self, planner: &Planner, effort: Effort) -> Option<(Arc<Partition>, usize)> {
        if effort != Effort::Budgeted || !self.is_recovering {
            return None;
        }
        let best = &self.partitions[0];
        let builds_later = builds_in_background(planner, effort);
        if builds_later {
            let unbuilt = best.unbuilt(TRIED_ON_REQUEST).filter(|step| lock(&step.search).is_recovering());
            let searches = Vec::from_iter(unbuilt.map(|step| Arc::clone(&step.search)));
            planner.build_trials(searches, TRIED_ON_REQUEST);
        }
        let can_try =
            |search: &Search| search.is_recovering() && (!builds_later || search.is_prepared(TRIED_ON_REQUEST));
        best.any(can_try).then(|| (Arc::clone(best), TRIED_ON_REQUEST))
    }

    /// The partition to try now, and the depth of its trials. One that must be built first may be left for a later run.
    fn affordable_trial(
        &mut self,
        planner: &Planner,
        graph: &Graph,
        effort: Effort,
    ) -> Option<(Arc<Partition>, usize)> {
        let build_seconds = planner.backend.traits().build_seconds;
        let depth = match effort {
            Effort::Trial => TRIED_ON_REQUEST,
            Effort::Budgeted if self.credit > build_seconds => TRIED_ON_REPEATS,
            _ => return None,
        };
        let partition = self.next_trial(planner, graph, depth)?;
        let unbuilt = partition.unbuilt(0).count();
        let is_ready = if builds_in_background(planner, effort) {
            let paid_for = partition.unbuilt(depth).take((self.credit / build_seconds) as usize);
            let searches = Vec::from_iter(paid_for.map(|step| Arc::clone(&step.search)));
            let cost = searches.len() as f64 * build_seconds;
            if planner.build_trials(searches, depth) {
                self.credit -= cost;
            }
            unbuilt == 0
        } else {
            effort == Effort::Trial || unbuilt as f64 * build_seconds < self.credit
        };
        is_ready.then_some((partition, depth))
    }

    /// Drops a partition that failed to run, unless it is the best, and says whether it did.
    fn reject(&mut self, failed: &Arc<Partition>) -> bool {
        let is_trial = !Arc::ptr_eq(failed, &self.partitions[0]);
        self.partitions.retain(|partition| !(is_trial && Arc::ptr_eq(partition, failed)));
        is_trial
    }

    fn add_other_cuts(&mut self, planner: &Planner, graph: &Graph) {
        if !std::mem::replace(&mut self.has_all_cuts, true) && graph.stages.len() > 1 {
            planner.add_partitions(graph, &Cuts::ALL, &mut self.partitions);
        }
    }

    /// Puts the fastest first. A measurement is never given up for a prediction.
    fn elect(&mut self) {
        for other in 1..self.partitions.len() {
            let lead = match [0, other].map(|index| self.partitions[index].is_measured()) {
                [true, false] => continue,
                [true, true] => MEASURED_LEAD,
                [false, true] => 1.0,
                [false, false] => PREDICTED_LEAD,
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
