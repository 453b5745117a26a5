//! A real OpenCL driver that fails, at each of its calls in turn, and a process that ends while it works.

use super::child;
use super::devices::{cpu, opencl};
use super::kernels::{energy, skew, tally};
use super::plain::floats;
use hcv::__private::testing::{activity, wait_for_background};
use hcv::prelude::*;
use hcv::{Devices, Error, Runtime, RuntimeBuilder};
use hcv_tests::Bits;
use hcv_tests::flaky::{self, ABORTED, BUILD_FAILURE, LOST, OUT_OF_MEMORY, costly};
use std::process::Command;

pub fn flaky_driver() -> String {
    std::env::current_exe().unwrap().with_file_name("libflaky_driver.so").to_str().unwrap().to_owned()
}

/// With many threads the CPU would rightly keep all the work.
pub fn on(devices: Devices) -> Runtime {
    RuntimeBuilder::from_environment().unwrap().devices(devices).threads(2).learning(false).build().unwrap()
}

/// Evaluates rightly, again and again: how soon `Auto` starts a GPU depends on what it predicts for this CPU.
fn repeat_until(runtime: &Runtime, is_done: impl Fn() -> bool) {
    let input = Image::from_fn([1024, 512], |_, _, _| 1.0);
    let has_ended = (0..200).any(|_| {
        let result = costly::apply(&input, false);
        runtime.eval(&result).unwrap();
        wait_for_background(runtime);
        assert!(result.pixels().unwrap().iter().all(|&v| v == 2.0));
        is_done()
    });
    assert!(has_ended, "the GPU was never tried");
}

/// The parent's part of a test. False in the child.
fn has_run_in_a_child() -> bool {
    let is_parent = child::role().is_none();
    if is_parent && opencl().is_some() {
        let cache = tempfile::tempdir().unwrap();
        child::run(
            "flaky",
            &[("OPENCL_DYLIB_PATH", &flaky_driver()), ("HCV_CACHE_DIR", cache.path().to_str().unwrap())],
        );
    }
    is_parent
}

/// An image that is large enough for pinned memory, a value and bins.
fn results(runtime: &Runtime, input: &[f32]) -> Result<Vec<u64>, Error> {
    let image = skew::apply(&Image::from_vec([300, 220], input.to_vec())?);
    let (value, bins) = (energy::apply(&image), tally::apply([40, 1], &image));
    runtime.eval((&image, &value, &bins))?;
    image.pixels().and(bins.pixels()).and(value.get())?;
    Ok([image.bits(), value.bits(), bins.bits()].concat())
}

#[test]
fn a_failure_at_any_call_gives_the_right_result_or_an_error_and_passes() {
    if has_run_in_a_child() {
        return;
    }
    let input = floats([300, 220], Border::Clamp).into_vec().unwrap();
    let expected = results(&cpu(), &input).unwrap();
    // The second runtime is the first to find its programs in the cache.
    let [_, calls] = [(); 2].map(|()| {
        flaky::recover();
        assert!(results(&on(Devices::OpenCl), &input).unwrap() == expected);
        flaky::recover()
    });
    let mut errors = 0;
    let mut recoveries = 0;
    // One allocation that fails, memory that stays short, or a device that is gone for good.
    let failures =
        |first| [(first, first + 1, OUT_OF_MEMORY), (first, u64::MAX, OUT_OF_MEMORY), (first, u64::MAX, LOST)];
    for (first, end, code) in (0..calls).flat_map(failures) {
        let runtime = on(Devices::OpenCl);
        flaky::fail(first..end, code);
        match results(&runtime, &input) {
            Ok(found) => {
                assert!(found == expected, "wrong pixels after call {first} failed");
                recoveries += u64::from(end == first + 1);
            }
            Err(error @ (Error::Device { .. } | Error::Limit { .. })) if error.to_string().contains("CL_") => {
                errors += 1
            }
            Err(error) => panic!("after call {first} failed: {error:?}"),
        }
        flaky::recover();
        assert!(results(&runtime, &input).unwrap() == expected, "wrong pixels once call {first} was over");
    }
    assert!(errors > calls && calls > 50, "{errors} errors from {calls} calls");
    assert!(recoveries > calls * 3 / 4, "a run is tried again once the pools are empty, but only {recoveries} were");
}

