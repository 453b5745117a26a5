//! A unit as the models see it: what its kernels do and its shapes, with nothing that only its program could name.
//!
//! It is stored, so a field that a stored profile may lack has a default.

// Its types are public only under the hidden module.
#![allow(missing_docs)]

use super::Stage;
use super::census::Count;
use super::footprint::Footprint;
use super::unit::Unit;
use crate::kernel::Role;
use serde::{Deserialize, Serialize};

/// The most demanding pattern in a unit. Each has a tuner of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Pattern {
    Map,
    Stencil,
    MapReduce,
}

impl Pattern {
    pub const ALL: [Pattern; 3] = [Pattern::Map, Pattern::Stencil, Pattern::MapReduce];
}

/// All numbers are floats, so that no stored value can overflow a computation.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Profile {
    pub pattern: Pattern,
    pub domain: [f64; 3],
    pub stages: Vec<StageProfile>,
    pub images: Vec<ImageProfile>,
    /// The bytes of a reduction's item, and of all its bins.
    pub item_bytes: f64,
    pub bin_bytes: f64,
    /// Whether a reduction must follow the one order.
    pub is_ordered: bool,
    /// On the CPU: the bytes that a tile holds for each of its columns.
    #[serde(default)]
    pub ring_bytes: f64,
}

/// A footprint: see `plan::footprint`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reach {
    pub scale: [f64; 3],
    pub margin: [f64; 3],
}

/// What one position does. `census::Count` explains the classes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Operations {
    /// Additions, products, comparisons and logic on numbers of 1, 2, 4 and 8 bytes.
    pub integers: [f64; 4],
    /// The same on `f32` and `f64`.
    pub floats: [f64; 2],
    pub conversions: f64,
    pub roundings: f64,
    pub divisions: f64,
    pub math: f64,
    pub serial: f64,
    pub branches: f64,
    pub loads: f64,
    pub permutations: f64,
    pub slopes: f64,
    pub columns: f64,
    pub lookups: f64,
    pub hoisted: f64,
    pub shared: f64,
    pub trips: f64,
    /// Shares of the whole, from 0 to 1.
    pub guarded: f64,
    pub guessed: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StageProfile {
    pub reach: Reach,
    pub radius: [f64; 3],
    pub operations: Operations,
    /// The bytes of an average load.
    pub load_bytes: f64,
    /// Whether a loop is left after unrolling.
    pub has_loops: bool,
    pub has_open_loops: bool,
    /// The bytes of its largest local array, or of what it carries through a loop.
    #[serde(default)]
    pub live_bytes: f64,
    /// The axis of a scan, and that of a reduction along one.
    #[serde(default)]
    pub scans: Option<u8>,
    #[serde(default)]
    pub folds: Option<u8>,
    #[serde(default)]
    pub blocks: Blocks,
}

