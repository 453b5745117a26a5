//! What decides a tuning's speed on a GPU: halos, live registers, the width of accesses, and waves of work-groups.

use super::knobs::{LineKnobs, TileKnobs};
use super::settings::Memory;
use crate::device::features::{FeatureSet, UnitFeatures, flag, floats, ln, volume};
use crate::device::tuning::Tuning;
use crate::graph::order::GROUP_ROWS;
use crate::graph::profile::{ImageProfile, Operations, StageProfile, Use};
use crate::learn::priors::Priors;
use crate::learn::tuner::Closeness;

pub static PRIORS: Priors = Priors::new(
    FeatureSet { stage_work, cost_terms, of_tuning },
    Closeness::CLOSE,
    include_bytes!("../learn/priors/gpu.json"),
);

/// How many features a tuning of tiles has, and one of lines.
const OF_TILES: usize = 51;
const OF_LINES: usize = 12;
const MOST_REPEATS_IN_REGISTERS: f64 = 1.8;
const WARP: f64 = 32.0;
const LINE_BYTES: f64 = 128.0;
/// A compute unit issues this many instructions while its cache serves one line.
const INSTRUCTIONS_PER_LINE: f64 = 4.0;

/// A work-item also does what the lanes of a CPU share.
fn integers(operations: &Operations) -> f64 {
    let Operations { integers: [a, b, c, d], conversions, roundings, serial, hoisted, shared, trips, .. } = operations;
    a + b + c + 2.0 * d + 0.5 * conversions + 2.0 * (roundings + serial) + 0.25 * hoisted + shared + trips
}

fn gathers(operations: &Operations) -> f64 {
    operations.permutations + operations.slopes + operations.columns + operations.lookups
}

fn stage_work(StageProfile { operations, .. }: &StageProfile) -> f64 {
    let Operations { divisions, math, branches, .. } = operations;
    let arithmetic = integers(operations) + floats(operations) + 10.0 * divisions + 16.0 * math;
    arithmetic + branches + 10.0 * gathers(operations) + 1.0
}

/// Each kind of tuning has zeros for the features of the other.
fn of_tuning(unit: &UnitFeatures, tuning: &Tuning) -> Option<Vec<f64>> {
    let tiles = TileKnobs::from_tuning(tuning).map(|knobs| of_tiles(unit, knobs));
    let lines = LineKnobs::from_tuning(tuning).map(|knobs| of_lines(unit, knobs));
    let row = || [&tiles.unwrap_or([0.0; OF_TILES])[..], &lines.unwrap_or([0.0; OF_LINES])].concat();
    (tiles.is_some() || lines.is_some()).then(row)
}

fn of_lines(unit: &UnitFeatures, knobs: LineKnobs) -> [f64; OF_LINES] {
    let profile = unit.profile;
    let [group, across, unroll] = [knobs.group, knobs.across, knobs.unroll].map(|knob| knob.max(1) as f64);
    let across = across.min(group);
    let length: f64 = (0..3).map(|axis| unit.goes_along(axis as u8) * profile.domain[axis]).sum();
    let folds_rows = profile.stages.iter().any(|stage| stage.folds == Some(0));
    let items_per_line = if folds_rows { across } else { group / across };
    let items = profile.positions() / length.max(1.0) * items_per_line;
    let cores = unit.device.cores as f64;
    let groups_per_core = items / group / cores;
    // A compute unit holds about two groups that scan in chunks, and the others wait for a later wave.
    let chunks = flag(items_per_line > 1.0 && profile.stages.iter().any(|stage| stage.scans.is_some()));
    [
        ln(group),
        ln(across),
        ln(unroll),
        ln(items_per_line),
        ln(items / (cores * 1024.0)),
        ln(groups_per_core).min(0.0),
        ln(length / items_per_line),
        ln(unroll * unit.work),
        ln(unroll * group * unit.pixel_bytes()[1]),
        chunks,
        chunks * ln(groups_per_core).min(0.0),
        chunks * ln((groups_per_core / 2.0).ceil()),
    ]
}

