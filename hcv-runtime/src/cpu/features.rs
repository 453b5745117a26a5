//! What decides a tuning's speed on the CPU: halos, rings against the cache, the length of calls, and tasks per core.

use super::knobs::Knobs;
use super::reduce::most_threads_for_bins;
use crate::device::features::{FeatureSet, UnitFeatures, flag, floats, ln, volume};
use crate::device::tuning::Tuning;
use crate::graph::profile::{Operations, StageProfile, Use};
use crate::learn::priors::Priors;
use crate::learn::tuner::Closeness;

pub static PRIORS: Priors = Priors::new(
    FeatureSet { stage_work, cost_terms, of_tuning },
    Closeness::LOOSE,
    include_bytes!("../learn/priors/cpu.json"),
);

/// A vector holds more narrow numbers than wide ones.
fn integers(Operations { integers: [a, b, c, d], .. }: &Operations) -> f64 {
    0.25 * a + 0.5 * b + c + 2.0 * d
}

/// A channel that nothing uses is not loaded.
fn loading(stage: &StageProfile) -> f64 {
    let StageProfile { operations, load_bytes, .. } = stage;
    let uses = integers(operations) + floats(operations) + operations.conversions + load_bytes / 4.0;
    (operations.loads * load_bytes / 4.0).min(uses.max(operations.loads))
}

fn gathers(operations: &Operations) -> f64 {
    operations.slopes + operations.columns + operations.lookups
}

/// A scan along x has no vector code, and neither has a kernel with huge values.
fn is_scalar(stage: &StageProfile) -> bool {
    stage.scans == Some(0) || stage.blocks.usual == 1.0
}

/// What a block does once for all its lanes, as a share for each pixel.
fn overhead(stage: &StageProfile) -> f64 {
    (stage.operations.shared + 2.0 * stage.operations.trips) / stage.blocks.usual.max(stage.blocks.long).max(8.0)
}

/// The share of a block's live values that the registers of AVX2 cannot hold.
fn spilled(stage: &StageProfile) -> f64 {
    (1.0 - 384.0 / (stage.live_bytes * stage.blocks.usual + 1.0)).max(0.0)
}

fn vector_work(stage: &StageProfile) -> f64 {
    let operations = &stage.operations;
    let Operations { conversions, roundings, divisions, math, serial, branches, permutations, .. } = *operations;
    let arithmetic = integers(operations) + floats(operations) + 0.5 * conversions + 3.0 * roundings + branches;
    let reads = loading(stage) + 5.0 * permutations + 12.0 * gathers(operations);
    arithmetic + reads + 6.0 * divisions + 20.0 * math + 8.0 * serial + 4.0 * overhead(stage) + 1.0
}

fn stage_work(stage: &StageProfile) -> f64 {
    vector_work(stage) * if is_scalar(stage) { 6.0 } else { 1.0 }
}

fn of_tuning(unit: &UnitFeatures, tuning: &Tuning) -> Option<Vec<f64>> {
    let knobs = Knobs::from_tuning(tuning)?;
    let profile = unit.profile;
    let positions = profile.positions();
    let counts: [f64; 3] = std::array::from_fn(|axis| (profile.domain[axis] / knobs.tile()[axis].max(1) as f64).ceil());
    let tile: [f64; 3] = std::array::from_fn(|axis| profile.domain[axis] / counts[axis]);
    let threads = (knobs.threads as f64).min(volume(counts)).max(1.0);
    let tasks = volume(counts) / threads;
    let isa = knobs.isa as f64;
    let narrowing = unit.device.isa as f64 - isa;
    let unhinted = flag(knobs.prefetch == 0);
    let streaming = flag(knobs.streaming);
    let stacking = flag(knobs.stacking);
    let call = tile[0].min(knobs.chunk as f64);
    let stack = if profile.bin_bytes == 0.0 { 5.0 * profile.item_bytes * tile[0] } else { 0.0 };
    let row_bytes = tile[0] * unit.traffic() / positions;
    let stages = profile.stages.len() as f64;
    let cost = unit.work + 2.0 * unit.traffic() / positions;
    let loads = unit.total(loading) / unit.work;
    let rings = ln(1.0 + profile.ring_bytes * tile[0]);
    let passed_on = (profile.images(Use::Between).map(|image| image.pixel_bytes).sum::<f64>() / cost).min(2.0);
    let crossing = 12.0 * unit.total(|stage| stage.operations.slopes + stage.operations.columns) / unit.work;
    let short_blocks = flag(knobs.short_blocks) * unit.share_of(|stage| flag(stage.blocks.long > 0.0));
    let stacked = stacking * unit.share_of(|stage| flag(stage.blocks.stacked_rows > 0.0));
    let planes = flag(knobs.planes);
    let channels = unit.streamed().map(|image| image.channels).fold(1.0, f64::max);
    let features = [
        stacking,
        stacking * loads,
        stacking * ln(unit.work / stages),
        stacking * unit.intensity(),
        stacking * isa,
        stacking * unit.total(|stage| floats(&stage.operations)) / unit.work * (2.0 - isa),
        narrowing,
        narrowing * unit.intensity(),
        ln(tile[0]),
        ln(tile[1]),
        ln(tile[2]),
        ln(counts[0]),
        unhinted,
        unhinted * ln(row_bytes),
        unhinted * flag(counts[0] > 1.0) * unit.intensity(),
        streaming,
        streaming * ln(unit.written),
        streaming * ln(unit.written / threads),
        ln(threads),
        ln(threads / unit.device.cores as f64),
        ln(unit.recomputation(tile)),
        ln(unit.rereading(tile)),
        ln(unit.held(tile, |image| image.pixel_bytes) + stack).min(ln(4e6)),
        ln(row_bytes),
        ln(tasks),
        ln(tasks.ceil() / tasks),
        1.0 / tasks,
        ln(call * unit.work / stages),
        ln(cost * positions / threads),
        ln(cost * volume(tile)),
        // These are the shares of the time that go to starting a thread, a call and a tile.
        (1e6 * threads / (cost * positions)).min(8.0),
        (1e3 * stages / (call * cost)).min(8.0),
        (1e5 / (cost * volume(tile))).min(8.0),
        // These are how far the rings exceed the first cache and the second.
        (rings - ln(32e3)).clamp(0.0, 3.0) * passed_on,
        (rings - ln(512e3)).clamp(0.0, 3.0) * passed_on,
        // The processor foresees one stream of reads in each page.
        (ln(4096.0) - ln(tile[0] * unit.pixel_bytes()[1])).max(0.0) * (2.0 * unit.traffic() / positions / cost),
        crossing * ln(tile[0]),
        crossing * ln(tile[1]),
        stacked,
        stacked * flag(unit.halo(2) > 0.0),
        stacked * flag(profile.domain[0] * unit.pixel_bytes()[1] <= 2048.0),
        short_blocks,
        short_blocks * isa,
        planes,
        planes * unit.intensity(),
        planes * flag(channels == 3.0),
    ];
    // Many cores share a cache and the way to memory, so each feature may weigh differently there.
    let is_crowded = flag(unit.device.cores > 4);
    Some([features, features.map(|feature| is_crowded * feature)].concat())
}

