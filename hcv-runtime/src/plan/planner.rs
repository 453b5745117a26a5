//! One device's plans. Equal units share one search, within a graph and between graphs.

use super::cache::Cache;
use super::first_cuts;
use super::fusion::{Cuts, Part, fuse};
use super::partition::{Partition, Step};
use super::schedule::Schedule;
use super::search::Search;
use crate::base::error::{Result, error};
use crate::base::overlap::Overlap;
use crate::base::sync::{OneAtATime, lock};
use crate::device::backend::Backend;
use crate::graph::unit::Unit;
use crate::graph::{Graph, Work};
use crate::learn::learner::{Learner, TimingSources};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

pub(crate) struct Planner {
    pub backend: Arc<dyn Backend>,
    pub learner: Arc<Learner>,
    /// Each unit's own time is wanted in every run.
    pub is_traced: bool,
    pub is_frozen: bool,
    pub plans_made: AtomicU64,
    /// The runs of units, and how many of their timings were dropped because they overlapped.
    pub runs: Arc<Overlap>,
    pub timings_dropped: AtomicU64,
    /// Trials are built and checked in the background.
    pub trial_builds: OneAtATime,
    schedules: Cache<Arc<Schedule>>,
    searches: Cache<Option<Arc<Mutex<Search>>>>,
    /// Of graphs that differ only in the trips of their loops, the one that came first.
    firsts: Cache<Arc<Graph>>,
}

impl Planner {
    pub fn new(backend: Arc<dyn Backend>, timing_sources: &TimingSources) -> Planner {
        let device = backend.description();
        Planner {
            learner: Learner::new(device, super::priors(device.kind), timing_sources),
            backend,
            is_traced: timing_sources.is_traced,
            is_frozen: timing_sources.is_frozen,
            plans_made: AtomicU64::new(0),
            schedules: Cache::new(),
            searches: Cache::new(),
            firsts: Cache::new(),
            runs: Arc::default(),
            timings_dropped: AtomicU64::new(0),
            trial_builds: OneAtATime::default(),
        }
    }

    pub fn schedule(&self, graph: &Graph) -> Arc<Schedule> {
        self.schedules.get(graph, || {
            self.plans_made.fetch_add(1, Ordering::Relaxed);
            Arc::new(Schedule::new(self, graph))
        })
    }

    /// None if the device cannot hold the unit.
    pub fn search(&self, unit: &Arc<Unit>) -> Option<Arc<Mutex<Search>>> {
        let new = || Search::new(self, unit).map(|search| Arc::new(Mutex::new(search)));
        self.searches.get(&unit.graph, new)
    }

    /// None if the device cannot hold one of the units.
    pub fn partition(&self, graph: &Graph, cuts: Cuts) -> Option<Partition> {
        let step = |Part { unit, stages, buffers, cuts }| {
            let unit = Arc::new(unit);
            Some(Step { search: self.search(&unit)?, unit, stages, buffers, cuts, released: Vec::new() })
        };
        let steps = fuse(graph, &self.backend.traits(), cuts).into_iter().map(step).collect::<Option<_>>()?;
        Some(Partition::new(graph, steps))
    }

    /// Adds those of these cuts that the device holds, and that give other units than any of `partitions`.
    pub fn add_partitions(&self, graph: &Graph, cuts: &[Cuts], partitions: &mut Vec<Arc<Partition>>) {
        for partition in cuts.iter().filter_map(|&cuts| self.partition(graph, cuts)) {
            if !partitions.iter().any(|old| old.groups_like(&partition)) {
                partitions.push(Arc::new(partition));
            }
        }
    }

    /// The cuts that are predicted to be the fastest, among those that the device holds.
    pub fn first_partition(&self, graph: &Graph) -> Partition {
        if let Some(inherited) = self.inherited(graph) {
            return inherited;
        }
        let first = Cuts::ALL.into_iter().enumerate().find_map(|(at, cuts)| Some((at, self.partition(graph, cuts)?)));
        let (held, first) = first.expect("a device holds any single stage");
        // A rule's guesses are too rough to overturn the first choice, and a schedule compares what was measured itself.
        if first.compares_measurements(graph) || !first.any(Search::is_learned) {
            return first;
        }
        let traits = self.backend.traits();
        let cuts = &Cuts::ALL[held..];
        let seconds = |index: usize| match index {
            0 => first.steps.iter().map(|step| lock(&step.search).predicted()).sum(),
            _ => fuse(graph, &traits, cuts[index]).iter().map(|part| self.guess(&part.unit)).sum(),
        };
        let better = first_cuts::ranked(&traits, graph.stages.len(), cuts.len(), seconds).into_iter();
        better.take_while(|&index| index > 0).find_map(|index| self.partition(graph, cuts[index])).unwrap_or(first)
    }

    /// The cuts and tunings of an earlier graph whose loops had other trips, so that a new param needs no build.
    fn inherited(&self, graph: &Graph) -> Option<Partition> {
        let kind = self.backend.traits().builds_slowly().then(|| graph.without_trips())??;
        let first = Some(self.firsts.get(&kind, || Arc::new(graph.clone()))).filter(|first| **first != *graph)?;
        let step = |old: &Step| {
            let mut unit = Unit::clone(&old.unit);
            for (stage, &outer) in unit.graph.stages.iter_mut().zip(&old.stages) {
                stage.looped.clone_from(&graph.stages[outer].looped);
            }
            let unit = Arc::new(unit);
            let search = self.search(&unit)?;
            let tuning = lock(&old.search).best().clone();
            lock(&search).start_from(tuning);
            Some(Step { unit, search, ..old.clone() })
        };
        Some(Partition { steps: self.schedule(&first).best().steps.iter().map(step).collect::<Option<_>>()? })
    }

    /// An error if the device cannot give the work's exact bits.
    pub fn admit(&self, work: &Work) -> Result<()> {
        self.backend.lack(work)?.map_or(Ok(()), |lack| Err(error!(Device, "{} {lack}", self.backend.name())))
    }

    /// A unit's time, without planning it.
    pub fn guess(&self, unit: &Unit) -> f64 {
        let backend = &*self.backend;
        if backend.is_worth_tuning(unit) {
            self.learner.seconds(&backend.profile(unit), backend.slowdown(unit))
        } else {
            backend.traits().seconds(unit)
        }
    }
}
