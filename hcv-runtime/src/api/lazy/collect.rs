//! Walks back from the cells that are asked for to those that are computed.

use super::node::{Cell, Node, Recipe, State};
use crate::base::error::{Result, error};
use crate::data::storage::Storage;
use crate::data::ty::Ty;
use crate::data::{Border, Shape};
use crate::graph::census::Census;
use crate::graph::{Buffer, CallSite, Input, Stage, Work};
use crate::kernel::Role;
use foldhash::HashMap;
use std::collections::BTreeMap;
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

/// The work that some cells still need, with what ties it to them.
#[derive(Default)]
pub(crate) struct Evaluation {
    pub work: Work,
    /// One for each stage.
    nodes: Vec<Arc<Node>>,
    /// The cells to publish, with their buffers.
    pub results: Vec<(Arc<Cell>, usize)>,
    /// The roots, if they need a host stage that has not run. The work can then be planned but not run.
    pub blocked: Option<Vec<Arc<Cell>>>,
}

/// Pixels to use in the place of a pending cell's.
type Given<'a> = &'a dyn Fn(&Arc<Cell>) -> Option<Arc<Storage>>;

impl Evaluation {
    pub fn collect(roots: &[Arc<Cell>]) -> Result<Evaluation> {
        Evaluation::collect_with(roots, &|_| None)
    }

    pub fn collect_with(roots: &[Arc<Cell>], given: Given) -> Result<Evaluation> {
        let mut collector = Collector::default();
        for node in collector.find_nodes(roots, given)?.into_values() {
            collector.add(node);
        }
        for root in roots {
            if let State::Pending(_) = collector.states[&Arc::as_ptr(root)] {
                let buffer = collector.keep(root);
                collector.evaluation.work.asked_for.push(buffer);
            }
        }
        if collector.evaluation.work.has_crops || collector.evaluation.work.is_supplied() {
            collector.keep_reductions();
        }
        Ok(collector.evaluation)
    }

    /// Asks for its one root even if that is computed, which a forecast may only pretend. The root is not published.
    pub fn for_streaming(mut self, root: &Cell) -> Evaluation {
        if self.work.asked_for.is_empty() {
            self.work.graph.buffers = vec![Buffer { shape: root.shape, ty: root.ty, producer: None, kept: false }];
            self.work.sources = vec![Some(root.storage().unwrap_or_else(Storage::stand_in))];
            self.work.asked_for = vec![0];
        }
        self.results.retain(|(_, buffer)| *buffer != self.work.asked_for[0]);
        self
    }

    /// Whether an earlier evaluation went through any of these nodes.
    pub fn revisits(&self) -> bool {
        self.nodes.iter().any(|node| node.visited.load(Ordering::Relaxed))
    }

    /// Whether an earlier evaluation went through the node that writes this buffer.
    pub fn recomputes(&self, buffer: usize) -> bool {
        self.work.graph.buffers[buffer].producer.is_some_and(|stage| self.nodes[stage].visited.load(Ordering::Relaxed))
    }

    pub fn mark_visited(&self) {
        // Blocked work is collected again after its host stages, and is marked then.
        self.nodes
            .iter()
            .filter(|_| self.blocked.is_none())
            .for_each(|node| node.visited.store(true, Ordering::Relaxed));
    }
}

#[derive(Default)]
struct Collector {
    evaluation: Evaluation,
    /// Each cell as it was first seen. Another thread may publish it at any moment, so it is looked at only once.
    states: HashMap<*const Cell, State>,
    sources: HashMap<*const Cell, usize>,
    /// The first buffer of each node, by its order.
    outputs: HashMap<u64, usize>,
}

impl Collector {
    /// The pending nodes that the roots need, by their order.
    fn find_nodes(&mut self, roots: &[Arc<Cell>], given: Given) -> Result<BTreeMap<u64, Arc<Node>>> {
        let mut nodes = BTreeMap::new();
        let mut unseen: Vec<Arc<Cell>> = roots.iter().rev().cloned().collect();
        while let Some(cell) = unseen.pop() {
            let look = || match cell.snapshot() {
                State::Pending(Recipe::Host(_)) => {
                    self.evaluation.blocked.get_or_insert_with(|| roots.to_vec());
                    State::Computed(Storage::stand_in())
                }
                pending @ State::Pending(_) => given(&cell).map_or(pending, State::Computed),
                state => state,
            };
            match self.states.entry(Arc::as_ptr(&cell)).or_insert_with(look) {
                State::Pending(Recipe::Failed(error)) => return Err(error.clone()),
                State::Pending(Recipe::Node(node, _)) if !nodes.contains_key(&node.order) => {
                    unseen.extend(node.input_cells().cloned());
                    nodes.insert(node.order, Arc::clone(node));
                    check_size(nodes.len())?;
                }
                _ => {}
            }
        }
        Ok(nodes)
    }

