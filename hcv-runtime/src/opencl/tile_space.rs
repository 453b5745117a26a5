//! The values of the knobs for a unit that runs in tiles, the candidates among them, and a choice by rule.

use super::driver::Driver;
use super::grid::reads;
use super::knobs::{TileKnobs, TileSpace};
use super::probe::Speeds;
use super::settings::{MOST_LIVE_WORDS, MOST_TILE_OPERATIONS, Memory, group_sizes, takes_arguments, tile_operations};
use super::source::{Sink, live_words};
use super::table_space::for_tables;
use crate::device::knobs::{Combinations, distinct, off_or_on, powers_of_two};
use crate::graph::order::GROUP_ROWS;
use crate::graph::unit::{Unit, code_size};

/// How many times over a fused chain may be computed, where each work-item has one position.
const MOST_REPEATS: f64 = 6.0;
/// No candidate does this many times the work of another, unless the time of its memory traffic would hide that.
const MOST_EXCESS_WORK: f64 = 2.0;
const OPERATIONS_PER_BYTE: f64 = 4.0;
/// A larger tile of wide pixels takes so many registers that too few work-items run at once.
const MOST_TILE_BYTES: usize = 256;
/// An eighth of the warps or more are at an end of such a row.
const SHORT_ROW: usize = 512;
/// Shorter work is over in about the time of its launch.
const LEAST_TILED_SECONDS: f64 = 4e-6;

/// The usual knobs of each form.
const GLOBAL: TileKnobs = TileKnobs {
    memory: Memory::Global,
    tile_x: 1,
    tile_y: 1,
    tile_z: 1,
    access: 16,
    group: 128,
    across: 128,
    local_bins: true,
};
pub const REGISTERS: TileKnobs = TileKnobs { memory: Memory::Registers, across: 32, ..GLOBAL };
const LOCAL: TileKnobs = TileKnobs { memory: Memory::Local, group: 256, across: 32, local_bins: false, ..GLOBAL };

pub fn space(unit: &Unit, driver: &Driver) -> TileSpace {
    let [width, height, depth] = unit.domain.axes();
    let is_ordered = unit.is_ordered();
    TileSpace {
        memory: Memory::ALL.into(),
        tile_x: powers_of_two(1, 32, width),
        tile_y: if is_ordered { vec![GROUP_ROWS] } else { powers_of_two(1, 32, height) },
        tile_z: if is_ordered { vec![1] } else { powers_of_two(1, 8, depth) },
        access: vec![4, 8, 16],
        group: group_sizes(driver),
        across: if is_ordered { vec![512] } else { powers_of_two(4, 512, width) },
        local_bins: off_or_on(unit.reductions().any(|(_, stage)| stage.is_keyed())),
    }
}

/// A choice by rule for each form that the device holds, the preferred one first.
pub fn defaults(unit: &Unit, driver: &Driver) -> Vec<TileKnobs> {
    if !takes_arguments(unit, driver) {
        return Vec::new();
    }
    let space = space(unit, driver);
    let shrunk_to_fit = |wanted: TileKnobs| {
        let first = space.nearest(wanted);
        let without_bins = TileKnobs { local_bins: false, ..first };
        let smallest = TileKnobs { group: space.group[0], ..without_bins };
        [first, without_bins, smallest].into_iter().find(|knobs| knobs.settings(unit).suit(unit, driver))
    };
    let tile = first_tile(unit);
    let registers =
        shrunk_to_fit(TileKnobs { across: if tile[1] > 1 { 32 } else { 128 }, ..REGISTERS }.with_tile(tile));
    let local =
        [[2, 4, 4], [1, 4, 2], [1, 2, 2], [1, 1, 1]].into_iter().find_map(|tile| shrunk_to_fit(LOCAL.with_tile(tile)));
    // If a single stage does not fit, as with a huge item, its groups are made smaller still when it is built.
    let last_resort = (unit.graph.stages.len() == 1).then(|| space.nearest(TileKnobs { local_bins: false, ..GLOBAL }));
    let global = shrunk_to_fit(GLOBAL).or(last_resort);
    let is_worth_tiles = is_worth_tiles(unit, driver);
    if is_worth_tiles && repeats_work(unit) && registers.or(local).is_none() {
        // The planner then cuts the chain.
        return Vec::new();
    }
    let forms = match is_worth_tiles {
        true => [registers, local, global],
        // A small image takes as long as its slowest work-item, so a group should share a chain's halo.
        false if driver.is_gpu() && repeats_work(unit) => [shrunk_to_fit(LOCAL).or(local), registers, global],
        false => [global, registers, local],
    };
    forms.into_iter().flatten().collect()
}

