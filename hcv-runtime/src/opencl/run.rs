//! One run of a unit: brings its inputs to the device, launches it slab by slab, and finishes its reduction.

use super::commands::{Commands, SharedBuffer};
use super::driver::{Handle, Rows};
use super::grid::Grid;
use super::job::Job;
use super::memory::{Channel, DeviceBuffer, MAILBOX_BYTES};
use super::pace::{BRIEF_SECONDS, Counts, first_groups, next_groups};
use super::programs::Argument;
use super::source::{FOLD_PER_ITEM, Sink, accumulator_bytes};
use super::transfer::DeviceImage;
use super::{slabs, source};
use crate::base::cancel;
use crate::base::error::{Result, error};
use crate::data::host::HostBuffer;
use crate::data::storage::Storage;
use crate::device::backend::{Outcome, Piece};
use crate::device::combine::identities;
use crate::graph::{Buffer, Region};
use crate::kernel::fold::{Combine, Reduction};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

/// Work-items for each compute unit when they loop over tiles: enough to fill it a few times over.
const RESIDENT_ITEMS: usize = 8192;
/// The mailbox starts with the fault flag.
const PARTIALS_OFFSET: usize = 64;
const PARTIALS_BYTES: usize = MAILBOX_BYTES - PARTIALS_OFFSET;

/// The state of one run.
struct Run<'a> {
    commands: &'a mut Commands,
    job: &'a Job,
    sources: &'a [Option<Arc<Storage>>],
    /// For each buffer: an output, or the slab of a source.
    images: Vec<Option<DeviceImage>>,
    /// Values that are passed by pointer, under their buffers.
    values: Vec<(Option<usize>, SharedBuffer)>,
    reduction: Option<Reducing>,
    /// The events of its launches, if the queue makes any.
    kernels: Vec<Arc<Handle>>,
    time: Duration,
}

/// A run that has been launched, but not waited for.
pub struct Queued {
    pub outputs: Vec<Storage>,
    pub kernels: Vec<Arc<Handle>>,
    /// What the host has spent, without uploads.
    pub time: Duration,
}

struct Reducing {
    reduction: &'static Reduction,
    identity: Arc<Storage>,
    output: usize,
    /// The buffers of a reduction's passes, in order. `count` is the number of partial results or bins in the last.
    accumulators: Vec<SharedBuffer>,
    count: u32,
    /// How many partial results each group of rows has. Padding follows them, up to a power of two.
    across: u32,
}

impl Job {
    /// As `Prepared::run`, with no check.
    pub fn execute(&self, sources: &[Option<Arc<Storage>>], piece: Option<&Piece>) -> Result<Outcome> {
        let unit = &*self.unit;
        let absent = self.absent(sources);
        let slabs = slabs::cut(unit, &self.memory, &absent, piece.map(|piece| &piece.region))?;
        let (in_slabs, regions) = (slabs.is_some(), slabs.unwrap_or_else(|| vec![unit.region()]));
        let mut grids = regions.iter().map(|region| self.grid(region)).collect::<Result<Vec<_>>>()?;
        let mut commands = Commands::new(&self.memory, false)?;
        let mut run = Run::start(&mut commands, self, sources, &mut grids)?;

        let gathered = absent
            .iter()
            .filter(|&&buffer| in_slabs && piece.is_none() && !unit.is_source(buffer))
            .map(|&buffer| Ok((buffer, unit.room_on_host(buffer, sources)?)));
        let gathered = gathered.collect::<Result<Vec<_>>>()?;
        for (index, (region, grid)) in regions.iter().zip(&grids).enumerate() {
            absent.iter().try_for_each(|&buffer| run.place(buffer, in_slabs.then_some(region)))?;
            if run.launch_and_wait(grid, index + 1 == regions.len())? {
                return Ok(Outcome::Faulted(None));
            }
            let shared = piece.iter().flat_map(|piece| piece.images.iter().enumerate());
            let shared = shared.filter_map(|(buffer, whole)| Some((buffer, whole.as_ref()?)));
            for (buffer, whole) in gathered.iter().map(|(buffer, whole)| (*buffer, whole)).chain(shared) {
                self.counters.downloads.fetch_add(1, Ordering::Relaxed);
                run.images[buffer].take().expect("it was placed").download_into(run.commands.queue(), whole)?;
            }
        }
        run.outputs(gathered, piece)
    }

