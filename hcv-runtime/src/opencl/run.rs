//! One run of a unit: brings its inputs to the device, launches it slab by slab, and finishes its reduction.

use super::driver::Rows;
use super::grid::Grid;
use super::job::Job;
use super::memory::{Channel, DeviceBuffer, Layout, MAILBOX_BYTES, Pooled};
use super::programs::Argument;
use super::source::{FOLD_PER_ITEM, Sink, accumulator_bytes};
use super::transfer::DeviceImage;
use super::{slabs, source};
use crate::base::error::{Result, error};
use crate::data::host::HostBuffer;
use crate::data::storage::Storage;
use crate::device::backend::{Outcome, Piece};
use crate::graph::{Buffer, Region};
use crate::kernel::code::Datum;
use crate::kernel::fold::{Combine, Reduction};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

/// Work-items for each compute unit when they loop over tiles: enough to fill it a few times over.
const RESIDENT_ITEMS: usize = 8192;
/// The mailbox starts with the fault flag.
const PARTIALS_OFFSET: usize = 64;
const PARTIALS_BYTES: usize = MAILBOX_BYTES - PARTIALS_OFFSET;

/// The state of one run. The channel is first, so that its drop waits for the queue before any memory is reused.
struct Run<'a> {
    channel: Pooled<Channel>,
    job: &'a Job,
    sources: &'a [Option<Arc<Storage>>],
    /// For each buffer: an output, or the slab of a source.
    images: Vec<Option<DeviceImage>>,
    /// Values that are passed by pointer, under their buffers.
    values: Vec<(Option<usize>, Pooled<DeviceBuffer>)>,
    reduction: Option<Reducing>,
    time: Duration,
}

struct Reducing {
    reduction: &'static Reduction,
    identity: Datum,
    output: usize,
    /// The buffers of a reduction's passes, in order. `count` is the number of partial results or bins in the last.
    accumulators: Vec<Pooled<DeviceBuffer>>,
    count: u32,
    /// How many partial results each group of rows has. Padding follows them, up to a power of two.
    across: u32,
}

impl Job {
    /// As `Prepared::run`, with no check.
    pub fn execute(&self, sources: &[Option<Arc<Storage>>], piece: Option<&Piece>) -> Result<Outcome> {
        let unit = &*self.unit;
        let is_absent = |buffer: &usize| {
            sources[*buffer].as_deref().and_then(|source| DeviceImage::of(&self.memory, source)).is_none()
        };
        let images = self
            .arguments
            .iter()
            .filter_map(|argument| if let source::Argument::Image(buffer) = argument { Some(*buffer) } else { None });
        let absent: Vec<usize> = images.filter(is_absent).collect();
        let slabs = slabs::cut(unit, &self.memory, &absent, piece.map(|piece| &piece.region))?;
        let (in_slabs, regions) = (slabs.is_some(), slabs.unwrap_or_else(|| vec![unit.region()]));
        let mut grids = regions.iter().map(|region| self.grid(region)).collect::<Result<Vec<_>>>()?;
        let (images, values, time) = (sources.iter().map(|_| None).collect(), Vec::new(), Duration::ZERO);
        let mut run =
            Run { channel: self.memory.channel()?, job: self, sources, images, values, reduction: None, time };
        run.start_reduction(&mut grids)?;
        run.upload_values()?;

        let gathered =
            absent.iter().filter(|&&buffer| in_slabs && piece.is_none() && !unit.is_source(buffer)).map(|&buffer| {
                Ok((
                    buffer,
                    HostBuffer::allocate(unit.graph.buffers[buffer].ty, unit.graph.buffers[buffer].shape.pixels())?,
                ))
            });
        let gathered = gathered.collect::<Result<Vec<_>>>()?;
        for (index, (region, (grid, groups))) in regions.iter().zip(&grids).enumerate() {
            absent.iter().try_for_each(|&buffer| run.place(buffer, in_slabs.then_some(region)))?;
            let launched = run.launch(grid, *groups, index + 1 == regions.len());
            if launched.inspect_err(|_| run.channel.is_spoilt.store(true, Ordering::Relaxed))? {
                return Ok(Outcome::Faulted(None));
            }
            let shared = piece.iter().flat_map(|piece| piece.images.iter().enumerate());
            let shared = shared.filter_map(|(buffer, whole)| Some((buffer, whole.as_ref()?)));
            for (buffer, whole) in gathered.iter().map(|(buffer, whole)| (*buffer, whole)).chain(shared) {
                self.counters.downloads.fetch_add(1, Ordering::Relaxed);
                run.images[buffer].take().expect("it was placed").download_into(&run.channel.queue, whole, false)?;
            }
        }
        run.outputs(gathered, piece)
    }

