//! Builds programs, and keeps them in memory and on disk.

use super::driver::{Driver, Handle, Queue, failed};
use super::source::Source;
use crate::error::{Result, error};
use crate::sync::lock;
use opencl3::error_codes::CL_BUILD_PROGRAM_FAILURE;
use opencl3::{kernel, program};
use sha2::{Digest, Sha256};
use std::collections::HashMap;
use std::ffi::{CStr, c_void};
use std::path::{Path, PathBuf};
use std::ptr::{null, null_mut};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

/// A cached file is this, the SHA-256 of the driver's binary, and the binary. Any other is built again.
const HEADER: &[u8] = b"hcv program 1\n";
const MOST_IN_MEMORY: usize = 512;

pub struct Kernel {
    /// Arguments belong to the kernel object, so they are set and launched under this lock.
    handle: Mutex<Handle>,
    pub largest_group: usize,
}

pub struct Program {
    pub unit: Kernel,
    pub finish: Option<Kernel>,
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
    pub unsafe fn launch(&self, queue: &Queue, arguments: &[Argument], groups: usize, group: usize) -> Result<()> {
        let handle = lock(&self.handle);
        for (index, argument) in arguments.iter().enumerate() {
            let (address, size): (*const c_void, _) = match *argument {
                Argument::Buffer(buffer) => ((&raw const buffer.raw).cast(), size_of::<usize>()),
                Argument::Bytes(address, size) => (address.cast(), size),
                Argument::Local(size) => (null(), size.max(8)),
            };
            // SAFETY: the driver copies `size` bytes before it returns.
            unsafe { kernel::set_kernel_arg(handle.raw, index as u32, size, address) }
                .map_err(failed("set an argument"))?;
        }
        // SAFETY: as the caller promises.
        unsafe { queue.launch(&handle, groups, group) }
    }
}

/// The inner error is the compiler's verdict on the source, which stands. The outer may pass, as a lack of memory does.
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
        let (needs, driver) = (source.needs, self.driver);
        let features = [
            (needs.singles && !driver.has_denormals, "`f32` denormals, infinities or rounding to nearest"),
            (needs.exact_division && !driver.has_exact_division, "correctly rounded `f32` division"),
            (needs.doubles && !driver.has_doubles, "`f64`"),
            (needs.wide_atomics && !driver.has_wide_atomics, "64-bit atomics"),
        ];
        if let Some((_, feature)) = features.iter().find(|(is_missing, _)| *is_missing) {
            return Err(error!(
                Device,
                "{} lacks {feature}, which this kernel needs; run it on the CPU",
                driver.name()
            ));
        }
        let options = if driver.has_exact_division {
            c"-cl-std=CL1.2 -w -cl-fp32-correctly-rounded-divide-sqrt"
        } else {
            c"-cl-std=CL1.2 -w"
        };
        let key = crate::learn::digest(&format!("{:?}\n{options:?}\n{}", driver.description, source.text));
        let slot = {
            let mut built = lock(&self.built);
            if built.len() >= MOST_IN_MEMORY {
                built.clear();
            }
            Arc::clone(built.entry(key.clone()).or_default())
        };
        let attempt = slot.get_or_init(|| self.load_or_build(&key, &source.text, options)).clone();
        attempt.inspect_err(|_| lock(&self.built).retain(|_, kept| !Arc::ptr_eq(kept, &slot)))?
    }

    fn load_or_build(&self, key: &str, text: &str, options: &CStr) -> Attempt {
        let (driver, path) = (self.driver, self.folder.as_ref().map(|folder| folder.join(key)));
        let cached = path.as_deref().and_then(read_binary).and_then(|binary| {
            // SAFETY: the binary is what this driver gave, as its key and its checksum show.
            let raw =
                unsafe { program::create_program_with_binary(driver.context.raw, &[driver.device.id()], &[&binary]) };
            self.build(&Handle::new(raw.ok()?, program::release_program), text, options).flatten().ok()
        });
        if let Some(program) = cached {
            return Ok(Ok(program));
        }
        self.builds.fetch_add(1, Ordering::Relaxed);
        let raw =
            program::create_program_with_source(driver.context.raw, &[text]).map_err(failed("create a program"))?;
        let handle = Handle::new(raw, program::release_program);
        let built = self.build(&handle, text, options)?;
        if let Some(path) = path.filter(|_| built.is_ok())
            && let Ok(binaries) = program::get_program_info(handle.raw, program::CL_PROGRAM_BINARIES)
            && let Some(binary) = Vec::<Vec<u8>>::from(binaries).first()
        {
            // The cache only saves time, so a folder that cannot be written is no error.
            let _ = crate::cache_folder::replace(&path, &[HEADER, &Sha256::digest(binary)[..], binary].concat());
        }
        Ok(built)
    }

    fn build(&self, handle: &Handle, text: &str, options: &CStr) -> Attempt {
        let device = self.driver.device.id();
        if let Err(code) = program::build_program(handle.raw, &[device], options, None, null_mut()) {
            let log =
                program::get_program_build_info(handle.raw, device, program::CL_PROGRAM_BUILD_LOG).map(String::from);
            let error = error!(Device, "{}\n{}", failed("build a program")(code), log.unwrap_or_default().trim());
            return if code == CL_BUILD_PROGRAM_FAILURE { Ok(Err(error)) } else { Err(error) };
        }
        let finish = text.contains("__kernel void finish(").then(|| Kernel::new(self.driver, handle, c"finish"));
        Ok(Ok(Arc::new(Program { unit: Kernel::new(self.driver, handle, c"unit")?, finish: finish.transpose()? })))
    }
}

/// Drivers may crash on a damaged binary, so none reaches them.
fn read_binary(path: &Path) -> Option<Vec<u8>> {
    let file = std::fs::read(path).ok()?;
    let (checksum, binary) = file.strip_prefix(HEADER)?.split_at_checked(Sha256::output_size())?;
    (Sha256::digest(binary)[..] == *checksum).then(|| binary.to_vec())
}
