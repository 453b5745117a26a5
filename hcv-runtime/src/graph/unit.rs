//! Stages that run together, tile by tile.

use super::footprint::Footprint;
use super::order::GROUP_ROWS;
use super::{Buffer, Graph, Input, Region, Stage};
use crate::base::error::Result;
use crate::base::threads::with_stack;
use crate::data::host::HostBuffer;
use crate::data::number::Number;
use crate::data::storage::Storage;
use crate::data::{Border, Shape};
use crate::kernel::stats::{Operation, Tally};
use crate::kernel::{Kernel, Line, Role};
use std::collections::BTreeMap;
use std::sync::Arc;

#[derive(Clone)]
pub(crate) struct Unit {
    /// Its sources are the unit's inputs, and its kept buffers its outputs.
    pub graph: Graph,
    /// The positions that are tiled. Every kept image has this shape, but for those of a reduction.
    pub domain: Shape,
    /// One for each stage.
    pub footprints: Vec<Footprint>,
    pub readers: Vec<Vec<(usize, Input)>>,
    /// The stack that the host needs to run the stages, and to combine results that another device has reduced.
    pub stack_bytes: usize,
    pub combining_stack_bytes: usize,
}

impl Unit {
    /// Cuts some stages out of a graph. Also gives the graph's index for each buffer of the unit.
    pub fn extract(graph: &Graph, stages: &[usize], footprints: Vec<Footprint>, stored: &[bool]) -> (Unit, Vec<usize>) {
        let mut own = Graph::default();
        let mut outer = Vec::new();
        let mut numbers = BTreeMap::new();
        for (index, stage) in stages.iter().map(|&stage| &graph.stages[stage]).enumerate() {
            let mut number = |buffer: usize, producer: Option<usize>| {
                *numbers.entry(buffer).or_insert_with(|| {
                    own.buffers.push(Buffer {
                        producer,
                        kept: producer.is_some() && stored[buffer],
                        ..graph.buffers[buffer]
                    });
                    outer.push(buffer);
                    outer.len() - 1
                })
            };
            let inputs = stage
                .inputs
                .iter()
                .map(|input| input.map(|input| Input { buffer: number(input.buffer, None), ..input }));
            let inputs = inputs.collect();
            let excerpts =
                stage.excerpts.iter().map(|&(own, at)| (own, Input { buffer: number(at.buffer, None), ..at }));
            let excerpts = excerpts.collect();
            let outputs: Vec<usize> = stage.outputs.clone().map(|buffer| number(buffer, Some(index))).collect();
            let outputs = outputs[0]..outputs[0] + outputs.len();
            own.stages.push(Stage { inputs, excerpts, outputs, looped: stage.looped.clone(), ..*stage });
        }
        let domain = own.stages.last().expect("a unit has a stage").domain;
        let most = |bytes: fn(&Kernel) -> usize| own.stages.iter().map(|stage| bytes(stage.kernel)).max().unwrap_or(0);
        let stack_bytes = most(Kernel::stack_bytes);
        let combining_stack_bytes = most(Kernel::combining_stack_bytes);
        (Unit { readers: own.readers(), graph: own, domain, footprints, stack_bytes, combining_stack_bytes }, outer)
    }

    pub fn kept(&self) -> impl Iterator<Item = (usize, &Buffer)> {
        self.graph.buffers.iter().enumerate().filter(|(_, buffer)| buffer.kept)
    }

    pub fn sources(&self) -> impl Iterator<Item = (usize, &Buffer)> {
        self.graph.buffers.iter().enumerate().filter(|(_, buffer)| buffer.producer.is_none())
    }

    pub fn is_source(&self, buffer: usize) -> bool {
        self.graph.buffers[buffer].producer.is_none()
    }

    /// Whether a buffer is an output with a pixel for each position or line, and not the result of a whole reduction.
    pub fn is_image(&self, buffer: usize) -> bool {
        let buffer = &self.graph.buffers[buffer];
        buffer.kept && buffer.producer.is_some_and(|stage| self.graph.stages[stage].kernel.reduction.is_none())
    }

    /// All its positions.
    pub fn region(&self) -> Region {
        self.domain.axes().map(|size| 0..size)
    }

