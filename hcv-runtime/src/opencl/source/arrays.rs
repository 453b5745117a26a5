//! Where the stages of a work-group's tile keep their pixels.
//!
//! Stages that read one source share a copy of it. An image that is only read pixel by pixel stays with the work-items
//! that made it. Any other takes a slot of local memory, which serves again after its last reader.

use super::planes::WORD_BYTES;
use crate::graph::Input;
use crate::graph::footprint::Footprint;
use crate::graph::unit::Unit;
use crate::kernel::Role;
use crate::opencl::settings::Settings;
use std::collections::BTreeMap;

/// The loop over a work-item's positions is unrolled for an image that stays in its registers.
const MOST_UNROLLED: usize = 8;

/// The part of a source that windows read, with its border applied.
pub struct Copy<'a> {
    pub input: &'a Input,
    /// Each stage that reads it, in order, with the part that it needs.
    pub readers: Vec<(usize, Footprint)>,
}

#[derive(Clone, Copy)]
pub struct Slot {
    /// In words.
    pub offset: usize,
    /// The last stage that read what it held before.
    pub follows: Option<usize>,
}

pub struct Arrays<'a> {
    pub copies: Vec<Copy<'a>>,
    /// By buffer.
    pub slots: BTreeMap<usize, Slot>,
    /// Of all slots. The copies come after them, since a radius may set their size at run time.
    pub words: usize,
}

impl Copy<'_> {
    pub fn footprint(&self) -> Footprint {
        let all = self.readers.iter().map(|&(_, at)| at).reduce(|a, b| a.union(b).expect("they have one scale"));
        all.expect("a copy has a reader")
    }

    pub fn serves(&self, stage: usize, input: &Input) -> bool {
        self.is_of(input) && self.readers.iter().any(|&(own, _)| own == stage)
    }

    fn is_of(&self, input: &Input) -> bool {
        self.input.buffer == input.buffer && self.input.border.key() == input.border.key()
    }
}

/// Whether a stage's windows read arrays, which its sources are then copied into. Otherwise they read the images.
pub fn reads_arrays(unit: &Unit, stage: usize, is_local: bool) -> bool {
    is_local
        || unit.graph.stages[stage].reads().any(|input| input.role == Role::Window && !unit.is_source(input.buffer))
}

fn words(unit: &Unit, buffer: usize, at: Footprint, tile: [usize; 3]) -> usize {
    (at.volume(tile) * unit.graph.buffers[buffer].ty.size()).div_ceil(WORD_BYTES)
}

pub fn local_bytes(unit: &Unit, settings: &Settings) -> usize {
    let arrays = Arrays::of_group(unit, settings);
    let copied =
        arrays.copies.iter().map(|copy| words(unit, copy.input.buffer, copy.footprint(), settings.group_tile()));
    WORD_BYTES * (arrays.words + copied.sum::<usize>())
}

impl<'a> Arrays<'a> {
    /// For one position, whose arrays are all private.
    pub fn of_position(unit: &'a Unit) -> Arrays<'a> {
        Arrays { copies: copies(unit, false), slots: BTreeMap::new(), words: 0 }
    }

    pub fn of_group(unit: &'a Unit, settings: &Settings) -> Arrays<'a> {
        let mut arrays = Arrays { copies: copies(unit, true), slots: BTreeMap::new(), words: 0 };
        // Each with its offset, its words and its last reader.
        let mut rooms: Vec<[usize; 3]> = Vec::new();
        for (index, stage) in unit.graph.stages.iter().enumerate() {
            for buffer in stage.outputs.clone().filter(|&buffer| !stays_private(unit, settings, index, buffer)) {
                let Some(last) = unit.readers[buffer].iter().map(|&(reader, _)| reader).max() else { continue };
                let needed = words(unit, buffer, unit.footprints[index], settings.group_tile());
                let free = rooms.iter_mut().filter(|[_, words, reader]| *reader < index && *words >= needed);
                let slot = match free.min_by_key(|[_, words, _]| *words) {
                    Some([offset, _, reader]) => {
                        Slot { offset: *offset, follows: Some(std::mem::replace(reader, last)) }
                    }
                    None => {
                        rooms.push([arrays.words, needed, last]);
                        arrays.words += needed;
                        Slot { offset: arrays.words - needed, follows: None }
                    }
                };
                arrays.slots.insert(buffer, slot);
            }
        }
        arrays
    }
}

fn stays_private(unit: &Unit, settings: &Settings, producer: usize, buffer: usize) -> bool {
    let is_own = |stage: usize| unit.footprints[stage] == Footprint::TILE;
    settings.tile.iter().product::<usize>() <= MOST_UNROLLED
        && is_own(producer)
        && unit.readers[buffer].iter().all(|&(reader, input)| input.role == Role::Pixel && is_own(reader))
}

fn copies(unit: &Unit, is_local: bool) -> Vec<Copy<'_>> {
    let mut copies: Vec<Copy> = Vec::new();
    for (index, stage) in unit.graph.stages.iter().enumerate().filter(|&(index, _)| reads_arrays(unit, index, is_local))
    {
        for input in stage.reads().filter(|input| input.role == Role::Window && unit.is_source(input.buffer)) {
            let at = unit.footprints[index].through(stage, input);
            let can_share = |copy: &&mut Copy| {
                copy.is_of(input) && copy.footprint().union(at).is_some() && (is_local || copy.readers[0].0 == index)
            };
            match copies.iter_mut().find(can_share) {
                Some(copy) => copy.readers.push((index, at)),
                None => copies.push(Copy { input, readers: vec![(index, at)] }),
            }
        }
    }
    copies
}
