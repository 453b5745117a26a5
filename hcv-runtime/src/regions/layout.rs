//! The part of each stage that one tile needs, and the part that it is computed on.
//!
//! A stage and the images that it reads by position have one shape, so they share a *frame*, which holds what any of
//! them is needed at. An edge of a frame that is not the image's gives wrong pixels around it, which nothing needs. So
//! the stages make an ordinary graph, which fuses, and runs on any device.

use super::passes::{Output, Pass, State, is_reduced};
use super::span::{Area, Span};
use crate::data::{Border, Shape};
use crate::graph::bounds::{Reach, reaches};
use crate::graph::order::GROUP_ROWS;
use crate::graph::{Input, Region, Stage};
use crate::kernel::Role;

/// Every tile gets all of a computed table of up to this size, which then goes to a device once.
pub const WHOLE_TABLE_BYTES: usize = 16 << 20;
/// A long part of a table is rounded up to this, so that most tiles have the same shapes, and share a plan.
const TABLE_STEP: usize = 32;

pub struct Layout {
    pub tile: Region,
    is_one_of_many: bool,
    /// For each of the graph's stages, if the pass runs it.
    pub stages: Vec<Option<Placed>>,
}

#[derive(Clone)]
pub struct Placed {
    pub needed: Area,
    pub frame: Area,
    /// The tables that it reads parts of.
    pub tables: Vec<TablePart>,
}

#[derive(Clone, Copy)]
pub struct TablePart {
    pub parameter: usize,
    pub needed: Area,
    /// A position in the run of each span that the kernel's coordinates count from.
    pub anchor: [usize; 3],
}

pub fn read_area(reach: Reach, shape: Shape, border: Border) -> Area {
    Area::from_fn(|axis| Span::read_by(reach[axis], shape.axes()[axis], border))
}

/// The frame of a stage's input that goes with its own.
fn to_input(stage: &Stage, frame: Area, input: Shape) -> Area {
    Area::from_fn(|axis| rescaled(frame.0[axis], stage.upsample()[axis], stage.stride()[axis], input.axes()[axis]))
}

/// The least frame of a stage whose input has this area.
fn from_input(stage: &Stage, area: Area) -> Area {
    Area::from_fn(|axis| {
        rescaled(area.0[axis], stage.stride()[axis], stage.upsample()[axis], stage.domain.axes()[axis])
    })
}

/// Divides outwards, multiplies, and cuts off at `size`.
fn rescaled(span: Span, divisor: usize, factor: usize, size: usize) -> Span {
    if divisor == 1 && factor == 1 {
        return span;
    }
    span.map(|run| Span::of(run.start / divisor * factor..size.min(run.end.div_ceil(divisor) * factor)))
}

/// The pixels of an input that some positions read.
fn read_by(stage: &Stage, input: &Input, positions: Area, shape: Shape) -> Area {
    Area::from_fn(|axis| {
        let centre = |at: usize| (at / stage.upsample()[axis] * stage.stride()[axis]) as i64;
        let reach = stage.reach(input)[axis] as i64;
        positions.0[axis].map(|run| {
            Span::read_by([centre(run.start) - reach, centre(run.end - 1) + reach], shape.axes()[axis], input.border)
        })
    })
}

/// The positions that must run for the results at these: a line is gone through from its start.
fn with_lines(stage: &Stage, mut area: Area) -> Area {
    if let Some(line) = &stage.kernel.line {
        let (own, size) = (area.0[line.axis].cover(), stage.domain.axes()[line.axis]);
        let is_scan = line.reduction().is_none();
        let start = if is_scan && line.is_reversed { own.start } else { 0 };
        area.0[line.axis] = Span::of(start..if is_scan && !line.is_reversed { own.end } else { size });
    }
    area
}

/// The area of a stage's images, given its frame.
pub fn written(stage: &Stage, mut frame: Area) -> Area {
    if let Some(line) = stage.kernel.line.as_ref().filter(|line| line.reduction().is_some()) {
        frame.0[line.axis] = Span::of(0..1);
    }
    frame
}

impl Layout {
    pub fn new(state: &State, pass: &Pass, tile: Region) -> Layout {
        let graph = state.graph();
        let is_one_of_many = Area::of(&tile) != Area::all(pass.shape);
        let mut layout = Layout { stages: vec![None; graph.stages.len()], tile, is_one_of_many };
        for &output in &pass.outputs {
            state.root(output).into_iter().for_each(|root| layout.need(root, layout.tile_of(state, output)));
        }
        for &index in pass.stages.iter().rev() {
            let stage = &graph.stages[index];
            let needed = with_lines(stage, layout.placed(index).needed);
            let mut frame = needed;
            for input in stage.reads().filter(|input| input.role.follows_position()) {
                let read = read_by(stage, input, needed, graph.buffers[input.buffer].shape);
                frame = frame.union(from_input(stage, read));
                state.producer(input.buffer).into_iter().for_each(|producer| layout.need(producer, read));
            }
            let tables = table_parts(state, stage, needed, is_one_of_many);
            for table in &tables {
                let input = stage.inputs[table.parameter].expect("a table is an input");
                state.producer(input.buffer).into_iter().for_each(|producer| layout.need(producer, table.needed));
            }
            layout.stages[index] = Some(Placed { needed, frame, tables });
        }
        while layout.widen_frames(state, pass) {}
        layout
    }

