//! Evaluation by region: a crop computes only what it needs, and a graph over a source runs tile by tile.
//!
//! `passes` divides the work, `tiling` cuts a pass into tiles, and `layout` finds what each tile needs of each stage.
//! `tile` makes an ordinary graph of that, and `sweep` runs those.

mod copy;
mod exact;
mod explain;
mod layout;
mod passes;
mod schedule;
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
use passes::Purpose;
use span::Area;
use supply::Supply;
use sweep::Sweep;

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

impl Machine<'_> {
    /// Gives the buffers that were asked for, and perhaps other kept ones. None if the work should run as it is.
    pub fn evaluate(&self, work: &Work) -> Result<Option<Buffers>> {
        if let mut next @ Some(_) = self.limits.first_pass(work)? {
            let (mut state, mut supply) = (self.limits.start(work, None), Supply::new(work));
            while let Some((pass, tiling)) = next {
                let results = Sweep::new(self, &state, &pass, &tiling, &mut supply)?.store()?;
                state.finish(&pass, results);
                next = self.limits.next_pass(&mut state, Shape::POINT)?;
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

    /// Hands out the one result that was asked for, in tiles that are made of cells of `grid`. Gives what else is kept.
    pub fn stream<R: Send, E: From<Error> + Send>(
        &self,
        work: &Work,
        grid: Shape,
        convert: impl Fn(&Region, Rows) -> std::result::Result<R, E> + Sync,
        mut consume: impl FnMut(R) -> std::result::Result<(), E>,
    ) -> std::result::Result<Buffers, E> {
        let (mut state, mut supply) = (self.limits.start(work, Some(work.asked_for[0])), Supply::new(work));
        while let Some((pass, tiling)) = self.limits.next_pass(&mut state, grid)? {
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
        Ok(state.known)
    }

    /// None if the work would run as it is.
    pub fn explain(&self, work: &Work, explain: &dyn Fn(&Work, Demand) -> Plan) -> Result<Option<Plan>> {
        if self.limits.first_pass(work)?.is_none() {
            return Ok(work.with_sources(|_| Ok(Storage::stand_in()))?.map(|work| explain(&work, Demand::Whole)));
        }
        let mut units = Vec::new();
        self.limits.forecast(self.limits.start(work, None), Shape::POINT, |state, pass, tiling| {
            explain::pass(self, state, pass, tiling, explain).map(|own| units.extend(own))
        })?;
        Ok(Some(Plan { units }))
    }

    /// What the tiles will report as their progress, all together. With a `grid`, the work is streamed.
    pub fn expected_progress(&self, work: &Work, grid: Option<Shape>) -> Result<f64> {
        if grid.is_none() && self.limits.first_pass(work)?.is_none() {
            return Ok(0.0);
        }
        let (state, mut total) = (self.limits.start(work, grid.map(|_| work.asked_for[0])), 0.0);
        self.limits.forecast(state, grid.unwrap_or(Shape::POINT), |_, _, tiling| {
            total += tiling.cost();
            Ok(())
        })?;
        Ok(total)
    }
}
