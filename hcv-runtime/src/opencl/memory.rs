//! Pools of the things that are slow to make: device buffers, pinned host buffers and queues.

use super::driver::{Driver, Handle, Queue, Rows};
use super::link::Direction;
use super::transfer::RecentSizes;
use crate::base::budget::{Budget, Charge};
use crate::base::context::Context;
use crate::base::error::{Result, error};
use crate::base::exit::InDriver;
use crate::base::pool::Pool;
use crate::data::Shape;
use crate::data::block;
use crate::data::host::HostBuffer;
use crate::data::ty::Ty;
use crate::device::workers::Workers;
use opencl3::memory::{CL_MAP_READ, CL_MAP_WRITE, CL_MEM_ALLOC_HOST_PTR, CL_MEM_READ_ONLY, CL_MEM_READ_WRITE};
use std::ptr::NonNull;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

/// Rows start at multiples of this many pixels, so that any tile can use 16-byte accesses.
const ROW_ALIGNMENT: usize = 16;
/// Some drivers copy shared memory that starts within a page.
const PAGE: std::alloc::Layout = match std::alloc::Layout::from_size_align(4096, 4096) {
    Ok(page) => page,
    Err(_) => unreachable!(),
};
const MOST_IDLE_CHANNELS: usize = 32;
/// A long pipeline has dozens of images in each frame, and a stream several frames.
const MOST_IDLE_BUFFERS: usize = 512;
/// Pinned memory cannot be paged out, so this bounds all of it, in use or idle.
const MOST_PINNED_BYTES: usize = 1 << 30;
/// The same during work by tiles, whose many sizes would fill the rest with idle buffers.
const MOST_PINNED_FOR_TILES: usize = 128 << 20;

/// Whether the rows of an image on the device start at multiples of `ROW_ALIGNMENT`. Padding would multiply the size
/// of a narrow image, and a device that shares the host's memory takes the host's dense rows.
pub fn has_aligned_rows(driver: &Driver, shape: Shape) -> bool {
    shape.width >= ROW_ALIGNMENT && (!driver.shares_memory || shape.width.is_multiple_of(ROW_ALIGNMENT))
}

/// `Layout` in the generated code.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Layout {
    pub size: [i32; 3],
    pub pitch: i32,
    /// The first row and slice that are held, which may be negative under `Wrap`, and how many there are.
    pub first: [i32; 2],
    pub held: [i32; 2],
}

impl Layout {
    pub fn rows(&self, ty: &Ty) -> Rows {
        let count = self.held[0] as usize * self.held[1] as usize;
        let bytes = self.size[0] as usize * ty.size();
        Rows { first: 0, count, bytes, pitch: self.pitch as usize * ty.size(), host_pitch: bytes }
    }

    pub fn bytes(&self, ty: &Ty) -> usize {
        let rows = self.rows(ty);
        rows.count.saturating_mul(rows.pitch)
    }
}

/// Goes back to its pool on drop.
pub struct Pooled<T: Reusable> {
    item: Option<T>,
    memory: Arc<Memory>,
}

pub trait Reusable: Sized {
    fn put_back(self, memory: &Memory);
}

impl<T: Reusable> std::ops::Deref for Pooled<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.item.as_ref().expect("it is there until the drop")
    }
}

impl<T: Reusable> Drop for Pooled<T> {
    fn drop(&mut self) {
        self.item.take().into_iter().for_each(|item| item.put_back(&self.memory));
    }
}

pub struct DeviceBuffer {
    pub handle: Handle,
    /// What it takes of the budget. That is 0 if it is an image of the host's, which no pool takes.
    bytes: usize,
    /// Its memory, on a device that shares the host's.
    pub pages: Option<HostBuffer>,
    _charge: Option<Charge>,
}

impl DeviceBuffer {
    fn size_for(bytes: usize) -> usize {
        bytes.max(1).next_multiple_of(256)
    }

    pub fn suits(&self, bytes: usize) -> bool {
        bytes <= self.bytes && DeviceBuffer::size_for(bytes) == self.bytes
    }
}

pub struct Pinned {
    buffer: Handle,
    pub first: NonNull<u8>,
    bytes: usize,
    pub driver: &'static Driver,
    /// The count of pinned bytes that includes these, if one does.
    total: Option<Arc<AtomicUsize>>,
    charge: Option<Charge>,
}

// SAFETY: it owns the mapping, as a `Vec` owns its memory.
unsafe impl Send for Pinned {}
// SAFETY: as for `Send`.
unsafe impl Sync for Pinned {}

