//! The rings of a tile: how many rows each holds, and which of them can share their memory.

use super::arena::Arena;
use super::reduce::STACK_ROWS;
use super::tile::Tile;
use super::view::View;
use crate::base::error::Result;
use crate::data::Border;
use crate::graph::Input;
use crate::graph::footprint::Footprint;
use crate::graph::unit::Unit;
use crate::kernel::Role;

/// How many rows and slices of a buffer are needed at once, if it is filled over this footprint.
fn lag(unit: &Unit, filled: Footprint, buffer: usize, rows_per_step: usize) -> [usize; 2] {
    let [rows, slices] = [(1, rows_per_step as isize), (2, 1)].map(|(axis, advance)| {
        let readers = unit.readers[buffer].iter().filter(|(_, input)| input.role.follows_position());
        let oldest_read = |step: isize| {
            let reads = readers.clone().map(|(reader, input)| {
                let next = unit.footprints[*reader].front(axis, step - advance) + 1;
                let reader = &unit.graph.stages[*reader];
                let center = (next * reader.stride()[axis] as isize).div_euclid(reader.upsample()[axis] as isize);
                center - reader.reach(input)[axis] as isize
            });
            reads.fold(filled.front(axis, step - advance) + 1, isize::min)
        };
        // The rounding of the scales repeats after this many steps.
        let divisors = readers.clone().map(|(reader, _)| unit.footprints[*reader].divisor[axis]);
        let period =
            divisors.fold(filled.divisor[axis], |period, own| if period % own == 0 { period } else { period * own });
        (0..period as isize).map(|step| filled.front(axis, step) + 1 - oldest_read(step)).fold(1, isize::max) as usize
    });
    [if outlasts_round(unit, buffer) { unit.domain.height } else { rows }, slices]
}

/// Whether a scan along y ends between a buffer's producer and one of its readers.
fn outlasts_round(unit: &Unit, buffer: usize) -> bool {
    let (Some(producer), Some(&(reader, _))) = (unit.graph.buffers[buffer].producer, unit.readers[buffer].last())
    else {
        return false;
    };
    unit.lines().any(|(scan, line)| line.axis == 1 && (producer..reader).contains(&scan))
}

/// Whether a stage's output is read only in the step that computes it, and has no border that is written just once.
fn is_transient(unit: &Unit, buffer: usize) -> bool {
    let Some(producer) = unit.graph.buffers[buffer].producer else { return false };
    let filled = unit.footprints[producer];
    let is_level = |&(reader, input): &(usize, Input)| {
        let (at, reader) = (unit.footprints[reader], &unit.graph.stages[reader]);
        let fronts = |at: Footprint| [1, 2].map(|axis| (at.scale[axis], at.divisor[axis], at.margin[axis]));
        fronts(at) == fronts(filled)
            && reader.reach(&input)[1..] == [0; 2]
            && (reader.stride()[1], reader.upsample()[1]) == (1, 1)
    };
    let readers = &unit.readers[buffer];
    !(readers.is_empty() || outlasts_round(unit, buffer) || matches!(unit.border(producer), Border::Constant(_)))
        && readers.iter().all(is_level)
}

/// For each buffer, an earlier one whose ring it takes over. A chain of maps then goes back and forth between two
/// rings, which stay in the cache.
pub fn predecessors(unit: &Unit) -> Vec<Option<usize>> {
    let buffers = &unit.graph.buffers;
    let kind = |buffer: usize| (buffers[buffer].ty, buffers[buffer].producer.map(|stage| unit.footprints[stage]));
    let mut predecessors = vec![None; buffers.len()];
    let mut latest: Vec<usize> = Vec::new();
    for buffer in (0..buffers.len()).filter(|&buffer| is_transient(unit, buffer)) {
        let is_free =
            |other: usize| unit.readers[other].iter().all(|&(reader, _)| Some(reader) < buffers[buffer].producer);
        let free = latest.iter().rposition(|&other| kind(other) == kind(buffer) && is_free(other));
        predecessors[buffer] = free.map(|place| latest.remove(place));
        latest.push(buffer);
    }
    predecessors
}

