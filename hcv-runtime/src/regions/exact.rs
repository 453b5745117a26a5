//! Runs a stage of a tile on the CPU, at the positions that are needed and no others.

use super::layout::Placed;
use super::passes::State;
use crate::base::error::Result;
use crate::data::host::HostBuffer;
use crate::data::storage::{Buffers, Storage};
use crate::device::backend::{Located, Outcome, Piece};
use crate::graph::footprint::Footprint;
use crate::graph::order::GROUP_ROWS;
use crate::graph::unit::Unit;
use crate::graph::{Graph, Region, Stage};
use crate::plan::search::Search;
use crate::plan::{Planner, describe_fault};
use std::sync::Arc;

/// A stage as a unit that stores all its outputs, and the graph's index for each of that unit's buffers.
pub fn alone(graph: &Graph, stage: usize) -> (Unit, Vec<usize>) {
    Unit::extract(graph, &[stage], vec![Footprint::TILE], &vec![true; graph.buffers.len()])
}

/// `stages` names it in the tile's graph and in the whole. Its images go into `buffers`. A reduction gives the result
/// of each of its pieces instead, in raster order and without its identity.
pub fn run(
    cpu: &Planner,
    state: &State,
    graph: &Graph,
    [own, whole]: [usize; 2],
    placed: &Placed,
    buffers: &mut Buffers,
) -> Result<Vec<Arc<Storage>>> {
    let (unit, outer) = alone(graph, own);
    let unit = Arc::new(unit);
    let search = cpu.search(&unit).expect("a device holds any single stage");
    let (_, prepared) = Search::next(&search, &*cpu.backend, 0)?;
    let source = |(index, &buffer): (usize, &usize)| buffers[buffer].clone().filter(|_| unit.is_source(index));
    let inputs = Vec::from_iter(outer.iter().enumerate().map(source));
    // Vector code also loads the pixels beside those that it needs.
    let image = |(index, buffer): (usize, &crate::graph::Buffer)| {
        unit.is_image(index).then(|| HostBuffer::zeroed(buffer.ty, buffer.shape.pixels())).transpose()
    };
    let images = unit.graph.buffers.iter().enumerate().map(image).collect::<Result<Vec<_>>>()?;
    let mut partials = Vec::new();
    for region in placed.needed.boxes().flat_map(|region| pieces(&graph.stages[own], placed.frame.local(&region))) {
        match prepared.run(&inputs, Some(&Piece { region, images: &images }))? {
            Outcome::Done(results, _) => partials.extend(results.into_iter().map(Arc::new)),
            Outcome::Faulted(located) => {
                let Located { fault, position } = located.expect("the CPU says where");
                let position = position.map(|at| [0, 1, 2].map(|place| placed.frame.0[2 - place].in_whole(at[place])));
                let (stage, call_site) = (&state.graph().stages[whole], state.work.call_sites[whole]);
                return Err(describe_fault(stage, call_site, Located { fault, position }));
            }
        }
    }
    for (image, buffer) in images.into_iter().zip(outer) {
        buffers[buffer] = image.map(|image| Arc::new(Storage::on_host(image))).or(buffers[buffer].take());
    }
    Ok(partials)
}

/// A reduction to a value goes slice by slice, and group by group if its order is fixed.
fn pieces(stage: &Stage, region: Region) -> Vec<Region> {
    let Some(reduction) = stage.kernel.reduction.as_ref().filter(|_| !stage.is_keyed()) else { return vec![region] };
    let [columns, rows, slices] = region;
    let height = if reduction.is_order_free() { rows.len() } else { GROUP_ROWS };
    let piece = |y: usize, z: usize| [columns.clone(), y..rows.end.min(y + height), z..z + 1];
    slices.flat_map(|z| rows.clone().step_by(height).map(move |y| piece(y, z))).collect()
}
