//! Cuts work at its host stages. All that one needs is evaluated before it, as a graph of its own.

use super::collect::check_size;
use super::host::HostStage;
use super::node::{Cell, Recipe, State};
use crate::base::error::Result;
use crate::graph::flow::{Flow, MODEST_BYTES, Walk};
use crate::regions::Limits;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

pub(crate) struct Phase {
    /// What is computed before the stage, and read by it or by a later phase.
    pub roots: Vec<Arc<Cell>>,
    pub stage: Arc<HostStage>,
    pub result: Arc<Cell>,
    /// The cells that no later phase reads.
    pub finished: Vec<*const Cell>,
    /// The roots that this phase computes from the result of a host stage, which lives until they let go of it.
    pub after_host_stages: HashSet<*const Cell>,
}

/// Pending calls as the tasks of a flow, in the order in which they were made.
struct Calls {
    flow: Flow,
    /// For each task.
    recipes: Vec<Recipe>,
    /// For each buffer.
    cells: Vec<Arc<Cell>>,
}

/// The phase of the calls that no host stage needs or brings forward. It follows all the others.
const LAST: usize = usize::MAX;

impl Recipe {
    fn order(&self) -> Result<u64> {
        match self {
            Recipe::Node(node, _) => Ok(node.order),
            Recipe::Host(stage) => Ok(stage.order),
            Recipe::Source(_, order) => Ok(*order),
            Recipe::Failed(error) => Err(error.clone()),
        }
    }

    fn inputs(&self) -> Vec<&Arc<Cell>> {
        match self {
            Recipe::Node(node, _) => node.input_cells().collect(),
            Recipe::Host(stage) => vec![stage.input()],
            Recipe::Source(..) | Recipe::Failed(_) => Vec::new(),
        }
    }
}

impl Calls {
    fn pending(roots: &[Arc<Cell>]) -> Result<Calls> {
        let mut by_order = BTreeMap::<u64, (Recipe, Vec<Arc<Cell>>)>::new();
        let mut seen = HashSet::new();
        let mut unseen = roots.to_vec();
        while let Some(cell) = unseen.pop() {
            if let State::Pending(recipe) = cell.snapshot()
                && seen.insert(Arc::as_ptr(&cell))
            {
                unseen.extend(recipe.inputs().into_iter().cloned());
                by_order.entry(recipe.order()?).or_insert((recipe, Vec::new())).1.push(cell);
                check_size(by_order.len())?;
            }
        }
        let asked_for = HashSet::<_>::from_iter(roots.iter().map(Arc::as_ptr));
        let mut calls = Calls { flow: Flow::default(), recipes: Vec::new(), cells: Vec::new() };
        let mut buffers = HashMap::new();
        for (recipe, outputs) in by_order.into_values() {
            let first = calls.cells.len();
            for cell in outputs {
                let address = Arc::as_ptr(&cell);
                buffers.insert(address, calls.flow.add_buffer(cell.bytes(), asked_for.contains(&address)));
                calls.cells.push(cell);
            }
            let reads = recipe.inputs().into_iter().filter_map(|input| buffers.get(&Arc::as_ptr(input)).copied());
            calls.flow.add_task(reads, first..calls.cells.len());
            calls.recipes.push(recipe);
        }
        Ok(calls)
    }

