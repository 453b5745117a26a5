//! Runs the tiles of a pass. Each thread reads and computes a tile of its own, and the caller takes them in order.

use super::copy::{Pixels, copy_box};
use super::layout::Layout;
use super::passes::{Output, Pass, State, is_reduced};
use super::span::Area;
use super::supply::Supply;
use super::tile::TileWork;
use super::tiling::Tiling;
use super::total::Total;
use super::{Demand, Machine, exact};
use crate::base::context::Context;
use crate::base::error::{Error, Result};
use crate::base::float_mode::Denormals;
use crate::base::free_memory::check_room;
use crate::base::ordered::make_in_order;
use crate::base::progress;
use crate::base::threads::with_stack;
use crate::data::host::HostBuffer;
use crate::data::storage::Storage;
use crate::graph::{Buffer, Region};
use crate::plan::describe_fault;
use std::sync::Arc;

pub struct Sweep<'a> {
    machine: &'a Machine<'a>,
    state: &'a State<'a>,
    pass: &'a Pass,
    tiling: &'a Tiling,
    supply: &'a Supply<'a>,
    in_flight: usize,
}

/// What a tile gives for one output: an image that holds an area, or the results of a reduction's pieces.
pub struct Computed {
    pub results: Vec<Arc<Storage>>,
    pub area: Area,
    is_in_pieces: bool,
}

/// The result of each output that is stored.
type Results = Vec<(usize, Arc<Storage>)>;

