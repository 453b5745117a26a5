//! Builds programs, and keeps them in memory and on disk.

use super::driver::{Driver, Handle, Queue, failed};
use super::program_file;
use super::program_file::Verdict;
use super::source::Source;
use crate::base::error::{Error, Result, error};
use crate::base::exit::while_loading;
use crate::base::sync::lock;
use opencl3::error_codes::CL_BUILD_PROGRAM_FAILURE;
use opencl3::{kernel, program};
use std::collections::HashMap;
use std::ffi::{CStr, c_void};
use std::path::PathBuf;
use std::ptr::{null, null_mut};
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

/// A driver's compiler recurses on its caller's stack, and a kernel's constants pass through it.
pub const COMPILER_STACK_BYTES: usize = 4 << 20;
const MOST_IN_MEMORY: usize = 512;

pub struct Kernel {
    /// Arguments belong to the kernel object, so they are set and launched under this lock.
    handle: Mutex<Handle>,
    pub largest_group: usize,
}

pub struct Program {
    pub unit: Kernel,
    pub finish: Option<Kernel>,
    /// The time that it took to build, from its source or from its cached file.
    pub build_time: Duration,
    /// Whether it has been launched in this process.
    pub has_run: AtomicBool,
    verdict: AtomicU8,
    path: Option<PathBuf>,
}

impl Program {
    pub fn verdict(&self) -> Verdict {
        Verdict::from_byte(self.verdict.load(Ordering::Relaxed)).expect("only verdicts are stored")
    }

    pub fn judge(&self, verdict: Verdict) {
        self.verdict.fetch_max(verdict as u8, Ordering::Relaxed);
        self.path.iter().for_each(|path| program_file::record(path, verdict));
    }

    /// The next process checks it again, perhaps on an input that tells more.
    pub fn trust_in_this_process(&self) {
        self.verdict.fetch_max(Verdict::Right as u8, Ordering::Relaxed);
    }
}

pub fn wrong_results(driver: &Driver) -> Error {
    error!(Device, "the driver of {} built a program whose results differ from the CPU's", driver.name())
}

pub enum Argument<'a> {
    Buffer(&'a Handle),
    /// The address and the size of a value.
    Bytes(*const u8, usize),
    Local(usize),
}

impl<'a> Argument<'a> {
    pub fn value<T: Copy>(value: &'a T) -> Argument<'a> {
        Argument::Bytes(std::ptr::from_ref(value).cast(), size_of::<T>())
    }
}

impl Kernel {
    fn new(driver: &Driver, program: &Handle, name: &CStr) -> Result<Kernel> {
        let handle = Handle::new(
            kernel::create_kernel(program.raw, name).map_err(failed("create a kernel"))?,
            kernel::release_kernel,
        );
        let limit =
            kernel::get_kernel_work_group_info(handle.raw, driver.device.id(), kernel::CL_KERNEL_WORK_GROUP_SIZE);
        Ok(Kernel { largest_group: limit.map_err(failed("query a kernel"))?.into(), handle: Mutex::new(handle) })
    }

    /// # Safety
    /// The arguments are those of the source, and the kernel stays within their buffers at this size.
    pub unsafe fn launch(
        &self,
        queue: &Queue,
        arguments: &[Argument],
        groups: usize,
        group: usize,
    ) -> Result<Option<Arc<Handle>>> {
        let handle = lock(&self.handle);
        for (index, argument) in arguments.iter().enumerate() {
            let (address, size): (*const c_void, _) = match *argument {
                Argument::Buffer(buffer) => ((&raw const buffer.raw).cast(), size_of::<usize>()),
                Argument::Bytes(address, size) => (address.cast(), size),
                Argument::Local(size) => (null(), size.max(16)),
            };
            // SAFETY: the driver copies `size` bytes before it returns.
            unsafe { kernel::set_kernel_arg(handle.raw, index as u32, size, address) }
                .map_err(failed("set an argument"))?;
        }
        // SAFETY: as the caller promises.
        unsafe { queue.launch(&handle, groups, group) }
    }
}

/// An inner error is permanent: the source does not compile, or its program is wrong.
/// An outer error, such as a lack of memory, may be gone at the next attempt.
type Attempt = Result<Result<Arc<Program>>>;
type Slot = Arc<OnceLock<Attempt>>;

pub struct Programs {
    driver: &'static Driver,
    folder: Option<PathBuf>,
    built: Mutex<HashMap<String, Slot>>,
    pub builds: AtomicU64,
}

impl Programs {
    pub fn new(driver: &'static Driver, cache: Option<PathBuf>) -> Programs {
        Programs {
            driver,
            folder: cache.map(|cache| cache.join("programs")),
            built: Mutex::default(),
            builds: AtomicU64::new(0),
        }
    }