fn of_tiles(unit: &UnitFeatures, knobs: TileKnobs) -> [f64; OF_TILES] {
    let profile = unit.profile;
    let positions = profile.positions();
    let [is_global, is_local] = [Memory::Global, Memory::Local].map(|memory| knobs.memory == memory);
    let is_registers = !is_global && !is_local;
    // A stored tuning can hold any numbers.
    let [group, across, access] = [knobs.group, knobs.across, knobs.access].map(|knob| knob.max(1) as f64);
    let mut tile = knobs.tile().map(|size| size.max(1) as f64);
    let mut across = across.min(group);
    if profile.is_ordered {
        (tile, across) = ([tile[0], GROUP_ROWS as f64, 1.0], group);
    }
    let group_tile = [tile[0] * across, tile[1] * group / across, tile[2]];
    let shared = if is_local { group_tile } else { tile };
    let size = volume(tile);
    let cores = unit.device.cores as f64;
    let groups = volume(std::array::from_fn(|axis| (profile.domain[axis] / group_tile[axis]).ceil()));
    let waves = groups * group / (cores * 1024.0);
    let recomputation = unit.recomputation(shared);
    let live =
        unit.held(tile, |image| image.channels.max(image.pixel_bytes / 4.0)) + profile.item_bytes / 4.0 * tile[0];
    let loaded = profile.images(Use::Read).map(|image| image.pixel_bytes / 4.0 * image.reach.share(tile) * size);

    let run = if is_registers { tile[0] } else { 1.0 };
    let [narrowest, widest] = unit.pixel_bytes().map(|bytes| bytes * run);
    let stored = profile.images(Use::Written).map(|image| image.pixel_bytes * run).fold(0.0, f64::max);
    let accesses =
        |image: &ImageProfile| image.reach.share(shared) * image.pixel_bytes / access.min(image.pixel_bytes * run);
    let accesses: f64 = unit.streamed().map(accesses).sum();
    let instructions = recomputation * unit.work + 4.0 * accesses + 40.0 / size;
    let sides = (2.0 * (unit.halo(0) / tile[0]).ceil() * tile[0] + profile.domain[0] % tile[0]) / profile.domain[0];
    let frame = sides + 2.0 * unit.halo(1) / profile.domain[1] + 2.0 * unit.halo(2) / profile.domain[2];
    let partials = if profile.is_ordered { groups } else { groups.min(cores * 8192.0 / group) };
    let global_bins = flag(profile.bin_bytes > 0.0 && !knobs.local_bins);
    let share = |of: fn(&Operations) -> f64| 10.0 * unit.total(|stage| of(&stage.operations)) / unit.work;
    let crossing = share(|operations| operations.slopes + operations.columns);
    let lookups = share(|operations| operations.lookups);
    let looped = unit.share_of(|stage| flag(stage.has_open_loops));
    let fetching = INSTRUCTIONS_PER_LINE * table_lines(unit, run, across);
    let stages_tables = flag(knobs.memory == Memory::Tables);
    [
        flag(is_global),
        flag(is_local),
        ln(tile[0]),
        ln(tile[1]),
        ln(tile[2]),
        ln(size),
        ln(access),
        ln(group),
        ln(across),
        ln(group / across),
        ln(group_tile[0] / group_tile[1]),
        ln(recomputation),
        ln(unit.rereading(shared)),
        ln(unit.rereading(group_tile)),
        ln(live),
        ln(live * group),
        ln(1.0 + loaded.sum::<f64>()),
        ln(recomputation * unit.work * size),
        ln(waves),
        (-ln(waves)).max(0.0),
        ln(groups * volume(group_tile) / positions),
        ln(narrowest),
        ln(widest),
        (-ln(narrowest / 16.0)).max(0.0),
        ln(widest / 16.0).max(0.0),
        ln(1.0 + stored),
        ln(accesses),
        flag(!is_local) * frame.min(1.0),
        ln(instructions / unit.work),
        ln(instructions * positions / unit.traffic()),
        ln(instructions * size),
        ln(size * unit.traffic() / positions),
        ln(1.0 + partials * profile.item_bytes),
        ln(1.0 + (1.0 - global_bins) * partials * profile.bin_bytes / positions),
        global_bins,
        global_bins * ln(1.0 + 65536.0 / (1.0 + profile.bin_bytes)),
        crossing * ln(across),
        crossing * ln(tile[0]),
        crossing * ln(tile[1]),
        stages_tables,
        stages_tables * looped,
        stages_tables * looped * ln(unit.work),
        stages_tables * share(|operations| operations.slopes),
        stages_tables * share(|operations| operations.columns),
        stages_tables * ln(widest / run),
        looped * flag(is_local),
        looped * ln(size),
        // Neighbours tend to look up the same cells, so it counts how far apart the work-items of one access are.
        lookups * ln(tile[0]),
        lookups * ln(across.min(32.0)),
        ln(1.0 + fetching / instructions),
        ln(fetching / instructions).max(0.0),
    ]
}

