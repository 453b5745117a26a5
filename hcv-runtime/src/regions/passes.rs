//! Divides work into passes. What a stage needs whole, such as a reduction's value, is computed in an earlier pass.
//! Everything else is computed again by each pass that reads it.

use super::layout::{WHOLE_TABLE_BYTES, read_area};
use crate::base::error::Result;
use crate::data::Shape;
use crate::data::host::HostBuffer;
use crate::data::storage::{Buffers, Storage};
use crate::graph::bounds::{hazards, reaches};
use crate::graph::{Buffer, Graph, Input, Stage, Work};
use crate::kernel::Role;
use std::sync::Arc;

/// A table of up to this size is computed first, if it has this many times fewer pixels than its reader or another of
/// that stage's tables. It may hold the coordinates of other reads.
const SMALL_TABLE_BYTES: usize = 4 << 20;
const SMALL_TABLE_SHARE: usize = 16;

/// Work that is under way.
#[derive(Clone)]
pub struct State<'a> {
    pub work: &'a Work,
    /// What is computed, and whole.
    pub known: Buffers,
    /// The results that must be stored, and the one that the caller takes tile by tile.
    pub wanted: Vec<usize>,
    pub streamed: Option<usize>,
    /// The stages that have run at every position, and so have shown any fault.
    has_run: Vec<bool>,
}

/// One sweep of tiles.
pub struct Pass {
    /// The positions that are tiled.
    pub shape: Shape,
    pub outputs: Vec<Output>,
    /// The stages that it runs, in order.
    pub stages: Vec<usize>,
    /// The images that could be computed now too, but not in the same tiles.
    others: Vec<Output>,
}

#[derive(Clone, Copy)]
pub struct Output {
    pub buffer: usize,
    pub purpose: Purpose,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Wanted,
    Streamed,
    /// It is a reduction's result, or small.
    Shared,
    /// This stage may read it anywhere.
    Table(usize),
    /// Nothing needs all of it, but its stage may fault. It is not stored.
    Checked,
}

/// What a look through the stages that are still needed finds.
struct Survey {
    /// For each buffer: why it must be whole before its readers run.
    barriers: Vec<Option<Purpose>>,
    /// For each buffer: whether it needs one of those.
    is_blocked: Vec<bool>,
    /// For each buffer: the last stage before it that reads a part of a table.
    movers: Vec<Option<usize>>,
}

impl<'a> State<'a> {
    /// Of the images that are kept only for later work, it wants those that need none of over `largest` bytes.
    pub fn new(work: &'a Work, streamed: Option<usize>, largest: usize) -> State<'a> {
        let graph = &work.graph;
        let mut is_large =
            Vec::from_iter(graph.buffers.iter().map(|own| own.producer.is_some() && own.bytes() > largest));
        for stage in graph.stages.iter().filter(|stage| stage.kernel.reduction.is_none()) {
            let follows_large = stage.reads().any(|input| is_large[input.buffer]);
            stage.outputs.clone().for_each(|own| is_large[own] |= follows_large);
        }
        let is_wanted = |&buffer: &usize| match streamed == Some(buffer) {
            // Its tiles are not those of its stage.
            true => {
                is_reduced(graph, buffer)
                    || graph.buffers[buffer].producer.is_some_and(|own| graph.stages[own].domain.pixels() == 0)
            }
            false => work.asked_for.contains(&buffer) || !is_large[buffer],
        };
        let wanted = work.results().filter(is_wanted).collect();
        State { work, known: work.sources.clone(), wanted, streamed, has_run: vec![false; graph.stages.len()] }
    }

    pub fn graph(&self) -> &'a Graph {
        &self.work.graph
    }

    /// The stage that must run to give a buffer. None if that is known or supplied.
    pub fn producer(&self, buffer: usize) -> Option<usize> {
        self.graph().buffers[buffer].producer.filter(|_| self.known[buffer].is_none())
    }

