//! The CPU's knobs, the candidates among their values, and a choice by rule for units too small to tune.

use crate::device::tuning::{Knob, Space, Tuning, each};
use crate::graph::order::GROUP_ROWS;
use crate::graph::unit::Unit;
use crate::kernel::isa;

/// What one core does, roughly, in vectorised code.
pub const OPERATIONS_PER_SECOND: f64 = 50e9;
/// The work that repays waking another thread.
const SECONDS_PER_THREAD: f64 = 40e-6;
/// Rings should stay in the second-level cache.
const RING_BYTES: usize = 128 << 10;
/// Of the widest image, between two requests for memory.
const CHUNK_BYTES: usize = 2048;
/// Outputs of this size do not stay in the cache for their readers anyway.
const STREAMED_BYTES: usize = 24 << 20;

#[derive(Clone, Copy)]
pub struct Settings {
    /// An index into `isa::NAMES`.
    pub isa: usize,
    /// The largest tile in pixels, rows and slices.
    pub tile: [usize; 3],
    /// The most pixels in one call. Memory is asked for, and written back, between calls.
    pub chunk: usize,
    /// How many rows ahead memory is asked for; 0 leaves it to the hardware.
    pub prefetch: usize,
    /// Outputs are written past the cache, which saves reading them first.
    pub streaming: bool,
    pub threads: usize,
    /// Stencils compute several rows at once. It saves loads, but may need more registers than there are.
    pub stacking: bool,
}

impl Settings {
    pub fn of(tuning: &Tuning) -> Settings {
        let [isa, strip, rows, slices, chunk, prefetch, streaming, threads, stacking] =
            ["isa", "strip", "rows", "slices", "chunk", "prefetch", "streaming", "threads", "stacking"]
                .map(|knob| tuning.get(knob));
        Settings {
            isa,
            tile: [strip, rows, slices],
            chunk,
            prefetch,
            streaming: streaming == 1,
            threads,
            stacking: stacking == 1,
        }
    }

    /// A tile of a reduction to a value must be a subtree of the one order that all devices follow.
    pub fn suit(&self, unit: &Unit) -> bool {
        let is_subtree = self.tile[0].is_power_of_two() && self.tile[1].is_multiple_of(GROUP_ROWS);
        self.isa <= isa::best() && (is_subtree || !reduces_to_value(unit))
    }
}

pub fn reduces_to_value(unit: &Unit) -> bool {
    unit.reductions().any(|(_, stage)| !stage.is_keyed())
}

pub fn space(unit: &Unit, cores: usize) -> Space {
    let [width, height, depth] = unit.domain.axes();
    let mut thread_counts = Knob::doubling("threads", 1, usize::MAX, cores);
    thread_counts.values.iter_mut().for_each(|count| *count = cores.min(*count));
    let mut knobs = vec![
        Knob { name: "isa", values: (0..=isa::best()).collect() },
        Knob::doubling("strip", 128, 1 << 14, width),
        Knob::doubling("rows", if reduces_to_value(unit) { GROUP_ROWS } else { 1 }, 512, height),
        Knob::doubling("slices", 1, 64, depth),
        Knob::doubling("chunk", 128, 1 << 14, width),
        Knob { name: "prefetch", values: vec![0, 1, 2, 4] },
        Knob { name: "streaming", values: vec![0, 1] },
        thread_counts,
        Knob { name: "stacking", values: (0..=usize::from(super::tile::pace(unit, true) > 1)).collect() },
    ];
    if let Some(line) = unit.line() {
        // A tile spans whole lines.
        knobs[1 + line.axis].values = vec![unit.domain.axes()[line.axis].max(1)];
    }
    let mut space = Space { knobs, seeds: Vec::new() };

    let threads = threads_worth_waking(unit).min(cores);
    let strip = (RING_BYTES / super::tile::working_bytes_per_column(unit).max(1)).max(256).next_power_of_two();
    // Where strips are all that threads can share, there must be enough of them.
    let strip = if unit.goes_along(1) && depth < threads { strip.min(width / threads).max(1) } else { strip };
    let strip = if unit.goes_along(0) { width.max(1) } else { strip };
    let slices = if unit.goes_along(2) {
        depth.max(1)
    } else if unit.halo(2) > 0 {
        16
    } else {
        1
    };
    // Enough tiles to even out the threads, and otherwise tall ones, whose halos are a small share.
    let tiles_across = width.div_ceil(strip) * depth.div_ceil(slices);
    let tallest = if slices > 1 { 32 } else { 128.max(16 * unit.halo(1)) };
    let rows = if threads == 1 { tallest } else { (height.saturating_mul(tiles_across) / (6 * threads)).min(tallest) };
    let prefetch = if unit.traffic() > 1e6 { 2 } else { 0 };
    let streaming = usize::from(written_bytes(unit) >= STREAMED_BYTES);
    space.seeds.push(space.near(&[isa::best(), strip, rows, slices, chunk(unit), prefetch, streaming, threads, 1]));
    space
}

fn threads_worth_waking(unit: &Unit) -> usize {
    let seconds = (unit.operations() / OPERATIONS_PER_SECOND).max(unit.traffic() / 20e9);
    ((seconds / SECONDS_PER_THREAD) as usize).clamp(1, 1 << 16)
}

fn written_bytes(unit: &Unit) -> usize {
    unit.kept().map(|(_, buffer)| buffer.bytes()).fold(0, usize::saturating_add)
}

fn chunk(unit: &Unit) -> usize {
    (CHUNK_BYTES / unit.streamed().map(|buffer| buffer.ty.size()).max().unwrap_or(4)).max(256).next_power_of_two()
}

pub fn candidates(unit: &Unit, cores: usize) -> Vec<Tuning> {
    let (best, worth) = (isa::best(), threads_worth_waking(unit));
    let narrow = (unit.reads_tables() || unit.goes_along(1)).then_some(128);
    space(unit, cores).combinations(&[
        // Wider vectors can lower the clock, but nothing makes up for the baseline's.
        each(best.min(1)..=best),
        each(narrow.into_iter().chain([256, 512, 1024, 2048, 4096, 1 << 14])),
        each(unit.goes_along(2).then_some(4).into_iter().chain([16, 64, 256])),
        each(if unit.halo(2) > 0 { vec![4, 16, 64] } else { vec![1] }),
        vec![vec![chunk(unit), 2], vec![usize::MAX, 0]],
        each(0..=usize::from(written_bytes(unit) >= STREAMED_BYTES / 16)),
        each([worth / 2, worth, 2 * worth, 4 * worth]),
        each([0, 1]),
    ])
}

/// Equal static shares of whole rows.
pub fn naive(unit: &Unit, cores: usize) -> Tuning {
    let (space, [width, height, depth]) = (space(unit, cores), unit.domain.axes());
    let near = |strip, rows| space.near(&[isa::best(), strip, rows, 1, usize::MAX, 0, 0, cores, 0]);
    if unit.line().is_some() {
        return near(if unit.goes_along(1) { width / cores } else { usize::MAX }, height / cores);
    }
    let rows = if depth > 1 { height } else { height.div_ceil(cores) };
    near(usize::MAX, 1).with("rows", rows.next_multiple_of(GROUP_ROWS)).with("slices", depth.div_ceil(cores))
}
