//! Runs one tile of a unit.
//!
//! All stages move down the tile together, each ahead of its readers by its margin, so a ring of a few rows holds all
//! that is still needed.

use super::arena::Arena;
use super::pass::{Hint, Stop};
use super::reduce::STACK_ROWS;
use super::run::{Job, Memory, Scratch};
use super::view::View;
use crate::base::error::Error;
use crate::data::Border;
use crate::graph::Stage;
use crate::graph::footprint::Footprint;
use crate::graph::unit::Unit;
use crate::kernel::Role;
use std::ops::Range;

/// Whether the unit is a reversed scan along this axis.
pub fn is_reversed_along(unit: &Unit, axis: usize) -> bool {
    unit.line().is_some_and(|line| line.axis == axis && line.is_reversed)
}

/// The rows that a tile advances by at a time.
pub fn rows_per_step(unit: &Unit, stacking: bool) -> usize {
    let stacking = stacking && !is_reversed_along(unit, 1);
    unit.graph.stages.iter().filter(|_| stacking).filter_map(|stage| Some(stage.kernel.stacked?.1)).max().unwrap_or(1)
}

/// How many rows and slices of a stage's output are needed at once.
fn lag(unit: &Unit, stage: usize, buffer: usize, rows_per_step: usize) -> [usize; 2] {
    let ahead = unit.footprints[stage].margin;
    [1, 2].map(|axis| {
        let needs = unit.readers[buffer].iter().map(|(reader, input)| {
            let Footprint { scale, margin, .. } = unit.footprints[*reader];
            let reader = &unit.graph.stages[*reader];
            let stride = reader.stride()[axis];
            ahead[axis] + (scale[axis] - 1) * stride + reader.reach(input)[axis] + 1 - margin[axis] * stride
        });
        needs.max().unwrap_or(1) + if axis == 1 { (rows_per_step - 1) * unit.footprints[stage].scale[1] } else { 0 }
    })
}

/// The bytes that each column of a strip reads more than once.
pub fn working_bytes_per_column(unit: &Unit) -> usize {
    let bytes = |(index, stage): (usize, &Stage)| {
        let windows = stage.reads().filter(|input| input.role == Role::Window && unit.is_source(input.buffer));
        let read: usize =
            windows.map(|input| unit.graph.buffers[input.buffer].ty.size() * (2 * stage.radius[1] + 1)).sum();
        let written = stage.kernel.planes.iter().enumerate().map(|(plane, ty)| match stage.kernel.reduction {
            Some(_) if stage.is_keyed() => ty.size(),
            Some(_) => ty.size() * STACK_ROWS,
            None if stage.kernel.line.is_some() => 2 * ty.size(),
            None => ty.size() * lag(unit, index, stage.outputs.start + plane, 1)[0],
        });
        (read + written.sum::<usize>()) * unit.footprints[index].scale[0]
    };
    unit.graph.stages.iter().enumerate().map(bytes).sum()
}

pub struct Tile<'a> {
    pub job: &'a Job,
    pub unit: &'a Unit,
    memory: &'a Memory<'a>,
    pub bounds: [Range<usize>; 3],
    pub rows_per_step: usize,
    /// For each buffer: where readers in the unit find it.
    pub views: Vec<Option<View>>,
    /// For a scan or a reduction along an axis.
    pub carried: Option<View>,
    /// The rows of images that the current slice goes through, until they are spread over its calls.
    pub hints: Vec<Hint>,
}

