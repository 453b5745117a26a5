//! Cuts a unit that does not fit in the device's memory into slabs of rows, or of slices for a volume.

use super::grid::reads;
use super::memory::{Layout, Memory};
use crate::base::error::{Result, error};
use crate::data::Border;
use crate::graph::Region;
use crate::graph::order::GROUP_ROWS;
use crate::graph::unit::Unit;
use std::ops::Range;

/// Whether only a part of the buffer is needed for a part of the positions.
pub fn is_divisible(unit: &Unit, buffer: usize) -> bool {
    match unit.graph.buffers[buffer].producer {
        Some(stage) => unit.graph.stages[stage].kernel.reduction.is_none() && !unit.goes_along(unit.split_axis()),
        None => unit.readers[buffer].iter().all(|(_, input)| input.role.follows_position()),
    }
}

/// The part of a divisible buffer that a slab reads or writes.
pub fn layout(unit: &Unit, memory: &Memory, buffer: usize, slab: &Region) -> Layout {
    let axis = unit.split_axis();
    let mut layout = memory.layout(unit.graph.buffers[buffer].shape);
    let size = layout.size[axis] as isize;
    let own = slab[axis].start as isize..slab[axis].end as isize;
    let read = reads(unit).filter(|(input, _)| input.buffer == buffer && unit.is_source(buffer)).map(|(input, at)| {
        let Range { start, end } = at.reach(axis, &slab[axis]);
        if input.border == Border::Wrap { start..end } else { start.max(0)..end.min(size) }
    });
    let held = read.reduce(|all, one| all.start.min(one.start)..all.end.max(one.end)).unwrap_or(own);
    if held.end - held.start < size {
        (layout.first[axis - 1], layout.held[axis - 1]) = (held.start as i32, (held.end - held.start) as i32);
    }
    layout
}

/// Cuts a piece, or the whole. None for the whole if the buffers that are not yet on the device fit there.
pub fn cut(unit: &Unit, memory: &Memory, absent: &[usize], piece: Option<&Region>) -> Result<Option<Vec<Region>>> {
    let axis = unit.split_axis();
    let whole = piece.cloned().unwrap_or_else(|| unit.region());
    let fits = |room: usize, layout: &dyn Fn(usize) -> Layout| {
        let sizes: Vec<usize> =
            absent.iter().map(|&buffer| layout(buffer).bytes(unit.graph.buffers[buffer].ty)).collect();
        sizes.iter().all(|&bytes| bytes <= memory.largest) && sizes.iter().sum::<usize>() <= room
    };
    let entire = |buffer: usize| memory.layout(unit.graph.buffers[buffer].shape);
    if piece.is_none() && fits(memory.available(), &entire) {
        return Ok(None);
    }
    // Results that users hold can fill the budget; the rest of the device's memory then takes the slabs.
    let room = memory.available().max(memory.budget / 4);
    let end = whole[axis].end;
    // Slabs of rows start on a reduction's groups.
    let mut thickness = whole[axis].len().next_power_of_two().max(GROUP_ROWS);
    // A scan or a reduction along this axis cannot be cut, so it gets one slab.
    let thinnest = if unit.goes_along(axis) {
        thickness
    } else if axis == 1 {
        GROUP_ROWS
    } else {
        1
    };
    while thickness >= thinnest {
        let slab = |start: usize| {
            std::array::from_fn(|own| if own == axis { start..end.min(start + thickness) } else { whole[own].clone() })
        };
        let slabs: Vec<Region> = whole[axis].clone().step_by(thickness).map(slab).collect();
        if slabs.iter().all(|slab| {
            fits(room, &|buffer| {
                if is_divisible(unit, buffer) { layout(unit, memory, buffer, slab) } else { entire(buffer) }
            })
        }) {
            return Ok(Some(slabs));
        }
        thickness /= 2;
    }
    let kernels = unit.title();
    let device = memory.driver.name();
    Err(error!(
        Limit,
        "the thinnest slab of {kernels} at {}, with its tables and bins, exceeds the {room} bytes free on {device}",
        unit.domain
    ))
}
