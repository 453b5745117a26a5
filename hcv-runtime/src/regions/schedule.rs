//! Decides whether work goes by regions, and gives each of its passes its tiles.

use super::passes::{Pass, Purpose, State};
use super::tiling::{Limits, Tiling};
use crate::base::error::Result;
use crate::data::Shape;
use crate::graph::Work;

/// Each pass is planned by a walk through all stages, so work that could run whole does if it has more passes.
const MOST_OPTIONAL_PASSES: usize = 32;

impl Limits {
    /// The bytes of the largest image that work on a source stores only for its own sake.
    pub fn largest_stored(self) -> usize {
        if self.tile.is_some() { 0 } else { self.memory / 8 }
    }

    /// Whether the work has a source, and an image that is larger than that.
    pub fn needs_tiles(self, work: &Work) -> bool {
        let mut buffers = work.graph.buffers.iter().zip(&work.sources);
        work.is_supplied() && buffers.any(|(own, known)| known.is_none() && own.bytes() > self.largest_stored())
    }

    pub(super) fn start(self, work: &Work, streamed: Option<usize>) -> State<'_> {
        State::new(
            work,
            streamed,
            if work.is_supplied() || streamed.is_some() { self.largest_stored() } else { usize::MAX },
        )
    }

    /// None if the work is better run whole.
    pub(super) fn first_pass(self, work: &Work) -> Result<Option<(Pass, Tiling)>> {
        let is_needed = self.needs_tiles(work) || (work.has_crops && work.is_supplied());
        // An image that is on a GPU would have to come to the host to be cut.
        let may_repay = work.has_crops
            && work.asked_for.len() <= MOST_OPTIONAL_PASSES
            && work.sources.iter().flatten().all(|source| source.is_on_host());
        if !is_needed && !may_repay {
            return Ok(None);
        }
        let mut state = self.start(work, None);
        if is_needed {
            return self.next_pass(&mut state, Shape::POINT);
        }
        // A crop repays its planning if it spares half of the positions.
        let mut spare = work.graph.stages.iter().map(|stage| stage.domain.pixels() as f64).sum::<f64>() / 2.0;
        let mut first = None;
        for _ in 0..=MOST_OPTIONAL_PASSES {
            let Some((pass, tiling)) = self.next_pass(&mut state, Shape::POINT)? else { return Ok(first) };
            let frames = tiling.only.iter().flat_map(|layout| pass.stages.iter().map(|&own| layout.placed(own).frame));
            spare -= frames.map(|frame| frame.shape().pixels() as f64).sum::<f64>();
            if spare < 0.0 {
                break;
            }
            state.pretend(&pass)?;
            first.get_or_insert((pass, tiling));
        }
        Ok(None)
    }

    /// The tiles of a result that is streamed are made of cells of `grid`.
    pub(super) fn next_pass(self, state: &mut State, grid: Shape) -> Result<Option<(Pass, Tiling)>> {
        let Some(pass) = state.next_pass()? else { return Ok(None) };
        let output = pass.outputs[0];
        if output.purpose != Purpose::Streamed {
            return Ok(Some(self.stored(state, pass)));
        }
        let tiling = Tiling::choose(state, &pass, grid, self);
        // One cell of a thumbnail may need much of a slide. Without the grid its tiles can be smaller.
        let is_small = state.graph().buffers[output.buffer].bytes() <= self.for_blocks();
        if is_small && tiling.usage.bytes > self.for_tiles() / 4 && state.known[output.buffer].is_none() {
            state.wanted.push(output.buffer);
            return self.next_pass(state, grid);
        }
        Ok(Some((pass, tiling)))
    }

    /// Shows each pass as far as it can be foreseen, with the state that it starts from.
    pub(super) fn forecast(
        self,
        mut state: State,
        grid: Shape,
        mut visit: impl FnMut(&State, &Pass, &Tiling) -> Result<()>,
    ) -> Result<()> {
        while let Some((pass, tiling)) = self.next_pass(&mut state, grid)? {
            visit(&state, &pass, &tiling)?;
            state.pretend(&pass)?;
        }
        Ok(())
    }

    /// The pass with its tiles, or one tile with the other images that are ready too, if that costs less.
    fn stored(self, state: &State, pass: Pass) -> (Pass, Tiling) {
        let is_tiled = state.work.is_supplied() || state.streamed.is_some();
        let tiles_of = |pass: &Pass| match is_tiled {
            true => Tiling::choose(state, pass, Shape::POINT, self),
            false => Tiling::whole(state, pass, self),
        };
        let tiling = tiles_of(&pass);
        let Some(joined) = state.joined(&pass).filter(|_| self.tile.is_none()) else { return (pass, tiling) };
        let whole = Tiling::whole(state, &joined, self);
        let apart = || tiling.cost() + state.others_alone(&pass).map(|own| tiles_of(&own).cost()).sum::<f64>();
        let fits = !is_tiled || whole.usage.bytes <= self.for_tiles();
        if fits && whole.cost() <= apart() { (joined, whole) } else { (pass, tiling) }
    }
}
