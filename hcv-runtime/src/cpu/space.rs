//! The values of the CPU's knobs for a unit, the candidates among them, and a choice by rule.

use super::knobs::{Knobs, Space};
use super::{bands, rings, tile};
use crate::data::Shape;
use crate::device::knobs::{Combinations, distinct, off_or_on, powers_of_two};
use crate::graph::Buffer;
use crate::graph::order::GROUP_ROWS;
use crate::graph::unit::Unit;
use crate::kernel::Role;
use crate::kernel::code::Cost;
use crate::kernel::isa;

/// What one core does, roughly, in vectorised code.
pub const OPERATIONS_PER_SECOND: f64 = 50e9;
const BYTES_PER_SECOND: f64 = 20e9;
/// The work that repays waking another thread.
const SECONDS_PER_THREAD: f64 = 40e-6;
/// Rings should stay in the second-level cache.
const RING_BYTES: usize = 128 << 10;
/// No candidate has rings of more bytes, since no second-level cache would hold them.
const LARGEST_RINGS: usize = 2 << 20;
/// Each column of such a tile keeps a line of the table in the cache, and reads on along it for many rows.
const TRANSPOSED_TILE: [usize; 2] = [256, 512];
/// So few rows of a table stay in the cache until the next slice reads them again.
const SHARED_ROWS: usize = 16;
/// Of the widest image, between two requests for memory.
const CHUNK_BYTES: usize = 2048;
/// The processor foresees one stream of reads in each page.
const PAGE_BYTES: usize = 4096;
/// Outputs of this size do not stay in the cache for their readers anyway.
const STREAMED_BYTES: usize = 24 << 20;

/// Whether a tile holds whole lines along this axis.
fn spans(unit: &Unit, axis: usize) -> bool {
    unit.goes_along(axis) && bands::reduction(unit).is_none()
}

pub fn space(unit: &Unit, cores: usize) -> Space {
    let extents = |axis: usize, least: usize, most: usize| {
        let size = unit.domain.axes()[axis];
        if spans(unit, axis) { vec![size.max(1)] } else { powers_of_two(least, most, size) }
    };
    let rows = || unit.graph.stages.iter().map(|stage| &stage.kernel.rows);
    Space {
        isa: (0..=isa::best()).collect(),
        strip: extents(0, 128, 1 << 14),
        rows: extents(1, if unit.reduces_to_value() || unit.goes_along(1) { GROUP_ROWS } else { 1 }, 512),
        slices: extents(2, 1, 64),
        chunk: powers_of_two(128, 1 << 14, unit.domain.width),
        prefetch: vec![0, 1, 2, 4],
        streaming: vec![false, true],
        threads: powers_of_two(1, usize::MAX, cores).into_iter().map(|count| count.min(cores)).collect(),
        stacking: off_or_on(tile::rows_per_step(unit, true) > 1),
        short_blocks: off_or_on(rows().any(|rows| rows.large.is_some_and(|all| all[isa::best()].rows == 1))),
        planes: off_or_on(rings::can_be_flat(unit) && rows().any(|rows| rows.flat.is_some())),
    }
}

/// The choice by rule.
pub fn default(unit: &Unit, cores: usize) -> Knobs {
    let threads = threads_worth_waking(unit).min(cores);
    let [strip, rows, slices] = default_tile(unit, threads);
    // Only the rows below are prefetched, and calls are kept short only to spread those requests.
    let has_rows = unit.domain.height > 1;
    space(unit, cores).nearest(Knobs {
        isa: isa::best(),
        strip,
        rows,
        slices,
        chunk: if has_rows { chunk(unit) } else { usize::MAX },
        prefetch: if has_rows && unit.traffic() > 1e6 { 2 } else { 0 },
        streaming: written_bytes(unit) >= STREAMED_BYTES,
        threads,
        stacking: !streams_short_rows(unit),
        short_blocks: false,
        planes: false,
    })
}

