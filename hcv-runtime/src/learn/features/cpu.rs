//! What decides a tuning's speed on the CPU: halos, rings against the cache, the length of calls, and tasks per core.

use super::{Features, flag, floats, ln, volume};
use crate::device::tuning::Tuning;
use crate::graph::profile::{Operations, StageProfile, Use};

/// A vector holds more narrow numbers than wide ones.
fn integers(Operations { integers: [a, b, c, d], .. }: &Operations) -> f64 {
    0.25 * a + 0.5 * b + c + 2.0 * d
}

fn loading(stage: &StageProfile) -> f64 {
    stage.operations.loads * stage.load_bytes / 4.0
}

pub fn work(stage: &StageProfile) -> f64 {
    let Operations { conversions, divisions, math, branches, lookups, .. } = stage.operations;
    let arithmetic = integers(&stage.operations) + floats(&stage.operations) + 0.5 * conversions;
    arithmetic + loading(stage) + 6.0 * divisions + 20.0 * math + branches + 8.0 * lookups + 1.0
}

pub fn tuning(unit: &Features, tuning: &Tuning) -> Vec<f64> {
    let (profile, positions, knob) = (unit.profile, unit.profile.positions(), |name| tuning.get(name) as f64);
    let wanted = ["strip", "rows", "slices"].map(knob);
    let counts: [f64; 3] = std::array::from_fn(|axis| (profile.domain[axis] / wanted[axis].max(1.0)).ceil());
    let tile: [f64; 3] = std::array::from_fn(|axis| profile.domain[axis] / counts[axis]);
    let threads = knob("threads").min(volume(counts)).max(1.0);
    let (tasks, narrowing) = (volume(counts) / threads, unit.device.isa as f64 - knob("isa"));
    let (unhinted, streaming, call) = (flag(knob("prefetch") == 0.0), knob("streaming"), tile[0].min(knob("chunk")));
    let stack = if profile.bin_bytes == 0.0 { 5.0 * profile.item_bytes * tile[0] } else { 0.0 };
    let (row_bytes, stages) = (tile[0] * unit.traffic() / positions, profile.stages.len() as f64);
    let cost = unit.work + 2.0 * unit.traffic() / positions;
    let (stacking, loads) = (knob("stacking"), unit.total(loading) / unit.work);
    vec![
        stacking,
        stacking * loads,
        stacking * ln(unit.work / stages),
        stacking * unit.intensity(),
        stacking * knob("isa"),
        stacking * unit.total(|stage| floats(&stage.operations)) / unit.work * (2.0 - knob("isa")),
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
        // The shares of fixed costs: of a thread, a call and a tile.
        (1e6 * threads / (cost * positions)).min(8.0),
        (1e3 * stages / (call * cost)).min(8.0),
        (1e5 / (cost * volume(tile))).min(8.0),
    ]
}

/// What wider vectors gain depends on the processor, and is left to the correction.
pub fn terms(unit: &Features) -> Vec<f64> {
    let (profile, cores) = (unit.profile, (unit.device.cores as f64).max(1.0));
    let (speed, uncached) = (cores.powf(0.9), unit.traffic() / (unit.traffic() + 2e7));
    let per_position = profile.positions() / speed;
    let count = |of: &dyn Fn(&StageProfile) -> f64| per_position * unit.total(of);
    // Both take shuffles to load.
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
        count(&|stage| flag(stage.has_open_loops && stage.radius == [0.0; 3]) * work(stage)),
        count(&|stage| (2.0 * stage.radius[1] + 1.0) * (2.0 * stage.radius[2] + 1.0) / profile.domain[0]),
        per_position * profile.item_bytes,
        per_position * profile.item_bytes * flag(profile.bin_bytes > 0.0),
    ]
}
