//! A unit as the models see it: its kernels' statistics and its shapes, with nothing that only its program could name.

// Its types are public only under the hidden module.
#![allow(missing_docs)]

use super::Stage;
use super::footprint::Footprint;
use super::unit::{Unit, repeats};
use crate::data::number::Number;
use crate::kernel::Role;
use crate::kernel::stats::Operation;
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
}

/// A footprint: see `plan::footprint`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reach {
    pub scale: [f64; 3],
    pub margin: [f64; 3],
}

/// What one position does, with a guess at the trips of open loops.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Operations {
    /// Additions, products, comparisons and logic on numbers of 1, 2, 4 and 8 bytes.
    pub integers: [f64; 4],
    /// The same on `f32` and `f64`.
    pub floats: [f64; 2],
    pub conversions: f64,
    pub divisions: f64,
    pub math: f64,
    pub branches: f64,
    /// Reads of pixels and windows, and of tables.
    pub loads: f64,
    pub lookups: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StageProfile {
    pub reach: Reach,
    pub radius: [f64; 3],
    pub operations: Operations,
    /// The bytes of an average load.
    pub load_bytes: f64,
    /// Reads along a table's row count as a loop, as they did in the timings that the priors were trained on.
    pub has_loops: bool,
    pub has_open_loops: bool,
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
    fn of(stage: &Stage, footprint: Footprint) -> StageProfile {
        let stats = &stage.kernel.stats;
        let tally = &stage.kernel.code.tally;
        let times = repeats(stage);
        let mut operations = Operations { branches: times * stats.branches as f64, ..Operations::default() };
        for number in Number::ALL {
            let count = |kind: Operation| times * tally.paid[kind as usize][number as usize] as f64;
            let simple = [Operation::Add, Operation::Multiply, Operation::Compare, Operation::Logic].map(count);
            let size = number.size().ilog2() as usize;
            *if number.is_float() { &mut operations.floats[size - 2] } else { &mut operations.integers[size] } +=
                simple.iter().sum::<f64>();
            operations.conversions += count(Operation::Convert);
            operations.divisions += count(Operation::Divide);
            operations.math += count(Operation::Math);
        }
        let images = || stage.kernel.inputs.iter().filter(|(role, _)| role.is_image());
        let pixels = images().filter(|(role, _)| *role == Role::Pixel).count() as f64;
        let reads = stats.loads as f64 - pixels;
        // Only a loop that walks a window or a table reads on every trip.
        if tally.reads_tables && images().all(|(role, _)| *role != Role::Window) {
            (operations.loads, operations.lookups) = (pixels, times * reads);
        } else {
            operations.loads = pixels + times * reads;
        }
        StageProfile {
            reach: footprint.into(),
            radius: floats(stage.radius),
            operations,
            load_bytes: stats.bytes_in as f64 / images().count().max(1) as f64,
            has_loops: (tally.has_loops || tally.reads_rows) && tally.fits_lanes(),
            has_open_loops: stats.open_loops > 0,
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
            stages: stages.iter().zip(&unit.footprints).map(|(stage, &at)| StageProfile::of(stage, at)).collect(),
            images: (0..buffers.len()).filter_map(|buffer| image(unit, buffer)).collect(),
            item_bytes: results().map(|(_, result)| result.ty.size() as f64).sum(),
            bin_bytes: results().filter(|(stage, _)| stage.is_keyed()).map(|(_, bins)| bins.bytes() as f64).sum(),
            is_ordered: unit.is_ordered(),
        }
    }

    pub fn positions(&self) -> f64 {
        self.domain.iter().product()
    }

    pub fn images(&self, role: Use) -> impl Iterator<Item = &ImageProfile> {
        self.images.iter().filter(move |image| image.role == role)
    }

    /// Names a unit by its content, in any process.
    pub(crate) fn key(&self, unit: &Unit) -> String {
        let mut content = format!("{self:?}");
        content.extend(unit.line().map(|line| format!("{} {}", line.axis, line.is_reversed)));
        content.extend(unit.graph.stages.iter().map(|stage| stage.kernel.code.fingerprint()));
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
