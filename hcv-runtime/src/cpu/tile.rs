//! Runs one tile of a unit.
//!
//! All stages move down the tile together, each ahead of its readers by its margin, so a ring of a few rows holds all
//! that is still needed.

use super::pass::{Hint, Stop};
use super::run::{Job, Memory, Scratch};
use super::view::View;
use crate::data::Shape;
use crate::data::host::HostBuffer;
use crate::graph::footprint::Footprint;
use crate::graph::unit::Unit;
use std::ops::Range;

/// Whether the unit has a reversed scan along this axis.
pub fn is_reversed_along(unit: &Unit, axis: usize) -> bool {
    unit.lines().any(|(_, line)| line.axis == axis && line.is_reversed)
}

/// The runs of stages that each go over all of a tile's rows before the next starts. A scan along y ends one.
pub fn rounds(unit: &Unit) -> Vec<Range<usize>> {
    let scans = unit.lines().filter(|(_, line)| line.axis == 1).map(|(stage, _)| stage + 1);
    let mut ends = Vec::from_iter(scans.chain([unit.graph.stages.len()]));
    ends.dedup();
    ends.into_iter().scan(0, |start, end| Some(std::mem::replace(start, end)..end)).collect()
}

/// The rows that a tile advances by at a time, so that each stage has a whole stack to compute.
pub fn rows_per_step(unit: &Unit, stacking: bool) -> usize {
    let stages = unit.graph.stages.iter().zip(&unit.footprints).filter(|_| stacking && !is_reversed_along(unit, 1));
    let heights = stages.filter_map(|(stage, at)| Some((stage.kernel.rows.large?.last()?.rows, at.divisor[1])));
    heights.filter(|&(rows, _)| rows > 1).map(|(rows, divisor)| rows * divisor).max().unwrap_or(1)
}

pub struct Tile<'a> {
    pub job: &'a Job,
    pub unit: &'a Unit,
    pub memory: &'a Memory<'a>,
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
    tile.views = tile.allocate_views(&mut scratch.rings)?;
    tile.carried = tile.carried(&mut scratch.rings)?;
    let [slices, rows] = [2, 1].map(|axis| tile.steps(axis));
    let is_back_to_front = is_reversed_along(unit, 2);
    for z_step in slices.clone().map(|step| if is_back_to_front { slices.end - 1 - step } else { step }) {
        job.rounds.iter().try_for_each(|stages| tile.run_round(stages.clone(), z_step, &rows, scratch))?;
    }
    Ok(())
}

impl Tile<'_> {
    fn run_round(
        &mut self,
        stages: Range<usize>,
        z_step: isize,
        steps: &Range<isize>,
        scratch: &mut Scratch,
    ) -> Result<(), Stop> {
        let is_bottom_up = self.unit.graph.stages[stages.end - 1].is_reversed_along(1);
        scratch.lists.reset();
        let mut passes = Vec::with_capacity(stages.len());
        for stage in stages {
            let z = self.unit.footprints[stage].front(2, z_step);
            if z >= 0 && self.inside(stage, 2).contains(&(z as usize)) {
                passes.push(self.bind(stage, z as usize, is_bottom_up, scratch)?);
            }
        }
        let mut stagings = self.bind_stagings(z_step, &mut scratch.lists)?;
        self.spread_hints(&mut passes);
        for first in steps.clone().step_by(self.rows_per_step) {
            let step = if is_bottom_up { steps.end - 1 - first } else { first + self.rows_per_step as isize - 1 };
            passes.iter_mut().filter(|_| is_bottom_up).for_each(|pass| pass.go_back_to(step as usize));
            self.job.workers.help_urgent_job();
            // SAFETY: all are bound, producers come first, and every earlier step has run.
            unsafe {
                stagings.iter_mut().for_each(|staging| staging.step(step));
                passes.iter_mut().try_for_each(|pass| pass.step(step))?;
            }
        }
        Ok(())
    }

    /// The tile's own coordinates, after enough earlier steps for the margins to be filled.
    fn steps(&self, axis: usize) -> Range<isize> {
        let footprints = self.unit.footprints.iter().chain(self.job.staged.iter().flatten().map(|(at, _)| at));
        let lead = footprints
            .map(|at| ((2 * at.margin[axis] + 1) * at.divisor[axis]).div_ceil(at.scale[axis]) - 1)
            .max()
            .unwrap_or(0);
        self.bounds[axis].start as isize - lead as isize..self.bounds[axis].end as isize
    }

    /// A footprint's coordinates on one axis, which may reach outside the image.
    pub fn reach(&self, footprint: Footprint, axis: usize) -> Range<isize> {
        footprint.reach(axis, &self.bounds[axis])
    }

    /// The coordinates at which a stage is computed.
    pub fn inside(&self, stage: usize, axis: usize) -> Range<usize> {
        self.clipped(self.unit.footprints[stage], self.unit.graph.stages[stage].domain, axis)
    }

    /// A footprint's coordinates that are inside an image.
    pub fn clipped(&self, footprint: Footprint, image: Shape, axis: usize) -> Range<usize> {
        let reach = self.reach(footprint, axis);
        reach.start.max(0) as usize..image.axes()[axis].min(reach.end as usize)
    }

    /// Whether stages find a buffer's rows in its image, where no border extends them.
    pub fn reads_image(&self, buffer: usize) -> bool {
        self.unit.is_source(buffer) && self.job.staged[buffer].is_none()
    }

    pub fn pixels(&self, buffer: usize) -> &HostBuffer {
        self.memory.buffers[buffer].expect("sources and kept buffers have memory")
    }

    pub fn address(&self, buffer: usize) -> *mut u8 {
        self.pixels(buffer).as_ptr()
    }

    pub fn image(&self, buffer: usize) -> View {
        View::image(self.pixels(buffer), &self.unit.graph.buffers[buffer])
    }

    /// An output that nothing in the unit needs a copy of is written straight to its image.
    pub fn is_direct(&self, stage: usize, buffer: usize) -> bool {
        let is_last = self.unit.readers[buffer].is_empty() && self.unit.footprints[stage] == Footprint::TILE;
        self.unit.graph.buffers[buffer].kept && is_last && !self.job.knobs.streaming
    }
}
