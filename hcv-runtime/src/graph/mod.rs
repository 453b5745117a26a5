//! Work as plain data: graphs of stages, and the units that they are cut into.

mod argument;
pub(crate) mod bounds;
pub(crate) mod census;
mod constants;
pub(crate) mod flow;
pub(crate) mod footprint;
pub(crate) mod names;
pub(crate) mod order;
pub(crate) mod profile;
pub(crate) mod underflow;
pub(crate) mod unit;
mod work;

pub(crate) use work::{CallSite, Work};

use crate::data::ty::Ty;
use crate::data::{Border, Shape};
use crate::kernel::{Kernel, Role};
use census::Census;
use std::hash::{Hash, Hasher};
use std::ops::Range;
use std::sync::Arc;

/// A box of positions, by axis.
pub(crate) type Region = [Range<usize>; 3];

/// The structure of some work, without its pixels or params. Equal graphs share a plan.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Graph {
    /// Producers come before their consumers.
    pub stages: Vec<Stage>,
    pub buffers: Vec<Buffer>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Stage {
    pub kernel: &'static Kernel,
    pub domain: Shape,
    pub radius: [usize; 3],
    /// One for each parameter; none for a `Pos` or a state.
    pub inputs: Vec<Option<Input>>,
    /// For each `Pos` or table that stands for a part of a larger image: its parameter, and the param that holds its
    /// [`Excerpt`](crate::data::excerpt::Excerpt).
    pub excerpts: Vec<(usize, Input)>,
    pub outputs: Range<usize>,
    /// Set for a kernel with open loops, whose work depends on its params and tables.
    pub looped: Option<Arc<Census>>,
}

#[derive(Clone, Copy)]
pub(crate) struct Input {
    pub role: Role,
    pub buffer: usize,
    pub border: Border,
}

#[derive(Clone)]
pub(crate) struct Buffer {
    pub shape: Shape,
    pub ty: &'static Ty,
    /// None for what is already computed.
    pub producer: Option<usize>,
    /// It must exist in memory after the graph has run.
    pub kept: bool,
}

impl PartialEq for Input {
    fn eq(&self, other: &Input) -> bool {
        (self.buffer, self.border.key()) == (other.buffer, other.border.key())
    }
}

impl Eq for Input {}

impl Hash for Input {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.buffer, self.border.key()).hash(state);
    }
}

/// Every evaluation compares its graph with that of a plan, so equal addresses spare the walk through a type.
impl PartialEq for Buffer {
    fn eq(&self, other: &Buffer) -> bool {
        (self.shape, self.producer, self.kept) == (other.shape, other.producer, other.kept)
            && (std::ptr::eq(self.ty, other.ty) || self.ty == other.ty)
    }
}

impl Eq for Buffer {}

impl Hash for Buffer {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.shape, self.ty.size(), self.ty.number(), self.producer, self.kept).hash(state);
    }
}

impl Buffer {
    pub fn bytes(&self) -> usize {
        self.shape.pixels().saturating_mul(self.ty.size())
    }
}

impl Stage {
    pub fn reads(&self) -> impl Iterator<Item = &Input> {
        self.inputs.iter().flatten().chain(self.excerpts.iter().map(|(_, param)| param))
    }

    /// The buffer of a parameter's excerpt.
    pub fn excerpt(&self, parameter: usize) -> Option<usize> {
        self.excerpts.iter().find(|(own, _)| *own == parameter).map(|(_, param)| param.buffer)
    }

    /// The parameters that are a `Pos`.
    pub fn positions(&self) -> impl Iterator<Item = usize> {
        self.kernel.inputs.iter().enumerate().filter(|(_, (role, _))| *role == Role::Pos).map(|(index, _)| index)
    }

    pub fn stride(&self) -> [usize; 3] {
        self.kernel.stats.stride
    }

    pub fn upsample(&self) -> [usize; 3] {
        self.kernel.stats.upsample
    }

    pub fn is_reversed_along(&self, axis: usize) -> bool {
        self.kernel.line.as_ref().is_some_and(|line| line.axis == axis && line.is_reversed)
    }

    /// Whether its slices are other than those of its inputs.
    pub fn scales_slices(&self) -> bool {
        self.stride()[2] != 1 || self.upsample()[2] != 1
    }

    /// Whether its outputs have other positions than it runs over.
    pub fn reduces(&self) -> bool {
        self.kernel.any_reduction().is_some()
    }

    /// How far from its position the stage reads an input.
    pub fn reach(&self, input: &Input) -> [usize; 3] {
        if input.role == Role::Window { self.radius } else { [0; 3] }
    }

    pub fn is_keyed(&self) -> bool {
        self.kernel.reduction.as_ref().is_some_and(|reduction| reduction.scatter.is_some())
    }

    /// How many items each position adds to a reduction. It is 1 for any other stage.
    pub fn votes(&self) -> usize {
        self.kernel.reduction.as_ref().map_or(1, |reduction| reduction.votes)
    }

    /// Whether the radius is a `#[param]` on some axis.
    pub fn has_open_radius(&self) -> bool {
        self.kernel.stats.radius.contains(&None)
    }
}

impl Graph {
    /// The same with nothing known of the trips of its loops. None if it has no open loop.
    pub fn without_trips(&self) -> Option<Graph> {
        let mut graph = self.stages.iter().any(|stage| stage.looped.is_some()).then(|| self.clone())?;
        graph.stages.iter_mut().for_each(|stage| stage.looped = None);
        Some(graph)
    }

    pub fn census(&self, stage: &Stage) -> Arc<Census> {
        stage.looped.clone().unwrap_or_else(|| Census::of(stage, &self.buffers, &Vec::new()))
    }

    /// False only where a fault is impossible.
    pub fn may_fault(&self, stage: &Stage) -> bool {
        let tally = &stage.kernel.code.tally;
        tally.may_fault
            || (0..3).any(|axis| tally.reach[axis] as usize > stage.kernel.stats.radius[axis].unwrap_or(0))
            || stage.kernel.any_reduction().is_some_and(|reduction| reduction.combiner.tally.may_fault)
            || stage.reads().any(|input| input.role == Role::Table && self.buffers[input.buffer].shape.pixels() == 0)
    }

    /// For each buffer, the stages that read it and how.
    pub fn readers(&self) -> Vec<Vec<(usize, Input)>> {
        let mut readers = vec![Vec::new(); self.buffers.len()];
        for (index, stage) in self.stages.iter().enumerate() {
            stage.reads().for_each(|input| readers[input.buffer].push((index, *input)));
        }
        readers
    }
}
