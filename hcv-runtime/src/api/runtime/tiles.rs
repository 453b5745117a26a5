//! Evaluates an image tile by tile, and hands each tile to the caller.

use super::{Runtime, Target};
use crate::api::Image;
use crate::api::lazy::collect::Evaluation;
use crate::api::lazy::node::Cell;
use crate::base::error::{Error, error};
use crate::base::progress;
use crate::data::Shape;
use crate::graph::unit::cost;
use crate::graph::{Region, Work};
use crate::kernel::pixel::Element;
use crate::plan::Plan;
use crate::plan::frames::Frame;
use crate::regions::{Demand, Machine, Rows};
use std::ops::Range;
use std::sync::Arc;

/// With three tiles, one can be read and one can run on a GPU while the third comes back.
const TILES_PER_DEVICE: usize = 3;
/// About what one core computes while a byte goes to a GPU or comes back.
const OPERATIONS_PER_MOVED_BYTE: f64 = 4.0;

/// A computed part of an image.
#[derive(Clone, Copy)]
pub struct Tile<'a, T> {
    /// Its first pixel's position in the image.
    pub origin: [usize; 3],
    /// Its extent.
    pub shape: Shape,
    pixels: &'a [T],
    /// The pixels from one row to the next, and from one slice to the next.
    strides: [usize; 2],
}

impl<'a, T> Tile<'a, T> {
    /// One row, counted from the tile's origin.
    ///
    /// # Panics
    /// If the tile has no such row.
    #[must_use]
    pub fn row(&self, y: usize, z: usize) -> &'a [T] {
        assert!(y < self.shape.height && z < self.shape.depth, "a tile of {} has no row ({y}, {z})", self.shape);
        &self.pixels[y * self.strides[0] + z * self.strides[1]..][..self.shape.width]
    }
}

impl<T: Element> Image<T> {
    /// Evaluates on the global runtime, tile by tile, and leaves the image pending.
    ///
    /// The tiles cover the image once. Each is made of whole cells of `grid`, cut off at the image's edges. `convert`
    /// runs on several threads, for example to compress. `consume` gets its results on this thread, in an order that
    /// does not depend on the devices or the threads. It is from top to bottom if `grid` spans a flat image's width,
    /// and from front to back if it spans a volume's slices.
    ///
    /// # Errors
    /// The first error of the evaluation or of either function.
    pub fn for_each_tile<R: Send, E: From<Error> + Send>(
        &self,
        grid: impl Into<Shape>,
        convert: impl Fn(Tile<'_, T>) -> Result<R, E> + Sync,
        consume: impl FnMut(R) -> Result<(), E>,
    ) -> Result<(), E> {
        Runtime::global()?.for_each_tile(self, grid, convert, consume)
    }
}

impl Runtime {
    /// [`Image::for_each_tile`] on this runtime.
    ///
    /// # Errors
    /// Those of [`Image::for_each_tile`].
    pub fn for_each_tile<T: Element, R: Send, E: From<Error> + Send>(
        &self,
        image: &Image<T>,
        grid: impl Into<Shape>,
        convert: impl Fn(Tile<'_, T>) -> Result<R, E> + Sync,
        consume: impl FnMut(R) -> Result<(), E>,
    ) -> Result<(), E> {
        let grid = grid.into();
        if grid.pixels() == 0 {
            return Err(error!(Shape, "a grid needs cells of at least one pixel, but has {grid}").into());
        }
        let convert = |region: &Region, (first, pitches): Rows| {
            let (shape, strides) =
                (Shape::from(region.each_ref().map(Range::len)), pitches.map(|pitch| pitch / size_of::<T>().max(1)));
            let length = (shape.depth - 1) * strides[1] + (shape.height - 1) * strides[0] + shape.width;
            // SAFETY: these are `T`s of one dense image, from the tile's first to its last, which outlives the call.
            let pixels = unsafe { std::slice::from_raw_parts(first.cast(), length) };
            convert(Tile { origin: region.each_ref().map(|run| run.start), shape, pixels, strides })
        };
        let roots = std::slice::from_ref(&*image.cell);
        let evaluation = Evaluation::collect(roots)?;
        let stream = || {
            let evaluation = self.without_host_stages(evaluation, None)?.for_streaming(&image.cell);
            let kept =
                self.with_machine(true, None, |machine| machine.stream(&evaluation.work, grid, convert, consume))?;
            Ok(self.publish(&evaluation, Some(kept))?)
        };
        self.enter(|| self.showing_progress(roots, Some(grid), stream))
    }

    pub(super) fn with_machine<T>(&self, wants_host: bool, frame: Option<Frame>, job: impl FnOnce(&Machine) -> T) -> T {
        let run = |work: &Work, demand: Demand| match demand {
            Demand::Whole => self.compute_whole(work, demand, wants_host, frame),
            Demand::Tile => self.compute_whole(work, demand, true, None),
        };
        let is_cpu_alone = matches!(&self.0.target, Target::One(planner, _) if planner.backend.traits().runs_rust);
        let most_tiles = self.threads().max(if is_cpu_alone { 1 } else { TILES_PER_DEVICE });
        job(&Machine { cpu: &self.0.cpu, run: &run, limits: self.0.limits, most_tiles })
    }

    /// Whether a tile may gain from a GPU. A light one would only add the driver's memory and the copies.
    pub(super) fn repays_a_trip(&self, Work { graph, .. }: &Work) -> bool {
        let operations = graph.stages.iter().map(|stage| cost(stage) * stage.domain.pixels() as f64).sum::<f64>();
        let moved = graph.buffers.iter().filter(|buffer| buffer.kept || buffer.producer.is_none());
        let bytes = moved.map(|buffer| buffer.bytes() as f64).sum::<f64>();
        operations > OPERATIONS_PER_MOVED_BYTE * self.threads() as f64 * bytes
    }

    pub(super) fn explain_part(&self, work: &Work, demand: Demand) -> Plan {
        match self.0.target {
            Target::Any(_) if demand == Demand::Tile && !self.repays_a_trip(work) => {
                Plan::of(&self.0.cpu, work, "a tile has too little work to repay its copies to a GPU")
            }
            _ => self.explain_work(work),
        }
    }

    /// Runs the evaluation of some roots. With a `grid`, the one root is streamed.
    pub(super) fn showing_progress<T>(
        &self,
        roots: &[Arc<Cell>],
        grid: Option<Shape>,
        evaluation: impl FnOnce() -> T,
    ) -> T {
        let total = || {
            let mut total = 0.0;
            // The evaluation itself meets any error again.
            _ = self.foresee(roots, |evaluation, phase| {
                let grid = grid.filter(|_| phase.is_none());
                let work = if grid.is_some() { evaluation.for_streaming(&roots[0]) } else { evaluation }.work;
                total += self.with_machine(false, None, |machine| machine.expected_progress(&work, grid))?;
                Ok(())
            });
            total
        };
        progress::during(total, evaluation)
    }
}
