//! Chooses the tiles of a pass, and their order. Neither depends on the devices or the threads, so a file that is
//! written tile by tile has the same bytes everywhere.

use super::layout::Layout;
use super::passes::{Pass, State};
use super::span::Area;
use crate::data::Shape;
use crate::graph::Region;
use crate::graph::order::GROUP_ROWS;
use std::array::from_fn;

// Costs count the positions of a light stage.
const TILE_COST: f64 = 100e3;
const STAGE_COST: f64 = 30e3;
const ROW_COST: f64 = 64.0;
/// Of a source's pixel, and of each row of one that has no blocks.
const READ_COST: f64 = 4.0;
const SEEK_COST: f64 = 2000.0;

/// A tile of half the memory may cost this much more. It is then likelier to stay in the caches.
const THRIFT: f64 = 0.09;
/// The same for a tile of over a quarter of the memory, which leaves threads without one, and for one that exceeds it.
const CROWDING: f64 = 0.25;
const EXCESS: f64 = 3.0;
/// Tiles go down a source in panels of this many, so that the blocks which two rows share need little memory.
const PANEL_TILES: usize = 8;

/// How a runtime's settings bound its tiles.
#[derive(Clone, Copy)]
pub(crate) struct Limits {
    /// For the tiles in flight and the blocks of sources together.
    pub memory: usize,
    /// Set to force tiles of one shape.
    pub tile: Option<Shape>,
}

impl Default for Limits {
    fn default() -> Limits {
        Limits { memory: 512 << 20, tile: None }
    }
}

impl Limits {
    pub(super) fn for_blocks(self) -> usize {
        self.memory / 4
    }

    pub(super) fn for_tiles(self) -> usize {
        self.memory - self.for_blocks()
    }
}

pub struct Tiling {
    shape: Shape,
    pub tile: [usize; 3],
    pub counts: [usize; 3],
    panel: usize,
    pub usage: Usage,
    /// Kept from the choice, where there is one tile.
    pub only: Option<Layout>,
}

/// What one tile takes.
#[derive(Clone, Copy, Default)]
pub struct Usage {
    pub cost: f64,
    positions: f64,
    /// At its peak, if no stages fuse.
    pub bytes: usize,
    /// Of all the blocks that it reads.
    block_bytes: usize,
    /// The stage with the most positions, and those.
    pub largest: Option<(usize, Shape)>,
}

impl Tiling {
    pub fn whole(state: &State, pass: &Pass, limits: Limits) -> Tiling {
        Tiling::of(state, pass, pass.shape.axes().map(|size| size.max(1)), limits)
    }

    /// Tiles are made of whole cells of `grid`.
    pub fn choose(state: &State, pass: &Pass, grid: Shape, limits: Limits) -> Tiling {
        let graph = state.graph();
        let mut reductions = pass.stages.iter().map(|&stage| &graph.stages[stage]).filter(|stage| !stage.is_keyed());
        // These tiles are subtrees of a reduction's order, or rows of them.
        let is_aligned = reductions.any(|stage| stage.kernel.reduction.is_some());
        let cell = if is_aligned { [1, GROUP_ROWS, 1] } else { grid.axes() };
        let with = |cells: [usize; 3]| {
            let tile = from_fn(|axis| cells[axis].saturating_mul(cell[axis]).min(pass.shape.axes()[axis]).max(1));
            Tiling::of(state, pass, tile, limits)
        };
        let cells_in = |tile: [usize; 3]| from_fn(|axis| tile[axis].min(pass.shape.axes()[axis]).div_ceil(cell[axis]));
        if let Some(tile) = limits.tile {
            let mut cells: [usize; 3] = cells_in(tile.axes());
            cells[0] = if is_aligned { cells[0].next_power_of_two() } else { cells[0] };
            return with(cells);
        }
        let start = if pass.shape.depth > 1 { [128, 64, 32] } else { [1024, 256, 1] };
        let mut cells = cells_in(start).map(usize::next_power_of_two);
        let mut best = with(cells);
        while best.count() > 1 || best.usage.bytes > limits.for_tiles() / 16 {
            let moves = (0..3).flat_map(|axis| {
                let doubled = (best.counts[axis] > 1).then_some(2 * cells[axis]);
                let lengths = doubled.into_iter().chain((cells[axis] > 1).then_some(cells[axis] / 2));
                lengths.map(move |length| from_fn(|own| if own == axis { length } else { cells[own] }))
            });
            let tried = moves.map(|cells| (cells, with(cells)));
            let better = tried.min_by(|(_, a), (_, b)| a.badness(limits).total_cmp(&b.badness(limits)));
            let Some(better) = better.filter(|(_, own)| own.badness(limits) < best.badness(limits)) else { break };
            (cells, best) = better;
        }
        best
    }

    fn of(state: &State, pass: &Pass, tile: [usize; 3], limits: Limits) -> Tiling {
        let counts = from_fn(|axis| pass.shape.axes()[axis].div_ceil(tile[axis]));
        let blocks = state.work.suppliers.iter().filter_map(|(&buffer, source)| Some((buffer, source.block()?)));
        let are_narrow = blocks.map(|(buffer, block)| block.width < state.graph().buffers[buffer].shape.width);
        let has_panels = are_narrow.reduce(|all, one| all & one).unwrap_or(false);
        let panel = if has_panels { counts[0].min(PANEL_TILES) } else { counts[0] };
        let mut tiling = Tiling { shape: pass.shape, tile, counts, panel, usage: Usage::default(), only: None };
        if tiling.count() == 0 {
            return tiling;
        }
        // The corners show what borders and scans add.
        let mut samples = vec![[0; 3], counts.map(|count| count / 2), counts.map(|count| count - 1)];
        samples.dedup();
        for &place in &samples {
            let layout = Layout::new(state, pass, tiling.at(place));
            let (all, own) = (tiling.usage, Usage::of(state, pass, &layout, limits));
            tiling.usage = Usage {
                cost: all.cost + own.cost / samples.len() as f64,
                positions: all.positions + own.positions / samples.len() as f64,
                block_bytes: all.block_bytes.max(own.block_bytes),
                ..if own.bytes >= all.bytes { own } else { all }
            };
            tiling.only = (samples.len() == 1).then_some(layout);
        }
        tiling
    }

