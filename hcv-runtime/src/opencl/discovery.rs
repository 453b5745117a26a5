//! Finds the OpenCL devices, and opens each at most once in a process.

use super::driver::Driver;
use super::programs::COMPILER_STACK_BYTES;
use crate::base::error::{Error, Result, error};
use crate::base::exit::while_loading;
use crate::base::threads::with_stack;
use crate::data::storage::MOST_DEVICES;
use opencl3::device::{CL_DEVICE_TYPE_ALL, CL_DEVICE_TYPE_GPU, Device};
use opencl3::error_codes::{ClError, DLOPEN_RUNTIME_LOAD_FAILED};
use std::sync::OnceLock;

struct Found {
    device: Device,
    is_gpu: bool,
    driver: OnceLock<Result<Driver>>,
}

fn none(cause: impl std::fmt::Display) -> Error {
    error!(Device, "no OpenCL device was found: {cause}")
}

/// GPUs first. It goes platform by platform, so that a broken one does not hide a good one.
fn found() -> Result<&'static [Found]> {
    static FOUND: OnceLock<Result<Vec<Found>>> = OnceLock::new();
    let find = || {
        let platforms = opencl3::platform::get_platforms().map_err(|cause| match cause.0 {
            DLOPEN_RUNTIME_LOAD_FAILED => none("the OpenCL library cannot be loaded; a GPU's driver installs it"),
            _ => none(cause),
        })?;
        let ids = platforms.iter().flat_map(|platform| platform.get_devices(CL_DEVICE_TYPE_ALL).unwrap_or_default());
        let is_gpu = |device: &Device| device.dev_type().is_ok_and(|kind| kind & CL_DEVICE_TYPE_GPU != 0);
        let describe = |device| Found { is_gpu: is_gpu(&device), device, driver: OnceLock::new() };
        let mut all = Vec::from_iter(ids.map(Device::new).map(describe));
        all.sort_by_key(|found| !found.is_gpu);
        all.truncate(MOST_DEVICES);
        Ok(all)
    };
    FOUND.get_or_init(find).as_deref().map_err(Error::clone)
}

fn open((slot, found): (usize, &'static Found)) -> Result<&'static Driver> {
    let open = || match flaw(&found.device).map_err(none)? {
        Some(flaw) => Err(none(format_args!("{} {flaw}", found.device.name().unwrap_or_default()))),
        None => Driver::open(found.device, slot).map_err(none),
    };
    found.driver.get_or_init(open).as_ref().map_err(Error::clone)
}

/// What rules a device out. An older driver has no entry for the calls of 1.2, so that they would crash.
fn flaw(device: &Device) -> std::result::Result<Option<&'static str>, ClError> {
    let version = device.version()?;
    let flaws = [
        (version.starts_with("OpenCL 1.0") || version.starts_with("OpenCL 1.1"), "is older than OpenCL 1.2"),
        (!device.available()?, "is not available"),
        (!device.compiler_available()?, "has no compiler"),
        (device.endian_little()? != cfg!(target_endian = "little"), "has another byte order than the host"),
    ];
    Ok(flaws.into_iter().find_map(|(has_it, flaw)| has_it.then_some(flaw)))
}

/// Gives `choose` the devices, for it to open some.
fn starting<T: Send>(choose: impl FnOnce(&'static [Found]) -> Result<T> + Send) -> Result<T> {
    with_stack(COMPILER_STACK_BYTES, || while_loading(|| choose(found()?)))?
}

/// A GPU if one opens, or else any device.
pub fn first_device() -> Result<&'static Driver> {
    let mut cause = none("no platform has a device");
    starting(|all| {
        all.iter().enumerate().find_map(|found| open(found).map_err(|error| cause = error).ok()).ok_or(cause)
    })
}

pub fn all_devices() -> Vec<&'static Driver> {
    starting(|all| Ok(all.iter().enumerate().flat_map(open).collect())).unwrap_or_default()
}

/// Another OpenCL device would only share the CPU's cores.
pub fn gpus() -> Vec<&'static Driver> {
    starting(|all| Ok(all.iter().enumerate().filter(|(_, found)| found.is_gpu).flat_map(open).collect()))
        .unwrap_or_default()
}

/// False where the kernel has no GPU driver and the user names no library, which spares the loading of OpenCL.
pub fn may_have_a_gpu() -> bool {
    let nodes = ["nvidiactl", "dri", "kfd", "dxg", "mali0", "kgsl-3d0", "galcore", "nvgpu", "nvhost-gpu"];
    !cfg!(target_os = "linux")
        || std::env::var_os("OPENCL_DYLIB_PATH").is_some()
        || nodes.iter().any(|node| std::path::Path::new("/dev").join(node).exists())
}