    /// Launches the whole unit behind earlier commands. None if it does not fit beside what they hold.
    pub fn queue(&self, commands: &mut Commands, sources: &[Option<Arc<Storage>>]) -> Result<Option<Queued>> {
        let absent = self.absent(sources);
        let is_long = self.pace().is_some_and(|pace| {
            let seconds = pace.seconds(&Counts::of(&self.unit, sources), self.unit.domain.pixels());
            seconds.is_none_or(|seconds| seconds > BRIEF_SECONDS)
        });
        if is_long || slabs::cut(&self.unit, &self.memory, &absent, None)?.is_some() {
            return Ok(None);
        }
        let mut grids = [self.grid(&self.unit.region())?];
        let mut run = Run::start(commands, self, sources, &mut grids)?;
        if !self.memory.driver.shares_memory && absent.iter().any(|&buffer| self.unit.is_source(buffer)) {
            // An upload waits for the queue, and its time must be its own.
            let start = Instant::now();
            run.commands.queue().finish()?;
            run.time += start.elapsed();
        }
        absent.iter().try_for_each(|&buffer| run.place(buffer, None))?;
        let start = Instant::now();
        run.launch(&grids[0], grids[0].launched as usize)?;
        run.finish_reduction()?;
        run.time += start.elapsed();
        let output = |(index, _): (usize, _)| {
            Storage::on_device(self.memory.driver.slot, run.images[index].take().expect("it was placed"))
        };
        Ok(Some(Queued { outputs: self.unit.kept().map(output).collect(), kernels: run.kernels, time: run.time }))
    }

    /// The images that are not on the device yet.
    fn absent(&self, sources: &[Option<Arc<Storage>>]) -> Vec<usize> {
        let is_absent = |buffer: &usize| {
            sources[*buffer].as_deref().and_then(|source| DeviceImage::of(&self.memory, source)).is_none()
        };
        self.images().filter(is_absent).collect()
    }

    fn images(&self) -> impl Iterator<Item = usize> {
        let image = |argument: &_| if let &source::Argument::Image(buffer) = argument { Some(buffer) } else { None };
        self.arguments.iter().filter_map(image)
    }

    fn sink(&self) -> Sink {
        Sink::of(&self.unit, &self.settings)
    }

    fn grid(&self, region: &Region) -> Result<Grid> {
        let mut grid = Grid::new(&self.unit, &self.settings, region).ok_or_else(|| self.too_many_groups())?;
        let most = match self.sink() {
            Sink::Images | Sink::Ordered => usize::MAX,
            _ if self.takes_long_paths => grid.groups.div_ceil(3) as usize,
            Sink::Unordered | Sink::Bins { .. } => {
                // A long kernel needs more groups, so that it can be cut finely.
                let items = if self.pace().is_some() { 16 * RESIDENT_ITEMS } else { RESIDENT_ITEMS };
                self.memory.driver.description.cores * items / self.settings.group
            }
        };
        grid.launched = most.min(grid.groups as usize) as u32;
        Ok(grid)
    }

    fn too_many_groups(&self) -> crate::base::error::Error {
        error!(Limit, "{} at {} needs over 2^31 work-groups", self.unit.title(), self.unit.domain)
    }
}

