//! One way to cut a graph into units, and their runs in order.

use super::cut::Cut;
use super::first_cuts::MOST_STAGES_COMPARED;
use super::planner::Planner;
use super::search::Search;
use crate::base::error::Result;
use crate::base::sync::lock;
use crate::base::threads::share_out;
use crate::data::storage::Buffers;
use crate::device::backend::{Backend, Outcome};
use crate::graph::Graph;
use crate::graph::unit::Unit;
use std::collections::HashSet;
use std::sync::{Arc, Mutex};

#[derive(Clone)]
pub(crate) struct Step {
    pub unit: Arc<Unit>,
    /// The graph's index for each stage and each buffer of the unit.
    pub stages: Vec<usize>,
    pub buffers: Vec<usize>,
    /// The graph's buffers that nothing needs afterwards.
    pub released: Vec<usize>,
    /// Why its outputs are stored for later units.
    pub cuts: Vec<Cut>,
    pub search: Arc<Mutex<Search>>,
}

impl Step {
    /// The graph's buffers that the unit reads.
    pub fn reads(&self) -> impl Iterator<Item = usize> {
        self.unit.sources().map(|(own, _)| self.buffers[own])
    }

    /// The graph's buffers that the unit gives, in the order of its outputs.
    pub fn writes(&self) -> impl Iterator<Item = usize> {
        self.unit.kept().map(|(own, _)| self.buffers[own])
    }

    /// The unit's own buffers, from the graph's.
    pub fn inputs(&self, buffers: &Buffers) -> Buffers {
        self.buffers.iter().map(|&buffer| buffers[buffer].clone()).collect()
    }
}

pub(crate) struct Partition {
    pub steps: Vec<Step>,
}

impl Partition {
    pub fn new(graph: &Graph, mut steps: Vec<Step>) -> Partition {
        let mut is_needed: Vec<bool> = graph.buffers.iter().map(|buffer| buffer.kept).collect();
        for step in steps.iter_mut().rev() {
            let is_last_use = |&buffer: &usize| !std::mem::replace(&mut is_needed[buffer], true);
            step.released = step.buffers.iter().copied().filter(is_last_use).collect();
        }
        Partition { steps }
    }

    /// A unit as a graph of its own. None if the device cannot hold it.
    pub fn of_one(planner: &Planner, unit: &Arc<Unit>) -> Option<Partition> {
        let stages = (0..unit.graph.stages.len()).collect();
        let buffers = (0..unit.graph.buffers.len()).collect();
        let step = Step {
            unit: Arc::clone(unit),
            stages,
            buffers,
            cuts: Vec::new(),
            released: Vec::new(),
            search: planner.search(unit)?,
        };
        Some(Partition::new(&unit.graph, vec![step]))
    }

    /// The steps that still need a build to run at this depth of trials.
    pub fn unbuilt(&self, depth: usize) -> impl Iterator<Item = &Step> {
        self.steps.iter().filter(move |step| !lock(&step.search).is_prepared(depth))
    }

    /// Builds the best tunings.
    pub fn prepare(&self, backend: &dyn Backend) -> Result<()> {
        self.build_together(backend);
        self.unbuilt(0).try_for_each(|step| Search::next(&step.search, backend, 0).map(drop))
    }

    /// Builds the best tunings on several threads. One that fails is left to say so when it is needed.
    pub fn build_together(&self, backend: &dyn Backend) {
        let most = backend.traits().builds_at_once;
        if most < 2 {
            return;
        }
        let mut known = HashSet::new();
        let steps = Vec::from_iter(self.unbuilt(0).filter(|step| known.insert(Arc::as_ptr(&step.search))));
        if steps.len() < 2 {
            return;
        }
        share_out("hcv-build", most, &steps, |step| _ = Search::next(&step.search, backend, 0));
    }

    /// As measured, or else as predicted.
    pub fn seconds(&self) -> f64 {
        self.steps.iter().map(|step| lock(&step.search).seconds()).sum()
    }

    pub fn any(&self, test: impl Fn(&Search) -> bool) -> bool {
        self.steps.iter().any(|step| test(&lock(&step.search)))
    }

    pub fn is_measured(&self) -> bool {
        !self.any(|search| !search.is_measured())
    }

    /// Whether an earlier process has timed some of it, and so may have timed the graph's other cuts too.
    pub fn compares_measurements(&self, graph: &Graph) -> bool {
        graph.stages.len() <= MOST_STAGES_COMPARED && self.any(Search::was_recalled)
    }

    pub fn groups_like(&self, other: &Partition) -> bool {
        self.steps.iter().map(|step| &step.stages).eq(other.steps.iter().map(|step| &step.stages))
    }

    /// Feeds each step its inputs and frees what is no longer needed. Gives None if a step faulted.
    pub fn execute<'a>(
        &'a self,
        sources: &Buffers,
        mut run: impl FnMut(&'a Step, &Buffers) -> Result<Outcome>,
    ) -> Result<Option<Buffers>> {
        let mut buffers = sources.clone();
        for step in &self.steps {
            let outputs = if step.unit.domain.pixels() == 0 {
                step.unit.identities()?
            } else {
                match run(step, &step.inputs(&buffers))? {
                    Outcome::Done(outputs, _) => outputs,
                    Outcome::Faulted(_) => return Ok(None),
                }
            };
            step.writes().zip(outputs).for_each(|(buffer, output)| buffers[buffer] = Some(Arc::new(output)));
            step.released.iter().for_each(|&buffer| buffers[buffer] = None);
        }
        Ok(Some(buffers))
    }
}
