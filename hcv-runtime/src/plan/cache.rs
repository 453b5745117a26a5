//! Values by the structure of their graphs, so that a repeated pipeline plans once.

use crate::graph::Graph;
use crate::sync::lock;
use std::collections::HashMap;
use std::sync::Mutex;

/// The stages that one generation may hold.
const MOST_STAGES: usize = 1 << 14;

/// A bounded map. What is not used for a whole generation is dropped.
pub(crate) struct Cache<V>(Mutex<Generations<V>>);

struct Generations<V> {
    young: HashMap<Graph, V>,
    old: HashMap<Graph, V>,
    stages: usize,
}

impl<V: Clone> Cache<V> {
    pub fn new() -> Cache<V> {
        Cache(Mutex::new(Generations { young: HashMap::new(), old: HashMap::new(), stages: 0 }))
    }

    pub fn get(&self, graph: &Graph, make: impl FnOnce() -> V) -> V {
        let mut all = lock(&self.0);
        if let Some(value) = all.young.get(graph) {
            return value.clone();
        }
        let value = all.old.remove(graph).unwrap_or_else(make);
        if all.stages > MOST_STAGES {
            (all.old, all.stages) = (std::mem::take(&mut all.young), 0);
        }
        all.stages += 8 + graph.stages.len();
        all.young.insert(graph.clone(), value.clone());
        value
    }
}