    pub fn get(&self, source: &Source) -> Result<Arc<Program>> {
        let driver = self.driver;
        let options = if driver.has_exact_division {
            c"-cl-std=CL1.2 -w -cl-fp32-correctly-rounded-divide-sqrt"
        } else {
            c"-cl-std=CL1.2 -w"
        };
        let key = crate::base::digest::digest(&format!("{:?}\n{options:?}\n{}", driver.description, source.text));
        let slot = {
            let mut built = lock(&self.built);
            if built.len() >= MOST_IN_MEMORY {
                let is_wrong = |program: &Arc<Program>| program.verdict() == Verdict::Wrong;
                built.retain(|_, slot| matches!(slot.get(), Some(Ok(Ok(program))) if is_wrong(program)));
            }
            Arc::clone(built.entry(key.clone()).or_default())
        };
        let attempt = slot.get_or_init(|| while_loading(|| self.load_or_build(&key, source, options))).clone();
        let program = attempt.inspect_err(|_| lock(&self.built).retain(|_, kept| !Arc::ptr_eq(kept, &slot)))??;
        if program.verdict() == Verdict::Wrong { Err(wrong_results(driver)) } else { Ok(program) }
    }

    fn load_or_build(&self, key: &str, source: &Source, options: &CStr) -> Attempt {
        let (driver, start) = (self.driver, Instant::now());
        let path = self.folder.as_ref().map(|folder| folder.join(key));
        let program = |(unit, finish), verdict: Verdict| {
            let (build_time, path) = (start.elapsed(), path.clone());
            Arc::new(Program { unit, finish, build_time, has_run: false.into(), verdict: (verdict as u8).into(), path })
        };
        if let Some((verdict, binary)) = path.as_deref().and_then(program_file::read) {
            if verdict == Verdict::Wrong {
                return Ok(Err(wrong_results(driver)));
            }
            // SAFETY: the binary is what this driver gave, as its key and its checksum show.
            let raw =
                unsafe { program::create_program_with_binary(driver.context.raw, &[driver.device.id()], &[&binary]) };
            if let Ok(raw) = raw
                && let Ok(Ok(kernels)) = self.build(&Handle::new(raw, program::release_program), source, options)
            {
                return Ok(Ok(program(kernels, verdict)));
            }
        }
        self.builds.fetch_add(1, Ordering::Relaxed);
        let raw = program::create_program_with_source(driver.context.raw, &[&source.text])
            .map_err(failed("create a program"))?;
        let handle = Handle::new(raw, program::release_program);
        let built = self.build(&handle, source, options)?;
        if let Some(path) = path.as_deref().filter(|_| built.is_ok())
            && let Ok(binaries) = program::get_program_info(handle.raw, program::CL_PROGRAM_BINARIES)
            && let Some(binary) = Vec::<Vec<u8>>::from(binaries).first()
        {
            program_file::write(path, Verdict::Unchecked, binary);
        }
        Ok(built.map(|kernels| program(kernels, Verdict::Unchecked)))
    }

    /// Gives the unit's kernel and the one that finishes its reduction. The errors are those of an `Attempt`.
    fn build(&self, handle: &Handle, source: &Source, options: &CStr) -> Result<Result<(Kernel, Option<Kernel>)>> {
        let device = self.driver.device.id();
        if let Err(code) = program::build_program(handle.raw, &[device], options, None, null_mut()) {
            let log =
                program::get_program_build_info(handle.raw, device, program::CL_PROGRAM_BUILD_LOG).map(String::from);
            let error = error!(Device, "{}\n{}", failed("build a program")(code), log.unwrap_or_default().trim());
            return if code == CL_BUILD_PROGRAM_FAILURE { Ok(Err(error)) } else { Err(error) };
        }
        let finish = source.has_finish.then(|| Kernel::new(self.driver, handle, c"finish"));
        Ok(Ok((Kernel::new(self.driver, handle, c"unit")?, finish.transpose()?)))
    }
}

#[cfg(test)]
pub mod tests {
    use super::*;
    use crate::base::threads::with_stack;
    use crate::opencl::driver::Rows;

    /// Runs a kernel whose arguments are four counters and `step`, for this many work-items.
    pub fn counts_of(driver: &'static Driver, source: &Source, items: usize, step: u32) -> [u32; 4] {
        let program = with_stack(COMPILER_STACK_BYTES, || Programs::new(driver, None).get(source)).unwrap().unwrap();
        let queue = driver.queue().unwrap();
        let counters = driver.allocate(opencl3::memory::CL_MEM_READ_WRITE, 16).unwrap();
        let mut counts = [u32::MAX; 4];
        let _turn = driver.turn_to_launch();
        queue.fill(&counters, 0, 16).unwrap();
        let arguments = [Argument::Buffer(&counters), Argument::value(&step)];
        // SAFETY: these are the kernel's arguments, and the queue is finished before the array is read.
        unsafe {
            program.unit.launch(&queue, &arguments, items / 64, 64).unwrap();
            queue.read(&counters, Rows::flat(16), counts.as_mut_ptr().cast()).unwrap();
        }
        queue.finish().unwrap();
        counts
    }
}