    fn sink(&self) -> Sink {
        Sink::of(&self.unit, &self.settings)
    }

    /// The grid, and the work-groups to launch for it.
    fn grid(&self, region: &Region) -> Result<(Grid, usize)> {
        let grid = Grid::new(&self.unit, &self.settings, region).ok_or_else(|| self.too_many_groups())?;
        let most = match self.sink() {
            Sink::Images | Sink::Ordered => usize::MAX,
            _ if self.takes_long_paths => grid.groups.div_ceil(3) as usize,
            Sink::Unordered | Sink::Bins { .. } => {
                self.memory.driver.description.cores * RESIDENT_ITEMS / self.settings.group
            }
        };
        Ok((grid, most.min(grid.groups as usize)))
    }

    fn too_many_groups(&self) -> crate::base::error::Error {
        error!(Limit, "{} at {} needs over 2^31 work-groups", self.unit.title(), self.unit.domain)
    }
}

impl Run<'_> {
    fn buffer(&self, index: usize) -> &Buffer {
        &self.job.unit.graph.buffers[index]
    }

    fn source(&self, buffer: usize) -> &Storage {
        self.sources[buffer].as_deref().expect("a source has storage")
    }

    fn start_reduction(&mut self, grids: &mut [(Grid, usize)]) -> Result<()> {
        let Some((stage, reduction)) =
            self.job.unit.reductions().find_map(|(_, stage)| Some((stage, stage.kernel.reduction.as_ref()?)))
        else {
            return Ok(());
        };
        let (output, item, mut count) = (stage.outputs.start, reduction.item, 0u32);
        let accumulators = if stage.is_keyed() {
            let bins = self.buffer(output).shape;
            count =
                bins.pixels().try_into().map_err(|_| error!(Limit, "{bins} is more bins than a `u32` key can name"))?;
            let bytes = (count as usize * item.channels() * accumulator_bytes(item)).max(4);
            self.images[output] = Some(DeviceImage::allocate(&self.job.memory, item, Layout::whole(bins))?);
            // Nothing may fail once the fill is queued, or the pool would get a buffer that is still being written.
            let accumulators = self.job.memory.buffer(bytes)?;
            self.channel.queue.fill(
                &accumulators.handle,
                if reduction.combine == Combine::Min { u32::MAX } else { 0 },
                bytes,
            )?;
            accumulators
        } else {
            for (grid, groups) in grids {
                grid.first_partial = count;
                count = count.checked_add(*groups as u32).ok_or_else(|| self.job.too_many_groups())?;
            }
            self.job.memory.buffer(count as usize * item.size())?
        };
        let strips = self.job.unit.domain.width.div_ceil(self.job.settings.group_tile()[0]) as u32;
        self.reduction = Some(Reducing {
            reduction,
            identity: (reduction.identity)(),
            output,
            accumulators: vec![accumulators],
            count,
            across: if self.job.sink() == Sink::Ordered { strips } else { 1 },
        });
        Ok(())
    }

    fn reducing(&self) -> &Reducing {
        self.reduction.as_ref().expect("the unit has a reduction")
    }

    fn value_address(&self, buffer: Option<usize>) -> Result<*const u8> {
        buffer.map_or_else(
            || Ok(self.reducing().identity.as_ptr()),
            |buffer| Ok(self.source(buffer).host()?.as_ptr().cast_const()),
        )
    }

    fn upload_values(&mut self) -> Result<()> {
        for argument in &self.job.arguments {
            if let source::Argument::Value { buffer, ty, by_pointer: true } = *argument {
                // Kept first, so that a write that fails half way is over before the pool has the buffer again.
                self.values.push((buffer, self.job.memory.buffer(ty.size())?));
                let (_, copy) = self.values.last().expect("it was just kept");
                if ty.size() > 0 {
                    // SAFETY: the value has this size, and outlives the channel.
                    unsafe {
                        self.channel.queue.write(&copy.handle, Rows::flat(ty.size()), self.value_address(buffer)?)
                    }?;
                }
            }
        }
        Ok(())
    }

    fn value(&self, buffer: Option<usize>, size: usize) -> Result<Argument<'_>> {
        match self.values.iter().find(|(own, _)| *own == buffer) {
            Some((_, copy)) => Ok(Argument::Buffer(&copy.handle)),
            None => Ok(Argument::Bytes(self.value_address(buffer)?, size)),
        }
    }

    /// Gives an image its place on the device, whole or for one slab.
    fn place(&mut self, index: usize, slab: Option<&Region>) -> Result<()> {
        let (Job { unit, memory, .. }, queue) = (self.job, &self.channel.queue);
        let (buffer, slab) = (&unit.graph.buffers[index], slab.filter(|_| slabs::is_divisible(unit, index)));
        let is_whole_source = unit.is_source(index) && slab.is_none();
        if is_whole_source && DeviceImage::of(memory, self.source(index)).is_some() {
            return Ok(());
        }
        self.images[index] = None;
        let image = DeviceImage::allocate(
            memory,
            buffer.ty,
            slab.map_or(Layout::whole(buffer.shape), |slab| slabs::layout(unit, index, slab)),
        )?;
        if unit.is_source(index) {
            self.job.counters.uploads.fetch_add(1, Ordering::Relaxed);
            image.upload(queue, self.source(index).host()?)?;
        }
        if is_whole_source {
            // The copy stays for as long as the image does.
            self.source(index).keep(memory.driver.slot, image);
        } else {
            self.images[index] = Some(image);
        }
        Ok(())
    }

    /// Runs the kernel and waits. True if it faulted.
    fn launch(&mut self, grid: &Grid, groups: usize, is_last: bool) -> Result<bool> {
        let _turn = self.job.memory.driver.turn_to_launch();
        let (Job { unit, settings, .. }, start) = (self.job, Instant::now());
        let points = unit
            .graph
            .stages
            .iter()
            .map(|stage| [stage.domain.axes(), stage.radius].map(|point| point.map(|at| at as i32)));
        let (points, mut arguments) = (Vec::from_iter(points), Vec::new());
        for argument in &self.job.arguments {
            match *argument {
                source::Argument::Image(index) => {
                    let image = self.images[index]
                        .as_ref()
                        .or_else(|| DeviceImage::of(&self.job.memory, self.source(index)))
                        .expect("it was placed");
                    arguments.extend([Argument::Buffer(&image.buffer.handle), Argument::value(&image.layout)]);
                }
                source::Argument::Value { buffer, ty, .. } => arguments.push(self.value(buffer, ty.size())?),
                source::Argument::Domain(stage) => arguments.push(Argument::value(&points[stage][0])),
                source::Argument::Radius(stage) => arguments.push(Argument::value(&points[stage][1])),
                source::Argument::Grid => arguments.push(Argument::value(grid)),
                source::Argument::FaultFlag => arguments.push(Argument::Buffer(&self.channel.fault_flag)),
                source::Argument::Accumulators => {
                    arguments.extend([
                        Argument::Buffer(&self.reducing().accumulators[0].handle),
                        Argument::value(&self.reducing().count),
                    ]);
                }
                source::Argument::LocalMemory => arguments.push(Argument::Local(settings.local_bytes(unit))),
            }
        }
        self.job.counters.launches.fetch_add(1, Ordering::Relaxed);
        // SAFETY: these are the arguments that the source was written from, and the grid lies within the images.
        unsafe { self.job.program.unit.launch(&self.channel.queue, &arguments, groups, settings.group) }?;
        if is_last && self.reduction.is_some() {
            self.finish_reduction()?;
        }
        let (Channel { queue, fault_flag, mailbox, .. }, may_fault) = (&*self.channel, unit.may_fault());
        if may_fault {
            // SAFETY: the mailbox lives as long as the queue.
            unsafe { queue.read(fault_flag, Rows::flat(4), mailbox.first.as_ptr()) }?;
        }
        queue.finish()?;
        self.time += start.elapsed();
        // SAFETY: the flag has arrived.
        let has_faulted = may_fault && unsafe { mailbox.first.cast::<u32>().read() } != 0;
        if has_faulted {
            queue.fill(fault_flag, 0, 4)?;
        }
        Ok(has_faulted)
    }

    /// Turns accumulators into bins, or combines partial results until few enough are left for the host.
    fn finish_reduction(&mut self) -> Result<()> {
        let kernel = self.job.program.finish.as_ref().expect("a reduction has this kernel");
        let group = self.job.settings.group.min(1 << kernel.largest_group.ilog2());
        let (output, size) = (self.reducing().output, self.reducing().reduction.item.size());
        let layout = Layout::whole(self.buffer(output).shape);
        let pass = |run: &Run, to: &DeviceBuffer, groups: usize| {
            let Reducing { accumulators, count, across, .. } = run.reducing();
            let (from, flag) = (
                Argument::Buffer(&accumulators[accumulators.len() - 1].handle),
                Argument::Buffer(&run.channel.fault_flag),
            );
            let scratch = Argument::Local(if run.images[output].is_some() { 0 } else { group * size });
            let arguments = [
                from,
                Argument::value(count),
                Argument::Buffer(&to.handle),
                Argument::value(&layout),
                run.value(None, size)?,
                flag,
                scratch,
                Argument::value(across),
            ];
            // SAFETY: these are the kernel's arguments, and `to` has room for what these groups write.
            unsafe { kernel.launch(&run.channel.queue, &arguments, groups, group) }
        };
        if let Some(bins) = &self.images[output] {
            return pass(self, &bins.buffer, (self.reducing().count as usize).div_ceil(group).max(1));
        }
        let mut owes_a_pass = self.job.takes_long_paths;
        while std::mem::take(&mut owes_a_pass) || self.reducing().count as usize * size > PARTIALS_BYTES {
            let groups = (self.reducing().count as usize).div_ceil(group * FOLD_PER_ITEM);
            let to = self.job.memory.buffer(groups * size)?;
            pass(self, &to, groups)?;
            let reducing = self.reduction.as_mut().expect("the unit has a reduction");
            reducing.accumulators.push(to);
            reducing.count = groups as u32;
            reducing.across = reducing.across.div_ceil((group * FOLD_PER_ITEM) as u32);
        }
        let (Reducing { accumulators, count, .. }, Channel { queue, mailbox, .. }) = (self.reducing(), &*self.channel);
        // SAFETY: they fit in the mailbox, which lives as long as the queue.
        unsafe {
            queue.read(
                &accumulators[accumulators.len() - 1].handle,
                Rows::flat(*count as usize * size),
                mailbox.first.as_ptr().add(PARTIALS_OFFSET),
            )
        }
        .map(drop)
    }

    fn outputs(mut self, mut gathered: Vec<(usize, HostBuffer)>, piece: Option<&Piece>) -> Result<Outcome> {
        let mut outputs = Vec::new();
        for (index, _) in
            self.job.unit.kept().filter(|(index, _)| piece.is_none_or(|piece| piece.images[*index].is_none()))
        {
            outputs.push(match (self.images[index].take(), gathered.first()) {
                (Some(image), _) => Storage::on_device(self.job.memory.driver.slot, image),
                (None, Some((first, _))) if *first == index => Storage::on_host(gathered.remove(0).1),
                (None, _) => {
                    let (&Reducing { reduction, count, across, .. }, partials) =
                        (self.reducing(), self.channel.mailbox.first.as_ptr());
                    let (count, across) = (count as usize, across as usize);
                    let [strips, pitch] =
                        if across.is_power_of_two() { [count; 2] } else { [across, across.next_power_of_two()] };
                    // SAFETY: that many partial results have arrived.
                    match unsafe {
                        crate::device::combine::finish_value(
                            reduction,
                            0,
                            partials.add(PARTIALS_OFFSET),
                            count / pitch,
                            strips,
                            pitch,
                            piece.is_some(),
                        )
                    }? {
                        Ok(value) => Storage::on_host(value),
                        Err(_) => return Ok(Outcome::Faulted(None)),
                    }
                }
            });
        }
        Ok(Outcome::Done(outputs, self.time))
    }
}
