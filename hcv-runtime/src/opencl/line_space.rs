//! The knobs of a scan or of a reduction along an axis, and their ranking by rule.

use super::driver::Driver;
use super::settings::Settings;
use super::space::{group_knob, takes_arguments};
use crate::device::tuning::{Knob, Space, Tuning};
use crate::graph::unit::{Unit, cost};
use crate::kernel::Line;

/// The work-items that keep one compute unit busy while they wait for memory.
const ITEMS_PER_CORE: usize = 2048;
/// The positions that repay a work-item's start and its part in the combining.
const LEAST_SHARE: usize = 16;
/// In additions. Unrolling a short body lets the loads of several positions wait together.
const LONGEST_UNROLLED: f64 = 64.0;

/// Its seeds are all the candidates, the best by rule first.
pub fn space(unit: &Unit, line: &Line, driver: &Driver) -> Space {
    let knobs = vec![group_knob(driver), Knob::doubling("across", 1, 512, 512), Knob::doubling("unroll", 1, 16, 16)];
    let (mut space, stages) = (Space { knobs, seeds: Vec::new() }, &unit.graph.stages);
    let is_short = stages.iter().map(cost).sum::<f64>() <= LONGEST_UNROLLED
        && stages.iter().all(|stage| stage.kernel.stats.open_loops == 0);
    // A CPU device gains nothing by unrolling, and builds it very slowly.
    let unrolls = if !driver.is_gpu() {
        [1, 1]
    } else if is_short {
        [8, 16]
    } else {
        [1, 4]
    };
    let (length, cores) = (unit.domain.axes()[line.axis].max(1), driver.description.cores);
    let (lines, most_ways) = ((unit.domain.pixels() / length).max(1), (length / LEAST_SHARE).max(1));
    let ways = (cores * ITEMS_PER_CORE / lines).clamp(1, most_ways).next_power_of_two();
    // A group and its items side by side.
    let wanted: Vec<[usize; 2]> = match (line.reduction(), line.axis) {
        // Few lines must still spread over all compute units.
        (None, _) => [(lines / cores).min(128), 32, 64, 128, 256].map(|group| [group, group]).into(),
        (Some(_), 0) => {
            let ways = ways.max(32.min(length / 4));
            [ways, ways / 2, 2 * ways, ways / 4].map(|ways| [ways.max(128), ways]).into()
        }
        (Some(_), _) => {
            let shape = |ways: usize| {
                let ways = ways.clamp(1, 512 / 16.min(lines));
                [(32 * ways).clamp(128, 512), (32 * ways).clamp(128, 512) / ways]
            };
            [ways, ways / 2, 2 * ways, ways / 4].map(shape).into()
        }
    };
    let last_resort = naive_in(&space, line, 0);
    let ranked = wanted.iter().flat_map(|&[group, across]| unrolls.map(|unroll| space.near(&[group, across, unroll])));
    for tuning in Vec::from_iter(ranked.chain([last_resort.clone()])) {
        if !space.seeds.contains(&tuning)
            && takes_arguments(unit, driver)
            && Settings::of(unit, &tuning).suit(unit, driver)
        {
            space.seeds.push(tuning);
        }
    }
    // For a single stage that does not fit, `prepare` makes the groups smaller still.
    space.seeds.extend((space.seeds.is_empty() && unit.graph.stages.len() == 1).then_some(last_resort));
    space
}

/// One work-item for each line, in the largest groups.
pub fn naive(unit: &Unit, line: &Line, driver: &Driver) -> Tuning {
    naive_in(&space(unit, line, driver), line, usize::MAX)
}

fn naive_in(space: &Space, line: &Line, group: usize) -> Tuning {
    space.near(&[group, if line.axis == 0 && line.reduction().is_some() { 1 } else { usize::MAX }, 1])
}