/// The vector code that a kernel has for the CPU. It is all zeros on other devices.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Blocks {
    /// The pixels of its usual block and of its long one.
    pub usual: f64,
    pub long: f64,
    /// The rows of its stacked block.
    pub stacked_rows: f64,
    /// Whether it has channels, and need not part them in this unit.
    pub is_flat: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Use {
    Read,
    Table,
    /// It passes from stage to stage and is not stored.
    Between,
    Written,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ImageProfile {
    pub role: Use,
    pub reach: Reach,
    /// The largest radius that it is read with.
    pub radius: [f64; 3],
    pub channels: f64,
    pub pixel_bytes: f64,
    pub bytes: f64,
}

fn floats(numbers: [usize; 3]) -> [f64; 3] {
    numbers.map(|number| number as f64)
}

impl From<Footprint> for Reach {
    fn from(Footprint { scale, divisor, margin }: Footprint) -> Reach {
        Reach { scale: [0, 1, 2].map(|axis| scale[axis] as f64 / divisor[axis] as f64), margin: floats(margin) }
    }
}

impl Reach {
    pub fn extent(&self, axis: usize, size: f64) -> f64 {
        (size - 1.0) * self.scale[axis] + 2.0 * self.margin[axis] + 1.0
    }

    /// The positions that are needed for each of a tile's own.
    pub fn share(&self, tile: [f64; 3]) -> f64 {
        (0..3).map(|axis| self.extent(axis, tile[axis]) / tile[axis]).product()
    }
}

impl StageProfile {
    fn of(unit: &Unit, stage: &Stage, footprint: Footprint) -> StageProfile {
        let census = unit.graph.census(stage);
        // Short numbers keep the store small.
        let short = |number: f64| (number * 64.0).round() / 64.0;
        let count = |count: Count| short(census[count]);
        let share = |count: Count| short((census[count] / census.additions()).min(1.0));
        let tally = &stage.kernel.code.tally;
        let axis = |reduces: bool| {
            stage.kernel.line.as_ref().filter(|line| line.reduction().is_some() == reduces).map(|line| line.axis as u8)
        };
        StageProfile {
            reach: footprint.into(),
            radius: floats(stage.radius),
            operations: Operations {
                integers: [Count::Bytes, Count::Halves, Count::Words, Count::Longs].map(count),
                floats: [Count::Singles, Count::Doubles].map(count),
                conversions: count(Count::Conversions),
                roundings: count(Count::Roundings),
                divisions: count(Count::Divisions),
                math: count(Count::Math),
                serial: count(Count::Serial),
                branches: count(Count::Branches),
                loads: count(Count::Loads),
                permutations: count(Count::Permutations),
                slopes: count(Count::Slopes),
                columns: count(Count::Columns),
                lookups: count(Count::Lookups),
                hoisted: count(Count::Hoisted),
                shared: count(Count::Shared),
                trips: count(Count::Trips),
                guarded: share(Count::Guarded),
                guessed: share(Count::Guessed),
            },
            load_bytes: short(census[Count::LoadedBytes] / census[Count::Loads].max(1.0)),
            has_loops: tally.has_loops,
            has_open_loops: tally.open_loops > 0,
            live_bytes: tally.largest_array.max(tally.carried) as f64,
            scans: axis(false),
            folds: axis(true),
            blocks: Blocks::default(),
        }
    }
}

impl Profile {
    pub(crate) fn of(unit: &Unit) -> Profile {
        let stages = &unit.graph.stages;
        let buffers = &unit.graph.buffers;
        let results = || unit.reductions().map(|(_, stage)| (stage, &buffers[stage.outputs.start]));
        let pattern = match results().next() {
            Some(_) => Pattern::MapReduce,
            None if stages.iter().any(|stage| stage.radius != [0; 3]) => Pattern::Stencil,
            None => Pattern::Map,
        };
        Profile {
            pattern,
            domain: floats(unit.domain.axes()),
            stages: stages.iter().zip(&unit.footprints).map(|(stage, &at)| StageProfile::of(unit, stage, at)).collect(),
            images: (0..buffers.len()).filter_map(|buffer| image(unit, buffer)).collect(),
            item_bytes: results().map(|(_, result)| result.ty.size() as f64).sum(),
            bin_bytes: results().filter(|(stage, _)| stage.is_keyed()).map(|(_, bins)| bins.bytes() as f64).sum(),
            is_ordered: unit.is_ordered(),
            ring_bytes: 0.0,
        }
    }

    pub fn positions(&self) -> f64 {
        self.domain.iter().product()
    }

    pub fn images(&self, role: Use) -> impl Iterator<Item = &ImageProfile> + Clone {
        self.images.iter().filter(move |image| image.role == role)
    }

    /// Names a unit by its content, in any process. A change to what is counted leaves the name as it is.
    pub(crate) fn key(&self, unit: &Unit) -> String {
        let mut content =
            format!("{:?}", (self.domain, &self.images, self.item_bytes, self.bin_bytes, self.is_ordered));
        for (stage, footprint) in unit.graph.stages.iter().zip(&unit.footprints) {
            let class = stage.looped.as_ref().map(|census| census.class());
            content += &format!(" {} {:?} {footprint:?} {class:?}", stage.kernel.fingerprint(), stage.radius);
        }
        crate::base::digest::digest(&content)
    }
}

/// None for a param or a reduction's result.
fn image(unit: &Unit, index: usize) -> Option<ImageProfile> {
    let buffer = &unit.graph.buffers[index];
    let readers = &unit.readers[index];
    let stages = &unit.graph.stages;
    let largest = |all: [usize; 3], one: [usize; 3]| std::array::from_fn(|axis| all[axis].max(one[axis]));
    let read = readers.iter().map(|(stage, input)| unit.footprints[*stage].through(&stages[*stage], input));
    let (role, footprint) = match buffer.producer {
        Some(stage) if stages[stage].kernel.reduction.is_some() => return None,
        Some(stage) => (if buffer.kept { Use::Written } else { Use::Between }, unit.footprints[stage]),
        None if unit.is_param(index) => return None,
        None if readers.iter().any(|(_, input)| input.role == Role::Table) => (Use::Table, Footprint::TILE),
        None => (Use::Read, read.reduce(|all, one| all.union(one).unwrap_or(all))?),
    };
    Some(ImageProfile {
        role,
        reach: footprint.into(),
        radius: floats(readers.iter().map(|(stage, input)| stages[*stage].reach(input)).fold([0; 3], largest)),
        channels: buffer.ty.channels() as f64,
        pixel_bytes: buffer.ty.size() as f64,
        bytes: buffer.bytes() as f64,
    })
}
