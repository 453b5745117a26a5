//! The `HCV_` variables, and a machine without OpenCL.

use super::child;
use super::devices::opencl;
use super::kernels::{energy, skew, wide};
use super::pipelines::chain;
use super::plain::floats;
use hcv::prelude::*;
use hcv::{Devices, Error, Runtime};
use std::path::Path;

#[test]
fn a_bad_setting_is_an_error_that_says_what_is_wrong() {
    if let Some(expected) = child::role() {
        let input = floats([4, 4], Border::Clamp);
        let streamed = hcv::stream([&input], skew::apply).next().unwrap().map(drop);
        for outcome in [skew::apply(&input).to_vec().map(drop), streamed] {
            let error = outcome.unwrap_err();
            assert!(matches!(error, Error::Setting { .. }) && error.to_string().contains(&expected), "{error}");
        }
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    child::run("HCV_DEVICE is `gpu`", &[("HCV_DEVICE", "gpu")]);
    child::run("HCV_THREADS is `-1`", &[("HCV_THREADS", "-1")]);
    child::run("HCV_MEMORY_LIMIT is `1.5g`", &[("HCV_MEMORY_LIMIT", "1.5G")]);
    child::run("a memory limit of 0", &[("HCV_MEMORY_LIMIT", "0M")]);
    child::run("HCV_FLUSH_DENORMALS is `on`", &[("HCV_FLUSH_DENORMALS", "on")]);
    child::run("OPENCL_DYLIB_PATH is `absent.so`", &[("OPENCL_DYLIB_PATH", "absent.so")]);
    child::run("the limit is 4096", &[("HCV_THREADS", "5000")]);
    child::run("HCV_TRACE", &[("HCV_TRACE", folder.path().join("absent/trace.json").to_str().unwrap())]);
}

#[test]
fn the_variables_choose_the_device_the_threads_and_the_cache() {
    if let Some(expected) = child::role() {
        let runtime = Runtime::global().unwrap();
        // The child asks for itself: an ICD loader may cut `OCL_ICD_FILENAMES` short in the parent's environment.
        let expected = if expected == "opencl" { opencl().unwrap().device_name() } else { expected };
        assert!(runtime.device_name().contains(&expected), "{runtime:?}");
        assert_eq!(skew::apply(&Image::from_fn([3, 3], |_, _, _| 0.0)).to_vec().unwrap(), [0.0; 9]);
        return;
    }
    child::run("5 threads", &[("HCV_DEVICE", " CPU "), ("HCV_THREADS", "5")]);
    child::run("", &[("HCV_DEVICE", ""), ("HCV_THREADS", ""), ("HCV_TRACE", "")]);
    let Some(_) = opencl() else { return };
    let cache = tempfile::tempdir().unwrap();
    child::run("opencl", &[("HCV_DEVICE", "opencl"), ("HCV_CACHE_DIR", cache.path().to_str().unwrap())]);
    assert_eq!(cache.path().join("programs").read_dir().unwrap().count(), 1);
}

#[test]
fn the_variable_sets_the_memory_limit() {
    if child::role().is_none() {
        return child::run("limited", &[("HCV_MEMORY_LIMIT", "200K"), ("HCV_DEVICE", "cpu")]);
    }
    skew::apply(&floats([100, 100], Border::Clamp)).pixels().unwrap();
    let error = skew::apply(&floats([300, 200], Border::Clamp)).to_vec().unwrap_err();
    assert!(matches!(error, Error::Limit { .. }) && error.to_string().contains("204800"), "{error}");
}

#[test]
fn the_trace_is_json_with_an_event_for_each_unit() {
    if child::role().is_some() {
        let input = floats([40, 30], Border::Clamp);
        std::thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| energy::apply(&wide::apply(&input)).get().unwrap());
            }
        });
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("trace.json");
    child::run("traced", &[("HCV_TRACE", path.to_str().unwrap())]);
    let events: Vec<serde_json::Value> = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
    let units = Vec::from_iter(events.iter().filter(|event| event["ph"] == "X"));
    assert_eq!(units.len(), 4);
    for unit in units {
        assert!(unit["name"] == "wide + energy" && unit["args"]["shape"] == "40x30" && unit["dur"].is_f64(), "{unit}");
        assert!(unit["args"]["predicted_ms"].is_f64() && unit["args"]["measured_ms"].is_f64(), "{unit}");
        let process = events.iter().find(|event| event["ph"] == "M" && event["pid"] == unit["pid"]).unwrap();
        assert_eq!(process["args"]["name"], unit["args"]["device"]);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn without_a_platform_auto_works_and_opencl_is_an_error() {
    if child::role().is_some() {
        chain([9, 9].into(), Border::Clamp).check(&Runtime::builder().build().unwrap());
        let built = Runtime::builder().devices(Devices::OpenCl).build().map(drop);
        for outcome in [built, skew::apply(&floats([4, 4], Border::Clamp)).to_vec().map(drop)] {
            let error = outcome.unwrap_err();
            assert!(matches!(error, Error::Device { .. }) && error.to_string().contains("no OpenCL"), "{error}");
        }
        return;
    }
    let vendors = tempfile::tempdir().unwrap();
    let vendors = ("OCL_ICD_VENDORS", vendors.path().to_str().unwrap());
    child::run("bare", &[vendors, ("OCL_ICD_FILENAMES", ""), ("HCV_DEVICE", "opencl")]);
}

/// Shows that a child's work is large enough, and repeated often enough, for its timings to be stored.
#[track_caller]
fn assert_timings_are_stored(cache: &Path) {
    // Nothing is learned from unoptimised kernels, so it takes a release build to show that.
    assert!(cfg!(debug_assertions) || cache.join("tuning-1").exists());
}

#[test]
fn no_home_and_a_folder_that_cannot_be_written_change_nothing() {
    if child::role().is_some() {
        let mut case = chain([300, 256].into(), Border::Mirror);
        return (0..8).for_each(|_| case.check(Runtime::global().unwrap()));
    }
    let file = tempfile::NamedTempFile::new().unwrap();
    child::run("homeless", &[("HOME", ""), ("XDG_CACHE_HOME", file.path().to_str().unwrap())]);
    child::run("unwritable", &[("HCV_CACHE_DIR", file.path().to_str().unwrap())]);
    let cache = tempfile::tempdir().unwrap();
    child::run("writable", &[("HCV_CACHE_DIR", cache.path().to_str().unwrap())]);
    assert_timings_are_stored(cache.path());
}

#[test]
fn a_file_that_cannot_be_imported_is_an_error_that_names_it() {
    let error = Runtime::builder().import("absent-tuning.json").build().unwrap_err();
    assert!(matches!(error, Error::Setting { .. }) && error.to_string().contains("absent-tuning.json"), "{error}");
}

#[test]
fn an_installed_runtime_serves_pixels_and_get_and_writes_no_file() {
    if let Some(role) = child::role() {
        assert!(matches!(Runtime::global(), Err(Error::Setting { .. })));
        let builder = Runtime::builder().threads(3);
        let builder =
            if role == "cached" { builder.cache_dir(std::env::var("HOME").unwrap()) } else { builder.no_cache() };
        let own = builder.build().unwrap().install().unwrap();
        let input = floats([400, 300], Border::Clamp);
        (0..8).for_each(|_| _ = energy::apply(&wide::apply(&input)).get().unwrap());
        assert_eq!(hcv::__private::testing::activity(own).units, 8);
        assert!(own.clone().install().is_ok());
        assert!(matches!(Runtime::builder().build().unwrap().install(), Err(Error::Setting { .. })));
        return;
    }
    let home = tempfile::tempdir().unwrap();
    let folders = ["HOME", "XDG_CACHE_HOME", "HCV_CACHE_DIR"].map(|name| (name, home.path().to_str().unwrap()));
    let variables = [&folders[..], &[("HCV_THREADS", "many")]].concat();
    child::run("uncached", &variables);
    assert!(!home.path().join("hcv").exists() && !home.path().join("tuning-1").exists());
    child::run("cached", &variables);
    assert_timings_are_stored(home.path());
}