/// The cache lines that a warp touches as it reads tables for one position each, if the reads follow the position.
fn table_lines(unit: &UnitFeatures, run: f64, across: f64) -> f64 {
    let profile = unit.profile;
    let Some(table) = profile.images(Use::Table).max_by(|a, b| a.bytes.total_cmp(&b.bytes)) else { return 0.0 };
    let taps = |image: &ImageProfile| volume(image.radius.map(|radius| 2.0 * radius + 1.0));
    let from_images: f64 = profile.images(Use::Read).chain(profile.images(Use::Between)).map(taps).sum();
    let loads = (unit.total(|stage| stage.operations.loads) - from_images).max(0.0);
    let reads = loads * table.channels + unit.total(|stage| gathers(&stage.operations));
    let columns = across.min(WARP);
    let lines_of_a_row = (columns * run * table.pixel_bytes / LINE_BYTES).clamp(1.0, columns);
    reads * lines_of_a_row * WARP / columns
}

fn cost_terms(unit: &UnitFeatures) -> Vec<f64> {
    let profile = unit.profile;
    let cores = (unit.device.cores as f64).max(1.0);
    let walks_window = |stage: &StageProfile| flag(stage.has_open_loops && stage.radius != [0.0; 3]);
    // A window that a loop walks is not held in registers, so few positions share a halo.
    let tile = if unit.total(walks_window) > 0.0 { [2.0, 2.0, 1.0] } else { [4.0, 8.0, 2.0] };
    let count = |of: &dyn Fn(&StageProfile) -> f64| unit.with_halos(tile, of) * profile.positions() / cores;
    let scanned = |stage: &StageProfile| stage.scans.and_then(|axis| profile.domain.get(usize::from(axis)));
    // Such chains are too much for registers, so their pixels pass through local memory.
    let is_staged = flag(profile.stages.len() > 1 && unit.recomputation([8.0, 4.0, 2.0]) > MOST_REPEATS_IN_REGISTERS);
    vec![
        1.0,
        flag(profile.item_bytes > 0.0),
        unit.read / cores,
        unit.written / cores,
        count(&|stage| integers(&stage.operations)),
        count(&|stage| floats(&stage.operations)),
        count(&|stage| stage.operations.divisions),
        count(&|stage| stage.operations.math),
        count(&|stage| stage.operations.branches),
        count(&|stage| stage.operations.serial),
        count(&|stage| stage.operations.loads),
        count(&|stage| stage.operations.permutations),
        count(&|stage| stage.operations.slopes + stage.operations.columns),
        count(&|stage| stage.operations.lookups),
        // However small the image, a run lasts as long as one work-item.
        unit.work,
        // The steps of a scan wait for each other.
        profile.stages.iter().filter_map(scanned).sum(),
        count(&|stage| flag(stage.has_open_loops) * stage_work(stage)),
        flag(profile.bin_bytes > 0.0) * profile.item_bytes * profile.positions() / cores,
        flag(profile.bin_bytes > 48e3) * profile.positions() / cores,
        is_staged * profile.positions() / cores * unit.total(|stage| 4.0 + stage.operations.loads),
        count(&|stage| walks_window(stage) * stage.operations.trips),
        count(&|stage| walks_window(stage) * stage.operations.trips) * (unit.total(walks_window) - 1.0).max(0.0),
    ]
}
