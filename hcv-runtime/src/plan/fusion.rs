//! Groups a graph's stages into units.
//!
//! Stages are placed from last to first. Each unit has a level, and reads only from units of higher levels, so no
//! grouping can make a cycle.
//!
//! A unit needs all its inputs and outputs at once. Where that would take more memory than running the stages one by
//! one, they are placed again: in an order that frees images early, and with few stored images for each unit.

use super::cut::{Cause, Cut};
use crate::data::Border;
use crate::device::traits::Traits;
use crate::graph::flow::{Flow, MODEST_BYTES};
use crate::graph::footprint::Footprint;
use crate::graph::unit::{Unit, cost};
use crate::graph::{Graph, Input, Stage};
use crate::kernel::{Line, Role};
use std::collections::{BTreeMap, BTreeSet};

const MOST_STAGES: usize = 32;
const COARSEST_SCALE: usize = 4;
/// Fusion may raise the peak of memory by one image, the largest. These bounds on the images that a unit gets from
/// other units or stores for them are tried in turn to stay within that.
const IMAGES_PER_UNIT: [u128; 3] = [4, 2, 0];

/// How readily stages are fused.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Cuts {
    /// Fuses a producer when the work that its halo repeats is at most this multiple of the worth of the memory
    /// traffic that it saves.
    Where(f64),
    Everywhere,
}

impl Cuts {
    /// The first is the first choice.
    pub const ALL: [Cuts; 6] = [
        Cuts::Where(1.0),
        Cuts::Where(4.0),
        Cuts::Where(f64::INFINITY),
        Cuts::Where(0.25),
        Cuts::Where(0.0),
        Cuts::Everywhere,
    ];
}

/// A unit, and its place in the graph.
pub(crate) struct Part {
    pub unit: Unit,
    pub stages: Vec<usize>,
    /// The graph's index for each buffer of the unit.
    pub buffers: Vec<usize>,
    /// One for each of its stages that another unit reads.
    pub cuts: Vec<Cut>,
}

struct Group {
    level: usize,
    /// Last first.
    stages: Vec<usize>,
    cuts: Vec<Cut>,
}

/// A stage that reads the one being placed, and how.
type Reader = (usize, Input);

struct Fusion<'a> {
    graph: &'a Graph,
    traits: &'a Traits,
    cuts: Cuts,
    /// A unit takes no stage that brings its stored intermediates over this.
    most_bytes: Option<u128>,
    /// For each buffer, in the order of the stages.
    readers: Vec<Vec<(usize, Input)>>,
    groups: Vec<Group>,
    places: BTreeMap<usize, (usize, Footprint)>,
}

/// The units in an order in which they can run.
pub(crate) fn fuse(graph: &Graph, traits: &Traits, cuts: Cuts) -> Vec<Part> {
    let attempt = |order: &[usize], most_bytes| in_frugal_order(graph, group(graph, traits, cuts, order, most_bytes));
    let (mut parts, mut peak) = attempt(&Vec::from_iter(0..graph.stages.len()), None);
    if peak <= MODEST_BYTES {
        return parts;
    }
    let mut stages = Flow::over(graph);
    for stage in &graph.stages {
        stages.add_task(stage.reads().map(|input| input.buffer), stage.outputs.clone());
    }
    let (order, unfused_peak) = stages.frugal_order();
    let image = stages.largest_bytes();
    for images in IMAGES_PER_UNIT {
        if peak <= MODEST_BYTES.max(unfused_peak + image) {
            break;
        }
        let (narrower, own_peak) = attempt(&order, Some(images * image));
        if own_peak < peak {
            (parts, peak) = (narrower, own_peak);
        }
    }
    parts
}

