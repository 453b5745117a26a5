//! Gives a tile its parts of sources and of computed images.

use super::copy::{Pixels, copy_box};
use super::span::Area;
use crate::base::cancel;
use crate::base::error::Result;
use crate::base::free_memory::check_room;
use crate::base::sync::lock;
use crate::base::threads::share_out;
use crate::data::Shape;
use crate::data::host::HostBuffer;
use crate::data::storage::{Buffers, Storage};
use crate::data::supplier::Supplier;
use crate::data::ty::Ty;
use crate::graph::{Buffer, Region, Work};
use foldhash::HashMap;
use std::array::from_fn;
use std::collections::VecDeque;
use std::ptr::NonNull;
use std::sync::{Arc, Mutex, OnceLock};

/// A source with no blocks is read in bands of about this size, so that threads share a large part.
const BAND_BYTES: usize = 2 << 20;
/// A thread repays its start by reading this much.
const BYTES_PER_THREAD: usize = 256 << 10;

pub struct Supply<'a> {
    work: &'a Work,
    /// For each source's buffer.
    blocks: HashMap<usize, Mutex<Blocks>>,
    /// What all sources together may keep.
    pub most_bytes: usize,
}

/// A thread that needs a block which another is decoding waits for it.
type Block = Arc<OnceLock<Result<HostBuffer>>>;

/// By their origins.
#[derive(Default)]
struct Blocks {
    all: HashMap<[usize; 3], Block>,
    oldest_first: VecDeque<[usize; 3]>,
}

impl<'a> Supply<'a> {
    pub fn new(work: &'a Work) -> Supply<'a> {
        Supply {
            work,
            blocks: work.suppliers.keys().map(|&buffer| (buffer, Mutex::default())).collect(),
            most_bytes: 0,
        }
    }

    /// A part of a buffer that is known or supplied.
    pub fn part(&self, known: &Buffers, buffer: usize, area: Area, threads: usize) -> Result<Arc<Storage>> {
        let Buffer { shape, ty, .. } = self.work.graph.buffers[buffer];
        if let Some(whole) = known[buffer].as_ref().filter(|_| area.shape() == shape) {
            return Ok(Arc::clone(whole));
        }
        let part = HostBuffer::for_image(ty, area.shape().pixels())?;
        let to = Pixels { buffer: &part, area };
        match &known[buffer] {
            Some(whole) => {
                let from = Pixels { buffer: &*whole.read()?, area: Area::all(shape) };
                // SAFETY: the part is new, and lies inside the whole.
                area.boxes().for_each(|region| unsafe { copy_box(to, from, &region, ty) });
            }
            None => self.read(buffer, to, threads)?,
        }
        Ok(Arc::new(Storage::on_host(part)))
    }

    fn read(&self, buffer: usize, to: Pixels, threads: usize) -> Result<()> {
        let Buffer { shape, ty, .. } = self.work.graph.buffers[buffer];
        let source = &*self.work.suppliers[&buffer];
        let (block, own) = (source.block().map(Shape::axes), to.area.shape());
        let band = (BAND_BYTES / (own.width * ty.size()).max(1)).max(1);
        // Each job is what to read, and the part of that to keep.
        let mut jobs = Vec::new();
        for region in to.area.boxes() {
            let (first, step): ([usize; 3], _) = match block {
                Some(block) => (from_fn(|axis| region[axis].start / block[axis] * block[axis]), block),
                None => (from_fn(|axis| region[axis].start), [region[0].len().max(1), band, 1]),
            };
            let starts = |axis: usize| (first[axis]..region[axis].end).step_by(step[axis]);
            for start in starts(2).flat_map(|z| starts(1).flat_map(move |y| starts(0).map(move |x| [x, y, z]))) {
                let cell: Region = from_fn(|axis| start[axis]..shape.axes()[axis].min(start[axis] + step[axis]));
                let kept: Region =
                    from_fn(|axis| start[axis].max(region[axis].start)..cell[axis].end.min(region[axis].end));
                jobs.push((if block.is_some() { cell } else { kept.clone() }, kept));
            }
        }
        let run = |(read, kept): &(Region, Region)| {
            cancel::check()?;
            let (area, part) = (Area::of(read), Area::of(kept).shape());
            if read == kept && part.width == own.width && (part.depth == 1 || part.height == own.height) {
                let first = NonNull::new(to.locate(kept, ty).0).expect("it is inside the part");
                // SAFETY: these rows follow each other in the part, which is new, and no other job has them.
                return unsafe { fill(source, read, ty, &mut HostBuffer::of_caller(first, part.pixels(), None)) };
            }
            let entry = if block.is_some() { self.block(buffer, read) } else { Block::default() };
            let pixels = entry.get_or_init(|| decode(source, read, ty)).as_ref().map_err(Clone::clone)?;
            // SAFETY: both have the box, and no other job writes it.
            unsafe { copy_box(to, Pixels { buffer: pixels, area }, kept, ty) };
            Ok(())
        };
        let outcomes = Vec::from_iter(jobs.iter().map(|job| (job, OnceLock::new())));
        let has_failed = OnceLock::new();
        let threads = threads.min(own.pixels() * ty.size() / BYTES_PER_THREAD);
        share_out("hcv-read", threads, &outcomes, |(job, error)| {
            if let Some(Err(cause)) = has_failed.get().is_none().then(|| run(job)) {
                _ = (error.set(cause), has_failed.set(()));
            }
        });
        outcomes.into_iter().find_map(|(_, error)| error.into_inner()).map_or(Ok(()), Err)
    }

    /// The entry of a block, which may be new. Two are always kept, however large they are.
    fn block(&self, buffer: usize, region: &Region) -> Block {
        let size =
            self.work.suppliers[&buffer].block().map_or(0, Shape::pixels) * self.work.graph.buffers[buffer].ty.size();
        let most = (self.most_bytes / self.blocks.len() / size.max(1)).max(2);
        let origin = region.each_ref().map(|run| run.start);
        let Blocks { all, oldest_first } = &mut *lock(&self.blocks[&buffer]);
        if !all.contains_key(&origin) {
            let surplus = (oldest_first.len() + 1).saturating_sub(most);
            oldest_first.drain(..surplus).for_each(|old| _ = all.remove(&old));
            oldest_first.push_back(origin);
        }
        Arc::clone(all.entry(origin).or_default())
    }
}

fn decode(source: &dyn Supplier, region: &Region, ty: &Ty) -> Result<HostBuffer> {
    let shape = Area::of(region).shape();
    check_room(shape.pixels().saturating_mul(ty.size()), || format!("a source decodes {shape} at once"))?;
    let mut pixels = HostBuffer::allocate(ty, shape.pixels())?;
    // SAFETY: it is new, and has room for the region.
    unsafe { fill(source, region, ty, &mut pixels) }.map(|()| pixels)
}

/// # Safety
/// `pixels` has room for the region in the source's type, and nothing else uses it.
unsafe fn fill(source: &dyn Supplier, region: &Region, ty: &Ty, pixels: &mut HostBuffer) -> Result<()> {
    // SAFETY: as the caller promises.
    unsafe {
        pixels.as_ptr().write_bytes(0, pixels.count() * ty.size());
        source.read(region.each_ref().map(|run| run.start), Area::of(region).shape(), pixels)
    }
}
