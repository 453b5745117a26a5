//! Moves images between the host and the device, through pinned memory: pageable memory moves at a fraction of the
//! link's speed, and not while anything else does. A device that shares the host's memory moves nothing.

use super::commands::{Commands, SharedBuffer};
use super::driver::{Handle, Queue, Rows};
use super::link::Transfer;
use super::memory::{Layout, Memory, Pinned, Pooled};
use crate::base::context::Context;
use crate::base::error::{Result, error};
use crate::base::exit::InDriver;
use crate::base::pool::with_idle_memory;
use crate::base::sync::lock;
use crate::data::host::{HostBuffer, Lender};
use crate::data::storage::{Resident, Storage};
use crate::data::ty::Ty;
use crate::graph::{Buffer, Region};
use opencl3::memory::CL_MAP_READ;
use std::ptr::NonNull;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex};

/// Threads fill one staging buffer of this size while the other is on the link.
const STAGING_BYTES: usize = 8 << 20;
/// Below this, pinning saves less than it costs.
const SMALLEST_PINNED: usize = 256 << 10;
const LARGEST_PINNED: usize = 256 << 20;

/// The widest load of a kernel.
const ACCESS_BYTES: usize = 16;

/// The sizes of the latest transfers that are worth pinned memory. One that comes again is probably a stream's.
#[derive(Default)]
pub struct RecentSizes(Mutex<[usize; 8]>);

impl RecentSizes {
    fn note(&self, bytes: usize) {
        if (SMALLEST_PINNED..=LARGEST_PINNED).contains(&bytes) {
            let mut sizes = lock(&self.0);
            sizes.rotate_right(1);
            sizes[0] = bytes;
        }
    }

    fn is_repeated(&self, bytes: usize) -> bool {
        bytes > 0 && lock(&self.0).iter().filter(|&&size| size == bytes).count() > 1
    }
}

impl Lender for Memory {
    fn lend(self: Arc<Memory>, bytes: usize, count: usize) -> Option<HostBuffer> {
        // Pinned memory counts towards this runtime's limit, so it may serve only what that limit covers.
        let budget = self.host_budget.as_ref().map(Arc::as_ptr);
        let is_covered = Context::read(|context| context.budget.as_ref().map(Arc::as_ptr) == budget);
        (is_covered && self.recent_uploads.is_repeated(bytes)).then_some(())?;
        let _inside = InDriver::try_enter()?;
        self.pinned_pixels(&self.channel().ok()?.queue, bytes, count)
    }
}

impl Memory {
    fn pinned_pixels(self: &Arc<Memory>, queue: &Queue, bytes: usize, count: usize) -> Option<HostBuffer> {
        let pinned = self.pinned(queue, bytes)?;
        // SAFETY: the mapping is aligned for any pixel, holds `bytes`, and lives as long as `pinned`.
        Some(unsafe { HostBuffer::lent(pinned.first, count, Box::new(pinned)) })
    }
}

/// A result that the host reads where it is. Kernels may read it meanwhile.
struct Mapping {
    buffer: SharedBuffer,
    first: NonNull<u8>,
    memory: Arc<Memory>,
}

// SAFETY: the address is only handed back to the driver.
unsafe impl Send for Mapping {}
// SAFETY: as for `Send`.
unsafe impl Sync for Mapping {}

impl Drop for Mapping {
    fn drop(&mut self) {
        let Some(_inside) = InDriver::try_enter() else { return };
        let Ok(channel) = self.memory.channel() else { return };
        // SAFETY: the address is this buffer's mapping, and goes with it.
        let _ = unsafe { channel.queue.unmap(&self.buffer.handle, self.first.as_ptr()) };
    }
}

/// Rows that follow each other on both sides, each run with the offset of its first byte in the whole image.
type Runs = Vec<(Rows, usize)>;

/// An image, or a slab of one, on the device.
pub struct DeviceImage {
    pub buffer: SharedBuffer,
    pub layout: Layout,
    ty: &'static Ty,
    memory: Arc<Memory>,
}

impl DeviceImage {
    pub fn allocate(commands: &mut Commands, ty: &'static Ty, layout: Layout) -> Result<DeviceImage> {
        Ok(DeviceImage { buffer: commands.buffer(layout.bytes(ty))?, layout, ty, memory: Arc::clone(&commands.memory) })
    }