fn default_tile(unit: &Unit, threads: usize) -> [usize; 3] {
    let [width, height, depth] = unit.domain.axes();
    let cached = (RING_BYTES / rings::working_bytes_per_column(unit, 1).max(1)).max(256).next_power_of_two();
    // Large pixels would leave a strip that is mostly halo.
    let cached = cached.max((16 * unit.halo(0)).next_power_of_two());
    if reads_columns(unit) {
        return [TRANSPOSED_TILE[0], TRANSPOSED_TILE[1], 1];
    }
    if slices_share_rows(unit) {
        return [cached, SHARED_ROWS, depth.next_power_of_two()];
    }
    let strip = if unit.goes_along(0) {
        width.max(1)
    } else if (spans(unit, 1) && depth < threads) || (spans(unit, 2) && height < threads) {
        // Strips are all that the threads can share here, so there must be enough of them.
        cached.min(width / threads).max(1)
    } else {
        cached
    };
    let slices = if unit.goes_along(2) {
        depth.max(1)
    } else if unit.halo(2) > 0 {
        16
    } else {
        1
    };
    // A tall tile spends little on its halo, but each thread needs several tiles for the load to even out.
    let tiles_across = width.div_ceil(strip) * depth.div_ceil(slices);
    let tallest = if slices > 1 { 32 } else { 128.max(16 * unit.halo(1)) };
    let rows = if threads == 1 { tallest } else { (height.saturating_mul(tiles_across) / (6 * threads)).min(tallest) };
    [strip, if bands::reduction(unit).is_some() { 128 } else { rows }, slices]
}

/// Whether a kernel goes down a table's columns as it goes along a row, as a transpose does.
fn reads_columns(unit: &Unit) -> bool {
    let lines = unit.graph.stages.iter().filter(|stage| stage.kernel.code.tally.reads_tables);
    unit.line().is_none()
        && lines.flat_map(|stage| stage.kernel.code.slow_lines()).any(|(_, cost)| cost == Cost::ColumnGather)
}

/// Whether a few slices all read a large flat table of their own size, as where channels are parted into planes.
fn slices_share_rows(unit: &Unit) -> bool {
    let is_shared = |(index, buffer): (usize, &Buffer)| {
        buffer.shape == Shape { depth: 1, ..unit.domain }
            && buffer.bytes() > LARGEST_RINGS
            && unit.readers[index].iter().any(|(_, input)| input.role == Role::Table)
    };
    (2..=4).contains(&unit.domain.depth) && unit.line().is_none() && unit.halo(1) == 0 && unit.sources().any(is_shared)
}

/// The columns that fill a page of the unit's widest image, if it waits for memory more than it computes.
fn columns_per_page(unit: &Unit) -> Option<usize> {
    let waits =
        unit.traffic() > (STREAMED_BYTES as f64).max(unit.operations() / OPERATIONS_PER_SECOND * BYTES_PER_SECOND);
    unit.streamed().map(|buffer| PAGE_BYTES / buffer.ty.size()).min().filter(|_| waits)
}

/// Whether the rows of a stack would be several streams in one page.
fn streams_short_rows(unit: &Unit) -> bool {
    columns_per_page(unit).is_some_and(|columns| 2 * unit.domain.width <= columns)
}

fn threads_worth_waking(unit: &Unit) -> usize {
    let seconds = (unit.operations() / OPERATIONS_PER_SECOND).max(unit.traffic() / BYTES_PER_SECOND);
    ((seconds / SECONDS_PER_THREAD) as usize).clamp(1, 1 << 16)
}

fn written_bytes(unit: &Unit) -> usize {
    unit.kept().map(|(_, buffer)| buffer.bytes()).fold(0, usize::saturating_add)
}

fn chunk(unit: &Unit) -> usize {
    (CHUNK_BYTES / unit.streamed().map(|buffer| buffer.ty.size()).max().unwrap_or(4)).max(256).next_power_of_two()
}

