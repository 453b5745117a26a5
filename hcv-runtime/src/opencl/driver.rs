//! The device, and thin wrappers of the driver's objects that never panic, even after the device is lost.

use super::probe::Speeds;
use super::remedies::Remedies;
use crate::base::error::{Error, Result, error};
use crate::base::exit::InDriver;
use crate::base::sync::{FairGuard, FairLock, lock};
use crate::device::description::{Description, Kind};
use crate::graph::Region;
use opencl3::command_queue as commands;
use opencl3::device::{self, Device};
use opencl3::error_codes::{
    CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_OUT_OF_HOST_MEMORY, CL_SUCCESS, ClError, DLOPEN_FUNCTION_NOT_AVAILABLE,
};
use opencl3::event;
use opencl3::platform::Platform;
use opencl3::types::cl_int;
use std::ffi::c_void;
use std::ptr::{null, null_mut};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

/// A device with OpenCL's embedded profile may lack these.
const IEEE_SINGLES: u64 = device::CL_FP_INF_NAN | device::CL_FP_ROUND_TO_NEAREST;

pub fn failed(action: &'static str) -> impl Fn(cl_int) -> Error {
    move |code| match code {
        // Another process may hold the memory, and the device is none the worse.
        CL_MEM_OBJECT_ALLOCATION_FAILURE | CL_OUT_OF_HOST_MEMORY => {
            error!(Limit, "OpenCL had no memory to {action}: {}", ClError(code))
        }
        _ => error!(Device, "OpenCL failed to {action}: {}", ClError(code)),
    }
}

/// An object of the driver's, released on drop.
pub struct Handle {
    pub raw: *mut c_void,
    release: unsafe fn(*mut c_void) -> std::result::Result<(), cl_int>,
}

// SAFETY: OpenCL objects may be used from any thread; setting a kernel's arguments is behind a lock.
unsafe impl Send for Handle {}
// SAFETY: as for `Send`.
unsafe impl Sync for Handle {}

impl Handle {
    pub fn new(raw: *mut c_void, release: unsafe fn(*mut c_void) -> std::result::Result<(), cl_int>) -> Handle {
        Handle { raw, release }
    }

    pub fn event(raw: *mut c_void) -> Handle {
        Handle::new(raw, event::release_event)
    }

    /// Of a command that is over, by the device's clock.
    pub fn duration(&self) -> Result<Duration> {
        let read = |moment| event::get_event_profiling_info(self.raw, moment).map_err(failed("time a kernel"));
        let [start, end] = [event::CL_PROFILING_COMMAND_START, event::CL_PROFILING_COMMAND_END].map(read);
        Ok(Duration::from_nanos(u64::from(end?).saturating_sub(start?.into())))
    }

    pub fn wait(&self) -> Result<()> {
        event::wait_for_events(&[self.raw]).map_err(failed("finish a transfer"))
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        // At the end of the process the object is left to the driver.
        let Some(_inside) = InDriver::try_enter() else { return };
        // SAFETY: this is the object's one reference of ours. Nothing can be done about a failure.
        let _ = unsafe { (self.release)(self.raw) };
    }
}

/// A device with its context. It is never dropped, so results outlive any runtime.
pub struct Driver {
    pub device: Device,
    /// Where a `Storage` keeps its copy.
    pub slot: usize,
    pub context: Handle,
    /// All that a built program depends on.
    pub description: Description,
    pub memory: usize,
    pub largest_allocation: usize,
    pub local_memory: usize,
    pub largest_group: usize,
    pub argument_bytes: usize,
    /// It is a GPU that works in the host's memory.
    pub shares_memory: bool,
    /// It is a GPU that the system may reset if a launch takes long.
    pub may_drive_display: bool,
    pub speeds: OnceLock<Speeds>,
    pub has_ieee_singles: bool,
    pub has_denormals: bool,
    pub has_exact_division: bool,
    pub has_doubles: bool,
    pub has_wide_atomics: bool,
    /// The wait for a queue fails if any of its kernels has. The standard promises that only of their events.
    reports_failed_kernels: bool,
    pub remedies: Remedies,
    launches: FairLock,
}