    /// The part of an output that a region of positions writes to.
    pub fn written_to(&self, output: usize, region: &Region) -> Region {
        let sizes = self.graph.buffers[output].shape.axes();
        let is_whole = |axis: usize| !self.is_image(output) || self.goes_along(axis);
        std::array::from_fn(|axis| if is_whole(axis) { 0..sizes[axis] } else { region[axis].clone() })
    }

    /// Whether something holds of one of its kernels or combiners.
    pub fn any_code(&self, test: impl Fn(&Tally) -> bool) -> bool {
        let mut kernels = self.graph.stages.iter().map(|stage| stage.kernel);
        kernels.any(|kernel| {
            test(&kernel.code.tally) || kernel.any_reduction().is_some_and(|own| test(&own.combiner.tally))
        })
    }

    /// Whether a source is read only as a param.
    pub fn is_param(&self, buffer: usize) -> bool {
        self.readers[buffer].iter().all(|(_, input)| input.role == Role::Param)
    }

    pub fn may_fault(&self) -> bool {
        self.graph.stages.iter().any(|stage| self.graph.may_fault(stage))
    }

    /// The stages that reduce, to a value or by key.
    pub fn reductions(&self) -> impl Iterator<Item = (usize, &Stage)> {
        self.graph.stages.iter().enumerate().filter(|(_, stage)| stage.kernel.reduction.is_some())
    }

    pub fn reduces_to_value(&self) -> bool {
        self.reductions().any(|(_, stage)| !stage.is_keyed())
    }

    /// The stages that are scans or reductions along an axis. They all have one axis.
    pub fn lines(&self) -> impl Iterator<Item = (usize, &'static Line)> {
        self.graph.stages.iter().enumerate().filter_map(|(index, stage)| Some((index, stage.kernel.line.as_ref()?)))
    }