impl Drop for Pinned {
    fn drop(&mut self) {
        if let Some(total) = &self.total {
            total.fetch_sub(self.bytes, Ordering::Relaxed);
        }
        let Some(_inside) = InDriver::try_enter() else { return };
        // SAFETY: the address is this buffer's mapping, and goes with it.
        let _ = self.driver.queue().and_then(|queue| unsafe { queue.unmap(&self.buffer, self.first.as_ptr()) });
    }
}

/// What one run works with.
pub struct Channel {
    pub queue: Queue,
    /// Zero, unless a kernel has faulted.
    pub fault_flag: Handle,
    /// For the flag and for a reduction's last partial results: small reads into pageable memory are slow.
    pub mailbox: Pinned,
    /// A launch failed, and may have left the flag set.
    pub is_spoilt: AtomicBool,
}

pub const MAILBOX_BYTES: usize = 16 << 10;

/// What has been asked of a device, for tests.
#[derive(Default)]
pub struct Counters {
    pub uploads: AtomicU64,
    pub downloads: AtomicU64,
    pub staged_bytes: AtomicU64,
    pub launches: AtomicU64,
    pub wrong_programs: AtomicU64,
    pub checking: Mutex<Duration>,
}

pub struct Memory {
    pub driver: &'static Driver,
    pub workers: Arc<Workers>,
    /// How much of the device's memory may be used, and the largest buffer.
    pub budget: usize,
    pub largest: usize,
    /// If the runtime has a memory limit, these count what it holds on the host and on this device.
    pub host_budget: Option<Arc<Budget>>,
    own_budget: Option<Arc<Budget>>,
    pub uploads: Direction,
    pub downloads: Direction,
    pub recent_downloads: RecentSizes,
    /// Of those that went through a staging buffer.
    pub recent_uploads: RecentSizes,
    pub counters: Arc<Counters>,
    in_use: AtomicUsize,
    pinned_bytes: Arc<AtomicUsize>,
    buffers: Pool<DeviceBuffer>,
    pinned: Pool<Pinned>,
    channels: Pool<Channel>,
}

impl Reusable for DeviceBuffer {
    fn put_back(self, memory: &Memory) {
        let bytes = self.bytes;
        if bytes == 0 {
            return;
        }
        memory.in_use.fetch_sub(bytes, Ordering::Relaxed);
        memory.buffers.put(self, bytes);
        memory.buffers.trim(MOST_IDLE_BUFFERS, memory.budget / 4);
    }
}

impl Reusable for Pinned {
    fn put_back(self, memory: &Memory) {
        let bytes = self.bytes;
        memory.pinned.put(self, bytes);
    }
}

impl Reusable for Channel {
    fn put_back(self, memory: &Memory) {
        if self.queue.finish().is_ok() && !self.is_spoilt.load(Ordering::Relaxed) {
            memory.channels.put(self, MAILBOX_BYTES);
            memory.channels.trim(MOST_IDLE_CHANNELS, usize::MAX);
        }
    }
}

impl Memory {
    pub fn new(
        driver: &'static Driver,
        workers: Arc<Workers>,
        size: Option<usize>,
        host_budget: Option<Arc<Budget>>,
    ) -> Memory {
        // A GPU that shares the host's memory may report all of it as its own.
        let budget = size.unwrap_or(driver.memory / 4 * if driver.shares_memory { 2 } else { 3 });
        let limit = host_budget.as_ref().map(|host| host.limit);
        // Slabs may take a quarter more than the budget.
        let budget = limit.map_or(budget, |limit| budget.min(limit / 5 * 4));
        Memory {
            driver,
            workers,
            budget,
            largest: driver.largest_allocation.min(budget),
            host_budget,
            own_budget: limit.map(|limit| Budget::new(limit, driver.name())),
            uploads: Direction::default(),
            downloads: Direction::default(),
            recent_downloads: RecentSizes::default(),
            recent_uploads: RecentSizes::default(),
            counters: Arc::default(),
            in_use: AtomicUsize::new(0),
            pinned_bytes: Arc::default(),
            buffers: Pool::default(),
            pinned: Pool::default(),
            channels: Pool::default(),
        }
    }

    /// Of a whole image.
    pub fn layout(&self, shape: Shape) -> Layout {
        let size = shape.axes().map(|size| size as i32);
        let pitch = shape.width.next_multiple_of(if has_aligned_rows(self.driver, shape) { ROW_ALIGNMENT } else { 1 });
        Layout { size, pitch: pitch as i32, first: [0; 2], held: [size[1], size[2]] }
    }

    /// The part of the budget that no live buffer has.
    pub fn available(&self) -> usize {
        self.budget.saturating_sub(self.in_use.load(Ordering::Relaxed))
    }

    fn pooled<T: Reusable>(self: &Arc<Self>, item: T) -> Pooled<T> {
        Pooled { item: Some(item), memory: Arc::clone(self) }
    }