    pub fn next_pass(&self) -> Result<Option<Pass>> {
        let graph = self.graph();
        let ends = Vec::from_iter(self.wanted.iter().copied().filter(|&buffer| self.known[buffer].is_none()));
        let last_stages = || ends.iter().chain(&self.streamed).filter_map(|&buffer| self.producer(buffer));
        let covered = self.covered_by(last_stages());
        let is_unsure = |&index: &usize| {
            !self.has_run[index] && !covered[index] && hazards(graph, &graph.stages[index], &self.known).may_fault
        };
        let unsure = Vec::from_iter((0..graph.stages.len()).filter(is_unsure));
        let Survey { barriers, is_blocked, movers } = self.survey(last_stages().chain(unsure.iter().copied()))?;
        let output = |purpose: Purpose| move |buffer: usize| Output { buffer, purpose };
        let barriers = barriers.iter().enumerate().filter_map(|(buffer, purpose)| Some(output((*purpose)?)(buffer)));
        let mut ready = Vec::from_iter(barriers.filter(|own| !is_blocked[own.buffer]));
        if ready.is_empty() {
            // The last of them may cover the others.
            ready.extend(unsure.last().map(|&stage| graph.stages[stage].outputs.start).map(output(Purpose::Checked)));
        }
        let is_new = |&buffer: &usize| !is_blocked[buffer] && ready.iter().all(|own| own.buffer != buffer);
        let ready_ends = Vec::from_iter(ends.iter().copied().filter(is_new).map(output(Purpose::Wanted)));
        ready.extend(ready_ends);
        if ready.is_empty() {
            ready.extend(self.streamed.map(output(Purpose::Streamed)));
        }
        // Crops of one image may lie far apart, so each has a pass of its own.
        let kind = |own: &Output| (self.tiled_shape(*own), movers[own.buffer]);
        let Some(first @ (shape, _)) = ready.first().map(kind) else { return Ok(None) };
        let (outputs, others) = ready.into_iter().partition(|own| kind(own) == first);
        Ok(Some(self.pass(shape, outputs, others)))
    }

    fn pass(&self, shape: Shape, outputs: Vec<Output>, others: Vec<Output>) -> Pass {
        let roots = outputs.iter().filter_map(|own| self.root(*own));
        let stages = if shape.pixels() == 0 { roots.collect() } else { self.needed_by(roots) };
        Pass { shape, outputs, stages, others }
    }

    /// The pass with the other images that are ready. As one tile, it shares the work of crops that overlap.
    pub fn joined(&self, pass: &Pass) -> Option<Pass> {
        let all = [&pass.outputs[..], &pass.others].concat();
        let is_image = |own: &Output| {
            own.is_stored() && !is_reduced(self.graph(), own.buffer) && self.tiled_shape(*own).pixels() > 0
        };
        (!pass.others.is_empty() && all.iter().all(is_image)).then(|| self.pass(pass.shape, all, Vec::new()))
    }

    pub fn others_alone(&self, pass: &Pass) -> impl Iterator<Item = Pass> {
        pass.others.iter().map(|&own| self.pass(self.tiled_shape(own), vec![own], Vec::new()))
    }

    /// The stage that a pass runs for one of its outputs.
    pub fn root(&self, Output { buffer, purpose }: Output) -> Option<usize> {
        if purpose == Purpose::Checked { self.graph().buffers[buffer].producer } else { self.producer(buffer) }
    }

    pub fn tiled_shape(&self, output: Output) -> Shape {
        let graph = self.graph();
        let domain = self.root(output).map(|stage| graph.stages[stage].domain);
        // The lines of a reduction along an axis may be empty, where its result is not.
        let domain = domain.filter(|domain| is_reduced(graph, output.buffer) || domain.pixels() == 0);
        domain.unwrap_or(graph.buffers[output.buffer].shape)
    }

    /// `results` has one for each of the pass's outputs that is stored.
    pub fn finish(&mut self, pass: &Pass, results: Vec<(usize, Arc<Storage>)>) {
        let covered = self.covered_by(pass.outputs.iter().filter_map(|own| self.root(*own)));
        self.has_run.iter_mut().zip(covered).for_each(|(has_run, is_covered)| *has_run |= is_covered);
        results.into_iter().for_each(|(buffer, storage)| self.known[buffer] = Some(storage));
        self.streamed.take_if(|_| pass.outputs[0].purpose == Purpose::Streamed);
    }

    /// As `finish`, for a forecast. Zeros stand in for what later plans look at.
    pub fn pretend(&mut self, pass: &Pass) -> Result<()> {
        let result = |&Output { buffer, purpose }: &Output| {
            let own = &self.graph().buffers[buffer];
            Ok(match purpose == Purpose::Shared && own.bytes() <= SMALL_TABLE_BYTES {
                true => (buffer, Arc::new(Storage::on_host(HostBuffer::zeroed(own.ty, own.shape.pixels())?))),
                false => (buffer, Storage::stand_in()),
            })
        };
        let results = pass.outputs.iter().filter(|own| own.is_stored()).map(result).collect::<Result<_>>()?;
        self.finish(pass, results);
        Ok(())
    }

    /// Marks the roots, and the producers of each input that a marked stage follows.
    fn upstream(&self, roots: impl Iterator<Item = usize>, follows: impl Fn(&Stage, &Input) -> bool) -> Vec<bool> {
        let stages = &self.graph().stages;
        let mut marks = vec![false; stages.len()];
        roots.for_each(|root| marks[root] = true);
        for (index, stage) in stages.iter().enumerate().rev() {
            if marks[index] {
                let inputs = stage.reads().filter(|input| follows(stage, input));
                inputs.filter_map(|input| self.producer(input.buffer)).for_each(|producer| marks[producer] = true);
            }
        }
        marks
    }