    /// The last of its lines, if it has any. That is its last stage, and then it has no other reduction.
    pub fn line(&self) -> Option<&'static Line> {
        self.graph.stages.last()?.kernel.line.as_ref()
    }

    pub fn goes_along(&self, axis: usize) -> bool {
        self.line().is_some_and(|line| line.axis == axis)
    }

    pub fn upsamples(&self) -> bool {
        self.graph.stages.iter().any(|stage| stage.upsample() != [1; 3])
    }

    /// Whether a reduction's bits depend on its order.
    pub fn is_ordered(&self) -> bool {
        self.graph.stages.iter().flat_map(|stage| &stage.kernel.reduction).any(|reduction| !reduction.is_order_free())
    }

    /// How far a tile's reads reach beyond it.
    pub fn halo(&self, axis: usize) -> usize {
        let stages = self.graph.stages.iter().zip(&self.footprints);
        stages.map(|(stage, at)| at.margin[axis] + stage.radius[axis]).max().unwrap_or(0)
    }

    /// The most rows of a tile that come from one row of an image.
    pub fn row_factor(&self) -> usize {
        let stages = self.graph.stages.iter().zip(&self.footprints);
        stages.map(|(stage, at)| at.divisor[1] * stage.upsample()[1]).max().unwrap_or(1)
    }

    /// The images that are read or written once, in order.
    pub fn streamed(&self) -> impl Iterator<Item = &Buffer> {
        let is_streamed = |&(index, buffer): &(usize, &Buffer)| {
            buffer.shape.pixels() >= self.domain.pixels()
                && self.readers[index].iter().all(|(_, input)| input.role.follows_position())
        };
        self.sources().chain(self.kept()).filter(is_streamed).map(|(_, buffer)| buffer)
    }

    /// Slabs and pieces are of rows, or for a volume of slices.
    pub fn split_axis(&self) -> usize {
        let mut inputs = self.graph.stages.iter().flat_map(Stage::reads).filter(|input| input.role != Role::Table);
        1 + usize::from(self.domain.depth > 1 || inputs.any(|input| self.graph.buffers[input.buffer].shape.depth > 1))
    }

    /// Whether devices can share it. Slices are subtrees of a reduction's order only if each has 2^n groups of rows.
    pub fn is_divisible(&self) -> bool {
        let has_subtrees = self.split_axis() == 1 || self.domain.height.div_ceil(GROUP_ROWS).is_power_of_two();
        // Each piece clears and merges bins of its own, so there must be few bins beside the pixels.
        let bins =
            self.reductions().map(|(_, stage)| self.graph.buffers[stage.outputs.start].shape.pixels()).sum::<usize>();
        bins <= (self.domain.pixels() / 256).max(1 << 12)
            && self.domain.pixels() > 0
            && self.domain.axes()[self.split_axis()] > 1
            && !self.goes_along(self.split_axis())
            && (has_subtrees || !self.is_ordered())
    }

    pub fn reads_tables(&self) -> bool {
        self.any_code(|tally| tally.reads_tables)
    }

    /// The one border under which windows in the unit read a stage's outputs.
    pub fn border(&self, stage: usize) -> Border {
        let mut readers = self.graph.stages[stage].outputs.clone().flat_map(|buffer| &self.readers[buffer]);
        readers.find(|(_, input)| input.role == Role::Window).map_or(Border::Clamp, |(_, input)| input.border)
    }

    pub fn names(&self) -> Vec<&'static str> {
        self.graph.stages.iter().map(|stage| stage.kernel.name()).collect()
    }

    /// How messages name it.
    pub fn title(&self) -> String {
        format!("`{}`", super::names::joined(&self.names()))
    }

    /// The bytes that a run must read and write.
    pub fn traffic(&self) -> f64 {
        self.sources().chain(self.kept()).map(|(_, buffer)| buffer.bytes() as f64).sum()
    }

    pub fn operations(&self) -> f64 {
        self.graph.stages.iter().map(|stage| cost(stage) * stage.domain.pixels() as f64).sum()
    }

    /// Where the parts of an output are gathered: its destination among a run's buffers, or else new memory.
    pub fn room_on_host(&self, output: usize, buffers: &[Option<Arc<Storage>>]) -> Result<HostBuffer> {
        let Buffer { ty, shape, .. } = self.graph.buffers[output];
        let destination = buffers[output].as_deref().and_then(Storage::destination);
        destination.map_or_else(|| HostBuffer::allocate(ty, shape.pixels()), Ok)
    }

    /// The outputs of a unit that has no positions to run over.
    pub fn identities(&self) -> Result<Vec<Storage>> {
        let output = |(index, buffer): (usize, &Buffer)| {
            let stage = &self.graph.stages[buffer.producer.expect("a kept buffer is produced")];
            let Some(reduction) = stage.kernel.any_reduction() else { return HostBuffer::allocate(buffer.ty, 0) };
            let offset =
                if buffer.ty == reduction.item { 0 } else { reduction.item.offset(index - stage.outputs.start) };
            // SAFETY: the buffer holds items, or that field of them.
            unsafe { HostBuffer::filled(buffer.ty, buffer.shape.pixels(), (reduction.identity)().as_ptr().add(offset)) }
        };
        with_stack(self.combining_stack_bytes, || self.kept().map(|kept| output(kept).map(Storage::on_host)).collect())?
    }
}

/// One position's work, in additions.
pub(crate) fn cost(stage: &Stage) -> f64 {
    stage.looped.as_ref().map_or_else(|| code_size(stage), |census| census.additions())
}

/// The length of a stage's code, in additions. An open loop counts as if it were unrolled over the window.
pub(crate) fn code_size(stage: &Stage) -> f64 {
    use Operation::{Add, Compare, Convert, Divide, Logic, Math, Multiply};
    let stats = &stage.kernel.stats;
    let weights = [(Add, 1), (Multiply, 1), (Compare, 1), (Logic, 1), (Convert, 1), (Divide, 10), (Math, 16)];
    let weigh = |(kind, weight): (Operation, u64)| {
        weight * Number::ALL.iter().map(|&number| stats.operations(kind, number)).sum::<u64>()
    };
    let window: usize = stage.radius.iter().map(|radius| 2 * radius + 1).product();
    let copies = if stats.open_loops == 0 { 1 } else { window.max(8) };
    (weights.into_iter().map(weigh).sum::<u64>() + stats.loads + 1) as f64 * copies as f64
}
