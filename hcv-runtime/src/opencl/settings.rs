//! How one OpenCL unit is laid out on work-items, and whether a device holds that.

use super::coordinates::{STAGING_BYTES, Staging};
use super::driver::Driver;
use super::grid::{Grid, reads};
use super::source;
use super::source::{Argument, Sink, accumulator_bytes, live_words, stack_depth};
use crate::device::knobs::powers_of_two;
use crate::graph::Stage;
use crate::graph::footprint::Footprint;
use crate::graph::unit::{Unit, code_size};
use crate::kernel::{Line, Role};

/// A register tile is unrolled whole, so these bound its build time and its spills.
pub const MOST_TILE_OPERATIONS: f64 = 16_000.0;
pub const MOST_LIVE_WORDS: usize = 320;
/// Drivers keep a little local memory for themselves.
const RESERVED_BYTES: usize = 256;

/// Where the stages of a tile keep their pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Memory {
    /// Nowhere: each work-item reads the images for one position. It holds any window.
    Global,
    Registers,
    Local,
    /// In registers, and the group copies what it reads of tables to local memory.
    Tables,
}

impl Memory {
    pub const ALL: [Memory; 4] = [Memory::Global, Memory::Registers, Memory::Local, Memory::Tables];
}

/// What the knobs come to for one unit. Source is written from it.
#[derive(Clone, Copy)]
pub struct Settings {
    pub memory: Memory,
    /// The positions of one work-item.
    pub tile: [usize; 3],
    /// The widest load or store, in bytes.
    pub access: usize,
    /// The work-items of a group, and how many of them are side by side.
    pub group: usize,
    pub across: usize,
    pub local_bins: bool,
    /// The positions in one trip of the loop along a line.
    pub unroll: usize,
}

impl Settings {
    pub fn group_tile(&self) -> [usize; 3] {
        [self.tile[0] * self.across, self.tile[1] * (self.group / self.across), self.tile[2]]
    }

    /// The work-items that share each line of a scan or of a reduction along an axis.
    pub fn items_per_line(&self, line: &Line) -> usize {
        if line.axis == 0 && line.reduction().is_some() { self.across } else { self.group / self.across }
    }

    pub fn local_bytes(&self, unit: &Unit) -> usize {
        if unit.line().is_some() && self.memory == Memory::Local {
            return source::chunk_bytes(unit, self);
        }
        if let Some(line) = unit.line() {
            let shared = line.reduction().filter(|_| self.items_per_line(line) > 1);
            return shared.map_or(0, |reduction| self.group * reduction.item.size());
        }
        let output = unit.reductions().next().map(|(_, stage)| &unit.graph.buffers[stage.outputs.start]);
        match (Sink::of(unit, self), output) {
            (Sink::Images, _) if self.memory == Memory::Local => source::local_bytes(unit, self),
            (Sink::Unordered | Sink::Ordered, Some(value)) => self.group * value.ty.size(),
            (Sink::Bins { is_local: true }, Some(bins)) => {
                (bins.shape.pixels() + 1) * bins.ty.channels() * accumulator_bytes(bins.ty)
            }
            _ => 0,
        }
    }

    pub fn suit(&self, unit: &Unit, driver: &Driver) -> bool {
        let stages = &unit.graph.stages;
        let fits_memory = match self.memory {
            Memory::Global => true,
            Memory::Registers => self.fits_registers(unit),
            Memory::Tables => {
                // In a shared loop, each position of a tile would copy again.
                let suits = |staging: Staging| staging.shared_loop.is_none() || self.tile == [1; 3];
                unit.reductions().next().is_none()
                    && driver.local_memory >= STAGING_BYTES + RESERVED_BYTES
                    && self.fits_registers(unit)
                    && Staging::of(unit).is_some_and(suits)
            }
            // One work-item's fault would not end another's loop over its made-up values.
            Memory::Local => {
                let loops_over_made_pixels = |stage: &Stage| {
                    stage.kernel.stats.open_loops > 0 && stage.reads().any(|input| !unit.is_source(input.buffer))
                };
                let could_hang = unit.may_fault() && stages.iter().any(loops_over_made_pixels);
                let shares_pixels = unit.line().is_some() || stages.iter().any(has_window);
                unit.reductions().next().is_none() && shares_pixels && !could_hang
            }
        };
        fits_memory && self.group <= driver.largest_group && self.has_room(unit, driver)
    }

    fn fits_registers(&self, unit: &Unit) -> bool {
        // A private array that is indexed at run time lives in memory.
        let is_indexed = |stage: &Stage| {
            stage.has_open_radius()
                || (has_window(stage)
                    && stage.kernel.stats.open_loops > 0
                    && stage.kernel.code.tally.reach.contains(&u32::MAX))
        };
        let starts_on_pixels = |(_, at): (_, Footprint)| {
            (0..3).all(|axis| (self.tile[axis] * at.scale[axis]).is_multiple_of(at.divisor[axis]))
        };
        !unit.graph.stages.iter().any(is_indexed)
            && reads(unit).all(starts_on_pixels)
            && tile_operations(unit, self.tile) <= MOST_TILE_OPERATIONS
            && live_words(unit, self.tile) <= MOST_LIVE_WORDS
    }

    pub fn in_groups_of_at_most(self, most: usize) -> Settings {
        Settings { group: self.group.min(most), across: self.across.min(most), ..self }
    }

    /// Whether the device holds a group's local and private memory.
    pub fn has_room(&self, unit: &Unit, driver: &Driver) -> bool {
        let stages = &unit.graph.stages;
        // A CPU device holds the private arrays of a whole group on one stack.
        let runs = unit.line().and_then(|line| Some(stack_depth(unit, line) * line.reduction()?.item.size()));
        let private_bytes: usize = stages.iter().map(|stage| stage.kernel.code.tally.largest_array).chain(runs).sum();
        let fits_stack = driver.is_gpu() || private_bytes * self.group * self.tile.iter().product::<usize>() <= 1 << 20;
        fits_stack && self.local_bytes(unit) <= driver.local_memory.min(48 << 10).saturating_sub(RESERVED_BYTES)
    }
}

fn has_window(stage: &Stage) -> bool {
    stage.reads().any(|input| input.role == Role::Window)
}

/// The size of a register tile's code.
pub fn tile_operations(unit: &Unit, tile: [usize; 3]) -> f64 {
    let size =
        |stage: &Stage| if stage.kernel.stats.open_loops > 0 { 4.0 * code_size(stage) } else { code_size(stage) };
    unit.graph
        .stages
        .iter()
        .zip(&unit.footprints)
        .map(|(stage, footprint)| size(stage) * footprint.volume(tile) as f64)
        .sum()
}

/// The sizes of work-group that are worth trying on a device.
pub fn group_sizes(driver: &Driver) -> Vec<usize> {
    let least = if driver.is_gpu() { 32.min(1 << driver.largest_group.ilog2()) } else { 2 };
    powers_of_two(least, 512, driver.largest_group / 2 + 1)
}

fn argument_bytes(argument: &Argument) -> usize {
    match argument {
        Argument::Value { ty, .. } => ty.size().clamp(8, 64),
        Argument::Image(_) => 40,
        Argument::Grid => size_of::<Grid>(),
        _ => 16,
    }
}

/// Whether the unit's arguments are within the device's limit. Those of a single stage are taken to be.
pub fn takes_arguments(unit: &Unit, driver: &Driver) -> bool {
    unit.graph.stages.len() == 1
        || source::arguments(unit).iter().map(argument_bytes).sum::<usize>() <= driver.argument_bytes
}
