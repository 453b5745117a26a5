//! The ways in which an OpenCL device can run a unit.

use super::settings::{Memory, Settings};
use super::source::Sink;
use crate::device::knobs::{KnobValue, knobs};
use crate::device::tuning::Tuning;
use crate::graph::order::GROUP_ROWS;
use crate::graph::unit::Unit;

knobs! {
    /// For a unit without a scan or a reduction along an axis.
    pub struct TileKnobs in TileSpace {
        memory: Memory,
        /// The positions of one work-item.
        tile_x: usize,
        tile_y: usize,
        tile_z: usize,
        /// The widest load or store, in bytes.
        access: usize,
        /// The work-items of a group.
        group: usize,
        /// How many of them are side by side.
        across: usize,
        /// A reduction by key first fills bins in local memory.
        local_bins: bool,
    }
}

knobs! {
    /// For a scan, or a reduction along an axis.
    pub struct LineKnobs in LineSpace {
        /// The work-items of a group.
        group: usize,
        /// How many of them are side by side.
        across: usize,
        /// The positions that a work-item takes in one trip of the loop along the line.
        unroll: usize,
    }
}

impl KnobValue for Memory {
    fn to_number(self) -> usize {
        self as usize
    }

    fn from_number(number: usize) -> Option<Memory> {
        Memory::ALL.get(number).copied()
    }
}

impl TileKnobs {
    /// The positions of one work-item, in a form that has tiles.
    pub fn tile(&self) -> [usize; 3] {
        if self.memory == Memory::Global { [1; 3] } else { [self.tile_x, self.tile_y, self.tile_z] }
    }

    pub fn with_tile(self, [tile_x, tile_y, tile_z]: [usize; 3]) -> TileKnobs {
        TileKnobs { tile_x, tile_y, tile_z, ..self }
    }

    pub fn settings(&self, unit: &Unit) -> Settings {
        let TileKnobs { memory, access, group, across, local_bins, .. } = *self;
        let tile = self.tile();
        let settings = Settings { memory, tile, access, group, across: across.min(group), local_bins, unroll: 0 };
        match Sink::of(unit, &settings) {
            // A work-group must be a subtree of the order that all devices follow.
            Sink::Ordered => Settings { tile: [tile[0], GROUP_ROWS, 1], across: group, ..settings },
            _ => settings,
        }
    }
}

impl LineKnobs {
    pub fn settings(&self, unit: &Unit) -> Settings {
        let LineKnobs { group, across, unroll } = *self;
        // One work-item scans each line. Any others help to move its pixels through local memory.
        let has_chunks = across < group && unit.line().is_some_and(|line| line.reduction().is_none());
        let memory = if has_chunks { Memory::Local } else { Memory::Global };
        Settings { memory, tile: [1; 3], access: 0, group, across: across.min(group), local_bins: false, unroll }
    }
}

/// None if the tuning does not set the knobs of this kind of unit.
pub fn settings(unit: &Unit, tuning: &Tuning) -> Option<Settings> {
    match unit.line() {
        Some(_) => LineKnobs::from_tuning(tuning).map(|knobs| knobs.settings(unit)),
        None => TileKnobs::from_tuning(tuning).map(|knobs| knobs.settings(unit)),
    }
}