impl<'a> Run<'a> {
    fn start(
        commands: &'a mut Commands,
        job: &'a Job,
        sources: &'a [Option<Arc<Storage>>],
        grids: &mut [Grid],
    ) -> Result<Run<'a>> {
        let (images, (values, reduction, kernels, time)) = (sources.iter().map(|_| None).collect(), Default::default());
        let mut run = Run { commands, job, sources, images, values, reduction, kernels, time };
        run.start_reduction(grids)?;
        run.upload_values()?;
        Ok(run)
    }

    fn buffer(&self, index: usize) -> &Buffer {
        &self.job.unit.graph.buffers[index]
    }

    fn source(&self, buffer: usize) -> &Storage {
        self.sources[buffer].as_deref().expect("a source has storage")
    }

    fn start_reduction(&mut self, grids: &mut [Grid]) -> Result<()> {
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
            self.images[output] = Some(DeviceImage::allocate(self.commands, item, self.job.memory.layout(bins))?);
            let accumulators = self.commands.buffer(bytes)?;
            self.commands.queue().fill(
                &accumulators.handle,
                if reduction.combine == Combine::Min { u32::MAX } else { 0 },
                bytes,
            )?;
            accumulators
        } else {
            for grid in grids {
                grid.first_partial = count;
                count = count.checked_add(grid.launched).ok_or_else(|| self.job.too_many_groups())?;
            }
            self.commands.buffer(count as usize * item.size())?
        };
        let strips = self.job.unit.domain.width.div_ceil(self.job.settings.group_tile()[0]) as u32;
        self.reduction = Some(Reducing {
            reduction,
            identity: Arc::new(Storage::on_host(identities(reduction, 1)?)),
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

    /// A param, or with `None` the reduction's identity.
    fn on_host(&self, buffer: Option<usize>) -> &Arc<Storage> {
        buffer
            .map_or_else(|| &self.reducing().identity, |buffer| self.sources[buffer].as_ref().expect("it is a source"))
    }

    fn upload_values(&mut self) -> Result<()> {
        for argument in &self.job.arguments {
            if let source::Argument::Value { buffer, ty, by_pointer: true } = *argument {
                let (value, copy) = (Arc::clone(self.on_host(buffer)), self.commands.buffer(ty.size())?);
                self.commands.hold_value(&value);
                if ty.size() > 0 {
                    // SAFETY: the value has this size, and the commands hold it.
                    unsafe {
                        self.commands.queue().write(&copy.handle, Rows::flat(ty.size()), value.host()?.as_ptr())
                    }?;
                }
                self.values.push((buffer, copy));
            }
        }
        Ok(())
    }

    fn value(&self, buffer: Option<usize>, size: usize) -> Result<Argument<'_>> {
        match self.values.iter().find(|(own, _)| *own == buffer) {
            Some((_, copy)) => Ok(Argument::Buffer(&copy.handle)),
            None => Ok(Argument::Bytes(self.on_host(buffer).host()?.as_ptr(), size)),
        }
    }

    /// Gives an image its place on the device, whole or for one slab.
    fn place(&mut self, index: usize, slab: Option<&Region>) -> Result<()> {
        let Job { unit, memory, .. } = self.job;
        let (buffer, slab) = (&unit.graph.buffers[index], slab.filter(|_| slabs::is_divisible(unit, index)));
        let is_whole_source = unit.is_source(index) && slab.is_none();
        if is_whole_source && DeviceImage::of(memory, self.source(index)).is_some() {
            return Ok(());
        }
        // SAFETY: the storage keeps the image for no longer than its own pixels, and a launch holds the storage.
        if is_whole_source && let Some(image) = unsafe { DeviceImage::in_place(memory, buffer, self.source(index)) }? {
            self.source(index).keep(memory.driver.slot, image);
            return Ok(());
        }
        self.images[index] = None;
        let image = DeviceImage::allocate(
            self.commands,
            buffer.ty,
            slab.map_or(memory.layout(buffer.shape), |slab| slabs::layout(unit, memory, index, slab)),
        )?;
        if unit.is_source(index) {
            self.job.counters.uploads.fetch_add(1, Ordering::Relaxed);
            image.upload(self.commands.queue(), &*self.source(index).read()?)?;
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
    fn launch_and_wait(&mut self, grid: &Grid, is_last: bool) -> Result<bool> {
        let _turn = self.job.memory.driver.turn_to_launch();
        let start = Instant::now();
        let launched = self.launch_at_pace(grid).and_then(|()| if is_last { self.finish_reduction() } else { Ok(()) });
        let has_faulted = self.commands.finish();
        self.time += start.elapsed();
        launched.and(has_faulted)
    }

    fn launch_at_pace(&mut self, grid: &Grid) -> Result<()> {
        let all = grid.launched as usize;
        cancel::check()?;
        let Some(pace) = self.job.pace() else { return self.launch(grid, all) };
        let counts = Counts::of(&self.job.unit, self.sources);
        let mut wanted = first_groups(all, pace.seconds(&counts, grid.positions()));
        let mut part = *grid;
        let start = Instant::now();
        while let left @ 1.. = all - part.first_group as usize {
            // With less than a group for each compute unit, a launch is no shorter.
            let groups = wanted.max(self.job.memory.driver.description.cores).min(left);
            cancel::check()?;
            let own_start = Instant::now();
            self.launch(&part, groups)?;
            self.commands.queue().finish()?;
            wanted = next_groups(groups, own_start.elapsed().as_secs_f64());
            part.first_group += groups as u32;
        }
        pace.record(counts, grid.positions(), start.elapsed().as_secs_f64());
        Ok(())
    }

    fn image(&self, buffer: usize) -> &DeviceImage {
        let own = self.images[buffer].as_ref();
        own.or_else(|| DeviceImage::of(&self.job.memory, self.source(buffer))).expect("it was placed")
    }

    fn launch(&mut self, grid: &Grid, groups: usize) -> Result<()> {
        let Job { unit, settings, memory, .. } = self.job;
        let in_place = self.sources.iter().flatten().filter(|_| memory.driver.shares_memory);
        in_place.filter(|source| source.host.get().is_some()).for_each(|source| self.commands.hold_value(source));
        let images = self.job.images().map(|buffer| &self.image(buffer).buffer);
        let accumulators = self.reduction.iter().flat_map(|reducing| &reducing.accumulators);
        let used = Vec::from_iter(images.chain(accumulators).chain(self.values.iter().map(|(_, copy)| copy)).cloned());
        used.iter().for_each(|buffer| self.commands.hold(buffer));
        self.commands.may_fault |= unit.may_fault();
        let points = unit
            .graph
            .stages
            .iter()
            .map(|stage| [stage.domain.axes(), stage.radius].map(|point| point.map(|at| at as i32)));
        let (points, mut arguments) = (Vec::from_iter(points), Vec::new());
        for argument in &self.job.arguments {
            match *argument {
                source::Argument::Image(index) => {
                    let image = self.image(index);
                    arguments.extend([Argument::Buffer(&image.buffer.handle), Argument::value(&image.layout)]);
                }
                source::Argument::Value { buffer, ty, .. } => arguments.push(self.value(buffer, ty.size())?),
                source::Argument::Domain(stage) => arguments.push(Argument::value(&points[stage][0])),
                source::Argument::Radius(stage) => arguments.push(Argument::value(&points[stage][1])),
                source::Argument::Grid => arguments.push(Argument::value(grid)),
                source::Argument::FaultFlag => arguments.push(Argument::Buffer(&self.commands.channel.fault_flag)),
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
        let kernel =
            unsafe { self.job.program.unit.launch(self.commands.queue(), &arguments, groups, settings.group) }?;
        self.kernels.extend(kernel);
        Ok(())
    }

    /// Turns accumulators into bins, or combines partial results until few enough are left for the host.
    fn finish_reduction(&mut self) -> Result<()> {
        let Some(kernel) = &self.job.program.finish else { return Ok(()) };
        let group = self.job.settings.group.min(1 << kernel.largest_group.ilog2());
        let (output, size) = (self.reducing().output, self.reducing().reduction.item.size());
        let layout = self.job.memory.layout(self.buffer(output).shape);
        let pass = |run: &Run, to: &DeviceBuffer, groups: usize| {
            let Reducing { accumulators, count, across, .. } = run.reducing();
            let (from, flag) = (
                Argument::Buffer(&accumulators[accumulators.len() - 1].handle),
                Argument::Buffer(&run.commands.channel.fault_flag),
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
            unsafe { kernel.launch(run.commands.queue(), &arguments, groups, group) }
        };
        if let Some(bins) = &self.images[output] {
            let (bins, groups) = (Arc::clone(&bins.buffer), (self.reducing().count as usize).div_ceil(group).max(1));
            self.commands.hold(&bins);
            return pass(self, &bins, groups).map(|kernel| self.kernels.extend(kernel));
        }
        let mut owes_a_pass = self.job.takes_long_paths;
        while std::mem::take(&mut owes_a_pass) || self.reducing().count as usize * size > PARTIALS_BYTES {
            let groups = (self.reducing().count as usize).div_ceil(group * FOLD_PER_ITEM);
            let to = self.commands.buffer(groups * size)?;
            pass(self, &to, groups)?;
            let reducing = self.reduction.as_mut().expect("the unit has a reduction");
            reducing.accumulators.push(to);
            reducing.count = groups as u32;
            reducing.across = reducing.across.div_ceil((group * FOLD_PER_ITEM) as u32);
        }
        let (Reducing { accumulators, count, .. }, Channel { queue, mailbox, .. }) =
            (self.reducing(), &*self.commands.channel);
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
                        (self.reducing(), self.commands.channel.mailbox.first.as_ptr());
                    let (count, across) = (count as usize, across as usize);
                    let [strips, pitch] =
                        if across.is_power_of_two() { [count; 2] } else { [across, across.next_power_of_two()] };
                    // SAFETY: that many partial results have arrived.
                    match self.job.denormals.during(|| unsafe {
                        crate::device::combine::finish_value(
                            reduction,
                            0,
                            partials.add(PARTIALS_OFFSET),
                            count / pitch,
                            strips,
                            pitch,
                            piece.is_some(),
                        )
                    })? {
                        Ok(value) => Storage::on_host(value),
                        Err(_) => return Ok(Outcome::Faulted(None)),
                    }
                }
            });
        }
        Ok(Outcome::Done(outputs, self.time))
    }
}