impl Driver {
    pub fn open(device: Device, slot: usize) -> std::result::Result<Driver, ClError> {
        let name = device.name()?.trim().to_owned();
        let extensions = device.extensions()?;
        let singles = device.single_fp_config()?;
        let is_gpu = device.dev_type()? & device::CL_DEVICE_TYPE_GPU != 0;
        // Only NVIDIA's driver says whether there is a watchdog.
        let has_no_watchdog = extensions.contains("cl_nv_device_attribute_query")
            && device::get_device_info(device.id(), device::CL_DEVICE_KERNEL_EXEC_TIMEOUT_NV).map(u32::from) == Ok(0);
        let platform = device.platform()?;
        let platform_name = Platform::new(platform).name()?;
        let remedies = Remedies::of_platform(&platform_name);
        // Without a platform, the choice of one is left to the implementation.
        let properties = [opencl3::context::context::CL_CONTEXT_PLATFORM, platform as isize, 0];
        let context = opencl3::context::context::create_context(&[device.id()], properties.as_ptr(), None, null_mut())?;
        Ok(Driver {
            context: Handle::new(context, opencl3::context::context::release_context),
            description: Description {
                name,
                kind: if is_gpu { Kind::Gpu } else { Kind::Other },
                cores: device.max_compute_units()? as usize,
                isa: 0,
                version: format!("{}, {}, {}", device.vendor()?, device.version()?, device.driver_version()?),
            },
            memory: device.global_mem_size()? as usize,
            largest_allocation: device.max_mem_alloc_size()? as usize,
            local_memory: device.local_mem_size()? as usize,
            largest_group: device
                .max_work_group_size()?
                .min(device.max_work_item_sizes()?.first().copied().unwrap_or(1)),
            argument_bytes: device.max_parameter_size()?,
            shares_memory: is_gpu && device.host_unified_memory().unwrap_or(false),
            may_drive_display: is_gpu && !has_no_watchdog,
            speeds: OnceLock::new(),
            has_ieee_singles: singles & IEEE_SINGLES == IEEE_SINGLES,
            has_denormals: singles & device::CL_FP_DENORM != 0,
            has_exact_division: singles & device::CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT != 0,
            has_doubles: extensions.contains("cl_khr_fp64"),
            has_wide_atomics: ["base", "extended"]
                .iter()
                .all(|set| extensions.contains(&format!("cl_khr_int64_{set}_atomics"))),
            reports_failed_kernels: platform_name.contains("NVIDIA"),
            remedies,
            launches: FairLock::default(),
            device,
            slot,
        })
    }

    pub fn name(&self) -> &str {
        &self.description.name
    }

    pub fn is_gpu(&self) -> bool {
        self.description.kind == Kind::Gpu
    }

    /// PoCL can abort when one kernel runs in two queues at once, and a CPU gains nothing from that anyway.
    pub fn turn_to_launch(&self) -> Option<FairGuard<'_>> {
        (!self.is_gpu()).then(|| self.launches.lock())
    }

    pub fn allocate(&self, flags: u64, bytes: usize) -> Result<Handle> {
        // SAFETY: no host pointer is given.
        let raw = unsafe { opencl3::memory::create_buffer(self.context.raw, flags, bytes, null_mut()) };
        Ok(Handle::new(raw.map_err(failed("allocate memory"))?, opencl3::memory::release_mem_object))
    }

    /// A buffer that is this memory of the host's.
    ///
    /// # Safety
    /// The bytes outlive the buffer and its commands, and the host does not write them meanwhile.
    pub unsafe fn wrap(&self, flags: u64, first: *mut u8, bytes: usize) -> Result<Handle> {
        let flags = flags | opencl3::memory::CL_MEM_USE_HOST_PTR;
        // SAFETY: as the caller promises.
        let raw = unsafe { opencl3::memory::create_buffer(self.context.raw, flags, bytes, first.cast()) };
        Ok(Handle::new(raw.map_err(failed("share memory"))?, opencl3::memory::release_mem_object))
    }

    pub fn queue(&self) -> Result<Queue> {
        self.queue_for(false)
    }

    pub fn queue_for(&self, is_timed: bool) -> Result<Queue> {
        let properties = if is_timed { commands::CL_QUEUE_PROFILING_ENABLE } else { 0 };
        // SAFETY: the device is the context's.
        let raw = unsafe { commands::create_command_queue(self.context.raw, self.device.id(), properties) };
        let handle = Handle::new(raw.map_err(failed("create a queue"))?, commands::release_command_queue);
        // An event adds about a third to the cost of a launch.
        let has_kernel_events = is_timed || !self.reports_failed_kernels;
        Ok(Queue { handle, is_timed, has_kernel_events, unchecked: Mutex::default() })
    }
}

