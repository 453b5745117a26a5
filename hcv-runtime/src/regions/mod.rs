//! Evaluation by region: a crop computes only what it needs, and a graph over a source runs tile by tile.
//!
//! `passes` divides the work, `tiling` cuts a pass into tiles, and `layout` finds what each tile needs of each stage.
//! `tile` makes an ordinary graph of that, and `sweep` runs those.

mod copy;
mod exact;
mod explain;
mod layout;
mod passes;
mod span;
mod supply;
mod sweep;
mod tile;
mod tiling;
mod total;

pub(crate) use tiling::Limits;

use crate::base::error::{Error, Result};
use crate::data::Shape;
use crate::data::storage::{Buffers, Storage};
use crate::graph::{Buffer, Region, Work};
use crate::plan::{Plan, Planner, locate_fault};
use copy::Pixels;
use passes::{Pass, Purpose, State};
use span::Area;
use supply::Supply;
use sweep::Sweep;
use tiling::Tiling;

/// An image from no source is still not stored if it has this many bytes, and this many times those of any input.
const VAST_BYTES: usize = 1 << 30;
const VAST_FACTOR: usize = 16;

/// What runs the tiles.
pub(crate) struct Machine<'a> {
    pub cpu: &'a Planner,
    /// Gives every buffer that is kept, or None if a stage faulted.
    pub run: &'a (dyn Fn(&Work, Demand) -> Result<Option<Buffers>> + Sync),
    pub limits: Limits,
    /// The tiles that may be in flight at once.
    pub most_tiles: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Demand {
    /// The results stay as they are.
    Whole,
    /// The results go to the host, and other tiles may be running, so the time says nothing.
    Tile,
}

/// The first pixel of a computed tile, and the bytes from one of its rows to the next and from one slice to the next.
pub(crate) type Rows = (*mut u8, [usize; 2]);

impl Limits {
    /// The bytes of the largest intermediate image that is stored whole, beside computed images of up to this size.
    pub fn largest_stored(self, has_sources: bool, largest_computed: usize) -> usize {
        match (has_sources, self.tile) {
            (true, Some(_)) => 0,
            (true, None) => self.memory / 8,
            (false, _) => VAST_BYTES.max(largest_computed.saturating_mul(VAST_FACTOR)),
        }
    }

    /// Whether some image of the work is too large to be stored only for the work's own sake.
    pub fn needs_tiles(self, work: &Work) -> bool {
        let buffers = || work.graph.buffers.iter().enumerate();
        let computed = buffers().filter(|(index, _)| work.sources[*index].is_some()).map(|(_, own)| own.bytes());
        let has_sources = !work.suppliers.is_empty();
        let largest = self.largest_stored(has_sources, computed.max().unwrap_or(0));
        let is_transient =
            |index: usize| work.sources[index].is_none() && (has_sources || !work.asked_for.contains(&index));
        buffers().any(|(index, own)| own.bytes() > largest && is_transient(index))
    }
}

/// The passes of some work as far as they can be foreseen, with the state that each starts from.
type Forecast<'a> = Vec<(State<'a>, Pass, Tiling)>;

