//! Which work-group takes which positions.

use super::settings::{Memory, Settings};
use super::source::{Sink, other_axes};
use crate::graph::Region;
use crate::graph::footprint::Footprint;
use crate::graph::unit::Unit;
use crate::kernel::Line;
use std::ops::Range;

/// `Divisor` in the generated code.
#[derive(Clone, Copy)]
#[repr(C)]
struct Divisor {
    value: u32,
    multiplier: u32,
    shift: u32,
}

impl Divisor {
    fn new(value: usize) -> Divisor {
        let (value, shift) = (value.max(1), value.next_power_of_two().ilog2());
        // The top bit of the reciprocal is left out, and stands for the addition in `divide`.
        Divisor { value: value as u32, multiplier: ((1 << (32 + shift)) / value + 1) as u32, shift }
    }
}

/// `Grid` in the generated code.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Grid {
    frame_positions: u64,
    low: [i32; 3],
    high: [i32; 3],
    inner_low: [i32; 3],
    inner_high: [i32; 3],
    groups_across: Divisor,
    groups_down: Divisor,
    frame_groups: u32,
    pub groups: u32,
    across_shift: u32,
    pub first_partial: u32,
    /// Groups go along x, z and then y.
    is_z_first: u32,
    /// Of this launch, and the work-groups of all launches together. Fewer than `groups` take several each.
    pub first_group: u32,
    pub launched: u32,
    /// Mesa counts no trailing padding in an argument's size, so there must be none.
    spare: u32,
}

/// Each pixel or window read, with the buffer and its footprint.
pub fn reads(unit: &Unit) -> impl Iterator<Item = (&crate::graph::Input, Footprint)> {
    unit.graph.stages.iter().zip(&unit.footprints).flat_map(|(stage, footprint)| {
        let inputs = stage.reads().filter(|input| input.role.follows_position());
        inputs.map(move |input| (input, footprint.through(stage, input)))
    })
}

/// The positions of a region from which nothing outside an image is read.
fn interior(unit: &Unit, region: &Region) -> Region {
    let mut inner = region.clone();
    for (input, Footprint { scale, divisor, margin }) in reads(unit) {
        for (axis, size) in unit.graph.buffers[input.buffer].shape.axes().into_iter().enumerate() {
            inner[axis].start = inner[axis].start.max((margin[axis] * divisor[axis]).div_ceil(scale[axis]));
            inner[axis].end =
                inner[axis].end.min((size.saturating_sub(margin[axis]) * divisor[axis]).div_ceil(scale[axis]));
        }
    }
    inner
}

/// What the coordinates of a register tile's first position are multiples of.
///
/// Along x that aligns its accesses, and under upsampling it starts the tile on an input pixel. An even row lets the
/// driver decide a choice on `p.y & 1`.
pub fn tile_alignment(unit: &Unit, tile: [usize; 3]) -> [usize; 3] {
    let has_position = unit.graph.stages.iter().any(|stage| stage.inputs.contains(&None));
    if unit.upsamples() { tile } else { [tile[0], if has_position && tile[1].is_multiple_of(2) { 2 } else { 1 }, 1] }
}

/// Whether the slices that tiles share would leave the cache before the next layer of tiles.
fn rereads_large_slices(unit: &Unit) -> bool {
    let is_large =
        |buffer: &crate::graph::Buffer| buffer.shape.width * buffer.shape.height * buffer.ty.size() >= 4 << 20;
    reads(unit).any(|(input, at)| at.margin[2] > 0 && is_large(&unit.graph.buffers[input.buffer]))
}

impl Grid {
    /// None if there are more groups than a launch can number.
    pub fn new(unit: &Unit, settings: &Settings, region: &Region) -> Option<Grid> {
        if let Some(line) = unit.line() {
            return Grid::of_lines(line, settings, region);
        }
        let sink = Sink::of(unit, settings);
        let tile = settings.tile;
        let has_frame = settings.memory != Memory::Local && sink != Sink::Ordered;
        let mut inner = interior(unit, region);
        if has_frame {
            for (range, step) in inner.iter_mut().zip(tile_alignment(unit, tile)) {
                *range = range.start.next_multiple_of(step)..range.end / step * step;
            }
            // Tiles that step back to fit would count some items twice.
            for axis in (1..3).filter(|_| sink != Sink::Images) {
                inner[axis].end -= inner[axis].len() % tile[axis];
            }
            if settings.memory == Memory::Global || (0..3).any(|axis| inner[axis].len() < tile[axis]) {
                inner = region.clone().map(|range| range.start..range.start);
            }
        }
        let volume = |region: &Region| region.iter().map(Range::len).product::<usize>();
        let frame_positions = if has_frame { volume(region) - volume(&inner) } else { 0 };
        let tiled = if has_frame {
            [inner[0].end, inner[1].len(), inner[2].len()]
        } else {
            region.clone().map(|range| range.len())
        };
        let mut counts: [usize; 3] = std::array::from_fn(|axis| tiled[axis].div_ceil(settings.group_tile()[axis]));
        if sink == Sink::Ordered {
            // Each group of rows then starts a subtree of its own among the partial results.
            counts[0] = counts[0].next_power_of_two();
        }
        let frame_groups = frame_positions.div_ceil(settings.group);
        let groups = i32::try_from(frame_groups + counts.iter().product::<usize>()).ok()?;
        let is_all_frame = has_frame && settings.memory == Memory::Global;
        let is_z_first = u32::from(has_frame && !is_all_frame && sink == Sink::Images && rereads_large_slices(unit));
        let counts = if is_all_frame {
            [region[0].len(), region[1].len()]
        } else {
            [counts[0], counts[1 + is_z_first as usize]]
        };
        let grid = Grid { is_z_first, ..Grid::without_frame(settings, region, &inner, counts, groups as u32) };
        Some(Grid { frame_positions: frame_positions as u64, frame_groups: frame_groups as u32, ..grid })
    }

    pub fn positions(&self) -> usize {
        (0..3).map(|axis| (self.high[axis] - self.low[axis]) as usize).product()
    }

    /// Lines are numbered in raster order, and `groups_across` of them lie side by side.
    fn of_lines(line: &Line, settings: &Settings, region: &Region) -> Option<Grid> {
        let [across, down] = other_axes(line.axis).map(|axis| region[axis].len());
        let lines_per_group = settings.group / settings.items_per_line(line);
        let groups = i32::try_from((across * down).next_multiple_of(lines_per_group)).ok()? as usize / lines_per_group;
        Some(Grid::without_frame(settings, region, region, [across, down], groups as u32))
    }

    fn without_frame(settings: &Settings, region: &Region, inner: &Region, counts: [usize; 2], groups: u32) -> Grid {
        let corner = |region: &Region, of: fn(&Range<usize>) -> usize| region.each_ref().map(|range| of(range) as i32);
        Grid {
            frame_positions: 0,
            low: corner(region, |range| range.start),
            high: corner(region, |range| range.end),
            inner_low: corner(inner, |range| range.start),
            inner_high: corner(inner, |range| range.end),
            frame_groups: 0,
            groups,
            groups_across: Divisor::new(counts[0]),
            groups_down: Divisor::new(counts[1]),
            across_shift: settings.across.ilog2(),
            first_partial: 0,
            is_z_first: 0,
            first_group: 0,
            launched: groups,
            spare: 0,
        }
    }
}