/// What wider vectors gain depends on the processor, and is left to the correction.
fn cost_terms(unit: &UnitFeatures) -> Vec<f64> {
    let profile = unit.profile;
    // A profile does not say how many votes a position casts, so each counts as one.
    let bins = profile.bin_bytes / profile.item_bytes.max(1.0);
    let cores = unit.device.cores.min(most_threads_for_bins(profile.positions(), bins)).max(1) as f64;
    let speed = cores.powf(0.9);
    let uncached = unit.traffic() / (unit.traffic() + 2e7);
    let per_position = profile.positions() / speed;
    // Each of many cores needs tiles of its own, so a volume is cut thinner.
    let tile = [1024.0, 64.0, if cores > 4.0 { 4.0 } else { 16.0 }];
    let count = |of: &dyn Fn(&StageProfile) -> f64| per_position * unit.with_halos(tile, of);
    // Narrow pixels get narrow arithmetic, whatever types the kernel names.
    let is_narrow = flag(profile.images.iter().all(|image| image.pixel_bytes / image.channels <= 2.0));
    let is_flat = profile.stages.iter().any(|stage| stage.blocks.is_flat);
    // Channels are parted after a load and joined before a store, and strided reads are shuffled too.
    let parted = unit.streamed().filter(|image| image.channels > 1.0 && !is_flat);
    let shuffled = |is_odd: bool| {
        let images = parted.clone().filter(|image| (image.channels % 2.0 == 1.0) == is_odd);
        images.map(|image| image.bytes).sum::<f64>() / speed
    };
    let has_strides = flag(profile.images.iter().any(|image| image.reach.scale[0] > 1.0));
    let upsamples = flag(profile.images.iter().any(|image| image.reach.scale[0] < 1.0));
    let table_misses = unit.largest_table() / (unit.largest_table() + 1e6);
    let ring_misses = profile.ring_bytes / (profile.ring_bytes + 200.0);
    let between = profile.images(Use::Between).map(|image| image.bytes).sum::<f64>() / speed;
    vec![
        1.0,
        cores.ln(),
        cores.ln() * flag(profile.item_bytes > 0.0),
        cores * profile.bin_bytes,
        unit.read / speed,
        unit.written / speed,
        between,
        between * ring_misses,
        between * flag(profile.ring_bytes > 1e3),
        count(&|stage| flag(stage.folds == Some(0))),
        uncached * unit.read / cores.powf(0.8),
        uncached * unit.written / cores.powf(0.8),
        count(&|_| 1.0),
        count(&|_| 1.0 / profile.domain[0]),
        count(&vector_work),
        count(&|stage| is_narrow * integers(&stage.operations)),
        count(&|stage| (1.0 - is_narrow) * integers(&stage.operations)),
        count(&|stage| floats(&stage.operations)),
        count(&|stage| stage.operations.conversions),
        count(&|stage| stage.operations.roundings),
        count(&|stage| stage.operations.divisions),
        count(&|stage| stage.operations.math),
        count(&|stage| stage.operations.serial),
        count(&|stage| stage.operations.branches),
        count(&|stage| stage.operations.permutations),
        count(&|stage| stage.operations.slopes),
        count(&|stage| stage.operations.columns),
        count(&|stage| stage.operations.lookups),
        count(&|stage| table_misses * gathers(&stage.operations)),
        count(&loading),
        count(&overhead),
        count(&|stage| spilled(stage) * vector_work(stage)),
        count(&|stage| flag(is_scalar(stage))),
        count(&|stage| flag(is_scalar(stage)) * vector_work(stage)),
        shuffled(true),
        shuffled(false),
        count(&|stage| has_strides * loading(stage)),
        upsamples * unit.written / speed,
        count(&|stage| (2.0 * stage.radius[1] + 1.0) * (2.0 * stage.radius[2] + 1.0) / profile.domain[0]),
        per_position * profile.item_bytes,
        per_position * profile.item_bytes * flag(profile.bin_bytes > 0.0),
    ]
}