    /// The only tile of a pass has all of each output, whatever its shape.
    pub fn tile_of(&self, state: &State, output: Output) -> Area {
        if self.is_one_of_many { Area::of(&self.tile) } else { Area::all(state.tiled_shape(output)) }
    }

    pub fn placed(&self, stage: usize) -> &Placed {
        self.stages[stage].as_ref().expect("the pass runs the stage")
    }

    fn need(&mut self, stage: usize, area: Area) {
        let own = self.stages[stage].get_or_insert(Placed { needed: area, frame: area, tables: Vec::new() });
        own.needed = own.needed.union(area);
    }

    /// Says whether any frame had to grow to agree with a neighbour's.
    fn widen_frames(&mut self, state: &State, pass: &Pass) -> bool {
        let graph = state.graph();
        let mut has_grown = false;
        let mut widen = |layout: &mut Layout, stage: usize, area: Area| {
            let frame = &mut layout.stages[stage].as_mut().expect("the pass runs the stage").frame;
            let wider = frame.union(area);
            has_grown |= std::mem::replace(frame, wider) != wider;
        };
        for &index in pass.stages.iter().rev().chain(&pass.stages) {
            let stage = &graph.stages[index];
            if stage.kernel.reduction.is_some() && !stage.is_keyed() {
                // The tile's groups of rows must be groups in the frame too.
                let mut frame = self.placed(index).frame;
                frame.0[1] = rescaled(frame.0[1], GROUP_ROWS, GROUP_ROWS, stage.domain.height);
                widen(self, index, frame);
            }
            for input in stage.reads().filter(|input| input.role.follows_position()) {
                let read = to_input(stage, self.placed(index).frame, graph.buffers[input.buffer].shape);
                // A frame that upsamples starts on a pixel of its input.
                widen(self, index, from_input(stage, read));
                let Some(producer) = state.producer(input.buffer) else { continue };
                widen(self, producer, read);
                widen(self, index, from_input(stage, written(&graph.stages[producer], self.placed(producer).frame)));
            }
        }
        has_grown
    }

    /// The part of its image that a stage gets for a parameter. None if it gets all of a param or a table.
    pub fn input_area(&self, state: &State, index: usize, parameter: usize) -> Option<Area> {
        let (graph, placed) = (state.graph(), self.placed(index));
        let input = graph.stages[index].inputs[parameter]?;
        match state.producer(input.buffer) {
            Some(producer) => Some(self.output_area(state, producer)),
            None if input.role.follows_position() => {
                Some(to_input(&graph.stages[index], placed.frame, graph.buffers[input.buffer].shape))
            }
            None => placed.tables.iter().find(|table| table.parameter == parameter).map(|table| table.needed),
        }
    }

    pub fn output_area(&self, state: &State, index: usize) -> Area {
        let (graph, stage) = (state.graph(), &state.graph().stages[index]);
        match is_reduced(graph, stage.outputs.start) {
            true => Area::all(graph.buffers[stage.outputs.start].shape),
            false => written(stage, self.placed(index).frame),
        }
    }
}

fn table_parts(state: &State, stage: &Stage, positions: Area, is_one_of_many: bool) -> Vec<TablePart> {
    let graph = state.graph();
    let may_be_cut = |input: &Input| {
        let is_whole = state.known[input.buffer].is_some() && graph.buffers[input.buffer].bytes() <= WHOLE_TABLE_BYTES;
        input.role == Role::Table && !is_whole
    };
    if !stage.reads().any(may_be_cut) {
        return Vec::new();
    }
    let tables = stage.inputs.iter().zip(reaches(graph, stage, &state.known, &positions.cover())).enumerate();
    let part = |(parameter, (input, reach)): (usize, (&Option<Input>, Option<Reach>))| {
        let input = input.filter(may_be_cut)?;
        let (reach, shape) = (reach.unwrap_or_default(), graph.buffers[input.buffer].shape);
        let mut needed = read_area(reach, shape, input.border);
        for (span, size) in needed.0.iter_mut().zip(shape.axes()).filter(|_| is_one_of_many) {
            let is_long = |run: &std::ops::Range<usize>| run.len() >= 4 * TABLE_STEP;
            *span = span.map(|run| match is_long(&run) {
                true => Span::of(run.start..size.min(run.start + run.len().next_multiple_of(TABLE_STEP))),
                false => Span::of(run),
            });
        }
        let anchor = [0, 1, 2].map(|axis| reach[axis][0].clamp(0, shape.axes()[axis] as i64 - 1) as usize);
        // Copying much of a table for each tile would cost more than it saves.
        let is_cut = state.known[input.buffer].is_none() || 4 * needed.shape().pixels() < shape.pixels();
        is_cut.then_some(TablePart { parameter, needed, anchor })
    };
    tables.filter_map(part).collect()
}