/// Also gives the peak of memory in that order.
fn in_frugal_order(graph: &Graph, parts: Vec<Part>) -> (Vec<Part>, u128) {
    let mut flow = Flow::over(graph);
    for Part { unit, buffers, .. } in &parts {
        flow.add_task(unit.sources().map(|(own, _)| buffers[own]), unit.kept().map(|(own, _)| buffers[own]));
    }
    let (order, peak) = flow.frugal_order();
    let mut parts = Vec::from_iter(parts.into_iter().map(Some));
    (order.into_iter().filter_map(|index| parts[index].take()).collect(), peak)
}

/// `order` has every stage, each after its producers.
fn group(graph: &Graph, traits: &Traits, cuts: Cuts, order: &[usize], most_bytes: Option<u128>) -> Vec<Part> {
    let mut readers = vec![Vec::new(); graph.buffers.len()];
    for &stage in order {
        graph.stages[stage].reads().for_each(|input| readers[input.buffer].push((stage, *input)));
    }
    let mut fusion = Fusion { graph, traits, cuts, most_bytes, readers, groups: Vec::new(), places: BTreeMap::new() };
    order.iter().rev().for_each(|&stage| fusion.place(stage));
    let is_stored = |(buffer, readers): (&crate::graph::Buffer, &Vec<(usize, Input)>)| {
        let group = buffer.producer.map(|stage| fusion.places[&stage].0);
        buffer.kept || readers.iter().any(|(reader, _)| Some(fusion.places[reader].0) != group)
    };
    let stored: Vec<bool> = graph.buffers.iter().zip(&fusion.readers).map(is_stored).collect();
    fusion.groups.sort_by_key(|group| (std::cmp::Reverse(group.level), group.stages[0]));
    let part = |group: &Group| {
        let stages: Vec<usize> = group.stages.iter().rev().copied().collect();
        let footprints = stages.iter().map(|stage| fusion.places[stage].1).collect();
        let (unit, buffers) = Unit::extract(graph, &stages, footprints, &stored);
        Part { unit, stages, buffers, cuts: group.cuts.iter().rev().copied().collect() }
    };
    fusion.groups.iter().map(part).collect()
}

