//! What decides a tuning's speed on the CPU: halos, rings against the cache, the length of calls, and tasks per core.

use super::{Features, flag, ln, volume};
use crate::learn::profile::{Operations, StageProfile};
use crate::plan::space::Tuning;

/// A vector holds more narrow numbers than wide ones.
fn arithmetic(Operations { integers: [a, b, c, d], floats: [single, double], conversions, .. }: &Operations) -> f64 {
    0.25 * a + 0.5 * b + c + 2.0 * d + single + 2.0 * double + 0.5 * conversions
}

fn loading(stage: &StageProfile) -> f64 {
    stage.operations.loads * stage.load_bytes / 4.0
}

pub fn work(stage: &StageProfile) -> f64 {
    let Operations { divisions, math, branches, lookups, .. } = stage.operations;
    arithmetic(&stage.operations) + loading(stage) + 6.0 * divisions + 20.0 * math + branches + 8.0 * lookups + 1.0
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
    vec![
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

pub fn terms(unit: &Features) -> Vec<f64> {
    let (profile, positions, cores) = (unit.profile, unit.profile.positions(), unit.device.cores as f64);
    let threads = ((unit.work * positions + 2.0 * unit.traffic()) / 1e6).clamp(1.0, cores.max(1.0));
    // Twice the width is rarely twice the speed.
    let (scalar, vector) = (positions / threads, positions / threads / 1.4f64.powi(unit.device.isa.min(2) as i32));
    let uncached = unit.traffic() / (unit.traffic() + 3e7);
    let count = |of: fn(&StageProfile) -> f64| unit.total(of);
    vec![
        1.0,
        threads.ln(),
        unit.read / threads,
        unit.written / threads,
        uncached * unit.read / threads.powf(0.8),
        uncached * unit.written / threads.powf(0.8),
        vector * count(|stage| arithmetic(&stage.operations)),
        vector * count(loading),
        vector * count(|stage| stage.operations.divisions),
        vector * count(|stage| stage.operations.math),
        vector * count(|stage| stage.operations.branches),
        vector * count(|stage| flag(stage.has_loops) * work(stage)),
        vector * count(|_| 1.0),
        vector * profile.item_bytes,
        scalar * count(|stage| stage.operations.lookups),
        scalar * flag(profile.bin_bytes > 0.0),
        scalar * flag(profile.bin_bytes > 0.0) * profile.item_bytes,
    ]
}
