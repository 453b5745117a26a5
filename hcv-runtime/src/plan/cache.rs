//! Plans by the structure of their graphs, so that a repeated pipeline plans once.

use super::fusion::{Cuts, Part, fuse};
use super::schedule::{Partition, Schedule, Step};
use super::search::Search;
use crate::backend::Backend;
use crate::error::lock;
use crate::graph::Graph;
use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

/// The stages that one generation of a cache may hold.
const MOST_STAGES: usize = 1 << 14;

/// A bounded map. What is not used for a whole generation is dropped.
struct Generations<V> {
    young: HashMap<Graph, V>,
    old: HashMap<Graph, V>,
    stages: usize,
}

impl<V: Clone> Generations<V> {
    fn new() -> Mutex<Generations<V>> {
        Mutex::new(Generations { young: HashMap::new(), old: HashMap::new(), stages: 0 })
    }

    fn get(&mut self, graph: &Graph, make: impl FnOnce() -> V) -> V {
        if let Some(value) = self.young.get(graph) {
            return value.clone();
        }
        let value = self.old.remove(graph).unwrap_or_else(make);
        if self.stages > MOST_STAGES {
            (self.old, self.stages) = (std::mem::take(&mut self.young), 0);
        }
        self.stages += 8 + graph.stages.len();
        self.young.insert(graph.clone(), value.clone());
        value
    }
}

/// One device's plans. Equal units share one search, within a graph and between graphs.
pub(crate) struct Planner {
    pub backend: Arc<dyn Backend>,
    pub plans_made: AtomicU64,
    schedules: Mutex<Generations<Arc<Schedule>>>,
    searches: Mutex<Generations<Option<Arc<Mutex<Search>>>>>,
}

impl Planner {
    pub fn new(backend: Arc<dyn Backend>) -> Planner {
        Planner { backend, plans_made: AtomicU64::new(0), schedules: Generations::new(), searches: Generations::new() }
    }

    pub fn schedule(&self, graph: &Graph) -> Arc<Schedule> {
        lock(&self.schedules).get(graph, || {
            self.plans_made.fetch_add(1, Ordering::Relaxed);
            let first = Cuts::ALL.into_iter().find_map(|cuts| self.partition(graph, cuts));
            Arc::new(Schedule::new(first.expect("a device holds any single stage")))
        })
    }

    /// None if the device cannot hold one of the units.
    pub fn partition(&self, graph: &Graph, cuts: Cuts) -> Option<Partition> {
        let step = |Part { unit, stages, buffers }| {
            let unit = Arc::new(unit);
            let new_search = || Search::new(&*self.backend, &unit).map(|search| Arc::new(Mutex::new(search)));
            let search = lock(&self.searches).get(&unit.graph, new_search)?;
            Some(Step { unit, stages, buffers, released: Vec::new(), search })
        };
        let steps = fuse(graph, &self.backend.traits(), cuts).into_iter().map(step).collect::<Option<_>>()?;
        Some(Partition::new(graph, steps))
    }
}
