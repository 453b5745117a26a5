//! Which work-group takes which positions.

use super::source::Sink;
use super::space::{Memory, Settings};
use crate::backend::Region;
use crate::kernel::Role;
use crate::plan::unit::{Footprint, Unit};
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
}

/// Each pixel or window read, with the buffer and its footprint.
pub fn reads(unit: &Unit) -> impl Iterator<Item = (&crate::graph::Input, Footprint)> {
    unit.graph.stages.iter().zip(&unit.footprints).flat_map(|(stage, footprint)| {
        let inputs = stage.reads().filter(|input| matches!(input.role, Role::Pixel | Role::Window));
        inputs.map(move |input| (input, footprint.through(stage, input)))
    })
}

/// The positions of a region from which nothing outside an image is read.
fn interior(unit: &Unit, region: &Region) -> Region {
    let mut inner = region.clone();
    for (input, Footprint { scale, margin }) in reads(unit) {
        for (axis, size) in unit.graph.buffers[input.buffer].shape.axes().into_iter().enumerate() {
            inner[axis].start = inner[axis].start.max(margin[axis].div_ceil(scale[axis]));
            inner[axis].end = inner[axis].end.min(size.saturating_sub(margin[axis]).div_ceil(scale[axis]));
        }
    }
    inner
}

impl Grid {
    /// None if there are more groups than a launch can number.
    pub fn new(unit: &Unit, settings: &Settings, region: &Region) -> Option<Grid> {
        let (sink, tile) = (Sink::of(unit, settings), settings.tile);
        let has_frame = settings.memory != Memory::Local && sink != Sink::Ordered;
        let mut inner = interior(unit, region);
        if has_frame {
            inner[0] = inner[0].start.next_multiple_of(tile[0])..inner[0].end / tile[0] * tile[0];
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
        let corner = |region: &Region, of: fn(&Range<usize>) -> usize| region.each_ref().map(|range| of(range) as i32);
        Some(Grid {
            frame_positions: frame_positions as u64,
            low: corner(region, |range| range.start),
            high: corner(region, |range| range.end),
            inner_low: corner(&inner, |range| range.start),
            inner_high: corner(&inner, |range| range.end),
            frame_groups: frame_groups as u32,
            groups: groups as u32,
            groups_across: Divisor::new(counts[0]),
            groups_down: Divisor::new(counts[1]),
            across_shift: settings.across.ilog2(),
            first_partial: 0,
        })
    }
}
