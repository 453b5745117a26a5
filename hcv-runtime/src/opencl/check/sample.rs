//! The positions at which a program is compared with the CPU, and the parts of its images that they need.

use crate::data::Border;
use crate::graph::Region;
use crate::graph::order::GROUP_ROWS;
use crate::graph::unit::Unit;
use crate::kernel::vector::width::MOST_COLUMNS;
use crate::opencl::grid::reads;
use crate::opencl::slabs::is_divisible;
use std::ops::Range;

/// A unit of no more operations is compared whole from the start.
const FEW_OPERATIONS: f64 = 1e6;

/// Boxes at both ends and in the middle of each axis, which makes them the corners, the edges and the centre.
///
/// Each round doubles their sides, until one box is the whole. With `piece_depth` they are whole rows or at least that
/// many whole slices, which a device can run by themselves.
pub fn boxes(unit: &Unit, round: u32, piece_depth: Option<usize>) -> Vec<Region> {
    let is_small = unit.operations() <= FEW_OPERATIONS;
    // The first size of a box, and what its start is a multiple of.
    let steps = match piece_depth {
        Some(depth) => [(1, 1), (GROUP_ROWS, GROUP_ROWS), (depth, 1)],
        None => [(MOST_COLUMNS, MOST_COLUMNS), (4, 1), (1, 1)],
    };
    combinations(std::array::from_fn(|axis| {
        let size = unit.domain.axes()[axis];
        let (first, alignment) = steps[axis];
        let extent = first << round;
        let is_cut = !is_small && !unit.goes_along(axis) && (piece_depth.is_none() || axis == unit.split_axis());
        if !is_cut || size <= 4 * extent {
            return Vec::from_iter(Some(0..size));
        }
        let [middle, last] = [(size - extent) / 2, size - extent].map(|start| start / alignment * alignment);
        vec![0..extent, middle..middle + extent, last..size]
    }))
}

/// The parts of a source that the positions of a region read.
pub fn read_from(unit: &Unit, source: usize, region: &Region) -> Vec<Region> {
    let sizes = unit.graph.buffers[source].shape.axes();
    if !is_divisible(unit, source) {
        return vec![sizes.map(|size| 0..size)];
    }
    let parts = reads(unit).filter(|(input, _)| input.buffer == source).flat_map(|(input, footprint)| {
        combinations(std::array::from_fn(|axis| {
            let reach = footprint.reach(axis, &region[axis]);
            let size = sizes[axis] as isize;
            // A window that wraps also reads at the far edge. Every other border reads within its reach.
            let shifts: &[isize] = if input.border == Border::Wrap { &[-size, 0, size] } else { &[0] };
            let inside = |shift| [reach.start, reach.end].map(|at| isize::clamp(at + shift, 0, size) as usize);
            shifts.iter().map(inside).map(|[start, end]| start..end).filter(|range| !range.is_empty()).collect()
        }))
    });
    let mut parts = Vec::from_iter(parts);
    parts.dedup();
    parts
}

fn combinations([columns, rows, slices]: [Vec<Range<usize>>; 3]) -> Vec<Region> {
    let mut regions = Vec::new();
    for z in &slices {
        for y in &rows {
            regions.extend(columns.iter().map(|x| [x.clone(), y.clone(), z.clone()]));
        }
    }
    regions
}

#[cfg(test)]
mod tests {
    use super::boxes;
    use crate::api::lazy::collect::Evaluation;
    use crate::cpu::Cpu;
    use crate::device::backend::Backend;
    use crate::device::workers::Workers;
    use crate::plan::fusion::{Cuts, fuse};
    use crate::prelude::*;

    #[map]
    fn column(p: Pos) -> i32 {
        p.x
    }

    #[test]
    fn the_first_boxes_are_small_and_hold_every_corner_edge_and_the_centre() {
        let work = Evaluation::collect(&[(*column::apply([2001, 1003, 7]).cell).clone()]).unwrap().work;
        let unit = fuse(&work.graph, &Cpu::new(Workers::new(1).into(), Default::default()).traits(), Cuts::Everywhere)
            .remove(0)
            .unit;
        let first = boxes(&unit, 0, None);
        for place in 0..27 {
            let at = [[0, 1000, 2000][place % 3], [0, 501, 1002][place / 3 % 3], [0, 3, 6][place / 9]];
            assert!(first.iter().any(|own| (0..3).all(|axis| own[axis].contains(&at[axis]))), "{at:?}");
        }
        assert!(first.iter().map(|own| own.iter().map(|range| range.len()).product::<usize>()).sum::<usize>() < 10_000);
        assert_eq!(boxes(&unit, 9, None), [unit.region()]);
    }
}
