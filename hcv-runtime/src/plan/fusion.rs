//! Groups a graph's stages into units.
//!
//! Stages are placed from last to first. Each unit has a level, and reads only from units of higher levels, so no
//! grouping can make a cycle.
//!
//! A unit needs all its inputs and outputs at once. Where that would take more memory than running the stages one by
//! one, they are placed again: in an order that frees images early, and with few stored images for each unit.

use super::cut::{Cause, Cut};
use crate::data::Border;
use crate::device::traits::{COARSEST_SCALE, Traits};
use crate::graph::flow::{Flow, MODEST_BYTES};
use crate::graph::footprint::Footprint;
use crate::graph::unit::{Unit, cost};
use crate::graph::{Graph, Input, Stage};
use crate::kernel::{Line, Role};
use std::collections::{BTreeMap, BTreeSet};

/// Stages that only share their inputs gain little from a longer unit.
const MOST_SIBLINGS: usize = 16;
/// Outputs below this many bytes stay in the cache, where reading them costs less than computing them again.
const LEAST_RECOMPUTED: usize = 1 << 20;
/// Fusion may raise the peak of memory by one image, the largest. These bounds on the images that a unit gets from
/// other units or stores for them are tried in turn to stay within that.
const IMAGES_PER_UNIT: [u128; 3] = [4, 2, 0];
/// A scan with this many lines has work-items enough to hide the waits of a loop.
const LINES_THAT_FILL_A_GPU: usize = 1 << 17;
/// On a GPU, more taps of open windows gain more from local memory than storing their results costs.
const MOST_TAPS_IN_A_REDUCTION: f64 = 25.0;

/// How readily stages are fused.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Cuts {
    /// Each is a multiple of the worth of the memory traffic that is saved. It bounds the work that a fused producer's
    /// halo may repeat, and that of computing a producer again for each unit that reads it.
    Where {
        halos: f64,
        recomputing: f64,
    },
    Everywhere,
}

impl Cuts {
    pub const FIRST: Cuts = Cuts::alike(1.0);
    pub const FEWEST: Cuts = Cuts::alike(f64::INFINITY);
    pub const ALL: [Cuts; 8] = [
        Cuts::FIRST,
        Cuts::alike(4.0),
        Cuts::FEWEST,
        Cuts::alike(0.25),
        Cuts::alike(0.0),
        Cuts::Where { halos: 1.0, recomputing: 0.0 },
        Cuts::Where { halos: 1.0, recomputing: 8.0 },
        Cuts::Everywhere,
    ];

    const fn alike(appetite: f64) -> Cuts {
        Cuts::Where { halos: appetite, recomputing: appetite }
    }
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

/// A group that computes a stage, and how much of it.
#[derive(Clone, Copy)]
struct Place {
    group: usize,
    footprint: Footprint,
}

/// A stage that reads the one being placed, in one of its places.
#[derive(Clone, Copy)]
struct Reader {
    stage: usize,
    input: Input,
    place: Place,
}

struct Fusion<'a> {
    graph: &'a Graph,
    traits: &'a Traits,
    cuts: Cuts,
    /// A unit takes no stage that brings its stored intermediates over this.
    most_bytes: Option<u128>,
    /// For each buffer, in the order of the stages.
    readers: Vec<Vec<(usize, Input)>>,
    groups: Vec<Group>,
    /// A stage has several only if it is computed again for each group that reads it.
    places: BTreeMap<usize, Vec<Place>>,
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
        let is_made_in = |group| buffer.producer.is_some_and(|stage| fusion.footprint(stage, group).is_some());
        buffer.kept || readers.iter().flat_map(|(reader, _)| &fusion.places[reader]).any(|at| !is_made_in(at.group))
    };
    let stored: Vec<bool> = graph.buffers.iter().zip(&fusion.readers).map(is_stored).collect();
    let mut groups = Vec::from_iter(fusion.groups.iter().enumerate());
    groups.sort_by_key(|(_, group)| (std::cmp::Reverse(group.level), group.stages[0]));
    let part = |(index, group): (usize, &Group)| {
        let stages: Vec<usize> = group.stages.iter().rev().copied().collect();
        let footprints = stages.iter().filter_map(|&stage| fusion.footprint(stage, index)).collect();
        let (unit, buffers) = Unit::extract(graph, &stages, footprints, &stored);
        Part { unit, stages, buffers, cuts: group.cuts.iter().rev().copied().collect() }
    };
    groups.into_iter().map(part).collect()
}

