//! The values of the knobs for a scan or a reduction along an axis, and their ranking by rule.

use super::driver::Driver;
use super::knobs::{LineKnobs, LineSpace};
use super::settings::{group_sizes, takes_arguments};
use crate::device::knobs::{distinct, powers_of_two};
use crate::graph::unit::{Unit, code_size};
use crate::kernel::Line;

/// The work-items that keep one compute unit busy while they wait for memory.
const ITEMS_PER_CORE: usize = 2048;
/// The positions that repay a work-item's start and its part in the combining.
const LEAST_SHARE: usize = 16;
/// The longest body that is unrolled, in additions. Unrolling lets the loads of several positions wait together.
const LONGEST_UNROLLED: f64 = 64.0;
const CHUNK_GROUP: usize = 256;

pub fn space(driver: &Driver) -> LineSpace {
    LineSpace { group: group_sizes(driver), across: powers_of_two(1, 512, 512), unroll: powers_of_two(1, 16, 16) }
}

/// All the candidates, the best by rule first.
pub fn ranked(unit: &Unit, line: &Line, driver: &Driver) -> Vec<LineKnobs> {
    if !takes_arguments(unit, driver) {
        return Vec::new();
    }
    let space = space(driver);
    let unrolls = unrolls(unit, driver);
    let wanted = groups(unit, line, driver)
        .into_iter()
        .flat_map(|(group, across)| unrolls.map(|unroll| space.nearest(LineKnobs { group, across, unroll })));
    let in_chunks = (driver.is_gpu() && line.reduction().is_none()).then(|| chunked(unit, line, driver));
    let wanted = in_chunks.into_iter().flatten().map(|knobs| space.nearest(knobs)).chain(wanted);
    let last_resort = space.nearest(one_item_per_line(line, 0));
    let mut ranked = distinct(wanted.chain([last_resort]));
    ranked.retain(|knobs| knobs.settings(unit).suit(unit, driver));
    // If a single stage does not fit, its groups are made smaller still when it is built.
    if ranked.is_empty() && unit.graph.stages.len() == 1 { vec![last_resort] } else { ranked }
}

/// For a scan: each number of lines in a group, with the longest chunk that local memory holds.
fn chunked(unit: &Unit, line: &Line, driver: &Driver) -> Vec<LineKnobs> {
    let (cores, length) = (driver.description.cores, unit.domain.axes()[line.axis].max(1));
    let lines = unit.domain.pixels() / length;
    if length < LEAST_SHARE || (line.axis > 0 && lines >= cores * ITEMS_PER_CORE / 4) {
        return Vec::new();
    }
    let across = (lines / (2 * cores)).clamp(8, 32).next_power_of_two();
    let longest = |across: usize| {
        let all = [16, 8, 4, 2, 1].map(|unroll| LineKnobs { group: CHUNK_GROUP, across, unroll });
        let is_needed = |knobs: &LineKnobs| knobs.unroll == 1 || knobs.unroll * CHUNK_GROUP / across < 2 * length;
        let is_short =
            |knobs: &LineKnobs| knobs.unroll as f64 * work(unit) <= 16.0 * LONGEST_UNROLLED || knobs.unroll == 1;
        all.into_iter().filter(is_needed).filter(is_short).find(|knobs| knobs.settings(unit).suit(unit, driver))
    };
    [across, across / 2, 2 * across].into_iter().filter_map(longest).collect()
}

fn work(unit: &Unit) -> f64 {
    unit.graph.stages.iter().map(code_size).sum()
}

fn unrolls(unit: &Unit, driver: &Driver) -> [usize; 2] {
    let stages = &unit.graph.stages;
    let is_short = work(unit) <= LONGEST_UNROLLED && stages.iter().all(|stage| stage.kernel.stats.open_loops == 0);
    if !driver.is_gpu() {
        // A CPU device gains nothing by unrolling, and builds it very slowly.
        [1, 1]
    } else if is_short {
        [8, 16]
    } else {
        [1, 4]
    }
}

/// Sizes of work-group, each with the number of its work-items that are side by side.
fn groups(unit: &Unit, line: &Line, driver: &Driver) -> Vec<(usize, usize)> {
    let cores = driver.description.cores;
    let length = unit.domain.axes()[line.axis].max(1);
    let lines = (unit.domain.pixels() / length).max(1);
    if line.reduction().is_none() {
        // Where there are few lines, small groups spread them over all compute units.
        return [(lines / cores).min(128), 32, 64, 128, 256].map(|group| (group, group)).into();
    }
    let most_per_line = (length / LEAST_SHARE).max(1);
    let items_per_line = (cores * ITEMS_PER_CORE / lines).clamp(1, most_per_line).next_power_of_two();
    let around = |items: usize| [items, items / 2, 2 * items, items / 4];
    if line.axis == 0 {
        return around(items_per_line.max(32.min(length / 4))).map(|items| (items.max(128), items)).into();
    }
    let lines_side_by_side = |items: usize| {
        let items = items.clamp(1, 512 / 16.min(lines));
        let group = (32 * items).clamp(128, 512);
        (group, group / items)
    };
    around(items_per_line).map(lines_side_by_side).into()
}

/// One work-item for each line, in the largest groups.
pub fn naive(line: &Line, driver: &Driver) -> LineKnobs {
    space(driver).nearest(one_item_per_line(line, usize::MAX))
}

fn one_item_per_line(line: &Line, group: usize) -> LineKnobs {
    LineKnobs { group, across: if line.axis == 0 && line.reduction().is_some() { 1 } else { usize::MAX }, unroll: 1 }
}
