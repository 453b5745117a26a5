//! What decides a tuning's speed on a GPU: halos, live registers, the width of accesses, and waves of work-groups.

use super::{Features, flag, floats, ln, volume};
use crate::device::tuning::Tuning;
use crate::graph::order::GROUP_ROWS;
use crate::graph::profile::{ImageProfile, Operations, StageProfile, Use};

fn integers(Operations { integers: [a, b, c, d], conversions, .. }: &Operations) -> f64 {
    a + b + c + 2.0 * d + 0.5 * conversions
}

pub fn work(StageProfile { operations, .. }: &StageProfile) -> f64 {
    let Operations { divisions, math, branches, lookups, .. } = operations;
    integers(operations) + floats(operations) + 10.0 * divisions + 16.0 * math + branches + 10.0 * lookups + 1.0
}

pub fn tuning(unit: &Features, tuning: &Tuning) -> Vec<f64> {
    let (profile, positions, knob) = (unit.profile, unit.profile.positions(), |name| tuning.get(name).max(1) as f64);
    let ([is_global, is_registers, is_local], group) =
        ([0, 1, 2].map(|memory| tuning.get("memory") == memory), knob("group"));
    let mut tile = if is_global { [1.0; 3] } else { ["tile_x", "tile_y", "tile_z"].map(knob) };
    let mut across = knob("across").min(group);
    if profile.is_ordered {
        (tile, across) = ([tile[0], GROUP_ROWS as f64, 1.0], group);
    }
    let group_tile = [tile[0] * across, tile[1] * group / across, tile[2]];
    let (shared, size, cores) = (if is_local { group_tile } else { tile }, volume(tile), unit.device.cores as f64);
    let groups = volume(std::array::from_fn(|axis| (profile.domain[axis] / group_tile[axis]).ceil()));
    let (waves, recomputation) = (groups * group / (cores * 1024.0), unit.recomputation(shared));
    let live =
        unit.held(tile, |image| image.channels.max(image.pixel_bytes / 4.0)) + profile.item_bytes / 4.0 * tile[0];
    let loaded = profile.images(Use::Read).map(|image| image.pixel_bytes / 4.0 * image.reach.share(tile) * size);

    let run = if is_registers { tile[0] } else { 1.0 };
    let [narrowest, widest] = unit.pixel_bytes().map(|bytes| bytes * run);
    let stored = profile.images(Use::Written).map(|image| image.pixel_bytes * run).fold(0.0, f64::max);
    let accesses = |image: &ImageProfile| {
        image.reach.share(shared) * image.pixel_bytes / knob("access").min(image.pixel_bytes * run)
    };
    let accesses: f64 = unit.streamed().map(accesses).sum();
    let instructions = recomputation * unit.work + 4.0 * accesses + 40.0 / size;
    let sides = (2.0 * (unit.halo(0) / tile[0]).ceil() * tile[0] + profile.domain[0] % tile[0]) / profile.domain[0];
    let frame = sides + 2.0 * unit.halo(1) / profile.domain[1] + 2.0 * unit.halo(2) / profile.domain[2];
    let partials = if profile.is_ordered { groups } else { groups.min(cores * 8192.0 / group) };
    let global_bins = flag(profile.bin_bytes > 0.0 && tuning.get("local_bins") == 0);
    vec![
        flag(is_global),
        flag(is_local),
        ln(tile[0]),
        ln(tile[1]),
        ln(tile[2]),
        ln(size),
        ln(knob("access")),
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
    ]
}

pub fn terms(unit: &Features) -> Vec<f64> {
    let (profile, cores) = (unit.profile, (unit.device.cores as f64).max(1.0));
    let count = |of: &dyn Fn(&StageProfile) -> f64| {
        // With the halos of a typical tile.
        let stages = profile.stages.iter().map(|stage| of(stage) * stage.reach.share([4.0, 8.0, 2.0]));
        stages.sum::<f64>() * profile.positions() / cores
    };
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
        count(&|stage| stage.operations.lookups),
        count(&|stage| flag(stage.has_open_loops) * work(stage)),
        flag(profile.bin_bytes > 0.0) * profile.item_bytes * profile.positions() / cores,
        flag(profile.bin_bytes > 48e3) * profile.positions() / cores,
    ]
}
