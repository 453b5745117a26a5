//! Bounds what a stage can do, by running its IR on ranges of numbers: which parts of its tables a box of positions
//! reads, and whether any pixels could make it fault or loop for long.
//!
//! Every answer errs on the safe side. What the walk does not follow may be any value of its type.

mod operations;
mod range;
mod reads;
mod value;
mod walk;

use super::argument::{Argument, LARGEST_READ_BYTES};
use super::{Graph, Region, Stage};
use crate::base::sync::lock;
use crate::data::storage::Buffers;
use foldhash::HashMap;
use foldhash::quality::FixedState;
use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::{LazyLock, Mutex};
use walk::{MOST_UNROLLED, Walk};

const MOST_REMEMBERED: usize = 1024;
const LONGEST_LIST: usize = 1024;

/// By the hash of all that a walk can read.
static REMEMBERED: LazyLock<Mutex<HashMap<u64, Hazards>>> = LazyLock::new(Mutex::default);

/// The least and the greatest coordinate on each axis, before the border applies.
pub(crate) type Reach = [[i64; 2]; 3];

/// What some pixels could make a stage do, with the params that it has.
#[derive(Clone, Copy, Default)]
pub(crate) struct Hazards {
    pub may_fault: bool,
    /// It has a loop that nothing but the pixels is known to end.
    pub may_run_long: bool,
}

/// For each parameter that is a table which the positions may read: where they do. `known` has what is computed.
pub(crate) fn reaches(graph: &Graph, stage: &Stage, known: &Buffers, positions: &Region) -> Vec<Option<Reach>> {
    let arguments = Vec::from_iter(Argument::all(stage, &graph.buffers, known, usize::MAX));
    Walk::over(stage, &arguments, positions, MOST_UNROLLED).reaches
}

pub(crate) fn hazards(graph: &Graph, stage: &Stage, known: &Buffers) -> Hazards {
    let may_fault = graph.may_fault(stage);
    if stage.domain.pixels() == 0 || (!may_fault && stage.kernel.stats.open_loops == 0 && stage.kernel.line.is_none()) {
        return Hazards::default();
    }
    let arguments = || Argument::all(stage, &graph.buffers, known, LARGEST_READ_BYTES);
    let mut hasher = FixedState::default().build_hasher();
    (stage.kernel, stage.domain, stage.radius).hash(&mut hasher);
    stage.reads().for_each(|input| input.border.key().hash(&mut hasher));
    arguments().flatten().for_each(|argument| argument.add_to(&mut hasher));
    let key = hasher.finish();
    if let Some(&known) = lock(&REMEMBERED).get(&key) {
        return known;
    }
    let (arguments, everywhere) = (Vec::from_iter(arguments()), stage.domain.axes().map(|size| 0..size));
    let walk = |most_unrolled| Walk::over(stage, &arguments, &everywhere, most_unrolled).hazards;
    let mut hazards = walk(MOST_UNROLLED);
    // Trip by trip, the fields of a slice's items are seen together, such as a run's start and its length.
    hazards.may_fault = may_fault && hazards.may_fault && walk(LONGEST_LIST).may_fault;
    if let Some(reduction) = stage.kernel.any_reduction() {
        hazards.may_fault |= reduction.combiner.tally.may_fault;
        hazards.may_run_long |= reduction.combiner.tally.open_loops > 0;
    }
    let mut remembered = lock(&REMEMBERED);
    if remembered.len() >= MOST_REMEMBERED {
        remembered.clear();
    }
    remembered.insert(key, hazards);
    hazards
}