impl Fusion<'_> {
    fn place(&mut self, index: usize) {
        let stage = &self.graph.stages[index];
        let readers = stage.outputs.clone().flat_map(|buffer| self.readers[buffer].clone());
        let earliest = readers.clone().map(|(reader, _)| self.level(reader)).max();
        let (nearest, later): (Vec<Reader>, Vec<Reader>) =
            readers.partition(|&(reader, _)| Some(self.level(reader)) == earliest);
        let is_stored = !later.is_empty() || stage.outputs.clone().any(|buffer| self.graph.buffers[buffer].kept);
        let joined = (!nearest.is_empty()).then(|| self.among_readers(index, &nearest, is_stored));
        let (group, footprint) = match joined {
            Some(Ok(place)) => place,
            _ => (self.own_group(index, earliest.map_or(0, |level| level + 1)), Footprint::TILE),
        };
        let left_out = later.first().map(|&(reader, input)| {
            (reader, self.obstacle(&self.graph.stages[reader], &input).unwrap_or(Cause::LaterReader))
        });
        if let Some((reader, cause)) = joined.and_then(Result::err).or(left_out) {
            let reader = self.graph.stages[reader].kernel.name();
            self.groups[group].cuts.push(Cut { producer: stage.kernel.name(), reader, cause });
        }
        self.groups[group].stages.push(index);
        self.places.insert(index, (group, footprint));
    }

    /// The group for a stage that cannot join its readers.
    fn own_group(&mut self, index: usize, level: usize) -> usize {
        self.beside_sibling(index, level).unwrap_or_else(|| {
            self.groups.push(Group { level, stages: Vec::new(), cuts: Vec::new() });
            self.groups.len() - 1
        })
    }

    fn level(&self, stage: usize) -> usize {
        self.groups[self.places[&stage].0].level
    }

    /// Whether the group stays within the bound with one more stage, or at least needs no more than before.
    fn has_memory(&self, group: usize, stage: usize) -> bool {
        self.most_bytes.is_none_or(|most| {
            let stages = &self.groups[group].stages;
            self.intermediate_bytes(&[stages, &[stage][..]].concat()) <= most.max(self.intermediate_bytes(stages))
        })
    }

    /// Of the images that a unit of these stages gets from other units or stores for them.
    fn intermediate_bytes(&self, members: &[usize]) -> u128 {
        let stages = || members.iter().map(|&stage| &self.graph.stages[stage]);
        let read = stages().flat_map(Stage::reads).map(|input| input.buffer);
        let read = read.filter(|&buffer| self.graph.buffers[buffer].producer.is_some_and(|at| !members.contains(&at)));
        let written = stages().flat_map(|stage| stage.outputs.clone());
        let stored = written.filter(|&buffer| self.readers[buffer].iter().any(|(reader, _)| !members.contains(reader)));
        let buffers = BTreeSet::from_iter(read.chain(stored)).into_iter().map(|buffer| &self.graph.buffers[buffer]);
        buffers.filter(|buffer| !buffer.kept).map(|buffer| buffer.bytes() as u128).sum()
    }

    /// The unit of the readers that run first, if they are all in one and it can take the stage in. Otherwise, a reader
    /// that cannot have the stage, and why.
    fn among_readers(
        &self,
        index: usize,
        readers: &[Reader],
        is_stored: bool,
    ) -> Result<(usize, Footprint), (usize, Cause)> {
        let stage = &self.graph.stages[index];
        let first = readers[0].0;
        if stage.reduces() || stage.kernel.line.is_some() {
            return Err((first, if stage.reduces() { Cause::Reduction } else { Cause::Scan }));
        }
        let group = self.places[&first].0;
        let footprint = self.footprint_for(group, readers)?;
        match self.objection(index, group, footprint, is_stored) {
            Some(cause) => Err((first, cause)),
            None => Ok((group, footprint)),
        }
    }

    /// The part of a stage that a tile of the group needs for these readers.
    fn footprint_for(&self, group: usize, readers: &[Reader]) -> Result<Footprint, (usize, Cause)> {
        let mut needed: Option<Footprint> = None;
        let mut border = None;
        for &(index, input) in readers {
            let reader = &self.graph.stages[index];
            let (own_group, footprint) = self.places[&index];
            if let Some(cause) = self.obstacle(reader, &input).or((own_group != group).then_some(Cause::SeveralUnits)) {
                return Err((index, cause));
            }
            if input.role == Role::Window && *border.get_or_insert(input.border.key()) != input.border.key() {
                return Err((index, Cause::DifferentBorders));
            }
            let own = footprint.through(reader, &input);
            needed = Some(needed.unwrap_or(own).union(own).ok_or((index, Cause::DifferentScales))?);
        }
        Ok(needed.expect("there is a reader"))
    }

    /// Why a reader needs this input to be stored, wherever the reader runs.
    fn obstacle(&self, reader: &Stage, input: &Input) -> Option<Cause> {
        match input.role {
            Role::Table => Some(Cause::Table),
            Role::Window if input.border == Border::Wrap => Some(Cause::Wraps),
            Role::Window if reader.has_open_radius() && !self.traits.fuses_open_radii => Some(Cause::OpenRadius),
            Role::Window | Role::Pixel if reader.stride()[2] != 1 => Some(Cause::StrideInZ),
            Role::Window | Role::Pixel => (reader.upsample() != [1; 3]).then_some(Cause::Upsampled),
            Role::Param | Role::Pos | Role::State => Some(Cause::Param),
        }
    }

    /// Why the group cannot or should not compute the stage over this footprint.
    fn objection(&self, index: usize, group: usize, footprint: Footprint, is_stored: bool) -> Option<Cause> {
        let stage = &self.graph.stages[index];
        let Cuts::Where(appetite) = self.cuts else { return Some(Cause::Unfused) };
        let is_scaled = footprint.scale != [1; 3];
        if (0..3).any(|axis| footprint.margin[axis] > self.traits.widest_margin[axis]) {
            Some(Cause::WideHalo)
        } else if footprint.scale.iter().any(|&scale| scale > COARSEST_SCALE) {
            Some(Cause::CoarseStride)
        } else if is_scaled && is_stored {
            // A tile owns its part of a stored image only when the two have one shape.
            Some(Cause::StoredAtOtherScale)
        } else if is_scaled && self.graph.may_fault(stage) && self.skips_positions(group) {
            // A fault at any position must be reported.
            Some(Cause::HiddenFaults)
        } else if self.line(group).is_some_and(|line| !self.suits_line(line, footprint)) {
            Some(Cause::AlongLine)
        } else if self.repeated_work(stage, footprint) > appetite * self.saved_work(stage) {
            Some(Cause::CostlyHalo)
        } else if self.groups[group].stages.len() >= MOST_STAGES {
            Some(Cause::ManyStages)
        } else {
            (!self.has_memory(group, index)).then_some(Cause::Memory)
        }
    }

    /// The operations that the halo adds to each position.
    fn repeated_work(&self, stage: &Stage, footprint: Footprint) -> f64 {
        let tile = self.traits.tile;
        let without_halo: usize = (0..3).map(|axis| tile[axis] * footprint.scale[axis]).product();
        (footprint.volume(tile) as f64 / without_halo as f64 - 1.0) * cost(stage)
    }

    /// What it is worth, in operations, not to write one position's outputs and read them back.
    fn saved_work(&self, stage: &Stage) -> f64 {
        let bytes: usize = stage.outputs.clone().map(|buffer| 2 * self.graph.buffers[buffer].ty.size()).sum();
        self.traits.operations_per_byte * bytes as f64
    }

    fn suits_line(&self, line: &Line, footprint: Footprint) -> bool {
        // A ring of rows or slices is filled forwards only.
        let is_in_step = (footprint.margin[line.axis], footprint.scale[line.axis]) == (0, 1);
        (is_in_step || !line.is_reversed || line.axis == 0) && (self.traits.tiles_lines || footprint.margin == [0; 3])
    }

    fn line(&self, group: usize) -> Option<&Line> {
        self.graph.stages[self.groups[group].stages[0]].kernel.line.as_ref()
    }

    /// Whether a stride in the group leaves some positions of an input unread.
    fn skips_positions(&self, group: usize) -> bool {
        self.groups[group].stages.iter().map(|&stage| &self.graph.stages[stage]).any(|stage| {
            stage.reads().any(|input| {
                input.role.follows_position() && (0..3).any(|axis| stage.stride()[axis] > stage.reach(input)[axis] + 1)
            })
        })
    }

    /// Joins a unit that runs at the same time over the same positions, and reads from the same place.
    fn beside_sibling(&self, index: usize, level: usize) -> Option<usize> {
        let stage = &self.graph.stages[index];
        if self.cuts == Cuts::Everywhere || stage.kernel.line.is_some() {
            return None;
        }
        let shared = stage.reads().filter(|input| input.role.follows_position()).flat_map(|input| {
            let producer = self.graph.buffers[input.buffer].producer;
            producer.map_or(input.buffer..input.buffer + 1, |producer| self.graph.stages[producer].outputs.clone())
        });
        let siblings = shared.flat_map(|buffer| {
            let later = self.readers[buffer].partition_point(|(reader, _)| !self.places.contains_key(reader));
            self.readers[buffer][later..].iter().take(MOST_STAGES)
        });
        siblings.map(|(sibling, _)| self.places[sibling].0).find(|&group| {
            let Group { level: own_level, stages, .. } = &self.groups[group];
            let reductions =
                stages.iter().chain([&index]).filter(|&&stage| self.graph.stages[stage].kernel.reduction.is_some());
            *own_level == level
                && self.line(group).is_none()
                && self.graph.stages[stages[0]].domain == stage.domain
                && stages.len() < MOST_STAGES / 2
                && reductions.count() <= self.traits.most_reductions
                && self.has_memory(group, index)
        })
    }
}
