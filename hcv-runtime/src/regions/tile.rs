//! The work of one tile, as a graph of its own.

use super::layout::{Layout, Placed};
use super::passes::{Pass, State};
use super::span::Area;
use crate::base::error::Result;
use crate::data::excerpt::Excerpt;
use crate::data::host::HostBuffer;
use crate::data::storage::Storage;
use crate::data::{Border, Shape};
use crate::graph::bounds::hazards;
use crate::graph::{Buffer, Graph, Input, Stage, Work};
use crate::kernel::Role;
use crate::kernel::data::Data;
use std::sync::Arc;

pub struct TileWork {
    pub work: Work,
    /// For each of its stages, the stage of the whole graph.
    pub stages: Vec<usize>,
    /// The stages and the buffers that any device can run as they are. The rest must run at their needed positions
    /// alone.
    pub head: (usize, usize),
    /// For each of the pass's outputs: its buffer here, and the area that this holds.
    pub outputs: Vec<(usize, Area)>,
}

/// Gives a part of a buffer that is known or supplied.
pub type Fetch<'a> = &'a dyn Fn(usize, Area) -> Result<Arc<Storage>>;

struct Builder<'a> {
    state: &'a State<'a>,
    layout: &'a Layout,
    fetch: Fetch<'a>,
    work: Work,
    /// For each stage of the whole graph, its first output here.
    first_outputs: Vec<usize>,
    /// The parts that have been fetched, with their buffers here.
    leaves: Vec<((usize, Area), usize)>,
}

impl TileWork {
    pub fn new(state: &State, pass: &Pass, layout: &Layout, fetch: Fetch) -> Result<TileWork> {
        let first_outputs = vec![0; state.graph().stages.len()];
        let mut builder = Builder { state, layout, fetch, work: Work::default(), first_outputs, leaves: Vec::new() };
        let is_exact = must_be_exact(state, pass, layout);
        let (exact, mut stages): (Vec<usize>, Vec<usize>) = pass.stages.iter().partition(|&&stage| is_exact[stage]);
        stages.iter().try_for_each(|&stage| builder.add(stage))?;
        let head = (stages.len(), builder.work.graph.buffers.len());
        exact.iter().try_for_each(|&stage| builder.add(stage))?;
        stages.extend(exact);
        let mut outputs = Vec::new();
        for &output in &pass.outputs {
            let tile = layout.tile_of(state, output);
            outputs.push(match state.root(output) {
                Some(root) => (builder.output(root, output.buffer), layout.output_area(state, root)),
                None => (builder.leaf(output.buffer, tile)?, tile),
            });
        }
        let Work { graph: Graph { stages: own, buffers }, asked_for, .. } = &mut builder.work;
        let read_later = own[head.0..].iter().flat_map(Stage::reads).map(|input| input.buffer);
        for buffer in read_later.chain(outputs.iter().map(|&(buffer, _)| buffer)) {
            if buffer < head.1
                && buffers[buffer].producer.is_some()
                && !std::mem::replace(&mut buffers[buffer].kept, true)
            {
                asked_for.push(buffer);
            }
        }
        Ok(TileWork { work: builder.work, stages, head, outputs })
    }

    /// The stages that any device can run, if that is not all of the work.
    pub fn head(&self) -> Option<Work> {
        let (Work { graph, sources, call_sites, asked_for, .. }, (stages, buffers)) = (&self.work, self.head);
        (stages < graph.stages.len()).then(|| Work {
            graph: Graph { stages: graph.stages[..stages].to_vec(), buffers: graph.buffers[..buffers].to_vec() },
            sources: sources[..buffers].to_vec(),
            call_sites: call_sites[..stages].to_vec(),
            asked_for: asked_for.clone(),
            ..Work::default()
        })
    }
}

