//! What the suites share.

// The pages whose programs also need `hcv-vision` or `hcv-io` are listed in `tests/manual`.
#[cfg(doctest)]
#[doc = include_str!("../../docs/language.md")]
struct LanguagePage;

#[cfg(doctest)]
#[doc = include_str!("../../docs/fast-kernels.md")]
struct FastKernelsPage;

#[cfg(doctest)]
#[doc = include_str!("../../docs/laziness.md")]
struct LazinessPage;

#[cfg(doctest)]
#[doc = include_str!("../../docs/runtime.md")]
struct RuntimePage;

#[cfg(doctest)]
#[doc = include_str!("../../docs/resources.md")]
struct ResourcesPage;

#[cfg(doctest)]
#[doc = include_str!("../../docs/tradeoffs.md")]
struct TradeoffsPage;

#[cfg(doctest)]
#[doc = include_str!("../../hcv-macros/docs/map.md")]
#[doc = include_str!("../../hcv-macros/docs/stencil.md")]
#[doc = include_str!("../../hcv-macros/docs/mapreduce.md")]
#[doc = include_str!("../../hcv-macros/docs/scan.md")]
#[doc = include_str!("../../hcv-macros/docs/helper.md")]
#[doc = include_str!("../../hcv-macros/docs/data.md")]
struct MacroPages;

mod bits;
mod data;
#[cfg(target_os = "linux")]
pub mod flaky;
#[cfg(target_arch = "x86_64")]
pub mod float_mode;
pub mod plain;
mod supplied;

pub use bits::{Bits, Output};
pub use data::public_data;
use hcv::{Devices, Runtime, RuntimeBuilder};
use std::io::Write;
use std::process::Command;
pub use supplied::{Reads, supplied};

// Tests look for warnings on the standard error of their child processes, which have no `main` to put this in.
ctor::declarative::ctor! {
    #[ctor(unsafe)]
    fn show_warnings() {
        hcv_output::console::show_warnings();
    }
}

/// Says that a test on OpenCL is skipped, or fails if `HCV_REQUIRE_OPENCL` is set.
pub fn skip(test: &str, cause: &dyn std::fmt::Display) {
    assert!(
        std::env::var_os("HCV_REQUIRE_OPENCL").is_none(),
        "HCV_REQUIRE_OPENCL is set, but {test} cannot run: {cause}"
    );
    // Not `eprintln!`, which the harness hides for a test that passes.
    std::io::stderr().write_all(format!("SKIPPED on OpenCL: {test} ({cause})\n").as_bytes()).unwrap();
}

/// An OpenCL runtime. Without a device, `test` is skipped.
pub fn opencl(test: &str, builder: RuntimeBuilder) -> Option<Runtime> {
    builder.devices(Devices::OpenCl).build().inspect_err(|cause| skip(test, cause)).ok()
}

/// Runs every other test of this binary again, in a process whose global runtime is on OpenCL.
pub fn run_suite_on_opencl(suite: &str, this_test: &str) {
    // A loader may cut this variable short in place, which would hide all but one platform from the child.
    let platforms = std::env::var_os("OCL_ICD_FILENAMES").map(|list| ("OCL_ICD_FILENAMES", list));
    if std::env::var("HCV_DEVICE").as_deref() == Ok("opencl") || opencl(suite, Runtime::builder()).is_none() {
        return;
    }
    let mut command = Command::new(std::env::current_exe().unwrap());
    let output = command.args(["--skip", this_test]).env("HCV_DEVICE", "opencl").envs(platforms).output().unwrap();
    let [report, errors] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    assert!(output.status.success() && !report.contains(" 0 passed"), "{report}{errors}");
    // Another program may have done the work of a wrong one.
    assert!(!errors.contains("differ from the CPU"), "{errors}");
}
