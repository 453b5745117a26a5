//! Walks back from the cells that are asked for to those that are computed.

use super::node::{Cell, Node, Recipe, State};
use crate::base::error::{Result, error};
use crate::data::storage::Storage;
use crate::data::{Border, Shape};
use crate::graph::{Buffer, Graph, Input, Stage};
use crate::kernel::Role;
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::sync::atomic::Ordering;

/// A call takes about 2 kB to plan. Far more than a pipeline has, so it is most likely a loop that never evaluates.
const MOST_CALLS: usize = 1 << 18;

pub(super) fn check_size(calls: usize) -> Result<()> {
    if calls > MOST_CALLS {
        return Err(error!(Limit, "a result needs over {MOST_CALLS} pending calls; evaluate some on the way to it"));
    }
    Ok(())
}

/// A graph, with what ties it to this evaluation.
#[derive(Default)]
pub(crate) struct Work {
    pub graph: Graph,
    /// One for each stage.
    pub nodes: Vec<Arc<Node>>,
    /// One for each buffer; set for those that are already computed.
    pub sources: Vec<Option<Arc<Storage>>>,
    /// The cells to publish, with their buffers.
    pub results: Vec<(Arc<Cell>, usize)>,
    /// The roots, if they need a host stage that has not run. The work can then be planned but not run.
    pub blocked: Option<Vec<Arc<Cell>>>,
}

impl Work {
    pub fn collect(roots: &[Arc<Cell>]) -> Result<Work> {
        Work::collect_with(roots, |_| None)
    }

    /// As if each pending cell were computed for which `given` has pixels.
    pub fn collect_with(roots: &[Arc<Cell>], given: impl Fn(&Arc<Cell>) -> Option<Arc<Storage>>) -> Result<Work> {
        // Each cell is looked at once: another thread may publish it at any moment.
        let (mut states, mut nodes, mut blocked) = (HashMap::new(), BTreeMap::new(), None);
        let mut unseen: Vec<Arc<Cell>> = roots.iter().rev().cloned().collect();
        while let Some(cell) = unseen.pop() {
            let look = || match cell.snapshot() {
                State::Pending(Recipe::Host(_)) => {
                    blocked.get_or_insert_with(|| roots.to_vec());
                    State::Computed(Storage::stand_in())
                }
                pending @ State::Pending(_) => given(&cell).map_or(pending, State::Computed),
                state => state,
            };
            match states.entry(Arc::as_ptr(&cell)).or_insert_with(look) {
                State::Pending(Recipe::Failed(error)) => return Err(error.clone()),
                State::Pending(Recipe::Node(node, _)) if !nodes.contains_key(&node.order) => {
                    unseen.extend(node.input_cells().cloned());
                    nodes.insert(node.order, Arc::clone(node));
                    check_size(nodes.len())?;
                }
                _ => {}
            }
        }
        let mut collector = Collector {
            work: Work { blocked, ..Work::default() },
            states,
            sources: HashMap::new(),
            outputs: HashMap::new(),
        };
        nodes.into_values().for_each(|node| collector.add(node));
        for root in roots {
            if let State::Pending(_) = collector.states[&Arc::as_ptr(root)] {
                collector.keep(root);
            }
        }
        Ok(collector.work)
    }

    /// Whether an earlier evaluation went through any of these nodes.
    pub fn revisits(&self) -> bool {
        self.nodes.iter().any(|node| node.visited.load(Ordering::Relaxed))
    }

    /// Whether an earlier evaluation went through the node that writes this buffer.
    pub fn recomputes(&self, buffer: usize) -> bool {
        self.graph.buffers[buffer].producer.is_some_and(|stage| self.nodes[stage].visited.load(Ordering::Relaxed))
    }

    pub fn mark_visited(&self) {
        // Blocked work is collected again.
        self.nodes
            .iter()
            .filter(|_| self.blocked.is_none())
            .for_each(|node| node.visited.store(true, Ordering::Relaxed));
    }
}

struct Collector {
    work: Work,
    states: HashMap<*const Cell, State>,
    sources: HashMap<*const Cell, usize>,
    /// The first buffer of each node, by its order.
    outputs: HashMap<u64, usize>,
}

impl Collector {
    fn add(&mut self, node: Arc<Node>) {
        let is_fresh = !node.visited.load(Ordering::Relaxed);
        let inputs = node.kernel.inputs.iter().zip(&node.inputs).map(|(&(role, _), input)| {
            let (cell, border) = input.as_ref()?;
            // New work needs an old intermediate again, so more probably will: this time it is kept.
            if is_fresh && matches!(&self.states[&Arc::as_ptr(cell)], State::Pending(Recipe::Node(old, _)) if old.visited.load(Ordering::Relaxed)) {
                self.keep(cell);
            }
            let border = if matches!(role, Role::Window | Role::Table) { *border } else { Border::Clamp };
            Some(Input { role, buffer: self.buffer(cell), border })
        });
        let inputs = inputs.collect();
        let (kernel, first, producer) = (node.kernel, self.work.graph.buffers.len(), Some(self.work.nodes.len()));
        for &ty in kernel.outputs {
            self.push(node.range, ty, producer, None);
        }
        let outputs = first..self.work.graph.buffers.len();
        self.work.graph.stages.push(Stage { kernel, domain: node.domain, radius: node.radius, inputs, outputs });
        self.outputs.insert(node.order, first);
        self.work.nodes.push(node);
    }

    fn push(
        &mut self,
        shape: Shape,
        ty: &'static crate::data::ty::Ty,
        producer: Option<usize>,
        source: Option<Arc<Storage>>,
    ) {
        self.work.graph.buffers.push(Buffer { shape, ty, producer, kept: false });
        self.work.sources.push(source);
    }

    fn buffer(&mut self, cell: &Arc<Cell>) -> usize {
        let (address, next) = (Arc::as_ptr(cell), self.work.sources.len());
        match &self.states[&address] {
            State::Pending(Recipe::Node(node, output)) => self.outputs[&node.order] + output,
            State::Pending(_) => unreachable!("a failed cell ends the walk, and a host stage has a stand-in"),
            State::Computed(storage) => {
                let buffer = *self.sources.entry(address).or_insert(next);
                if buffer == next {
                    self.push(cell.shape, cell.ty, None, Some(Arc::clone(storage)));
                }
                buffer
            }
        }
    }

    fn keep(&mut self, cell: &Arc<Cell>) {
        let buffer = self.buffer(cell);
        if !std::mem::replace(&mut self.work.graph.buffers[buffer].kept, true) {
            self.work.results.push((Arc::clone(cell), buffer));
        }
    }
}