    fn badness(&self, limits: Limits) -> f64 {
        let doublings_over = |bytes: usize| (self.usage.bytes as f64 / bytes as f64).log2().max(0.0);
        (self.usage.cost / self.usage.positions).ln()
            + THRIFT * doublings_over(1)
            + CROWDING * doublings_over(limits.for_tiles() / 4)
            + EXCESS * doublings_over(limits.for_tiles())
    }

    pub fn count(&self) -> usize {
        self.counts.iter().product()
    }

    /// Of all tiles.
    pub fn cost(&self) -> f64 {
        self.count() as f64 * self.usage.cost
    }

    /// What the blocks need to be decoded once for each panel, with this many tiles in flight.
    pub fn block_bytes(&self, in_flight: usize) -> usize {
        if self.count() == 1 { 0 } else { self.usage.block_bytes.saturating_mul(self.panel + in_flight.div_ceil(2)) }
    }

    /// The tile of this number in the order.
    pub fn region(&self, index: usize) -> Region {
        let [across, down, _] = self.counts;
        let (z, in_layer) = (index / (across * down), index % (across * down));
        let (first, in_panel) = (in_layer / (self.panel * down) * self.panel, in_layer % (self.panel * down));
        let width = self.panel.min(across - first);
        self.at([first + in_panel % width, in_panel / width, z])
    }

    pub fn at(&self, place: [usize; 3]) -> Region {
        from_fn(|axis| place[axis] * self.tile[axis]..self.shape.axes()[axis].min((place[axis] + 1) * self.tile[axis]))
    }
}

impl Usage {
    fn of(state: &State, pass: &Pass, layout: &Layout, limits: Limits) -> Usage {
        let graph = state.graph();
        let tile = Area::of(&layout.tile);
        let mut usage = Usage { cost: TILE_COST, positions: tile.shape().pixels() as f64, ..Usage::default() };
        let bytes = |buffer: usize, area: Area| area.shape().pixels().saturating_mul(graph.buffers[buffer].ty.size());
        let is_output = |buffer: usize| pass.outputs.iter().any(|own| own.buffer == buffer);
        let mut leaves = Vec::from_iter(
            pass.outputs
                .iter()
                .filter(|own| state.root(**own).is_none())
                .map(|own| (own.buffer, layout.tile_of(state, *own))),
        );
        // Going backwards, a buffer lives from its last reader to its producer.
        let mut is_alive = vec![false; graph.buffers.len()];
        let mut alive = 0usize;
        for &index in pass.stages.iter().rev() {
            let (stage, frame) = (&graph.stages[index], layout.placed(index).frame.shape());
            let written = layout.output_area(state, index);
            usage.cost += STAGE_COST + cost_of(frame, 1.0, ROW_COST).max(written.shape().pixels() as f64);
            usage.largest = usage.largest.filter(|(_, own)| own.pixels() > frame.pixels()).or(Some((index, frame)));
            let inputs = stage.inputs.iter().enumerate();
            let inputs =
                inputs.filter_map(|(at, input)| Some(((*input)?.buffer, layout.input_area(state, index, at)?)));
            for (buffer, area) in inputs.chain(stage.outputs.clone().map(|buffer| (buffer, written))) {
                if state.producer(buffer).is_none() && !stage.outputs.contains(&buffer) {
                    leaves.extend((!leaves.contains(&(buffer, area))).then_some((buffer, area)));
                } else if !std::mem::replace(&mut is_alive[buffer], true) {
                    alive = alive.saturating_add(bytes(buffer, area));
                }
            }
            usage.bytes = usage.bytes.max(alive);
            stage
                .outputs
                .clone()
                .filter(|&own| !is_output(own))
                .for_each(|own| alive = alive.saturating_sub(bytes(own, written)));
        }
        for (buffer, area) in leaves {
            let (whole, part) = (graph.buffers[buffer].shape, area.shape());
            let source = state.work.suppliers.get(&buffer).filter(|_| state.known[buffer].is_none());
            if source.is_none() && part == whole {
                continue;
            }
            usage.bytes = usage.bytes.saturating_add(bytes(buffer, area));
            usage.cost += match source.map(|source| source.block()) {
                None => cost_of(part, 1.0, ROW_COST),
                Some(None) => cost_of(part, READ_COST, if part.width < whole.width { SEEK_COST } else { 0.0 }),
                Some(Some(block)) => {
                    let extents = |axis: usize| [part, block, whole].map(|shape| shape.axes()[axis]);
                    let touched =
                        Shape::from([0, 1, 2].map(extents).map(|[part, block, whole]| whole.min(part + block)));
                    let block_bytes = touched.pixels().saturating_mul(graph.buffers[buffer].ty.size());
                    usage.block_bytes = usage.block_bytes.saturating_add(block_bytes);
                    // Blocks that cannot be kept for the next tile are decoded again.
                    let are_kept = block_bytes <= limits.for_blocks() || block.pixels() >= whole.pixels();
                    cost_of(if are_kept { part } else { touched }, READ_COST, ROW_COST)
                }
            };
        }
        usage
    }
}

fn cost_of(shape: Shape, per_pixel: f64, per_row: f64) -> f64 {
    (shape.width as f64 * per_pixel + per_row) * shape.height as f64 * shape.depth as f64
}