    /// The phase of each call, and the host stage of each phase.
    ///
    /// A call waits for the first host stage that needs it, so that it can fuse with its readers. But the stored images
    /// that it reads wait with it, so once those pile up, all the calls that are waiting are brought forward.
    fn assign(&self) -> (Vec<usize>, Vec<usize>) {
        let flow = &self.flow;
        let most_piled_up = (MODEST_BYTES / 4).max(flow.largest_bytes());
        let mut phase_of = vec![LAST; flow.tasks.len()];
        let mut stages = Vec::new();
        let mut walk = Walk::new(flow);
        let mut waiting = Vec::new();
        // These would be dead if no call had waited.
        let mut overdue = Vec::new();
        let mut overdue_bytes = 0;
        for task in flow.frugal_order().0 {
            if let Recipe::Host(_) = self.recipes[task] {
                let mut needed = vec![task];
                while let Some(task) = needed.pop() {
                    if phase_of[task] == LAST {
                        phase_of[task] = stages.len();
                        needed.extend(flow.producers(task));
                    }
                }
                if overdue_bytes > most_piled_up {
                    let is_waiting = |task: &usize| phase_of[*task] == LAST;
                    overdue.retain(|&buffer: &usize| flow.buffers[buffer].readers.iter().any(is_waiting));
                    overdue_bytes = flow.bytes(&overdue);
                    let stored =
                        overdue.iter().filter(|&&buffer| !flow.buffers[buffer].producer.iter().any(is_waiting));
                    if flow.bytes(stored) > most_piled_up {
                        waiting.drain(..).for_each(|task: usize| phase_of[task] = phase_of[task].min(stages.len()));
                    }
                }
                stages.push(task);
            } else {
                waiting.push(task);
            }
            let dead = walk.run(task);
            overdue_bytes += flow.bytes(&dead);
            overdue.extend(dead);
        }
        (phase_of, stages)
    }
}

/// One for each pending host stage. They are in the order of their calls, unless another needs less memory.
pub(crate) fn phases(roots: &[Arc<Cell>], limits: Limits) -> Result<Vec<Phase>> {
    let calls = Calls::pending(roots)?;
    let (phase_of, stages) = calls.assign();
    let phase = |&task: &usize| {
        let Recipe::Host(stage) = &calls.recipes[task] else { unreachable!("it is a host stage") };
        let result = Arc::clone(&calls.cells[calls.flow.tasks[task].writes[0]]);
        Phase {
            roots: vec![Arc::clone(stage.input())],
            stage: Arc::clone(stage),
            result,
            finished: Vec::new(),
            after_host_stages: HashSet::new(),
        }
    };
    let mut phases = Vec::from_iter(stages.iter().map(phase));
    let is_host_stage = |task: usize| matches!(calls.recipes[task], Recipe::Host(_));
    let mut follows_host_stage = Vec::new();
    for task in 0..calls.recipes.len() {
        let leads_to_one = |at: usize| is_host_stage(at) || (phase_of[at] == phase_of[task] && follows_host_stage[at]);
        follows_host_stage.push(calls.flow.producers(task).any(leads_to_one));
    }
    // An image that is too large to keep for a later phase is computed again there.
    let has_sources = calls.recipes.iter().any(|recipe| matches!(recipe, Recipe::Source(..)));
    let largest = if has_sources { limits.largest_stored() } else { usize::MAX };
    for (buffer, cell) in calls.flow.buffers.iter().zip(&calls.cells) {
        let producer = buffer.producer.expect("a pending cell has a call");
        let reading = buffer.readers.iter().map(|&reader| phase_of[reader]);
        let last = reading.max().filter(|_| !buffer.kept).unwrap_or(LAST);
        let is_reduced = matches!(&calls.recipes[producer], Recipe::Node(node, _) if node.kernel.reduction.is_some());
        if last > phase_of[producer] && !is_host_stage(producer) && (cell.bytes() <= largest || is_reduced) {
            let phase = &mut phases[phase_of[producer]];
            phase.roots.push(Arc::clone(cell));
            phase.after_host_stages.extend(follows_host_stage[producer].then_some(Arc::as_ptr(cell)));
        }
        if last != LAST {
            phases[last].finished.push(Arc::as_ptr(cell));
        }
    }
    Ok(phases)
}

/// Cells whose evaluation runs every pending call of the roots that was made before the call of this order.
pub(crate) fn pending_before(roots: &[Arc<Cell>], order: u64) -> Result<Vec<Arc<Cell>>> {
    let Calls { flow, recipes, cells } = Calls::pending(roots)?;
    let earlier = recipes.partition_point(|recipe| recipe.order().is_ok_and(|own| own < order));
    let written = flow.tasks[..earlier].iter().flat_map(|task| &task.writes);
    let ends = written.filter(|&&buffer| flow.buffers[buffer].readers.iter().all(|&reader| reader >= earlier));
    Ok(ends.map(|&buffer| Arc::clone(&cells[buffer])).collect())
}
