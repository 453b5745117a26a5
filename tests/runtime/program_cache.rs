//! When OpenCL programs are built, and when they are not.

use super::case::Bits;
use super::devices::{builder, opencl_from};
use super::kernels::{cross, skew};
use super::plain::{filter, floats};
use hcv::__private::testing::activity;
use hcv::prelude::*;
use std::path::Path;

/// How many programs a new runtime builds for one kernel.
fn builds_with(cache: &Path) -> Option<u64> {
    let runtime = opencl_from(builder().cache_dir(cache))?;
    let input = floats([40, 30], Border::Clamp);
    let output = skew::apply(&input);
    runtime.eval(&output).unwrap();
    assert_eq!(output.bits(), filter(&input, skew).bits());
    Some(activity(&runtime).builds)
}

#[test]
fn a_new_param_radius_or_size_builds_nothing() {
    let cache = tempfile::tempdir().unwrap();
    let Some(runtime) = opencl_from(builder().cache_dir(cache.path())) else { return };
    for reach in [1, 0, 2, 7, 50] {
        let input = floats([20 + reach as usize, 9], Border::Mirror);
        let output = cross::apply(&input, reach);
        runtime.eval(&output).unwrap();
        assert_eq!(output.bits(), filter(&input, |w| cross(w, reach)).bits());
        assert_eq!(activity(&runtime).builds, 1);
    }
}

#[test]
fn a_second_runtime_builds_only_if_the_cached_file_is_damaged() {
    let cache = tempfile::tempdir().unwrap();
    let Some(first) = builds_with(cache.path()) else { return };
    assert_eq!((first, builds_with(cache.path())), (1, Some(0)));

    let path = cache.path().join("programs").read_dir().unwrap().next().unwrap().unwrap().path();
    let whole = std::fs::read(&path).unwrap();
    let mut flipped = whole.clone();
    flipped[whole.len() / 2] ^= 1;
    for damaged in [&[], &whole[..20], &whole[..whole.len() - 1], &flipped] {
        std::fs::write(&path, damaged).unwrap();
        assert_eq!(builds_with(cache.path()), Some(1));
    }
    assert_eq!(builds_with(cache.path()), Some(0), "the file was replaced");
}

#[test]
fn a_cache_that_cannot_be_written_only_costs_builds() {
    // No one can make a folder under a file, whereas permissions do not bind an administrator.
    let file = tempfile::NamedTempFile::new().unwrap();
    let Some(first) = builds_with(file.path()) else { return };
    assert_eq!((first, builds_with(file.path())), (1, Some(1)));
}
