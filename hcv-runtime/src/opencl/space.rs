//! The knobs of an OpenCL unit, which of their values a device holds, the candidates, and a choice by rule.

use super::driver::Driver;
use super::grid::{Grid, reads};
use super::settings::{MOST_LIVE_WORDS, MOST_TILE_OPERATIONS, Memory, Settings, tile_operations};
use super::source::{Argument, Sink, live_words};
use super::{line_space, source};
use crate::device::tuning::{Knob, Space, Tuning, each};
use crate::graph::order::GROUP_ROWS;
use crate::graph::unit::Unit;

fn argument_bytes(argument: &Argument) -> usize {
    match argument {
        Argument::Value { ty, .. } => ty.size().clamp(8, 64),
        Argument::Image(_) => 40,
        Argument::Grid => size_of::<Grid>(),
        _ => 16,
    }
}

pub fn group_knob(driver: &Driver) -> Knob {
    let least = if driver.is_gpu() { 32.min(1 << driver.largest_group.ilog2()) } else { 2 };
    Knob::doubling("group", least, 512, driver.largest_group / 2 + 1)
}

pub fn takes_arguments(unit: &Unit, driver: &Driver) -> bool {
    unit.graph.stages.len() == 1
        || source::arguments(unit).iter().map(argument_bytes).sum::<usize>() <= driver.argument_bytes
}

pub fn space(unit: &Unit, driver: &Driver) -> Space {
    if let Some(line) = unit.line() {
        return line_space::space(unit, line, driver);
    }
    let [width, height, depth] = unit.domain.axes();
    let is_keyed = unit.reductions().any(|(_, stage)| stage.is_keyed());
    let is_ordered = unit.is_ordered();
    let knobs = vec![
        Knob { name: "memory", values: vec![0, 1, 2] },
        Knob::doubling("tile_x", 1, 32, width),
        if is_ordered {
            Knob { name: "tile_y", values: vec![GROUP_ROWS] }
        } else {
            Knob::doubling("tile_y", 1, 32, height)
        },
        Knob::doubling("tile_z", 1, 8, if is_ordered { 1 } else { depth }),
        Knob { name: "access", values: vec![4, 8, 16] },
        group_knob(driver),
        Knob::doubling("across", if is_ordered { 512 } else { 4 }, 512, width),
        Knob { name: "local_bins", values: if is_keyed { vec![0, 1] } else { vec![0] } },
    ];
    let mut space = Space { knobs, seeds: Vec::new() };
    if !takes_arguments(unit, driver) {
        return space;
    }
    let held = |tuning: Tuning| {
        let smaller = [
            tuning.clone(),
            tuning.with("local_bins", 0),
            tuning.with("local_bins", 0).with("group", space.knobs[5].values[0]),
        ];
        smaller.into_iter().find(|tuning| Settings::of(unit, tuning).suit(unit, driver))
    };
    let [x, y, z] = first_tile(unit);
    let registers = held(space.near(&[1, x, y, z, 16, 128, if y > 1 { 32 } else { 128 }, 1]));
    let local = [[2, 4, 4], [1, 2, 2], [1, 1, 1]]
        .into_iter()
        .find_map(|[x, y, z]| held(space.near(&[2, x, y, z, 16, 256, 32, 0])));
    let global = space.near(&[0, 1, 1, 1, 16, 128, 128, 1]);
    // For a single stage that does not fit, as with a huge item, `prepare` makes the groups smaller still.
    let global = held(global.clone()).or((unit.graph.stages.len() == 1).then(|| global.with("local_bins", 0)));
    // A small image is over before a tile's build would be, and a CPU device builds them very slowly.
    let is_worth_tiles = unit.domain.pixels() >= if driver.is_gpu() { 1 << 16 } else { 1 << 22 };
    let seeds = if is_worth_tiles { [registers, local, global] } else { [global, registers, local] };
    space.seeds = seeds.into_iter().flatten().collect();
    space
}

fn narrowest(unit: &Unit) -> usize {
    unit.streamed().map(|buffer| buffer.ty.number().size()).min().unwrap_or(4)
}

