//! Finds the OpenCL devices, and opens each at most once in a process.

use super::driver::Driver;
use super::programs::COMPILER_STACK_BYTES;
use super::ranking::{Listing, chosen, rank};
use crate::base::error::{Error, Result, error};
use crate::base::exit::while_loading;
use crate::base::threads::with_stack;
use crate::data::storage::MOST_DEVICES;
use opencl3::device::{CL_DEVICE_TYPE_ALL, Device};
use opencl3::error_codes::{ClError, DLOPEN_RUNTIME_LOAD_FAILED};
use std::sync::OnceLock;

pub struct Found {
    pub listing: Listing,
    device: Device,
    /// Its place in the list, which is also its slot in a `Storage`.
    pub number: usize,
    driver: OnceLock<Result<Driver>>,
}

fn none(cause: impl std::fmt::Display) -> Error {
    error!(Device, "no OpenCL device was found: {cause}")
}

/// The loading code would pass over a path that is wrong, and use the system's library.
pub fn check_library() -> Result<()> {
    let Some(paths) = std::env::var_os("OPENCL_DYLIB_PATH").filter(|paths| !paths.is_empty()) else { return Ok(()) };
    let paths = paths.to_string_lossy();
    let open = |path: &str| {
        let library = dlopen2::raw::Library::open(path)?;
        // SAFETY: the address is only looked up.
        unsafe { library.symbol::<*const ()>("clGetPlatformIDs") }?;
        // A driver that is unloaded may leave its handlers behind.
        std::mem::forget(library);
        Ok::<(), dlopen2::Error>(())
    };
    while_loading(|| {
        let opened = paths.split(';').map(open).reduce(std::result::Result::or).expect("a split gives a part");
        opened.map_err(|cause| error!(Setting, "OPENCL_DYLIB_PATH is `{paths}`, which is no OpenCL library: {cause}"))
    })
}

/// The preferred first. It goes platform by platform, so that a broken one does not hide a good one.
fn found() -> Result<&'static [Found]> {
    static FOUND: OnceLock<Result<Vec<Found>>> = OnceLock::new();
    let find = || {
        check_library()?;
        let platforms = opencl3::platform::get_platforms().map_err(|cause| match cause.0 {
            DLOPEN_RUNTIME_LOAD_FAILED => none("the OpenCL library cannot be loaded; a GPU's driver installs it"),
            _ => none(cause),
        })?;
        let ids = platforms.iter().flat_map(|platform| platform.get_devices(CL_DEVICE_TYPE_ALL).unwrap_or_default());
        let listed = ids.map(Device::new).flat_map(|device| Listing::of(&device).map(|listing| (listing, device)));
        let found = |(number, (listing, device))| Found { listing, device, number, driver: OnceLock::new() };
        Ok(rank(listed.collect()).into_iter().take(MOST_DEVICES).enumerate().map(found).collect())
    };
    FOUND.get_or_init(find).as_deref().map_err(Error::clone)
}

impl Found {
    fn open(&'static self) -> Result<&'static Driver> {
        let open = || match flaw(&self.device).map_err(none)? {
            Some(flaw) => Err(none(format_args!("{} {flaw}", self.listing.name))),
            None => Driver::open(self.device, self.number).map_err(none),
        };
        self.driver.get_or_init(open).as_ref().map_err(Error::clone)
    }

    /// Another OpenCL device would only share the CPU's cores.
    pub fn is_used_by_auto(&self) -> bool {
        self.listing.is_gpu && !self.listing.is_duplicate
    }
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
    starting(|all| all.iter().find_map(|found| found.open().map_err(|error| cause = error).ok()).ok_or(cause))
}

/// The device with this number, or the first that has this text in its name.
pub fn named_device(wanted: &str) -> Result<&'static Driver> {
    starting(|all| {
        let names = Vec::from_iter(all.iter().map(|found| found.listing.name.as_str()));
        all[chosen(&names, wanted)?].open()
    })
}

/// Each device, with its driver or with what rules it out.
pub fn every_device() -> Result<Vec<(&'static Found, Result<&'static Driver>)>> {
    match starting(|all| Ok(all.iter().map(|found| (found, found.open())).collect())) {
        Err(Error::Device { .. }) => Ok(Vec::new()),
        listed => listed,
    }
}

#[cfg(test)]
pub fn all_devices() -> Vec<&'static Driver> {
    every_device().unwrap().into_iter().flat_map(|(_, driver)| driver).collect()
}

pub fn gpus() -> Vec<&'static Driver> {
    starting(|all| Ok(all.iter().filter(|found| found.is_used_by_auto()).flat_map(Found::open).collect()))
        .unwrap_or_default()
}

/// False where the kernel has no GPU driver and the user names no library, which spares the loading of OpenCL.
pub fn may_have_a_gpu() -> bool {
    let nodes = ["nvidiactl", "dri", "kfd", "dxg", "mali0", "kgsl-3d0", "galcore", "nvgpu", "nvhost-gpu"];
    !cfg!(target_os = "linux")
        || std::env::var_os("OPENCL_DYLIB_PATH").is_some()
        || nodes.iter().any(|node| std::path::Path::new("/dev").join(node).exists())
}