    fn needed_by(&self, roots: impl Iterator<Item = usize>) -> Vec<usize> {
        let marks = self.upstream(roots, |stage, _| stage.domain.pixels() > 0);
        (0..marks.len()).filter(|&index| marks[index]).collect()
    }

    /// The stages that run at every position if these do.
    fn covered_by(&self, roots: impl Iterator<Item = usize>) -> Vec<bool> {
        self.upstream(roots, |stage, input| {
            input.role.follows_position() && (0..3).all(|axis| stage.stride()[axis] <= stage.reach(input)[axis] + 1)
        })
    }

    fn survey(&self, roots: impl Iterator<Item = usize>) -> Result<Survey> {
        let graph = self.graph();
        let count = graph.buffers.len();
        let mut found =
            Survey { barriers: vec![None; count], is_blocked: vec![false; count], movers: vec![None; count] };
        for index in self.needed_by(roots) {
            let stage = &graph.stages[index];
            let pending =
                || stage.reads().filter(|input| self.known[input.buffer].is_none() && stage.domain.pixels() > 0);
            let tables = stage.reads().filter(|input| input.role == Role::Table);
            let most =
                tables.map(|table| graph.buffers[table.buffer].shape.pixels()).fold(stage.domain.pixels(), usize::max);
            for input in pending() {
                let own = &graph.buffers[input.buffer];
                let is_small = own.bytes() <= SMALL_TABLE_BYTES && own.shape.pixels() * SMALL_TABLE_SHARE <= most;
                if is_reduced(graph, input.buffer) || own.shape.pixels() == 0 || (input.role == Role::Table && is_small)
                {
                    found.barriers[input.buffer].get_or_insert(Purpose::Shared);
                }
            }
            let waits = |found: &Survey| {
                pending().any(|input| found.barriers[input.buffer].is_some() || found.is_blocked[input.buffer])
            };
            let mut mover = pending().filter_map(|input| found.movers[input.buffer]).max();
            if !waits(&found) && pending().any(|input| input.role == Role::Table) {
                mover = Some(index);
                for table in self.tables_read_anywhere(stage)? {
                    found.barriers[table] = Some(Purpose::Table(index));
                }
            }
            let is_blocked = waits(&found);
            stage.outputs.clone().for_each(|own| (found.is_blocked[own], found.movers[own]) = (is_blocked, mover));
        }
        Ok(found)
    }

    /// The pending tables of which one position may read the greater part.
    fn tables_read_anywhere(&self, stage: &Stage) -> Result<Vec<usize>> {
        let graph = self.graph();
        for input in stage.reads().filter(|input| !input.role.follows_position()) {
            let known = self.known[input.buffer].as_ref();
            known
                .filter(|_| graph.buffers[input.buffer].bytes() <= WHOLE_TABLE_BYTES)
                .map(|own| own.host())
                .transpose()?;
        }
        let middle = stage.domain.axes().map(|size| size / 2..size / 2 + 1);
        let tables = stage.inputs.iter().zip(reaches(graph, stage, &self.known, &middle));
        let read_widely = tables.filter_map(|(input, reach)| {
            let input = input.filter(|input| input.role == Role::Table && self.known[input.buffer].is_none())?;
            let shape = graph.buffers[input.buffer].shape;
            (2 * read_area(reach?, shape, input.border).shape().pixels() > shape.pixels()).then_some(input.buffer)
        });
        Ok(read_widely.collect())
    }
}

impl Output {
    pub fn is_stored(self) -> bool {
        !matches!(self.purpose, Purpose::Streamed | Purpose::Checked)
    }

    /// Why all of it is computed, for people to read.
    pub fn describe(self, work: &Work) -> String {
        let Buffer { shape, producer, .. } = work.graph.buffers[self.buffer];
        let call = |stage: usize| {
            format!("`{}` at {}", work.graph.stages[stage].kernel.name(), work.call_sites[stage].location)
        };
        let image = producer.map_or("a source".into(), |stage| format!("the result of {}", call(stage)));
        match self.purpose {
            Purpose::Table(reader) => {
                format!("{} may read its table anywhere, so it needs all {shape} of {image}", call(reader))
            }
            Purpose::Checked => format!("{image} is computed at all {shape} positions, since the kernel may fault"),
            _ => format!("all {shape} of {image} is needed at once"),
        }
    }
}

/// Whether it is the result of a reduction to a value or by key.
pub fn is_reduced(graph: &Graph, buffer: usize) -> bool {
    graph.buffers[buffer].producer.is_some_and(|stage| graph.stages[stage].kernel.reduction.is_some())
}
