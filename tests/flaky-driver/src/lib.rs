//! An OpenCL library for `OPENCL_DYLIB_PATH`. It passes each call on to the real one, but reports a large GPU, fails the
//! calls that a test chooses, miscompiles programs, poses as another platform, and aborts the process if a call overlaps
//! its exit.
//!
//! The GPU is one that the priors know, with memory of its own and no display. Each of the words `unknown`, `shared`,
//! `display`, `no-denormals` and `no-doubles` in `FLAKY_DEVICE` changes that.

#![cfg(target_os = "linux")]

use std::ffi::{CStr, CString, c_char, c_void};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{LazyLock, Mutex, OnceLock};

const CL_BUILD_PROGRAM_FAILURE: i32 = -11;
const CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST: i32 = -14;
const CL_PLATFORM_NAME: usize = 0x0902;
const CL_QUEUE_CONTEXT: usize = 0x1090;
const CL_DEVICE_TYPE: u32 = 0x1000;
const CL_DEVICE_MAX_COMPUTE_UNITS: u32 = 0x1002;
const CL_DEVICE_SINGLE_FP_CONFIG: u32 = 0x101b;
const CL_DEVICE_NAME: u32 = 0x102b;
const CL_DEVICE_EXTENSIONS: u32 = 0x1030;
const CL_DEVICE_HOST_UNIFIED_MEMORY: u32 = 0x1035;
const CL_DEVICE_KERNEL_EXEC_TIMEOUT_NV: u32 = 0x4005;
const CL_FP_DENORM: u64 = 1;
const CL_DEVICE_TYPE_GPU: u64 = 4;
const COMPUTE_UNITS: u32 = 128;

struct Plan {
    calls: u64,
    failing: std::ops::Range<u64>,
    code: i32,
}

static PLAN: Mutex<Plan> = Mutex::new(Plan { calls: 0, failing: 0..0, code: 0 });
/// A text, what it is replaced by, and in how many more programs.
static MISCOMPILATION: Mutex<(String, String, usize)> = Mutex::new((String::new(), String::new(), 0));
/// A platform's name, and the folder for the sources that it is given.
static POSE: OnceLock<(CString, PathBuf)> = OnceLock::new();
static SOURCES_KEPT: AtomicUsize = AtomicUsize::new(0);
static RUNNING: AtomicUsize = AtomicUsize::new(0);
static WAS_CALLED: AtomicBool = AtomicBool::new(false);
static IS_EXITING: AtomicBool = AtomicBool::new(false);

/// Counts the calls that can fail from 0 again, and makes `first..end` of them return `code`. Gives the last count.
#[unsafe(no_mangle)]
extern "C" fn fail_calls(first: u64, end: u64, code: i32) -> u64 {
    std::mem::replace(&mut *PLAN.lock().unwrap(), Plan { calls: 0, failing: first..end, code }).calls
}