#[test]
fn a_launch_that_fails_after_it_was_accepted_is_an_error() {
    if has_run_in_a_child() {
        return;
    }
    let (runtime, input) = (on(Devices::OpenCl), floats([300, 220], Border::Clamp).into_vec().unwrap());
    flaky::fail(0..u64::MAX, ABORTED);
    let outcome = results(&runtime, &input).map(drop);
    assert!(matches!(outcome, Err(Error::Device { .. })), "{outcome:?}");
    flaky::recover();
    assert!(results(&runtime, &input).unwrap() == results(&cpu(), &input).unwrap());
}

#[test]
fn a_build_that_fails_names_its_kernel_and_auto_does_without() {
    if has_run_in_a_child() {
        return;
    }
    let (runtime, input) = (on(Devices::OpenCl), Image::from_fn([1024, 512], |_, _, _| 1.0));
    flaky::fail(0..u64::MAX, BUILD_FAILURE);
    let [first, again] = [(); 2].map(|()| {
        let error = runtime.eval(&costly::apply(&input, false)).unwrap_err().to_string();
        assert!(error.contains("`costly`") && error.contains("build a program: CL_BUILD_PROGRAM_FAILURE"), "{error}");
        activity(&runtime).builds
    });
    assert!(first > 0 && again == first, "a source that does not compile was built again");

    flaky::fail(0..u64::MAX, BUILD_FAILURE);
    let runtime = on(Devices::Auto);
    repeat_until(&runtime, || activity(&runtime).builds > 0);
    repeat_until(&runtime, || true);
    assert_eq!(activity(&runtime).launches, 0);
}

#[test]
fn a_device_that_is_lost_in_mid_stream_costs_auto_no_frame() {
    if has_run_in_a_child() {
        return;
    }
    let frame = |level: u8| costly::apply(&Image::from_vec([1024, 512], vec![level.into(); 1 << 19]).unwrap(), false);
    for devices in [Devices::Auto, Devices::OpenCl] {
        flaky::recover();
        let (runtime, mut failed) = (on(devices), 0);
        repeat_until(&runtime, || activity(&runtime).launches > 0);
        flaky::recover();
        for (level, result) in (0..).zip(runtime.stream(0..40, frame)) {
            if level == 1 {
                assert!(flaky::fail(7..u64::MAX, LOST) > 10, "the device took no frame");
            }
            match result.and_then(Image::into_vec) {
                Ok(pixels) => assert!(pixels == vec![f32::from(level + 1u8); 1 << 19], "frame {level}"),
                Err(Error::Device { .. }) if devices == Devices::OpenCl => failed += 1,
                Err(error) => panic!("frame {level} under {devices:?}: {error}"),
            }
        }
        assert!(flaky::recover() > 7 && (failed > 0) == (devices == Devices::OpenCl));
    }
}

/// The driver aborts a process that ends while it is at work.
#[test]
fn any_thread_may_end_the_process_during_a_warm_up_or_a_stream() {
    let (Some(_), cache) = (opencl(), tempfile::tempdir().unwrap()) else { return };
    for run in 0..if cfg!(debug_assertions) { 6 } else { 204 } {
        let mut command = Command::new(env!("CARGO_BIN_EXE_early-exit"));
        let output = command
            .arg(run.to_string())
            .env("HCV_CACHE_DIR", cache.path())
            .env("OPENCL_DYLIB_PATH", flaky_driver())
            .output()
            .unwrap();
        assert!(output.status.success(), "run {run}: {output:?}");
    }
}
