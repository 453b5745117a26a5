//! Values by the structure of their graphs, so that a repeated pipeline plans once.

use crate::base::sync::lock;
use crate::graph::Graph;
use foldhash::quality::RandomState;
use foldhash::{HashMap, HashMapExt};
use std::hash::BuildHasher;
use std::sync::{Arc, Mutex, OnceLock};

/// The stages that one generation may hold.
const MOST_STAGES: usize = 1 << 14;

/// A bounded map. What is not used for a whole generation is dropped.
///
/// Nothing whose time grows with a graph happens under the lock, so planning a large one holds up no other.
pub(crate) struct Cache<V> {
    hasher: RandomState,
    generations: Mutex<Generations<V>>,
}

type Entry<V> = Arc<OnceLock<(Graph, V)>>;

/// By the hashes of the graphs.
struct Generations<V> {
    young: HashMap<u64, Entry<V>>,
    old: HashMap<u64, Entry<V>>,
    stages: usize,
}

impl<V: Clone> Cache<V> {
    pub fn new() -> Cache<V> {
        let generations = Generations { young: HashMap::new(), old: HashMap::new(), stages: 0 };
        Cache { hasher: RandomState::default(), generations: Mutex::new(generations) }
    }

    pub fn get(&self, graph: &Graph, make: impl Fn() -> V) -> V {
        let entry = self.entry(self.hasher.hash_one(graph), graph.stages.len());
        let (own, value) = entry.get_or_init(|| (graph.clone(), make()));
        if own == graph { value.clone() } else { make() }
    }

    fn entry(&self, hash: u64, stages: usize) -> Entry<V> {
        // It is declared first, so that it is dropped after the lock.
        let _expired;
        let mut all = lock(&self.generations);
        if let Some(entry) = all.young.get(&hash) {
            return Arc::clone(entry);
        }
        let entry = all.old.remove(&hash).unwrap_or_default();
        if all.stages > MOST_STAGES {
            let young = std::mem::take(&mut all.young);
            _expired = std::mem::replace(&mut all.old, young);
            all.stages = 0;
        }
        all.stages += 8 + stages;
        all.young.insert(hash, Arc::clone(&entry));
        entry
    }
}