/// Whether no stage gains from planes, since each one that has channels does the same to all of them.
pub fn can_be_flat(unit: &Unit) -> bool {
    unit.graph.stages.iter().all(|stage| {
        let read = stage.reads().filter(|input| input.role.follows_position()).map(|input| input.buffer);
        let mut buffers = read.chain(stage.outputs.clone());
        stage.kernel.rows.flat.is_some() || !buffers.any(|buffer| unit.graph.buffers[buffer].ty.can_be_planar())
    })
}

/// The bytes that each column of a strip reads more than once.
pub fn working_bytes_per_column(unit: &Unit, rows_per_step: usize) -> usize {
    let predecessors = predecessors(unit);
    let ring = |buffer: usize, at: Footprint| match predecessors[buffer] {
        Some(_) => 0,
        None => unit.graph.buffers[buffer].ty.size() * lag(unit, at, buffer, rows_per_step)[0],
    };
    let scaled = |bytes: usize, at: Footprint| (bytes * at.scale[0]).div_ceil(at.divisor[0]);
    let written = unit.graph.stages.iter().zip(&unit.footprints).map(|(stage, &at)| {
        let planes = stage.kernel.planes.iter().enumerate().map(|(plane, ty)| match stage.kernel.reduction {
            Some(_) if stage.is_keyed() => ty.size(),
            Some(_) => ty.size() * STACK_ROWS,
            None if stage.reduces() || plane >= stage.outputs.len() => 2 * ty.size(),
            None => ring(stage.outputs.start + plane, at),
        });
        scaled(planes.sum(), at)
    });
    let read = unit.sources().filter_map(|(buffer, source)| {
        let windows = unit.readers[buffer].iter().filter(|(_, input)| input.role == Role::Window);
        let footprints =
            windows.map(|(reader, input)| unit.footprints[*reader].through(&unit.graph.stages[*reader], input));
        footprints.map(|at| scaled(source.ty.size() * (2 * at.margin[1] + rows_per_step), at)).max()
    });
    written.chain(read).sum()
}

impl Tile<'_> {
    /// Where readers in the unit find each buffer.
    pub fn allocate_views(&self, arena: &mut Arena) -> Result<Vec<Option<View>>> {
        let mut views = Vec::with_capacity(self.job.predecessors.len());
        for (buffer, predecessor) in self.job.predecessors.iter().enumerate() {
            views.push(match *predecessor {
                Some(earlier) => views[earlier],
                None => self.view(buffer, arena)?,
            });
        }
        Ok(views)
    }

    fn view(&self, index: usize, arena: &mut Arena) -> Result<Option<View>> {
        let buffer = &self.unit.graph.buffers[index];
        let (footprint, border) = match (buffer.producer, self.job.staged[index]) {
            (Some(stage), _) if self.unit.graph.stages[stage].reduces() => return Ok(None),
            (Some(stage), _) if !self.is_direct(stage, index) => (self.unit.footprints[stage], self.unit.border(stage)),
            (_, Some(staged)) => staged,
            _ => return Ok(Some(self.image(index))),
        };
        let columns = self.reach(footprint, 0);
        let [rows, slices] = lag(self.unit, footprint, index, self.rows_per_step);
        // A slice that is read later than it is computed is held whole.
        let rows = if slices > 1 { self.clipped(footprint, buffer.shape, 1).len() } else { rows };
        let ring = if self.unit.readers[index].is_empty() || self.job.is_flat { View::ring } else { View::planar_ring };
        let ring = ring(arena, buffer.ty, &columns, rows, slices)?;
        if let Border::Constant(_) = border {
            // SAFETY: the ring was made for these columns.
            unsafe { ring.pad_with_constant(buffer.ty, &columns, buffer.shape.width, border) };
        }
        Ok(Some(ring))
    }
}