    /// Whether an earlier evaluation computed this cell on its way, and did not keep it.
    fn was_discarded(&self, cell: &Arc<Cell>) -> bool {
        let state = &self.states[&Arc::as_ptr(cell)];
        matches!(state, State::Pending(Recipe::Node(node, _)) if node.visited.load(Ordering::Relaxed))
    }

    /// They are small, and the next crop would otherwise take their whole passes again.
    fn keep_reductions(&mut self) {
        let is_reduced = |cell: &&Arc<Cell>| matches!(&self.states[&Arc::as_ptr(cell)], State::Pending(Recipe::Node(node, _)) if node.kernel.reduction.is_some());
        let cells = self.evaluation.nodes.iter().flat_map(|node| node.input_cells()).filter(is_reduced);
        Vec::from_iter(cells.cloned()).iter().for_each(|cell| _ = self.keep(cell));
    }

    fn add(&mut self, node: Arc<Node>) {
        let is_fresh = !node.visited.load(Ordering::Relaxed);
        let inputs = node.kernel.inputs.iter().zip(&node.inputs).map(|(&(role, _), input)| {
            let (cell, border) = input.as_ref()?;
            // An intermediate that is needed a second time will probably be needed again, so now it is kept. A crop
            // needs only a part of it.
            if is_fresh && self.was_discarded(cell) && !node.is_crop.load(Ordering::Relaxed) {
                self.keep(cell);
            }
            let border = if matches!(role, Role::Window | Role::Table) { *border } else { Border::Clamp };
            Some(Input { role, buffer: self.buffer(cell), border })
        });
        let inputs = inputs.collect();
        let first = self.evaluation.work.sources.len();
        for &ty in node.kernel.outputs {
            self.push(node.range, ty, Some(self.evaluation.nodes.len()), None);
        }
        let work = &mut self.evaluation.work;
        let outputs = first..work.sources.len();
        let Node { kernel, domain, radius, .. } = *node;
        let mut stage = Stage { kernel, domain, radius, inputs, excerpts: Vec::new(), outputs, looped: None };
        stage.looped = (kernel.stats.open_loops > 0).then(|| Census::of(&stage, &work.graph.buffers, &work.sources));
        let is_pending = |input: &Input| work.sources[input.buffer].is_none();
        work.has_crops |= node.is_crop.load(Ordering::Relaxed) && stage.reads().any(is_pending);
        work.graph.stages.push(stage);
        work.call_sites.push(CallSite { order: node.order, location: node.location });
        self.outputs.insert(node.order, first);
        self.evaluation.nodes.push(node);
    }

    fn push(&mut self, shape: Shape, ty: &'static Ty, producer: Option<usize>, source: Option<Arc<Storage>>) {
        self.evaluation.work.graph.buffers.push(Buffer { shape, ty, producer, kept: false });
        self.evaluation.work.sources.push(source);
    }

    fn buffer(&mut self, cell: &Arc<Cell>) -> usize {
        let address = Arc::as_ptr(cell);
        let next = self.evaluation.work.sources.len();
        let (storage, supplier) = match &self.states[&address] {
            State::Pending(Recipe::Node(node, output)) => return self.outputs[&node.order] + output,
            State::Pending(Recipe::Source(supplier, _)) => (None, Some(Arc::clone(supplier))),
            State::Pending(_) => unreachable!("a failed cell ends the walk, and a host stage has a stand-in"),
            State::Computed(storage) => (Some(Arc::clone(storage)), None),
        };
        let buffer = *self.sources.entry(address).or_insert(next);
        if buffer == next {
            self.push(cell.shape, cell.ty, None, storage);
            self.evaluation.work.suppliers.extend(supplier.map(|supplier| (buffer, supplier)));
        }
        buffer
    }

    fn keep(&mut self, cell: &Arc<Cell>) -> usize {
        let buffer = self.buffer(cell);
        if !std::mem::replace(&mut self.evaluation.work.graph.buffers[buffer].kept, true) {
            self.evaluation.results.push((Arc::clone(cell), buffer));
        }
        buffer
    }
}