impl Fusion<'_> {
    fn place(&mut self, index: usize) {
        let readers = self.graph.stages[index].outputs.clone().flat_map(|buffer| &self.readers[buffer]);
        let readers =
            Vec::from_iter(readers.flat_map(|&(stage, input)| {
                self.places[&stage].iter().map(move |&place| Reader { stage, input, place })
            }));
        let places = self.with_every_reader(index, &readers).unwrap_or_else(|| vec![self.place_once(index, &readers)]);
        places.iter().for_each(|place| self.groups[place.group].stages.push(index));
        self.places.insert(index, places);
    }

    /// A place in each of several groups that read the stage, if that is cheaper than storing its outputs.
    fn with_every_reader(&self, index: usize, readers: &[Reader]) -> Option<Vec<Place>> {
        let stage = &self.graph.stages[index];
        let groups = BTreeSet::from_iter(readers.iter().map(|reader| reader.place.group));
        if groups.len() < 2 || self.is_kept(stage) || !self.repays_recomputing(stage, groups.len()) {
            return None;
        }
        let place = |group: usize| {
            let readers = Vec::from_iter(readers.iter().copied().filter(|reader| reader.place.group == group));
            self.among_readers(index, &readers, false).ok()
        };
        groups.into_iter().map(place).collect()
    }

    fn repays_recomputing(&self, stage: &Stage, groups: usize) -> bool {
        let Cuts::Where { recomputing: appetite, .. } = self.cuts else { return false };
        let buffers = &self.graph.buffers;
        let written = stage.outputs.clone().map(|buffer| buffers[buffer].bytes() as f64).sum::<f64>();
        // An input that could have been fused must now be stored too, unless it is computed again in its turn.
        let transfers = |input: &Input| groups - 1 + usize::from(buffers[input.buffer].producer.is_some());
        let read =
            stage.reads().map(|input| transfers(input) as f64 * buffers[input.buffer].bytes() as f64).sum::<f64>();
        let saved = (groups + 1) as f64 * written - read;
        let repeated = (groups - 1) as f64 * cost(stage) * stage.domain.pixels() as f64;
        written >= LEAST_RECOMPUTED as f64 && repeated < appetite * self.traits.operations_per_byte * saved
    }

    /// Places a stage with the readers that run first, or else ahead of them all.
    fn place_once(&mut self, index: usize, readers: &[Reader]) -> Place {
        let stage = &self.graph.stages[index];
        let level = |reader: &Reader| self.groups[reader.place.group].level;
        let earliest = readers.iter().map(level).max();
        let (nearest, later): (Vec<Reader>, Vec<Reader>) =
            readers.iter().partition(|reader| Some(level(reader)) == earliest);
        let is_stored = !later.is_empty() || self.is_kept(stage);
        let joined = (!nearest.is_empty()).then(|| self.among_readers(index, &nearest, is_stored));
        let place = joined.and_then(Result::ok).unwrap_or_else(|| Place {
            group: self.own_group(index, earliest.map_or(0, |level| level + 1)),
            footprint: Footprint::TILE,
        });
        let left_out = later.first().map(|reader| (reader.stage, self.obstacle(reader).unwrap_or(Cause::LaterReader)));
        if let Some((reader, cause)) = joined.and_then(Result::err).or(left_out) {
            let reader = self.graph.stages[reader].kernel.name();
            self.groups[place.group].cuts.push(Cut { producer: stage.kernel.name(), reader, cause });
        }
        place
    }

    fn is_kept(&self, stage: &Stage) -> bool {
        stage.outputs.clone().any(|buffer| self.graph.buffers[buffer].kept)
    }

    fn footprint(&self, stage: usize, group: usize) -> Option<Footprint> {
        self.places[&stage].iter().find(|place| place.group == group).map(|place| place.footprint)
    }

    /// The group for a stage that cannot join its readers.
    fn own_group(&mut self, index: usize, level: usize) -> usize {
        self.beside_sibling(index, level).unwrap_or_else(|| {
            self.groups.push(Group { level, stages: Vec::new(), cuts: Vec::new() });
            self.groups.len() - 1
        })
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
    fn among_readers(&self, index: usize, readers: &[Reader], is_stored: bool) -> Result<Place, (usize, Cause)> {
        let stage = &self.graph.stages[index];
        let first = readers[0].stage;
        let group = readers[0].place.group;
        if stage.reduces() {
            return Err((first, Cause::Reduction));
        }
        if stage.kernel.line.as_ref().is_some_and(|line| !self.shares_lines(group, line)) {
            return Err((first, Cause::Scan));
        }
        let footprint = self.footprint_for(group, readers)?;
        match self.objection(index, group, footprint, is_stored) {
            Some(cause) => Err((first, cause)),
            None => Ok(Place { group, footprint }),
        }
    }

    /// The part of a stage that a tile of the group needs for these readers.
    fn footprint_for(&self, group: usize, readers: &[Reader]) -> Result<Footprint, (usize, Cause)> {
        let mut needed: Option<Footprint> = None;
        let mut border = None;
        for reader @ &Reader { stage, input, place } in readers {
            if let Some(cause) = self.obstacle(reader).or((place.group != group).then_some(Cause::SeveralUnits)) {
                return Err((stage, cause));
            }
            if input.role == Role::Window && *border.get_or_insert(input.border.key()) != input.border.key() {
                return Err((stage, Cause::DifferentBorders));
            }
            let own = place.footprint.through(&self.graph.stages[stage], &input).reduced();
            needed = Some(needed.unwrap_or(own).union(own).ok_or((stage, Cause::DifferentScales))?);
        }
        Ok(needed.expect("there is a reader"))
    }

    /// Why a reader needs its input to be stored, wherever the reader runs.
    fn obstacle(&self, Reader { stage, input, .. }: &Reader) -> Option<Cause> {
        let reader = &self.graph.stages[*stage];
        match input.role {
            Role::Table => Some(Cause::Table),
            Role::Window if input.border == Border::Wrap => Some(Cause::Wraps),
            Role::Window if reader.has_open_radius() && !self.traits.fuses_open_radii => Some(Cause::OpenRadius),
            Role::Window | Role::Pixel if reader.scales_slices() => Some(Cause::StrideInZ),
            Role::Window | Role::Pixel => None,
            Role::Param | Role::Pos | Role::State => Some(Cause::Param),
        }
    }

    /// Why the group cannot or should not compute the stage over this footprint.
    fn objection(&self, index: usize, group: usize, footprint: Footprint, is_stored: bool) -> Option<Cause> {
        let stage = &self.graph.stages[index];
        let Cuts::Where { halos: appetite, .. } = self.cuts else { return Some(Cause::Unfused) };
        let is_scaled = footprint.is_scaled() || stage.domain != self.last_stage(group).domain;
        if (0..3).any(|axis| footprint.margin[axis] > self.traits.widest_margin[axis]) {
            Some(Cause::WideHalo)
        } else if !self.traits.admit_scale(footprint)
            || (footprint.divisor[1] > COARSEST_SCALE && self.has_rigid_tiles(group))
        {
            Some(Cause::CoarseStride)
        } else if is_scaled && is_stored {
            // A tile owns its part of a stored image only when the two have one shape.
            Some(Cause::StoredAtOtherScale)
        } else if is_scaled && self.graph.may_fault(stage) && self.skips_positions(group) {
            // A fault at any position must be reported.
            Some(Cause::HiddenFaults)
        } else if !self.suits_lines(group, stage, footprint) {
            Some(Cause::AlongLine)
        } else if self.would_slow_its_loop(group, stage) {
            Some(Cause::SlowLoop)
        } else if self.repeated_work(stage, footprint) > appetite * self.saved_work(stage) {
            Some(Cause::CostlyHalo)
        } else if self.groups[group].stages.len() >= self.traits.most_stages {
            Some(Cause::ManyStages)
        } else {
            (!self.has_memory(group, index)).then_some(Cause::Memory)
        }
    }

    /// The operations that the halo adds to each position.
    fn repeated_work(&self, stage: &Stage, footprint: Footprint) -> f64 {
        let mut tile = self.traits.tile;
        if footprint.divisor[1] > COARSEST_SCALE {
            // Such a tile takes whole rows of the stage, and may take only one.
            tile[1] = 1;
        }
        let own = |axis: usize| (tile[axis] * footprint.scale[axis]).div_ceil(footprint.divisor[axis]);
        let without_halo: usize = (0..3).map(own).product();
        (footprint.volume(tile) as f64 / without_halo as f64 - 1.0) * cost(stage)
    }

    /// What it is worth, in operations, not to write one position's outputs and read them back.
    fn saved_work(&self, stage: &Stage) -> f64 {
        let bytes: usize = stage.outputs.clone().map(|buffer| 2 * self.graph.buffers[buffer].ty.size()).sum();
        self.traits.operations_per_byte * bytes as f64
    }

    /// Whether a scan can run in a group, ahead of the scan that ends it.
    fn shares_lines(&self, group: usize, line: &Line) -> bool {
        let follows = self.line(group).is_some_and(|last| last.axis == line.axis && last.reduction().is_none());
        let mut footprints = self.groups[group].stages.iter().filter_map(|&stage| self.footprint(stage, group));
        self.traits.tiles_lines && follows && line.axis < 2 && footprints.all(|at| at.is_in_step(line.axis))
    }

    fn suits_lines(&self, group: usize, stage: &Stage, footprint: Footprint) -> bool {
        let Some(line) = self.line(group) else { return true };
        let mut others = self.groups[group].stages[1..].iter().map(|&other| &self.graph.stages[other]);
        // A ring of rows or slices is filled forwards only, and by all stages together.
        let needs_step = stage.kernel.line.is_some()
            || (line.axis > 0 && (line.is_reversed || others.any(|other| other.kernel.line.is_some())));
        (!needs_step || footprint.is_in_step(line.axis)) && (self.traits.tiles_lines || footprint.margin == [0; 3])
    }

    /// Whether a reduction in the group decides the height of its tiles.
    fn has_rigid_tiles(&self, group: usize) -> bool {
        self.groups[group].stages.iter().any(|&stage| self.graph.stages[stage].reduces())
    }

    /// A GPU gives a scan too few work-items to hide the waits of a loop, and a reduction no local memory for windows.
    fn would_slow_its_loop(&self, group: usize, stage: &Stage) -> bool {
        if let Some(line) = self.line(group).filter(|line| line.reduction().is_none()) {
            let lines = stage.domain.pixels() / stage.domain.axes()[line.axis].max(1);
            // Along x, work-items that have a line each read far apart.
            let hides_waits = line.axis > 0 && lines >= LINES_THAT_FILL_A_GPU && stage.radius == [0; 3];
            return !self.traits.tiles_lines && stage.kernel.stats.open_loops > 0 && !hides_waits;
        }
        let others = self.groups[group].stages.iter().map(|&other| &self.graph.stages[other]);
        let windows = others.chain([stage]).filter(|stage| stage.has_open_radius());
        let taps = windows.map(|stage| stage.radius.iter().map(|&radius| 2.0 * radius as f64 + 1.0).product::<f64>());
        stage.has_open_radius()
            && !self.traits.fuses_open_radii
            && self.has_rigid_tiles(group)
            && taps.sum::<f64>() > MOST_TAPS_IN_A_REDUCTION
    }

    fn line(&self, group: usize) -> Option<&Line> {
        self.last_stage(group).kernel.line.as_ref()
    }

    fn last_stage(&self, group: usize) -> &Stage {
        &self.graph.stages[self.groups[group].stages[0]]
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
            self.readers[buffer][later..].iter().take(2 * MOST_SIBLINGS)
        });
        siblings.flat_map(|(sibling, _)| &self.places[sibling]).map(|place| place.group).find(|&group| {
            let Group { level: own_level, stages, .. } = &self.groups[group];
            let reductions =
                stages.iter().chain([&index]).filter(|&&stage| self.graph.stages[stage].kernel.reduction.is_some());
            *own_level == level
                && self.line(group).is_none()
                && self.graph.stages[stages[0]].domain == stage.domain
                && stages.len() < MOST_SIBLINGS
                && reductions.count() <= self.traits.most_reductions
                && self.has_memory(group, index)
        })
    }
}
