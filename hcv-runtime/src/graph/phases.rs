//! Cuts work at its host stages. All that one needs is evaluated before it, as a graph of its own.

use super::collect::check_size;
use super::host::HostStage;
use super::node::{Cell, Recipe, State};
use crate::error::Result;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

pub(crate) struct Phase {
    /// The stage's input, and whatever is computed on the way to it and needed again later.
    pub roots: Vec<Arc<Cell>>,
    pub stage: Arc<HostStage>,
    pub result: Arc<Cell>,
}

/// Cells with their recipes, by the order of their calls.
type Pending = BTreeMap<u64, Vec<(Arc<Cell>, Recipe)>>;

impl Recipe {
    fn order(&self) -> Result<u64> {
        match self {
            Recipe::Node(node, _) => Ok(node.order),
            Recipe::Host(stage) => Ok(stage.order),
            Recipe::Failed(error) => Err(error.clone()),
        }
    }

    fn inputs(&self) -> Vec<&Arc<Cell>> {
        match self {
            Recipe::Node(node, _) => node.input_cells().collect(),
            Recipe::Host(stage) => vec![stage.input()],
            Recipe::Failed(_) => Vec::new(),
        }
    }
}

fn pending(roots: &[Arc<Cell>]) -> Result<Pending> {
    let (mut pending, mut seen, mut unseen) = (Pending::new(), HashSet::new(), roots.to_vec());
    while let Some(cell) = unseen.pop() {
        if let State::Pending(recipe) = cell.snapshot()
            && seen.insert(Arc::as_ptr(&cell))
        {
            unseen.extend(recipe.inputs().into_iter().cloned());
            pending.entry(recipe.order()?).or_default().push((cell, recipe));
            check_size(pending.len())?;
        }
    }
    Ok(pending)
}

/// One for each pending host stage, in the order of their calls.
pub(crate) fn phases(roots: &[Arc<Cell>]) -> Result<Vec<Phase>> {
    let pending = pending(roots)?;
    // Phases go by their stages' orders. Each cell has the first and the last that read it.
    let mut readers: HashMap<_, _> = roots.iter().map(|root| (Arc::as_ptr(root), [u64::MAX; 2])).collect();
    let mut phases = BTreeMap::new();
    for (&order, cells) in pending.iter().rev() {
        let (result, recipe) = &cells[0];
        let own = if let Recipe::Host(stage) = recipe {
            let (roots, stage, result) = (vec![Arc::clone(stage.input())], Arc::clone(stage), Arc::clone(result));
            phases.insert(order, Phase { roots, stage, result });
            order
        } else {
            let read_in = |cell: &Arc<Cell>| readers[&Arc::as_ptr(cell)];
            let first = cells.iter().map(|(cell, _)| read_in(cell)[0]).min().expect("a call has a cell");
            let outliving = cells.iter().map(|(cell, _)| cell).filter(|cell| read_in(cell)[1] > first);
            phases.entry(first).and_modify(|phase: &mut Phase| phase.roots.extend(outliving.cloned()));
            first
        };
        for input in recipe.inputs() {
            let [first, last] = readers.entry(Arc::as_ptr(input)).or_insert([own; 2]);
            (*first, *last) = (own.min(*first), own.max(*last));
        }
    }
    Ok(phases.into_values().collect())
}

/// What the roots still need of the calls that were made before a stage's.
pub(crate) fn pending_before(roots: &[Arc<Cell>], stage: &HostStage) -> Result<Vec<Arc<Cell>>> {
    Ok(pending(roots)?.range(..stage.order).flat_map(|(_, cells)| cells).map(|(cell, _)| Arc::clone(cell)).collect())
}
