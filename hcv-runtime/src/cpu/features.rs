//! What decides a tuning's speed on the CPU: halos, rings against the cache, the length of calls, and tasks per core.

use super::knobs::Knobs;
use crate::device::features::{FeatureSet, UnitFeatures, flag, floats, ln, volume};
use crate::device::tuning::Tuning;
use crate::graph::profile::{Operations, StageProfile, Use};
use crate::learn::priors::Priors;

pub static PRIORS: Priors =
    Priors::new(FeatureSet { stage_work, cost_terms, of_tuning }, include_bytes!("../learn/priors/cpu.json"));

/// A vector holds more narrow numbers than wide ones.
fn integers(Operations { integers: [a, b, c, d], .. }: &Operations) -> f64 {
    0.25 * a + 0.5 * b + c + 2.0 * d
}

fn loading(stage: &StageProfile) -> f64 {
    stage.operations.loads * stage.load_bytes / 4.0
}

fn stage_work(stage: &StageProfile) -> f64 {
    let Operations { conversions, divisions, math, branches, lookups, .. } = stage.operations;
    let arithmetic = integers(&stage.operations) + floats(&stage.operations) + 0.5 * conversions;
    arithmetic + loading(stage) + 6.0 * divisions + 20.0 * math + branches + 8.0 * lookups + 1.0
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
    Some(vec![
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
        ln(unit.held(tile, |image| image.pixel_bytes) + stack),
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
    ])
}

/// What wider vectors gain depends on the processor, and is left to the correction.
fn cost_terms(unit: &UnitFeatures) -> Vec<f64> {
    let profile = unit.profile;
    let cores = (unit.device.cores as f64).max(1.0);
    let speed = cores.powf(0.9);
    let uncached = unit.traffic() / (unit.traffic() + 2e7);
    let per_position = profile.positions() / speed;
    let count = |of: &dyn Fn(&StageProfile) -> f64| per_position * unit.total(of);
    // Pixels with several channels, and strided reads, both need shuffles after their loads.
    let has_channels = flag(profile.images.iter().any(|image| image.channels > 1.0));
    let has_strides = flag(profile.images.iter().any(|image| image.reach.scale[0] > 1.0));
    vec![
        1.0,
        cores.ln(),
        cores.ln() * flag(profile.item_bytes > 0.0),
        cores * profile.bin_bytes,
        unit.read / speed,
        unit.written / speed,
        profile.images(Use::Between).map(|image| image.bytes).sum::<f64>() / speed,
        uncached * unit.read / cores.powf(0.8),
        uncached * unit.written / cores.powf(0.8),
        count(&|stage| integers(&stage.operations)),
        count(&|stage| floats(&stage.operations)),
        count(&|stage| stage.operations.conversions),
        count(&|stage| stage.operations.divisions),
        count(&|stage| stage.operations.math),
        count(&|stage| stage.operations.branches),
        count(&|stage| stage.operations.lookups),
        count(&loading),
        count(&|stage| has_channels * (loading(stage) + stage.load_bytes / 4.0)),
        count(&|stage| has_strides * loading(stage)),
        count(&|stage| flag(stage.has_open_loops && stage.radius == [0.0; 3]) * stage_work(stage)),
        count(&|stage| (2.0 * stage.radius[1] + 1.0) * (2.0 * stage.radius[2] + 1.0) / profile.domain[0]),
        per_position * profile.item_bytes,
        per_position * profile.item_bytes * flag(profile.bin_bytes > 0.0),
    ]
}