impl Machine<'_> {
    /// Gives the buffers that were asked for, and perhaps other kept ones. None if the work should run as it is.
    pub fn evaluate(&self, work: &Work) -> Result<Option<Buffers>> {
        if let Some((mut state, pass, tiling)) = self.first_pass(work)? {
            let mut supply = Supply::new(work);
            let mut next = Some((pass, tiling));
            while let Some((pass, tiling)) = next {
                let results = Sweep::new(self, &state, &pass, &tiling, &mut supply)?.store()?;
                state.finish(&pass, results);
                next = self.next(&mut state, Shape::POINT)?;
            }
            return Ok(Some(state.known));
        }
        let Some(read) = self.with_sources_read(work)? else { return Ok(None) };
        let mut buffers = (self.run)(&read, Demand::Whole)?
            .ok_or_else(|| locate_fault(self.cpu, &read).map_or_else(|error| error, |(_, fault)| fault))?;
        buffers.resize(read.sources.len(), None);
        work.suppliers
            .keys()
            .filter(|buffer| work.asked_for.contains(buffer))
            .for_each(|&own| buffers[own] = read.sources[own].clone());
        Ok(Some(buffers))
    }

    /// The same work with its sources read whole. None if it has none.
    pub fn with_sources_read(&self, work: &Work) -> Result<Option<Work>> {
        let (supply, threads) = (Supply::new(work), self.cpu.backend.description().cores);
        work.with_sources(|buffer| {
            supply.part(&work.sources, buffer, Area::all(work.graph.buffers[buffer].shape), threads)
        })
    }

    /// Hands out the one result that was asked for, in tiles that are made of cells of `grid`.
    pub fn stream<R: Send, E: From<Error> + Send>(
        &self,
        work: &Work,
        grid: Shape,
        convert: impl Fn(&Region, Rows) -> std::result::Result<R, E> + Sync,
        mut consume: impl FnMut(R) -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        let (mut state, mut supply) = (State::new(work, Some(work.asked_for[0])), Supply::new(work));
        while let Some((pass, tiling)) = self.next(&mut state, grid)? {
            let sweep = Sweep::new(self, &state, &pass, &tiling, &mut supply)?;
            let Buffer { ty, .. } = work.graph.buffers[pass.outputs[0].buffer];
            let hand_out = |region: &Region, computed: Vec<sweep::Computed>| {
                convert(
                    region,
                    Pixels { buffer: computed[0].results[0].host()?, area: computed[0].area }.locate(region, ty),
                )
            };
            let results = match pass.outputs[0].purpose {
                Purpose::Streamed => sweep.each_tile(hand_out, &mut consume).map(|()| Vec::new())?,
                _ => sweep.store()?,
            };
            state.finish(&pass, results);
        }
        Ok(())
    }

    /// None if the work would run as it is.
    pub fn explain(&self, work: &Work, explain: &dyn Fn(&Work) -> Plan) -> Result<Option<Plan>> {
        if self.first_pass(work)?.is_none() {
            return Ok(work.with_sources(|_| Ok(Storage::stand_in()))?.map(|work| explain(&work)));
        }
        let passes = self.forecast(State::new(work, None), Shape::POINT)?;
        let units = passes.iter().map(|(state, pass, tiling)| explain::pass(self, state, pass, tiling, explain));
        Ok(Some(Plan { units: units.collect::<Result<Vec<_>>>()?.concat() }))
    }

    /// What the tiles will report as their progress, all together. With a `grid`, the work is streamed.
    pub fn expected_progress(&self, work: &Work, grid: Option<Shape>) -> Result<f64> {
        if grid.is_none() && self.first_pass(work)?.is_none() {
            return Ok(0.0);
        }
        let passes = self.forecast(State::new(work, grid.map(|_| work.asked_for[0])), grid.unwrap_or(Shape::POINT))?;
        Ok(passes.iter().map(|(.., tiling)| tiling.cost()).sum())
    }

    /// None if the work is better run whole.
    fn first_pass<'a>(&self, work: &'a Work) -> Result<Option<(State<'a>, Pass, Tiling)>> {
        let is_needed = self.limits.needs_tiles(work) || (work.has_crops && !work.suppliers.is_empty());
        // An image that is on a GPU would have to come to the host to be cut.
        if !is_needed && !(work.has_crops && work.sources.iter().flatten().all(|source| source.is_on_host())) {
            return Ok(None);
        }
        let mut state = State::new(work, None);
        if is_needed {
            return Ok(self.next(&mut state, Shape::POINT)?.map(|(pass, tiling)| (state, pass, tiling)));
        }
        let passes = self.forecast(state, Shape::POINT)?;
        let positions = |(_, pass, tiling): &(State, Pass, Tiling)| {
            let frames =
                tiling.only.iter().flat_map(|layout| pass.stages.iter().map(|&stage| layout.placed(stage).frame));
            frames.map(|frame| frame.shape().pixels() as f64).sum::<f64>()
        };
        let whole = work.graph.stages.iter().map(|stage| stage.domain.pixels() as f64).sum::<f64>();
        let repays = 2.0 * passes.iter().map(positions).sum::<f64>() <= whole;
        Ok(passes.into_iter().next().filter(|_| repays))
    }

    fn next(&self, state: &mut State, grid: Shape) -> Result<Option<(Pass, Tiling)>> {
        let Some(pass) = state.next_pass()? else { return Ok(None) };
        let (output, limits) = (pass.outputs[0], self.limits);
        if output.purpose != Purpose::Streamed {
            let is_tiled =
                !state.work.suppliers.is_empty() || limits.needs_tiles(state.work) || state.streamed.is_some();
            let tile = |pass: &Pass| match is_tiled {
                true => Tiling::choose(state, pass, Shape::POINT, limits),
                false => Tiling::whole(state, pass, limits),
            };
            let tiling = tile(&pass);
            if let Some((joined, others)) = state.joined(&pass).filter(|_| limits.tile.is_none())
                && let whole = Tiling::whole(state, &joined, limits)
                && (!is_tiled || whole.usage.bytes <= limits.for_tiles())
                && others
                    .iter()
                    .try_fold(tiling.cost(), |cost, own| {
                        Some(cost + tile(own).cost()).filter(|&cost| cost < whole.cost())
                    })
                    .is_none()
            {
                return Ok(Some((joined, whole)));
            }
            return Ok(Some((pass, tiling)));
        }
        let tiling = Tiling::choose(state, &pass, grid, limits);
        // One cell of a thumbnail may need much of a slide. Without the grid its tiles can be smaller.
        let is_small = state.graph().buffers[output.buffer].bytes() <= limits.for_blocks();
        if is_small && tiling.usage.bytes > limits.for_tiles() / 4 && state.known[output.buffer].is_none() {
            state.wanted.push(output.buffer);
            return self.next(state, grid);
        }
        Ok(Some((pass, tiling)))
    }

    fn forecast<'a>(&self, mut state: State<'a>, grid: Shape) -> Result<Forecast<'a>> {
        let mut passes = Vec::new();
        while let Some((pass, tiling)) = self.next(&mut state, grid)? {
            let start = state.clone();
            state.pretend(&pass)?;
            passes.push((start, pass, tiling));
        }
        Ok(passes)
    }
}