pub fn run(job: &Job, memory: &Memory, bounds: [Range<usize>; 3], scratch: &mut Scratch) -> Result<(), Stop> {
    let unit = &*job.unit;
    let rows_per_step = rows_per_step(&job.unit, job.knobs.stacking);
    let mut tile =
        Tile { job, unit, memory, bounds, rows_per_step, views: Vec::new(), carried: None, hints: Vec::new() };
    scratch.rings.reset();
    tile.views =
        (0..unit.graph.buffers.len()).map(|buffer| tile.view(buffer, &mut scratch.rings)).collect::<Result<_, _>>()?;
    tile.carried = tile.carried(&mut scratch.rings)?;
    let [slices, rows] = [2, 1].map(|axis| tile.steps(axis));
    let [is_back_to_front, is_bottom_up] = [2, 1].map(|axis| is_reversed_along(unit, axis));
    for z_step in slices.clone().map(|step| if is_back_to_front { slices.end - 1 - step } else { step }) {
        scratch.lists.reset();
        let mut passes = Vec::with_capacity(unit.footprints.len());
        for (stage, footprint) in unit.footprints.iter().enumerate() {
            let z = z_step + footprint.margin[2] as isize;
            if z >= 0 && tile.inside(stage, 2).contains(&(z as usize)) {
                passes.push(tile.bind(stage, z as usize, scratch)?);
            }
        }
        tile.spread_hints(&mut passes);
        for first in rows.clone().step_by(rows_per_step) {
            let step = if is_bottom_up { rows.end - 1 - first } else { first + rows_per_step as isize - 1 };
            passes.iter_mut().filter(|_| is_bottom_up).for_each(|pass| pass.go_back_to(step as usize));
            job.workers.help_urgent_job();
            // SAFETY: the passes are bound, producers come first, and every earlier step has run.
            passes.iter_mut().try_for_each(|pass| unsafe { pass.step(step) })?;
        }
    }
    Ok(())
}

impl Tile<'_> {
    /// The tile's own coordinates, after enough earlier steps for the margins to be filled.
    fn steps(&self, axis: usize) -> Range<isize> {
        let lead =
            self.unit.footprints.iter().map(|at| (2 * at.margin[axis]).div_ceil(at.scale[axis])).max().unwrap_or(0);
        self.bounds[axis].start as isize - lead as isize..self.bounds[axis].end as isize
    }

    /// A footprint's coordinates on one axis, which may reach outside the image.
    pub fn reach(&self, footprint: Footprint, axis: usize) -> Range<isize> {
        footprint.reach(axis, &self.bounds[axis])
    }

    /// The coordinates at which a stage is computed.
    pub fn inside(&self, stage: usize, axis: usize) -> Range<usize> {
        let reach = self.reach(self.unit.footprints[stage], axis);
        reach.start.max(0) as usize..self.unit.graph.stages[stage].domain.axes()[axis].min(reach.end as usize)
    }

    pub fn address(&self, buffer: usize) -> *mut u8 {
        self.memory.0[buffer].expect("sources and kept buffers have memory").as_ptr()
    }

    pub fn image(&self, buffer: usize) -> View {
        View::image(self.address(buffer), &self.unit.graph.buffers[buffer])
    }

    /// An output that nothing in the unit needs a copy of is written straight to its image.
    pub fn is_direct(&self, stage: usize, buffer: usize) -> bool {
        let is_last = self.unit.readers[buffer].is_empty() && self.unit.footprints[stage] == Footprint::TILE;
        self.unit.graph.buffers[buffer].kept && is_last && !self.job.knobs.streaming
    }

    fn view(&self, index: usize, arena: &mut Arena) -> Result<Option<View>, Error> {
        let buffer = &self.unit.graph.buffers[index];
        let stage = match buffer.producer {
            Some(stage) if self.unit.graph.stages[stage].reduces() => return Ok(None),
            Some(stage) if !self.is_direct(stage, index) => stage,
            _ => return Ok(Some(self.image(index))),
        };
        let columns = self.reach(self.unit.footprints[stage], 0);
        let [rows, slices] = lag(self.unit, stage, index, self.rows_per_step);
        // A slice that is read later than it is computed is held whole.
        let rows = if slices > 1 { self.inside(stage, 1).len() } else { rows };
        let ring = View::ring(arena, buffer.ty, &columns, rows, slices)?;
        if let border @ Border::Constant(_) = self.unit.border(stage) {
            // SAFETY: the ring was made for these columns.
            unsafe { ring.pad_with_constant(buffer.ty, &columns, buffer.shape.width, border) };
        }
        Ok(Some(ring))
    }
}