    pub fn buffer(self: &Arc<Self>, bytes: usize) -> Result<Pooled<DeviceBuffer>> {
        if bytes > self.largest {
            return Err(error!(
                Limit,
                "{bytes} bytes must be on {} at once, but its limit is {}",
                self.driver.name(),
                self.largest
            ));
        }
        let bytes = DeviceBuffer::size_for(bytes);
        let buffer = self.buffers.take(|buffer| buffer.bytes == bytes).map_or_else(
            || {
                self.buffers.trim(MOST_IDLE_BUFFERS, self.available().saturating_sub(bytes));
                self.allocate(bytes)
            },
            Ok,
        )?;
        self.in_use.fetch_add(bytes, Ordering::Relaxed);
        Ok(self.pooled(buffer))
    }

    fn allocate(&self, bytes: usize) -> Result<DeviceBuffer> {
        if !self.driver.shares_memory {
            let charge = self.own_budget.as_ref().map(|own| own.charge(bytes, || self.buffers.evict(|_| true)));
            let _charge = charge.transpose()?;
            let handle = self.driver.allocate(CL_MEM_READ_WRITE, bytes)?;
            return Ok(DeviceBuffer { handle, bytes, pages: None, _charge });
        }
        let pages = HostBuffer::with_layout(PAGE, bytes.div_ceil(PAGE.size()))?;
        // SAFETY: the pages are dropped after the handle, and only the device writes them.
        let handle = unsafe { self.driver.wrap(CL_MEM_READ_WRITE, pages.as_ptr(), bytes) }?;
        Ok(DeviceBuffer { handle, bytes, pages: Some(pages), _charge: None })
    }

    /// # Safety
    /// As for `Driver::wrap`.
    pub unsafe fn borrow(self: &Arc<Self>, first: *mut u8, bytes: usize) -> Result<Pooled<DeviceBuffer>> {
        // SAFETY: as the caller promises.
        let handle = unsafe { self.driver.wrap(CL_MEM_READ_ONLY, first, bytes) }?;
        Ok(self.pooled(DeviceBuffer { handle, bytes: 0, pages: None, _charge: None }))
    }

    fn pin(&self, queue: &Queue, bytes: usize) -> Result<Pinned> {
        let buffer = self.driver.allocate(CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, bytes)?;
        let first = NonNull::new(queue.map(&buffer, CL_MAP_READ | CL_MAP_WRITE, bytes)?)
            .ok_or_else(|| error!(Device, "OpenCL mapped memory to null"))?;
        Ok(Pinned { buffer, first, bytes, driver: self.driver, total: None, charge: None })
    }

    /// None when no more may be pinned, in which case transfers go through pageable memory.
    pub fn pinned(self: &Arc<Self>, queue: &Queue, bytes: usize) -> Option<Pooled<Pinned>> {
        if let Some(idle) = self.pinned.take(|idle| idle.bytes == bytes) {
            return Some(self.pooled(idle));
        }
        let charge = self.host_budget.as_ref().map(|host| block::charge(host, bytes)).transpose().ok()?;
        let is_in_tile = Context::read(|context| context.threads.is_some());
        let most = if is_in_tile { MOST_PINNED_FOR_TILES } else { MOST_PINNED_BYTES };
        let reserve = |total: usize| Some(total + bytes).filter(|&total| total <= most);
        while self.pinned_bytes.fetch_update(Ordering::Relaxed, Ordering::Relaxed, reserve).is_err() {
            drop(self.pinned.take(|_| true)?);
        }
        let pinned = self.pin(queue, bytes).inspect_err(|_| _ = self.pinned_bytes.fetch_sub(bytes, Ordering::Relaxed));
        let mut pinned = pinned.ok()?;
        pinned.total = Some(Arc::clone(&self.pinned_bytes));
        pinned.charge = charge;
        Some(self.pooled(pinned))
    }

    /// Each run has a queue of its own, so that runs on different threads overlap. Dropping it waits for the queue.
    pub fn channel(self: &Arc<Self>) -> Result<Pooled<Channel>> {
        self.channel_for(false)
    }

    pub fn channel_for(self: &Arc<Self>, is_timed: bool) -> Result<Pooled<Channel>> {
        if let Some(idle) = self.channels.take(|idle| idle.queue.is_timed == is_timed) {
            return Ok(self.pooled(idle));
        }
        let queue = self.driver.queue_for(is_timed)?;
        let fault_flag = self.driver.allocate(CL_MEM_READ_WRITE, 4)?;
        queue.fill(&fault_flag, 0, 4)?;
        Ok(self.pooled(Channel {
            mailbox: self.pin(&queue, MAILBOX_BYTES)?,
            queue,
            fault_flag,
            is_spoilt: AtomicBool::new(false),
        }))
    }
}