/// Unrolled tiles take longer to build than they can save on a small image, above all on a CPU device. Without them,
/// the small levels of a pyramid also share their programs.
pub fn is_worth_tiles(unit: &Unit, driver: &Driver) -> bool {
    let speeds = driver.speeds.get().copied().unwrap_or_else(|| Speeds::nominal(driver));
    let pixels = unit.domain.pixels();
    // Tiles save instructions and no traffic. But however little a work-item does, millions of them take a while.
    let is_long = unit.operations() / speeds.operations_per_second > LEAST_TILED_SECONDS
        || unit.graph.stages.iter().any(|stage| stage.domain.pixels() >= 1 << 20);
    if driver.is_gpu() { pixels >= 1 << 16 && is_long } else { pixels >= 1 << 22 }
}

/// Whether a work-item that has one position would compute its producers again for many taps.
fn repeats_work(unit: &Unit) -> bool {
    let all: f64 = unit.graph.stages.iter().map(|stage| code_size(stage) * stage.domain.pixels() as f64).sum();
    let once = all / unit.domain.pixels().max(1) as f64;
    unit.graph.stages.len() > 1 && tile_operations(unit, [1; 3]) > MOST_REPEATS * once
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

pub fn candidates(unit: &Unit, driver: &Driver) -> Vec<TileKnobs> {
    let local_tiles = if unit.halo(2) > 0 { [[1, 1, 4], [2, 2, 2]] } else { [[1, 4, 1], [2, 8, 1]] };
    let space = space(unit, driver);
    let suits = |knobs: TileKnobs| space.nearest(knobs).settings(unit).suit(unit, driver);
    // A small tile repeats the most of a halo, so it is only for slices and pixels that leave room for no larger one.
    let small_local =
        [local_tiles[0], [1; 3]].map(|tile| TileKnobs { group: 128, across: 16, ..LOCAL }.with_tile(tile));
    let needs_small = unit.halo(2) > 0 || !suits(LOCAL.with_tile(local_tiles[0]));
    let wanted = in_all_groups(unit, register_tiles(unit))
        .into_iter()
        .chain([TileKnobs { access: 8, ..REGISTERS }.with_tile(first_tile(unit))])
        .chain(local_tiles.map(|tile| LOCAL.with_tile(tile)))
        .chain(small_local.into_iter().find(|&knobs| needs_small && suits(knobs)))
        .chain(in_all_groups(unit, Combinations::from(GLOBAL)));
    let mut all = distinct(wanted.map(|knobs| space.nearest(knobs)).chain(defaults(unit, driver)));
    all.retain(|knobs| could_be_best(unit, knobs) && knobs.settings(unit).suit(unit, driver));
    // Where registers cannot hold a chain, its windows are long, and reading them again for each tap costs far more
    // than the operations say.
    let has = |memory: Memory| all.iter().any(|knobs| knobs.memory == memory);
    let is_chain = unit.footprints.iter().any(|at| at.margin != [0; 3]);
    if (is_chain || parts_many_warps(unit)) && has(Memory::Local) && !has(Memory::Registers) {
        all.retain(|knobs| knobs.memory != Memory::Global);
    }
    let least = all.iter().map(|knobs| work(unit, knobs)).fold(f64::INFINITY, f64::min);
    let affordable = (MOST_EXCESS_WORK * least).max(OPERATIONS_PER_BYTE * unit.traffic());
    all.retain(|knobs| work(unit, knobs) <= affordable);
    distinct(all.into_iter().chain(for_tables(unit, driver)))
}

/// Without local memory, a warp at either end of a row walks each window twice: with its border, and without.
fn parts_many_warps(unit: &Unit) -> bool {
    let windows = unit.graph.stages.iter().filter(|stage| stage.has_open_radius() && stage.radius[0] > 0);
    windows.count() > 1 && unit.domain.width <= SHORT_ROW
}

/// All operations of a run, with what the halos of tiles repeat, and what positions near a border compute alone.
fn work(unit: &Unit, knobs: &TileKnobs) -> f64 {
    let settings = knobs.settings(unit);
    let each = |tile: [usize; 3]| tile_operations(unit, tile) / tile.iter().product::<usize>() as f64;
    let sizes = unit.domain.axes();
    let inner = (0..3).map(|axis| sizes[axis].saturating_sub(2 * unit.halo(axis)) as f64).product::<f64>();
    let positions = unit.domain.pixels() as f64;
    match knobs.memory {
        Memory::Local => positions * each(std::array::from_fn(|axis| settings.group_tile()[axis].min(sizes[axis]))),
        _ => inner * each(settings.tile) + (positions - inner) * each([1; 3]),
    }
}

fn register_tiles(unit: &Unit) -> Combinations<TileKnobs> {
    let narrowest = narrowest(unit);
    let work = tile_operations(unit, [1; 3]);
    // A narrow tile makes narrow accesses. That is only worth it where arithmetic or scattered reads are the limit.
    let least = if unit.reads_tables() || work > 400.0 { 1 } else { 8 / narrowest / if work > 60.0 { 2 } else { 1 } };
    let widths = Vec::from_iter([1, 2, 4, 8, 16].into_iter().filter(|&x| x >= least && x * narrowest <= 32));
    let heights: &[usize] = match (unit.halo(1), unit.halo(2)) {
        (_, 1..) => &[1, 2, 4],
        (0, _) if unit.reductions().next().is_none() => &[1, 2, 4],
        _ if work > 400.0 => &[1, 2, 4, 8],
        _ => &[2, 4, 8, 16],
    };
    let shares_slices = unit.halo(2) > 0 || reads(unit).any(|(_, at)| at.divisor[2] > 1);
    Combinations::from(REGISTERS)
        .vary(&widths, |knobs, tile_x| TileKnobs { tile_x, ..knobs })
        .vary(heights, |knobs, tile_y| TileKnobs { tile_y, ..knobs })
        .vary(if shares_slices { &[2, 4] } else { &[1] }, |knobs, tile_z| TileKnobs { tile_z, ..knobs })
}

/// Each tile in each shape of work-group, with and without local bins.
fn in_all_groups(unit: &Unit, tiles: Combinations<TileKnobs>) -> Combinations<TileKnobs> {
    let mut groups = vec![(64, 32), (128, 32), (256, 32), (128, 128), (512, 256)];
    if unit.reads_tables() {
        groups.extend([(128, 8), (256, 16)]);
    }
    tiles
        .vary(&groups, |knobs, (group, across)| TileKnobs { group, across, ..knobs })
        .vary(&[false, true], |knobs, local_bins| TileKnobs { local_bins, ..knobs })
}

fn could_be_best(unit: &Unit, knobs: &TileKnobs) -> bool {
    let settings = knobs.settings(unit);
    let is_long =
        knobs.memory == Memory::Registers && tile_operations(unit, settings.tile) > MOST_TILE_OPERATIONS / 2.0;
    // Atomics on global memory only keep up when they are spread over many bins.
    let is_contended = matches!(Sink::of(unit, &settings), Sink::Bins { is_local: false })
        && unit.kept().all(|(_, bins)| bins.bytes() < 8 << 10);
    let is_wasteful = knobs.memory == Memory::Global && repeats_work(unit);
    let pixels = unit.streamed().map(|image| image.ty.size()).filter(|&bytes| bytes > 8);
    let is_heavy = knobs.memory == Memory::Registers
        && pixels.max().unwrap_or(0) * settings.tile.iter().product::<usize>() > MOST_TILE_BYTES;
    !is_long && !is_heavy && !is_contended && !is_wasteful
}

/// One position for each work-item, in groups as large as the driver allows the kernel.
pub fn naive(unit: &Unit, driver: &Driver) -> TileKnobs {
    let knobs = space(unit, driver).nearest(TileKnobs { group: usize::MAX, across: usize::MAX, ..GLOBAL });
    if knobs.settings(unit).suit(unit, driver) { knobs } else { TileKnobs { local_bins: false, ..knobs } }
}