/// Rows that are `pitch` bytes apart on the device, from the device's row `first`.
#[derive(Clone, Copy)]
pub struct Rows {
    pub first: usize,
    pub count: usize,
    pub bytes: usize,
    pub pitch: usize,
    pub host_pitch: usize,
}

impl Rows {
    pub fn flat(bytes: usize) -> Rows {
        Rows { first: 0, count: 1, bytes, pitch: bytes, host_pitch: bytes }
    }

    /// The same rows, with no gaps on the host.
    pub fn dense(self) -> Rows {
        Rows { host_pitch: self.bytes, ..self }
    }
}

/// Commands run in order, and none is waited for unless it says so.
pub struct Queue {
    handle: Handle,
    /// Its events have a `duration`.
    pub is_timed: bool,
    has_kernel_events: bool,
    /// A command that fails after it was queued says so only through its event.
    unchecked: Mutex<Vec<Arc<Handle>>>,
}

macro_rules! copy {
    ($queue:expr, $buffer:ident, $rows:ident, $host:expr, $linear:ident, $rectangular:ident) => {{
        let (Rows { first, count, bytes, pitch, host_pitch }, queue) = ($rows, $queue.handle.raw);
        let (origin, start, region) = ([0, first, 0], [0; 3], [bytes, count, 1]);
        let event = if bytes == pitch && bytes == host_pitch {
            commands::$linear(queue, $buffer.raw, 0, first * pitch, count * bytes, $host, 0, null())
        } else {
            commands::$rectangular(
                queue,
                $buffer.raw,
                0,
                origin.as_ptr(),
                start.as_ptr(),
                region.as_ptr(),
                pitch,
                0,
                host_pitch,
                0,
                $host,
                0,
                null(),
            )
        };
        let event = $queue.track(event.map_err(failed("start a transfer"))?);
        commands::flush(queue).map_err(failed("start a transfer")).map(|()| event)
    }};
}

impl Queue {
    fn track(&self, event: *mut c_void) -> Arc<Handle> {
        let event = Arc::new(Handle::event(event));
        lock(&self.unchecked).push(Arc::clone(&event));
        event
    }

    /// # Safety
    /// `from` holds the rows, of which there is at least one byte, until the event is complete.
    pub unsafe fn write(&self, buffer: &Handle, rows: Rows, from: *const u8) -> Result<Arc<Handle>> {
        // SAFETY: as the caller promises; the driver checks the device's side.
        unsafe { copy!(self, buffer, rows, from.cast(), enqueue_write_buffer, enqueue_write_buffer_rect) }
    }

    /// # Safety
    /// `to` has room for the rows, of which there is at least one byte, until the event is complete.
    pub unsafe fn read(&self, buffer: &Handle, rows: Rows, to: *mut u8) -> Result<Arc<Handle>> {
        // SAFETY: as the caller promises; the driver checks the device's side.
        unsafe { copy!(self, buffer, rows, to.cast(), enqueue_read_buffer, enqueue_read_buffer_rect) }
    }

