//! One device's plans. Equal units share one search, within a graph and between graphs.

use super::cache::Cache;
use super::fusion::{Cuts, Part, fuse};
use super::partition::{Partition, Step};
use super::schedule::Schedule;
use super::search::Search;
use super::unit::Unit;
use crate::backend::Backend;
use crate::graph::Graph;
use crate::learn::learner::{Learner, Library};
use crate::learn::profile::Profile;
use crate::overlap::{Overlap, Turn};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

pub(crate) struct Planner {
    pub backend: Arc<dyn Backend>,
    pub learner: Arc<Learner>,
    pub plans_made: AtomicU64,
    schedules: Cache<Arc<Schedule>>,
    searches: Cache<Option<Arc<Mutex<Search>>>>,
    runs: Overlap,
}

impl Planner {
    pub fn new(backend: Arc<dyn Backend>, library: &Library) -> Planner {
        let (learner, plans_made) = (Learner::new(backend.description(), library), AtomicU64::new(0));
        Planner {
            backend,
            learner,
            plans_made,
            schedules: Cache::new(),
            searches: Cache::new(),
            runs: Overlap::default(),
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
        let new = || Search::new(&*self.backend, &self.learner, unit).map(|search| Arc::new(Mutex::new(search)));
        self.searches.get(&unit.graph, new)
    }

    /// None if the device cannot hold one of the units.
    pub fn partition(&self, graph: &Graph, cuts: Cuts) -> Option<Partition> {
        let step = |Part { unit, stages, buffers }| {
            let unit = Arc::new(unit);
            Some(Step { search: self.search(&unit)?, unit, stages, buffers, released: Vec::new() })
        };
        let steps = fuse(graph, &self.backend.traits(), cuts).into_iter().map(step).collect::<Option<_>>()?;
        Some(Partition::new(graph, steps))
    }

    /// A unit's time, without planning it.
    pub fn guess(&self, unit: &Unit) -> f64 {
        let backend = &*self.backend;
        if unit.is_worth_tuning(backend) {
            self.learner.seconds(&Profile::of(unit))
        } else {
            unit.estimate(&backend.traits())
        }
    }

    /// A run whose time is wanted has the device to itself.
    pub fn take_turn(&self, is_timed: bool) -> Turn<'_> {
        if is_timed { self.runs.alone() } else { self.runs.beside_others() }
    }
}
