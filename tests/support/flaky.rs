//! Controls `tests/flaky-driver`, in a process that has it as its OpenCL library.

use hcv::prelude::*;
use std::ffi::{CStr, CString, c_char, c_void};

pub const OUT_OF_MEMORY: i32 = -4;
/// What NVIDIA's driver returns for every call once its device is gone.
pub const LOST: i32 = -5;
pub const BUILD_FAILURE: i32 = -11;
/// A launch is accepted, and only its event says that it failed.
pub const ABORTED: i32 = -14;

/// Its statistics promise far more work than it does, so that `Auto` wants a GPU for it.
#[map]
pub fn costly(v: f32, #[param] works: bool) -> f32 {
    let mut v = v;
    if works {
        for _ in 0..30_000 {
            v = v.sqrt() + 1.0;
        }
    }
    v + 1.0
}

fn symbol(name: &CStr) -> *mut c_void {
    let path = CString::new(std::env::var("OPENCL_DYLIB_PATH").unwrap()).unwrap();
    // SAFETY: both names end in a zero.
    let address = unsafe { libc::dlsym(libc::dlopen(path.as_ptr(), libc::RTLD_NOW), name.as_ptr()) };
    assert!(!address.is_null(), "{path:?} lacks {name:?}");
    address
}

/// Counts the driver's calls from 0 again, and makes these return `code`. Gives the last count.
pub fn fail(calls: std::ops::Range<u64>, code: i32) -> u64 {
    // SAFETY: this is its signature.
    let fail: extern "C" fn(u64, u64, i32) -> u64 = unsafe { std::mem::transmute(symbol(c"fail_calls")) };
    fail(calls.start, calls.end, code)
}

/// Ends the failures, and gives the number of calls since they began.
pub fn recover() -> u64 {
    fail(0..0, 0)
}

/// Has the driver replace a text in the sources of the next `programs` that have it.
pub fn miscompile(text: &str, replacement: &str, programs: usize) {
    let [text, replacement] = [text, replacement].map(|own| CString::new(own).unwrap());
    // SAFETY: this is its signature.
    let miscompile: extern "C" fn(*const c_char, *const c_char, usize) =
        unsafe { std::mem::transmute(symbol(c"miscompile")) };
    miscompile(text.as_ptr(), replacement.as_ptr(), programs);
}

/// Has the driver report this platform's name, and write each source that it is given to a file in `folder`.
pub fn pose_as(platform: &str, folder: &std::path::Path) {
    let [platform, folder] = [platform, folder.to_str().unwrap()].map(|own| CString::new(own).unwrap());
    // SAFETY: this is its signature.
    let pose_as: extern "C" fn(*const c_char, *const c_char) = unsafe { std::mem::transmute(symbol(c"pose_as")) };
    pose_as(platform.as_ptr(), folder.as_ptr());
}

pub fn was_called() -> bool {
    // SAFETY: this is its signature.
    let was_called: extern "C" fn() -> bool = unsafe { std::mem::transmute(symbol(c"was_called")) };
    was_called()
}