    /// Reads a box, whose x is in bytes, of an image with these rows and this many in each slice.
    ///
    /// # Safety
    /// `to` has room for the whole image until the queue has finished, and the box is not empty.
    pub unsafe fn read_box(
        &self,
        buffer: &Handle,
        rows: Rows,
        height: usize,
        part: &Region,
        to: *mut u8,
    ) -> Result<()> {
        let origin = part.each_ref().map(|range| range.start);
        let size = part.each_ref().map(|range| range.len());
        // SAFETY: as the caller promises; the driver checks the device's side.
        let event = unsafe {
            commands::enqueue_read_buffer_rect(
                self.handle.raw,
                buffer.raw,
                0,
                origin.as_ptr(),
                origin.as_ptr(),
                size.as_ptr(),
                rows.pitch,
                rows.pitch * height,
                rows.bytes,
                rows.bytes * height,
                to.cast(),
                0,
                null(),
            )
        };
        event.map(|event| drop(self.track(event))).map_err(failed("start a transfer"))
    }

    pub fn fill(&self, buffer: &Handle, word: u32, bytes: usize) -> Result<()> {
        // SAFETY: the driver copies the pattern before it returns.
        let event = unsafe {
            commands::enqueue_fill_buffer(self.handle.raw, buffer.raw, (&raw const word).cast(), 4, 0, bytes, 0, null())
        };
        event.map(|event| drop(self.track(event))).map_err(failed("clear memory"))
    }

    /// Waits, and gives the host's address of a buffer that was allocated to be mapped.
    pub fn map(&self, buffer: &Handle, access: u64, bytes: usize) -> Result<*mut u8> {
        let mut address = null_mut();
        // SAFETY: the call blocks, so `address` outlives it.
        let event = unsafe {
            commands::enqueue_map_buffer(self.handle.raw, buffer.raw, 1, access, 0, bytes, &mut address, 0, null())
        };
        drop(Handle::event(event.map_err(failed("pin memory"))?));
        Ok(address.cast())
    }

    /// # Safety
    /// `address` came from `map` for this buffer, and is not used again.
    pub unsafe fn unmap(&self, buffer: &Handle, address: *mut u8) -> Result<()> {
        // SAFETY: as the caller promises.
        let event =
            unsafe { commands::enqueue_unmap_mem_object(self.handle.raw, buffer.raw, address.cast(), 0, null()) };
        Handle::event(event.map_err(failed("unpin memory"))?).wait()
    }

    /// # Safety
    /// The kernel's arguments are set, and it stays within its buffers at this size.
    pub unsafe fn launch(&self, kernel: &Handle, groups: usize, group: usize) -> Result<Option<Arc<Handle>>> {
        let library = cl3::load_library().as_ref().expect("a queue comes from the library");
        let mut event = null_mut();
        let wanted = if self.has_kernel_events { &raw mut event } else { null_mut() };
        let items = groups * group;
        match library.clEnqueueNDRangeKernel(self.handle.raw, kernel.raw, 1, null(), &items, &group, 0, null(), wanted)
        {
            Some(CL_SUCCESS) => Ok(self.has_kernel_events.then(|| self.track(event))),
            code => Err(failed("launch a kernel")(code.unwrap_or(DLOPEN_FUNCTION_NOT_AVAILABLE))),
        }
    }

    /// Has the device start on the commands so far.
    pub fn flush(&self) -> Result<()> {
        commands::flush(self.handle.raw).map_err(failed("launch a kernel"))
    }

    pub fn finish(&self) -> Result<()> {
        let unchecked = std::mem::take(&mut *lock(&self.unchecked));
        let events = Vec::from_iter(unchecked.iter().map(|event| event.raw));
        let check = |()| if events.is_empty() { Ok(()) } else { event::wait_for_events(&events) };
        commands::finish(self.handle.raw).and_then(check).map_err(failed("run a kernel"))
    }
}