/// For each stage: whether it, or one before it, cannot run on all of its frame.
///
/// A reduction would count the positions that are not needed, and a loop might never end on their wrong pixels. A
/// reduction with a fixed order also needs a result for each group of rows.
fn must_be_exact(state: &State, pass: &Pass, layout: &Layout) -> Vec<bool> {
    let graph = state.graph();
    let [mut is_exact, mut may_be_wrong] = [(); 2].map(|()| vec![false; graph.stages.len()]);
    for &index in &pass.stages {
        let (stage, Placed { needed, frame, tables }) = (&graph.stages[index], layout.placed(index));
        let follows =
            |marks: &[bool]| stage.reads().filter_map(|input| state.producer(input.buffer)).any(|own| marks[own]);
        let sees_others = stage.radius != [0; 3] || stage.kernel.line.is_some() || !tables.is_empty();
        may_be_wrong[index] = needed != frame && (sees_others || follows(&may_be_wrong));
        let is_miscounted =
            stage.kernel.reduction.as_ref().is_some_and(|reduction| {
                needed != frame || (!reduction.is_order_free() && needed.shape() != stage.domain)
            });
        is_exact[index] = is_miscounted
            || follows(&is_exact)
            || (may_be_wrong[index] && hazards(graph, stage, &state.known).may_run_long);
    }
    // The results of a tile's reductions are gathered alike.
    let reductions = || pass.stages.iter().copied().filter(|&index| graph.stages[index].kernel.reduction.is_some());
    let has_pieces = reductions().any(|index| is_exact[index]);
    reductions().for_each(|index| is_exact[index] = has_pieces);
    is_exact
}

impl Builder<'_> {
    fn add(&mut self, index: usize) -> Result<()> {
        let (state, layout) = (self.state, self.layout);
        let (graph, placed) = (state.graph(), layout.placed(index));
        let stage = &graph.stages[index];
        let mut inputs = stage.inputs.clone();
        let mut excerpts = Vec::new();
        for (parameter, input) in inputs.iter_mut().enumerate() {
            let Some(Input { buffer, .. }) = input else { continue };
            let whole = graph.buffers[*buffer].shape;
            let area = layout.input_area(state, index, parameter).unwrap_or(Area::all(whole));
            *buffer = match state.producer(*buffer) {
                Some(producer) => self.output(producer, *buffer),
                None => self.leaf(*buffer, area)?,
            };
            if let Some(table) =
                placed.tables.iter().find(|table| table.parameter == parameter && area.shape() != whole)
            {
                let origin = [0, 1, 2].map(|axis| (table.anchor[axis] - area.0[axis].local(table.anchor[axis])) as i32);
                excerpts.push((parameter, self.param(Excerpt { origin, ..Excerpt::all_of(whole) })));
            }
        }
        let domain = placed.frame.shape();
        for parameter in stage.positions().filter(|_| domain != stage.domain) {
            let spans = placed.frame.0;
            let [seam, gap] = [spans.map(|span| span.seam().0 as i32), spans.map(|span| span.seam().1 as i32)];
            let origin = spans.map(|span| span.cover().start as i32);
            excerpts.push((parameter, self.param(Excerpt { origin, seam, gap, ..Excerpt::all_of(stage.domain) })));
        }
        let (first, shape) = (self.work.sources.len(), layout.output_area(state, index).shape());
        let producer = Some(self.work.graph.stages.len());
        stage
            .outputs
            .clone()
            .for_each(|own| _ = self.push(Buffer { shape, producer, kept: false, ..graph.buffers[own] }, None));
        self.first_outputs[index] = first;
        let outputs = first..self.work.sources.len();
        self.work.graph.stages.push(Stage {
            domain,
            inputs,
            excerpts,
            outputs,
            looped: stage.looped.clone(),
            ..*stage
        });
        self.work.call_sites.push(state.work.call_sites[index]);
        Ok(())
    }

    fn push(&mut self, buffer: Buffer, source: Option<Arc<Storage>>) -> usize {
        self.work.graph.buffers.push(buffer);
        self.work.sources.push(source);
        self.work.sources.len() - 1
    }

    fn output(&self, stage: usize, buffer: usize) -> usize {
        self.first_outputs[stage] + buffer - self.state.graph().stages[stage].outputs.start
    }

    fn leaf(&mut self, buffer: usize, area: Area) -> Result<usize> {
        if let Some(&(_, own)) = self.leaves.iter().find(|(own, _)| *own == (buffer, area)) {
            return Ok(own);
        }
        let part = Buffer { shape: area.shape(), producer: None, kept: false, ..self.state.graph().buffers[buffer] };
        let own = self.push(part, Some((self.fetch)(buffer, area)?));
        self.leaves.push(((buffer, area), own));
        Ok(own)
    }

    fn param(&mut self, excerpt: Excerpt) -> Input {
        let value = Arc::new(Storage::on_host(HostBuffer::from_vec(vec![excerpt])));
        let buffer =
            self.push(Buffer { shape: Shape::POINT, ty: <[i32; 12]>::TY, producer: None, kept: false }, Some(value));
        Input { role: Role::Param, buffer, border: Border::Clamp }
    }
}