pub fn candidates(unit: &Unit, cores: usize) -> Vec<Knobs> {
    // AVX-512 can lower the clock, so AVX2 may beat it. The baseline beats neither.
    let isas = Vec::from_iter(isa::best().min(1)..=isa::best());
    let strips = [128, 256, 512, 1024, 2048, 4096, 1 << 14];
    let strips = if unit.reads_tables() || spans(unit, 1) { &strips } else { &strips[1..] };
    let rows: &[usize] = match bands::reduction(unit) {
        // One thread combines the bands, so there must be few.
        Some(_) => &[64, 128, 256],
        None if unit.goes_along(2) => &[4, 16, 64, 256],
        None if slices_share_rows(unit) => &[SHARED_ROWS],
        None => &[16, 64, 256],
    };
    let (strips, rows) = if reads_columns(unit) { (&[128, 256, 512][..], &[256, 512][..]) } else { (strips, rows) };
    let widest = (LARGEST_RINGS / rings::working_bytes_per_column(unit, 1).max(1)).max(strips[0]);
    let strips = &strips[..strips.partition_point(|&strip| strip <= widest)];
    // A band keeps little in the cache, so nothing is gained by rows that are shorter than a page.
    let narrowest = bands::reduction(unit).map_or(0, |reduction| PAGE_BYTES / reduction.item.size().max(1));
    let strips = &strips[strips.partition_point(|&strip| strip < narrowest).min(strips.len() - 1)..];
    let slices: &[usize] = match unit.halo(2) {
        0 if slices_share_rows(unit) => &[4],
        0 => &[1],
        _ => &[4, 16, 64],
    };
    let streaming = off_or_on(written_bytes(unit) >= STREAMED_BYTES / 16);
    let threads = threads_worth_waking(unit);
    let space = space(unit, cores);
    // The rows of a tall window share most of their loads, so only a volume or short rows can make a stack lose.
    let is_tall = unit.graph.stages.iter().any(|stage| stage.radius[1] >= 2);
    let must_stack = is_tall && unit.halo(2) == 0 && !streams_short_rows(unit);
    let stacking = if must_stack { &[true][..] } else { &space.stacking };
    let wanted = Combinations::from(default(unit, cores))
        .vary(&isas, |knobs, isa| Knobs { isa, ..knobs })
        .vary(strips, |knobs, strip| Knobs { strip, ..knobs })
        .vary(rows, |knobs, rows| Knobs { rows, ..knobs })
        .vary(slices, |knobs, slices| Knobs { slices, ..knobs })
        .vary(&[(chunk(unit), 2), (usize::MAX, 0)], |knobs, (chunk, prefetch)| Knobs { chunk, prefetch, ..knobs })
        .vary(&streaming, |knobs, streaming| Knobs { streaming, ..knobs })
        .vary(&[threads / 2, threads, 2 * threads, 4 * threads], |knobs, threads| Knobs { threads, ..knobs })
        .vary(stacking, |knobs, stacking| Knobs { stacking, ..knobs })
        .vary(&space.short_blocks, |knobs, short_blocks| Knobs { short_blocks, ..knobs })
        .vary(&space.planes, |knobs, planes| Knobs { planes, ..knobs });
    distinct(wanted.into_iter().map(|knobs| space.nearest(knobs)))
}

/// Each thread gets an equal share of whole rows.
pub fn naive(unit: &Unit, cores: usize) -> Knobs {
    let [width, height, depth] = unit.domain.axes();
    let plain = space(unit, cores).nearest(Knobs {
        isa: isa::best(),
        strip: if unit.goes_along(1) { width / cores } else { usize::MAX },
        rows: height / cores,
        slices: 1,
        chunk: usize::MAX,
        prefetch: 0,
        streaming: false,
        threads: cores,
        stacking: false,
        short_blocks: false,
        planes: false,
    });
    if unit.line().is_some() {
        return plain;
    }
    let rows = if depth > 1 { height } else { height.div_ceil(cores) };
    Knobs { rows: rows.next_multiple_of(GROUP_ROWS), slices: depth.div_ceil(cores), ..plain }
}