/// As wide as a 16-byte access of the narrowest image, and as tall as makes the halo a small share.
fn first_tile(unit: &Unit) -> [usize; 3] {
    let (across, is_ordered) = (16 / narrowest(unit), unit.is_ordered());
    let mut tile = match (unit.halo(1), unit.halo(2)) {
        _ if is_ordered => [across.min(4), GROUP_ROWS, 1],
        (0, 0) => [across, if unit.reductions().next().is_some() { 4 } else { 1 }, 1],
        (_, 0) => [across.min(8), 8, 1],
        _ => [across.min(8), 2, 4],
    };
    while tile_operations(unit, tile) > MOST_TILE_OPERATIONS / 3.0 || live_words(unit, tile) > MOST_LIVE_WORDS / 2 {
        let is_too_wide = live_words(unit, tile) > MOST_LIVE_WORDS / 2;
        let order = if is_ordered || is_too_wide || tile[0] > 2 * tile[1] { [2, 0, 1] } else { [2, 1, 0] };
        let Some(axis) = order.into_iter().find(|&axis| tile[axis] > 1 && !(is_ordered && axis == 1)) else { break };
        tile[axis] /= 2;
    }
    std::array::from_fn(|axis| reads(unit).map(|(_, at)| at.divisor[axis].min(4)).fold(tile[axis], usize::max))
}

pub fn candidates(unit: &Unit, driver: &Driver) -> Vec<Tuning> {
    if unit.line().is_some() {
        return space(unit, driver).seeds;
    }
    let (space, narrowest, work) = (space(unit, driver), narrowest(unit), tile_operations(unit, [1; 3]));
    // A narrow tile wastes memory's width, which only arithmetic or scattered reads make up for.
    let least = if unit.reads_tables() || work > 400.0 { 1 } else { 8 / narrowest / if work > 60.0 { 2 } else { 1 } };
    let widths = [1, 2, 4, 8, 16].into_iter().filter(|&x| x >= least && x * narrowest <= 32);
    let (heights, depths): (&[usize], &[usize]) = match (unit.halo(1), unit.halo(2)) {
        (_, 1..) => (&[1, 2, 4], &[2, 4]),
        (0, _) if unit.reductions().next().is_none() => (&[1, 2, 4], &[1]),
        _ if work > 400.0 => (&[1, 2, 4, 8], &[1]),
        _ => (&[2, 4, 8, 16], &[1]),
    };
    let depths = if reads(unit).any(|(_, at)| at.divisor[2] > 1) { &[2, 4] } else { depths };
    let mut groups = vec![vec![64, 32], vec![128, 32], vec![256, 32], vec![128, 128], vec![512, 256]];
    groups.extend([vec![128, 8], vec![256, 16]].into_iter().filter(|_| unit.reads_tables()));
    let ([x, y, z], bins) = (first_tile(unit), || each([0, 1]));
    let tiles = [each([1]), each(widths), each(heights.to_vec()), each(depths.to_vec()), each([16])];
    let local = if unit.halo(2) > 0 { [[1, 1, 4], [2, 2, 2]] } else { [[1, 4, 1], [2, 8, 1]] };
    let mut all = [
        space.combinations(&[&tiles[..], &[groups.clone(), bins()]].concat()),
        space.combinations(&[vec![vec![1, x, y, z, 8, 128, 32, 1]]]),
        space.combinations(&[each([2]), local.map(Vec::from).into(), vec![vec![16, 256, 32, 0]]]),
        space.combinations(&[vec![vec![0, 1, 1, 1, 16]], groups, bins()]),
        space.seeds,
    ]
    .concat();
    let mut seen = std::collections::HashSet::new();
    all.retain(|tuning| {
        let settings = Settings::of(unit, tuning);
        let is_short =
            settings.memory != Memory::Registers || tile_operations(unit, settings.tile) <= MOST_TILE_OPERATIONS / 2.0;
        // Atomics on global memory only keep up when they are spread over many bins.
        let is_contended = matches!(Sink::of(unit, &settings), Sink::Bins { is_local: false })
            && unit.kept().all(|(_, bins)| bins.bytes() < 8 << 10);
        is_short && !is_contended && seen.insert(tuning.clone()) && settings.suit(unit, driver)
    });
    all
}

/// One position for each work-item, in groups as large as the driver allows the kernel.
pub fn naive(unit: &Unit, driver: &Driver) -> Tuning {
    if let Some(line) = unit.line() {
        return line_space::naive(unit, line, driver);
    }
    let tuning = space(unit, driver).near(&[0, 1, 1, 1, 16, usize::MAX, usize::MAX, 1]);
    if Settings::of(unit, &tuning).suit(unit, driver) { tuning } else { tuning.with("local_bins", 0) }
}