    /// The host's own pixels, if the device can read them where they are.
    ///
    /// # Safety
    /// The storage outlives the image and its commands.
    pub unsafe fn in_place(memory: &Arc<Memory>, buffer: &Buffer, storage: &Storage) -> Result<Option<DeviceImage>> {
        // A buffer over borrowed pixels would outlive their scope.
        let is_borrowed = storage.is_on_host() && storage.host.get().is_none();
        if !memory.driver.shares_memory || is_borrowed || !(1..=memory.largest).contains(&buffer.bytes()) {
            return Ok(None);
        }
        let first = storage.host()?.as_ptr();
        if !first.addr().is_multiple_of(ACCESS_BYTES) {
            return Ok(None);
        }
        let transfer = memory.uploads.start();
        // SAFETY: as the caller promises, and computed pixels never change.
        let shared = Arc::new(unsafe { memory.borrow(first, buffer.bytes()) }?);
        transfer.record(buffer.bytes());
        Ok(Some(DeviceImage {
            buffer: shared,
            layout: memory.layout(buffer.shape),
            ty: buffer.ty,
            memory: Arc::clone(memory),
        }))
    }

    pub fn of<'a>(memory: &Memory, storage: &'a Storage) -> Option<&'a DeviceImage> {
        storage.resident(memory.driver.slot)
    }

    fn runs(&self, whole: &HostBuffer) -> Runs {
        let dense = self.layout.rows(self.ty);
        let all = Rows { host_pitch: whole.pitch(dense.bytes), ..dense };
        let Layout { size, first, .. } = self.layout;
        let image_rows = size[1] as i64 * size[2] as i64;
        let mut runs = Vec::new();
        let mut done = 0;
        while done < all.count && all.bytes > 0 {
            let start =
                (i64::from(first[1]) * i64::from(size[1]) + i64::from(first[0]) + done as i64).rem_euclid(image_rows);
            let count = (all.count - done).min((image_rows - start) as usize);
            runs.push((Rows { first: done, count, ..all }, start as usize * all.host_pitch));
            done += count;
        }
        runs
    }

    /// Two staging buffers, if the image is worth them and its rows fit, and the runs cut to their size.
    fn staged(&self, queue: &Queue, whole: &HostBuffer) -> Option<([Pooled<Pinned>; 2], Runs)> {
        let all = self.layout.rows(self.ty);
        let driver = self.memory.driver;
        let is_pinned = whole.lender::<Pooled<Pinned>>().is_some_and(|pinned| pinned.driver.slot == driver.slot);
        if is_pinned || driver.shares_memory || all.count * all.bytes < SMALLEST_PINNED || all.bytes > STAGING_BYTES {
            return None;
        }
        self.memory.counters.staged_bytes.fetch_add((all.count * all.bytes) as u64, Ordering::Relaxed);
        let most = STAGING_BYTES / all.bytes;
        let pieces = self.runs(whole).into_iter().flat_map(|(run, offset)| {
            (0..run.count).step_by(most).map(move |row| {
                (
                    Rows { first: run.first + row, count: most.min(run.count - row), ..run },
                    offset + row * run.host_pitch,
                )
            })
        });
        Some(([self.memory.pinned(queue, STAGING_BYTES)?, self.memory.pinned(queue, STAGING_BYTES)?], pieces.collect()))
    }

    fn record(&self, transfer: Transfer) {
        let Layout { size, held, .. } = self.layout;
        let rows = self.layout.rows(self.ty);
        if held == size[1..] {
            transfer.record(rows.count * rows.bytes);
        }
    }

    /// Copies the part that this holds from the whole image, and waits.
    pub fn upload(&self, queue: &Queue, whole: &HostBuffer) -> Result<()> {
        let transfer = self.memory.uploads.start();
        let staged = self.staged(queue, whole);
        if staged.is_some() && whole.is_made_here() {
            self.memory.recent_uploads.note(whole.count() * self.ty.size());
        }
        let mut events = [None::<Arc<Handle>>, None];
        // SAFETY: the runs lie within the image, a staging buffer is refilled only after its last transfer, and
        // `finish` waits for all of them.
        let sent = unsafe {
            match &staged {
                None => self.runs(whole).into_iter().try_for_each(|(rows, offset)| {
                    queue.write(&self.buffer.handle, rows, whole.as_ptr().add(offset)).map(drop)
                }),
                Some((staging, pieces)) => pieces.iter().enumerate().try_for_each(|(index, &(rows, offset))| {
                    let pinned = staging[index % 2].first.as_ptr();
                    let event = &mut events[index % 2];
                    event.as_deref().map_or(Ok(()), Handle::wait)?;
                    let from = (whole.as_ptr().add(offset), rows.host_pitch);
                    self.memory.workers.copy((pinned, rows.bytes), from, rows.count, rows.bytes);
                    queue.write(&self.buffer.handle, rows.dense(), pinned).map(|sent| *event = Some(sent))
                }),
            }
        };
        queue.finish().and(sent).map(|()| self.record(transfer))
    }

    /// Copies the part that this holds into the whole image, and waits.
    pub fn download_into(&self, queue: &Queue, whole: &HostBuffer) -> Result<()> {
        let transfer = self.memory.downloads.start();
        let staged = self.staged(queue, whole);
        // SAFETY: the runs lie within the image, a staging buffer is refilled only after it has been copied out, and
        // `finish` waits for all transfers.
        let received = unsafe {
            match &staged {
                None => self.runs(whole).into_iter().try_for_each(|(rows, offset)| {
                    queue.read(&self.buffer.handle, rows, whole.as_ptr().add(offset)).map(drop)
                }),
                Some((staging, pieces)) => {
                    let start = |index: usize| {
                        pieces.get(index).map(|&(rows, _)| {
                            queue.read(&self.buffer.handle, rows.dense(), staging[index % 2].first.as_ptr())
                        })
                    };
                    let mut next = start(0);
                    pieces.iter().enumerate().try_for_each(|(index, &(rows, offset))| {
                        std::mem::replace(&mut next, start(index + 1)).map_or(Ok(()), |event| event?.wait())?;
                        self.memory.workers.copy(
                            (whole.as_ptr().add(offset), rows.host_pitch),
                            (staging[index % 2].first.as_ptr(), rows.bytes),
                            rows.count,
                            rows.bytes,
                        );
                        Ok(())
                    })
                }
            }
        };
        queue.finish().and(received).map(|()| self.record(transfer))
    }

    /// Copies a box of a whole image to the same place in the host's, and waits.
    pub fn download_part(&self, queue: &Queue, part: &Region, whole: &HostBuffer) -> Result<()> {
        if part.iter().any(|range| range.is_empty()) {
            return Ok(());
        }
        let rows = self.layout.rows(self.ty);
        let size = self.ty.size();
        let in_bytes = [part[0].start * size..part[0].end * size, part[1].clone(), part[2].clone()];
        // SAFETY: the box lies within the image, and `finish` waits for it.
        let started = unsafe {
            queue.read_box(&self.buffer.handle, rows, self.layout.size[1] as usize, &in_bytes, whole.as_ptr())
        };
        queue.finish().and(started)
    }

    /// The result of a stream stays in the pinned memory that it arrives in.
    fn download_whole(&self) -> Result<HostBuffer> {
        let channel = self.memory.channel()?;
        let rows = self.layout.rows(self.ty);
        let bytes = rows.count * rows.bytes;
        let count = rows.count * self.layout.size[0] as usize;
        if self.buffer.pages.is_some() && bytes > 0 {
            let transfer = self.memory.downloads.start();
            let first = channel.queue.map(&self.buffer.handle, CL_MAP_READ, bytes)?;
            let first = NonNull::new(first).ok_or_else(|| error!(Device, "OpenCL mapped memory to null"))?;
            self.record(transfer);
            let mapping = Mapping { buffer: Arc::clone(&self.buffer), first, memory: Arc::clone(&self.memory) };
            // SAFETY: the rows are dense, and no kernel writes them again while the mapping holds the buffer.
            return Ok(unsafe { HostBuffer::lent(first, count, Box::new(mapping)) });
        }
        self.memory.counters.downloads.fetch_add(1, Ordering::Relaxed);
        self.memory.recent_downloads.note(bytes);
        let is_repeated = self.memory.recent_downloads.is_repeated(bytes);
        let pinned = is_repeated.then(|| self.memory.pinned_pixels(&channel.queue, bytes, count)).flatten();
        let whole = pinned.map_or_else(|| HostBuffer::allocate(self.ty, count), Ok)?;
        self.download_into(&channel.queue, &whole).map(|()| whole)
    }
}

impl Resident for DeviceImage {
    fn download(&self) -> Result<HostBuffer> {
        let _inside = InDriver::enter()?;
        // The user may read a result long after its evaluation.
        Context::current().with_budget(&self.memory.host_budget).during(|| with_idle_memory(|| self.download_whole()))
    }

    unsafe fn download_to(&self, to: &HostBuffer) -> Result<()> {
        let _inside = InDriver::enter()?;
        self.memory.counters.downloads.fetch_add(1, Ordering::Relaxed);
        with_idle_memory(|| self.download_into(&self.memory.channel()?.queue, to))
    }
}
