//! Builds and checks the programs of trials in the background, so that no frame waits for them.

use super::partition::Partition;
use super::planner::Planner;
use super::search::Search;
use crate::base::context::Context;
use crate::base::sync::lock;
use crate::base::threads::spawn;
use crate::data::storage::Buffers;
use crate::graph::Graph;
use std::sync::{Arc, Mutex};

impl Planner {
    /// Starts to build these searches' next trials, unless others are being built.
    pub fn build_trials(&self, searches: Vec<Arc<Mutex<Search>>>, depth: usize) -> bool {
        let Some(turn) = self.trial_builds.try_turn().filter(|_| !searches.is_empty()) else { return false };
        let backend = Arc::clone(&self.backend);
        let build = move || {
            searches.iter().for_each(|search| _ = Search::next(search, &*backend, depth));
            drop(turn);
        };
        spawn("hcv-build", build).is_ok()
    }

    /// Starts a run whose results are dropped, unless trials are being built. It checks the new programs on real inputs.
    pub fn rehearse(&self, partition: &Arc<Partition>, depth: usize, graph: &Graph, buffers: &Buffers) -> bool {
        let Some(turn) = self.trial_builds.try_turn() else { return false };
        let backend = Arc::clone(&self.backend);
        let runs = Arc::clone(&self.runs);
        let partition = Arc::clone(partition);
        // The other entries are the caller's own memory for results.
        let sources = buffers.iter().zip(&graph.buffers);
        let sources = sources.map(|(storage, buffer)| storage.clone().filter(|_| buffer.producer.is_none())).collect();
        let rehearse = move || {
            let running = runs.start();
            // A failure shows again when the trial runs, and is dealt with there.
            _ = partition.execute(&sources, |step, inputs| {
                let depth = if lock(&step.search).is_prepared(depth) { depth } else { 0 };
                Search::next(&step.search, &*backend, depth)?.1.run(inputs, None)
            });
            partition.steps.iter().for_each(|step| lock(&step.search).mark_rehearsed(depth));
            drop((running, sources, turn));
        };
        let context = Context::current();
        spawn("hcv-check", move || context.during(rehearse)).is_ok()
    }
}