impl<'a> Sweep<'a> {
    /// Refuses a pass that does not fit.
    pub fn new(
        machine: &'a Machine,
        state: &'a State,
        pass: &'a Pass,
        tiling: &'a Tiling,
        supply: &'a mut Supply<'_>,
    ) -> Result<Sweep<'a>> {
        let (work, limits, usage) = (state.work, machine.limits, tiling.usage);
        let mut stored = 0usize;
        for output in pass.outputs.iter().filter(|own| own.is_stored() && work.destination_of(own.buffer).is_none()) {
            stored = stored.saturating_add(work.graph.buffers[output.buffer].bytes());
            check_room(stored, || output.describe(work))?;
        }
        if let Some((stage, shape)) = usage.largest.filter(|_| tiling.count() > 1 || work.is_supplied()) {
            let (kernel, location) = (work.graph.stages[stage].kernel.name(), work.call_sites[stage].location);
            check_room(usage.bytes, || format!("one tile needs {shape} of `{kernel}` at {location}"))?;
        }
        let in_flight = (limits.for_tiles() / usage.bytes.max(1)).min(machine.most_tiles).min(tiling.count()).max(1);
        supply.most_bytes = tiling.block_bytes(in_flight).min(limits.for_blocks());
        Ok(Sweep { machine, state, pass, tiling, supply, in_flight })
    }

    pub fn store(&self) -> Result<Results> {
        let (work, graph) = (self.state.work, self.state.graph());
        let stored = || self.pass.outputs.iter().enumerate().filter(|(_, own)| own.is_stored());
        if self.tiling.count() == 0 {
            return stored().map(|(_, &own)| Ok((own.buffer, Arc::new(self.without_positions(own)?)))).collect();
        }
        let mut only = self.tiling.only.as_ref().map(|layout| self.compute(layout, Demand::Whole)).transpose()?;
        only.iter().for_each(|_| progress::advance(self.tiling.usage.cost));
        if let Some(computed) = only.take_if(|computed| computed.iter().all(|own| !own.is_in_pieces)) {
            return Ok(stored().map(|(index, own)| (own.buffer, Arc::clone(&computed[index].results[0]))).collect());
        }
        let (mut images, mut totals) = (Vec::new(), Vec::new());
        for (index, &Output { buffer, .. }) in stored() {
            let Buffer { ty, shape, producer, .. } = graph.buffers[buffer];
            match producer.filter(|_| is_reduced(graph, buffer)) {
                Some(stage) => {
                    totals.push((index, stage, Total::new(&graph.stages[stage], shape.pixels(), self.tiling)?))
                }
                None => images.push((
                    index,
                    work.destination_of(buffer).map_or_else(|| HostBuffer::allocate(ty, shape.pixels()), Ok)?,
                )),
            }
        }
        let gather = |region: &Region, computed: Vec<Computed>| {
            for (index, whole) in &images {
                let (Buffer { ty, shape, .. }, own) =
                    (&graph.buffers[self.pass.outputs[*index].buffer], &computed[*index]);
                let from = Pixels { buffer: &*own.results[0].read()?, area: own.area };
                // SAFETY: both hold the tile, and no other tile overlaps it.
                unsafe { copy_box(Pixels { buffer: whole, area: Area::all(*shape) }, from, region, ty) };
            }
            let keep = |(own, output): (Computed, &Output)| {
                if is_reduced(graph, output.buffer) { own.results } else { Vec::new() }
            };
            Ok::<_, Error>((region.clone(), Vec::from_iter(computed.into_iter().zip(&self.pass.outputs).map(keep))))
        };
        let mut add_up = |(region, results): (Region, Vec<Vec<_>>)| {
            let add = |(index, stage, total): &mut (usize, usize, Total)| {
                self.combining(*stage, || total.add(&region, &results[*index]))
            };
            totals.iter_mut().try_for_each(add)
        };
        match only {
            Some(computed) => add_up(gather(&self.tiling.region(0), computed)?)?,
            None => self.each_tile(gather, add_up)?,
        }
        for (index, stage, total) in totals {
            let fault = |located| describe_fault(&graph.stages[stage], work.call_sites[stage], located);
            images.push((index, self.combining(stage, || total.finish())?.map_err(fault)?));
        }
        Ok(images
            .into_iter()
            .map(|(index, whole)| (self.pass.outputs[index].buffer, Arc::new(Storage::on_host(whole))))
            .collect())
    }

    /// `convert` gets what each tile gives for the outputs, on that tile's thread.
    pub fn each_tile<R: Send, E: From<Error> + Send>(
        &self,
        convert: impl Fn(&Region, Vec<Computed>) -> std::result::Result<R, E> + Sync,
        mut consume: impl FnMut(R) -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        let make = |index: usize| {
            let layout = Layout::new(self.state, self.pass, self.tiling.region(index));
            let context = Context { threads: Some(self.threads_per_tile()), ..Context::current() };
            convert(&layout.tile, context.during(|| self.compute(&layout, Demand::Tile))?)
        };
        let take = |result: R| consume(result).map(|()| progress::advance(self.tiling.usage.cost));
        make_in_order("hcv-tile", self.in_flight, self.tiling.count(), make, take)
    }

    fn threads_per_tile(&self) -> usize {
        self.machine.cpu.backend.description().cores.div_ceil(self.in_flight)
    }

    fn combining<T: Send>(&self, stage: usize, job: impl FnOnce() -> Result<T> + Send) -> Result<T> {
        let denormals = self.machine.cpu.backend.traits().denormals;
        with_stack(self.state.graph().stages[stage].kernel.combining_stack_bytes(), || denormals.during(job))?
    }

    fn without_positions(&self, Output { buffer, .. }: Output) -> Result<Storage> {
        let graph = self.state.graph();
        let Buffer { ty, producer, .. } = graph.buffers[buffer];
        let Some(stage) = producer else { return HostBuffer::allocate(ty, 0).map(Storage::on_host) };
        Ok(exact::alone(graph, stage).0.identities()?.swap_remove(buffer - graph.stages[stage].outputs.start))
    }

    /// One for each of the pass's outputs.
    fn compute(&self, layout: &Layout, demand: Demand) -> Result<Vec<Computed>> {
        let (Machine { cpu, run, .. }, state) = (self.machine, self.state);
        let fetch = |buffer, area| self.supply.part(&state.known, buffer, area, self.threads_per_tile());
        let tile = TileWork::new(state, self.pass, layout, &fetch)?;
        let head = tile.head();
        let computed = run(head.as_ref().unwrap_or(&tile.work), if head.is_some() { Demand::Tile } else { demand })?;
        // A fault may be at a position that is not needed, so then every stage runs again without those.
        let first_exact = if computed.is_some() { tile.head.0 } else { 0 };
        let is_flushed = first_exact < tile.stages.len() && cpu.backend.traits().denormals == Denormals::Flushed;
        let mut buffers = if is_flushed { tile.work.flushed()?.sources } else { tile.work.sources.clone() };
        let mut computed = computed.unwrap_or_default();
        tile.work
            .asked_for
            .iter()
            .for_each(|&buffer| buffers[buffer] = computed.get_mut(buffer).and_then(Option::take));
        let mut pieces = vec![Vec::new(); buffers.len()];
        for (own, &whole) in tile.stages.iter().enumerate().skip(first_exact) {
            let graph = &tile.work.graph;
            pieces[graph.stages[own].outputs.start] =
                exact::run(cpu, state, graph, [own, whole], layout.placed(whole), &mut buffers)?;
        }
        let output =
            |&(buffer, area): &(usize, Area)| match &tile.work.sources[buffer].as_ref().or(buffers[buffer].as_ref()) {
                Some(result) => Computed { results: vec![Arc::clone(result)], area, is_in_pieces: false },
                None => Computed { results: std::mem::take(&mut pieces[buffer]), area, is_in_pieces: true },
            };
        Ok(tile.outputs.iter().map(output).collect())
    }
}