/// Replaces a text in the sources of the next `programs` that have it.
#[unsafe(no_mangle)]
unsafe extern "C" fn miscompile(text: *const c_char, replacement: *const c_char, programs: usize) {
    // SAFETY: the caller gives two strings that end in a zero.
    let [text, replacement] = [text, replacement].map(|own| unsafe { CStr::from_ptr(own) }.to_string_lossy().into());
    *MISCOMPILATION.lock().unwrap() = (text, replacement, programs);
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pose_as(platform: *const c_char, folder: *const c_char) {
    // SAFETY: the caller gives two strings that end in a zero.
    let [platform, folder] = [platform, folder].map(|own| unsafe { CStr::from_ptr(own) });
    POSE.set((platform.into(), folder.to_str().unwrap().into())).expect("a process has one pose");
}

#[unsafe(no_mangle)]
extern "C" fn was_called() -> bool {
    WAS_CALLED.load(SeqCst)
}

fn failure(call: &str) -> Option<i32> {
    let mut plan = PLAN.lock().unwrap();
    plan.calls += 1;
    let can_return_it = match plan.code {
        CL_BUILD_PROGRAM_FAILURE => call == "clBuildProgram",
        CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST => call == "clEnqueueNDRangeKernel",
        _ => true,
    };
    (plan.failing.contains(&(plan.calls - 1)) && can_return_it).then_some(plan.code)
}

/// A real driver takes its state apart here.
extern "C" fn at_exit() {
    IS_EXITING.store(true, SeqCst);
    assert_eq!(RUNNING.load(SeqCst), 0, "a driver call is running at exit");
}

fn symbol(name: &CStr) -> *mut c_void {
    WAS_CALLED.store(true, SeqCst);
    // SAFETY: the name ends in a zero, and the handler lives as long as the process.
    static LIBRARY: LazyLock<usize> = LazyLock::new(|| unsafe {
        libc::atexit(at_exit);
        libc::dlopen(c"libOpenCL.so.1".as_ptr(), libc::RTLD_NOW) as usize
    });
    // SAFETY: the library is never closed.
    unsafe { libc::dlsym(*LIBRARY as *mut c_void, name.as_ptr()) }
}

/// Every argument of these functions is an integer or a pointer, and so travels as one word.
macro_rules! real {
    ($name:ident($($argument:ident)*) -> $result:ty) => {{
        RUNNING.fetch_add(1, SeqCst);
        assert!(!IS_EXITING.load(SeqCst), "the driver is called after exit");
        let name = CStr::from_bytes_with_nul(concat!(stringify!($name), "\0").as_bytes()).unwrap();
        type Function = extern "C" fn($($argument: usize),*) -> $result;
        // SAFETY: this is the function's signature, in words.
        let result = unsafe { std::mem::transmute::<*mut c_void, Function>(symbol(name)) }($($argument),*);
        RUNNING.fetch_sub(1, SeqCst);
        result
    }};
}

macro_rules! export {
    ($($kind:ident $name:ident($($argument:ident)*);)+) => {$( export!(@$kind $name $($argument)*); )+};
    (@sound $name:ident $($argument:ident)*) => {
        #[unsafe(no_mangle)]
        extern "C" fn $name($($argument: usize),*) -> i32 {
            real!($name($($argument)*) -> i32)
        }
    };
    (@command $name:ident $($argument:ident)*) => {
        #[unsafe(no_mangle)]
        extern "C" fn $name($($argument: usize),*) -> i32 {
            failure(stringify!($name)).unwrap_or_else(|| real!($name($($argument)*) -> i32))
        }
    };
    // It waits first, since a device that has failed touches no memory afterwards.
    (@wait $name:ident $($argument:ident)*) => {
        #[unsafe(no_mangle)]
        extern "C" fn $name($($argument: usize),*) -> i32 {
            let status = real!($name($($argument)*) -> i32);
            failure(stringify!($name)).unwrap_or(status)
        }
    };
    (@maker $name:ident $($argument:ident)*) => {
        #[unsafe(no_mangle)]
        extern "C" fn $name($($argument: usize,)* status: usize) -> usize {
            let Some(code) = failure(stringify!($name)) else { return real!($name($($argument)* status) -> usize) };
            // SAFETY: the caller gives a place for the status.
            unsafe { *(status as *mut i32) = code };
            0
        }
    };
}

export! {
    sound clGetPlatformIDs(a b c);
    sound clGetDeviceIDs(a b c d e);
    command clGetEventProfilingInfo(a b c d e);
    sound clGetProgramBuildInfo(a b c d e f);
    sound clReleaseCommandQueue(a);
    sound clReleaseContext(a);
    sound clReleaseEvent(a);
    sound clReleaseKernel(a);
    sound clReleaseMemObject(a);
    sound clReleaseProgram(a);
    maker clCreateBuffer(a b c d);
    maker clCreateCommandQueue(a b c);
    maker clCreateContext(a b c d e);
    maker clCreateKernel(a b);
    maker clCreateProgramWithBinary(a b c d e f);
    maker clEnqueueMapBuffer(a b c d e f g h i);
    command clBuildProgram(a b c d e f);
    command clEnqueueFillBuffer(a b c d e f g h i);
    command clEnqueueReadBuffer(a b c d e f g h i);
    command clEnqueueReadBufferRect(a b c d e f g h i j k l m n);
    command clEnqueueUnmapMemObject(a b c d e f);
    command clEnqueueWriteBuffer(a b c d e f g h i);
    command clEnqueueWriteBufferRect(a b c d e f g h i j k l m n);
    command clGetKernelWorkGroupInfo(a b c d e f);
    command clGetProgramInfo(a b c d e);
    command clSetKernelArg(a b c d);
    wait clFinish(a);
    wait clFlush(a);
    wait clWaitForEvents(a b);
}

#[unsafe(no_mangle)]
extern "C" fn clGetPlatformInfo(platform: usize, name: usize, size: usize, value: usize, length: usize) -> i32 {
    let Some((posed, _)) = POSE.get().filter(|_| name == CL_PLATFORM_NAME) else {
        return real!(clGetPlatformInfo(platform name size value length) -> i32);
    };
    answer(posed.as_bytes_with_nul(), size, value, length)
}

fn is(word: &str) -> bool {
    std::env::var("FLAKY_DEVICE").is_ok_and(|words| words.split(' ').any(|own| own == word))
}

fn answer(bytes: &[u8], size: usize, value: usize, length: usize) -> i32 {
    // SAFETY: each address is null, or has room for a length or for `size` bytes.
    unsafe {
        if length != 0 {
            *(length as *mut usize) = bytes.len();
        }
        if value != 0 {
            (value as *mut u8).copy_from(bytes.as_ptr(), bytes.len().min(size));
        }
    }
    0
}

#[unsafe(no_mangle)]
extern "C" fn clGetDeviceInfo(device: usize, name: usize, size: usize, value: usize, length: usize) -> i32 {
    let give = |bytes: &[u8]| answer(bytes, size, value, length);
    match name as u32 {
        CL_DEVICE_NAME if !is("unknown") => {
            let mut own = [0u8; 256];
            let (size, value, length) = (own.len() - 1, own.as_mut_ptr() as usize, 0);
            real!(clGetDeviceInfo(device name size value length) -> i32);
            return give(&[CStr::from_bytes_until_nul(&own).unwrap().to_bytes(), b" as Mock H200\0"].concat());
        }
        CL_DEVICE_HOST_UNIFIED_MEMORY => return give(&u32::from(is("shared")).to_ne_bytes()),
        CL_DEVICE_KERNEL_EXEC_TIMEOUT_NV => return give(&u32::from(is("display")).to_ne_bytes()),
        CL_DEVICE_EXTENSIONS => {
            let doubles = if is("no-doubles") { "" } else { "cl_khr_fp64" };
            let atomics = "cl_khr_int64_base_atomics cl_khr_int64_extended_atomics";
            return give(format!("cl_nv_device_attribute_query {atomics} {doubles}\0").as_bytes());
        }
        _ => {}
    }
    let status = real!(clGetDeviceInfo(device name size value length) -> i32);
    // SAFETY: the real call has just written a value of this type there.
    unsafe {
        match name as u32 {
            _ if status != 0 || value == 0 => {}
            CL_DEVICE_TYPE => *(value as *mut u64) = CL_DEVICE_TYPE_GPU,
            CL_DEVICE_SINGLE_FP_CONFIG if is("no-denormals") => *(value as *mut u64) &= !CL_FP_DENORM,
            CL_DEVICE_MAX_COMPUTE_UNITS => *(value as *mut u32) = COMPUTE_UNITS,
            _ => {}
        }
    }
    status
}

/// `hcv` gives each program as one string.
#[unsafe(no_mangle)]
extern "C" fn clCreateProgramWithSource(
    context: usize,
    count: usize,
    texts: usize,
    lengths: usize,
    status: usize,
) -> usize {
    if let Some(code) = failure("clCreateProgramWithSource") {
        // SAFETY: the caller gives a place for the status.
        unsafe { *(status as *mut i32) = code };
        return 0;
    }
    // SAFETY: the caller gives a string and its length.
    let bytes = unsafe { std::slice::from_raw_parts(*(texts as *const *const u8), *(lengths as *const usize)) };
    let mut source = String::from_utf8_lossy(bytes).into_owned();
    if let Some((_, folder)) = POSE.get() {
        std::fs::write(folder.join(format!("{}.cl", SOURCES_KEPT.fetch_add(1, SeqCst))), &source).unwrap();
    }
    if let (text, replacement, programs @ 1..) = &mut *MISCOMPILATION.lock().unwrap()
        && source.contains(&*text)
    {
        source = source.replace(&*text, replacement);
        *programs -= 1;
    }
    let source = CString::new(source).unwrap();
    let first = source.as_ptr();
    let (texts, no_lengths) = ((&raw const first).expose_provenance(), 0);
    real!(clCreateProgramWithSource(context count texts no_lengths status) -> usize)
}

/// Launches take turns here, as `hcv` has them do on PoCL when it is not taken for a GPU.
#[unsafe(no_mangle)]
extern "C" fn clEnqueueNDRangeKernel(
    queue: usize,
    kernel: usize,
    axes: usize,
    origin: usize,
    items: usize,
    group: usize,
    waits: usize,
    list: usize,
    event: usize,
) -> i32 {
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock().unwrap();
    match failure("clEnqueueNDRangeKernel") {
        Some(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST) => accept_and_abort(queue, event),
        Some(code) => code,
        None => {
            let status = real!(clEnqueueNDRangeKernel(queue kernel axes origin items group waits list event) -> i32);
            status.min(real!(clFinish(queue) -> i32))
        }
    }
}

/// Succeeds, but runs nothing and gives an event that has failed.
fn accept_and_abort(queue: usize, event: usize) -> i32 {
    let mut context = 0usize;
    let (name, size, place, null) = (CL_QUEUE_CONTEXT, size_of::<usize>(), (&raw mut context).expose_provenance(), 0);
    real!(clGetCommandQueueInfo(queue name size place null) -> i32);
    let (aborted, status) = (real!(clCreateUserEvent(context null) -> usize), usize::MAX);
    // SAFETY: the caller gives a place for the event.
    unsafe { *(event as *mut usize) = aborted };
    real!(clSetUserEventStatus(aborted status) -> i32)
}
