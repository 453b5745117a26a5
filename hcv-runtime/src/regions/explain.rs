//! The plan of work that runs by regions: that of a tile from the middle of each pass.

use super::layout::Layout;
use super::passes::{Output, Pass, Purpose, State};
use super::tile::TileWork;
use super::tiling::Tiling;
use super::{Demand, Machine, exact};
use crate::base::error::Result;
use crate::data::storage::Storage;
use crate::graph::Work;
use crate::plan::{Plan, PlannedUnit};

pub fn pass(
    machine: &Machine,
    state: &State,
    pass: &Pass,
    tiling: &Tiling,
    explain: &dyn Fn(&Work, Demand) -> Plan,
) -> Result<Vec<PlannedUnit>> {
    if tiling.count() == 0 {
        return Ok(Vec::new());
    }
    let layout = Layout::new(state, pass, tiling.at(tiling.counts.map(|count| count / 2)));
    let tile = TileWork::new(state, pass, &layout, &|_, _| Ok(Storage::stand_in()))?;
    let demand = if tiling.count() == 1 && tile.head.0 == tile.stages.len() { Demand::Whole } else { Demand::Tile };
    let mut units = match tile.head.0 {
        0 => Vec::new(),
        _ => explain(tile.head().as_ref().unwrap_or(&tile.work), demand).units,
    };
    for stage in tile.head.0..tile.stages.len() {
        let graph = exact::alone(&tile.work.graph, stage).0.graph;
        let sources = graph.buffers.iter().map(|buffer| buffer.producer.is_none().then(Storage::stand_in)).collect();
        let reason = "it must leave out the halo of each tile, or keep a reduction's order across tiles";
        units.extend(Plan::of(machine.cpu, &Work { graph, sources, ..Work::default() }, reason).units);
    }
    if units.is_empty() {
        let shape = tiling.tile.into();
        units.push(PlannedUnit::outside("read", shape, machine.cpu.backend.name(), "no kernel is needed".into()));
    }
    for unit in &mut units {
        (unit.tiles, unit.tiled) = (tiling.count(), Some(pass.shape));
    }
    let is_notable = |own: &&Output| matches!(own.purpose, Purpose::Table(_) | Purpose::Checked);
    let last = units.last_mut().expect("there is one");
    last.whole.extend(pass.outputs.iter().filter(is_notable).map(|own| own.describe(state.work)));
    Ok(units)
}
