//! GPUs that lack a feature, share the host's memory, drive a display or are unknown to the priors, and the choice of one.

use super::child;
use super::devices::{builder, cpu, opencl};
use super::driver_failures::{flaky_driver, on};
use super::kernels::{energy, skew, tally};
use super::pipelines::chain;
use super::plain::floats;
use hcv::__private::testing::activity;
use hcv::prelude::*;
use hcv::{Devices, Error, Runtime};
use hcv_tests::Bits;
use hcv_tests::flaky::costly;

/// The parent's part of a test. False in the child, whose GPU is as these words say.
fn has_run_on(device: &str) -> bool {
    let is_parent = child::role().is_none();
    if is_parent && opencl().is_some() {
        let cache = tempfile::tempdir().unwrap();
        let cache = ("HCV_CACHE_DIR", cache.path().to_str().unwrap());
        child::run(device, &[("OPENCL_DYLIB_PATH", &flaky_driver()), ("FLAKY_DEVICE", device), cache]);
    }
    is_parent
}

#[map]
fn scale(v: u8, #[param] gain: f32) -> f32 {
    v as f32 * gain
}

#[stencil(radius = 1)]
fn slope(w: Window<f32>) -> f32 {
    let squares = (-1..=1).map(|d| w.at(1, d) - w.at(-1, d)).map(|gap| gap * gap);
    squares.sum::<f32>().sqrt()
}

#[scan(axis = x, init = 1.0)]
fn decay(state: f32, v: f32) -> (f32, f32) {
    (state * 0.5 + v, state)
}

#[map(fast_math)]
fn roughly(v: f32) -> f32 {
    v * v
}

#[map]
fn third(v: u8) -> u8 {
    (v as f64 / 3.0) as u8
}

#[map]
fn rounds(p: Pos, #[param] count: i32) -> u32 {
    (0..count).fold((p.x + 1000 * p.y) as u32, |sum, i| sum.rotate_left(3) ^ i as u32)
}

#[mapreduce(sum)]
fn total_of_rounds(v: u32, #[param] count: i32) -> u32 {
    (0..count).fold(v, |sum, i| sum.rotate_left(3) ^ i as u32)
}

fn bytes() -> Image<u8> {
    Image::from_fn([40, 30], |x, y, _| (x * y) as u8)
}

#[track_caller]
fn assert_as_on_the_cpu<T: hcv::Evaluate + Bits>(runtime: &Runtime, work: impl Fn() -> T) {
    let [found, expected] = [runtime, &cpu()].map(|runtime| {
        let result = work();
        runtime.eval(&result).unwrap();
        result.bits()
    });
    assert!(found == expected);
}

#[track_caller]
fn assert_refused(runtime: &Runtime, pending: &Image<impl hcv::Pixel>, words: &[&str]) {
    let error = runtime.eval(pending).unwrap_err();
    assert!(matches!(error, Error::Device { .. }), "{error:?}");
    let reason = runtime.explain(pending).unwrap().units.remove(0).reason;
    for text in [error.to_string(), reason] {
        assert!(words.iter().all(|word| text.contains(word)), "{text}");
    }
}

#[test]
fn without_denormals_work_runs_if_it_cannot_meet_one_or_may_lose_them() {
    if has_run_on("no-denormals no-doubles") {
        return;
    }
    let gpu = on(Devices::OpenCl);
    assert_as_on_the_cpu(&gpu, || slope::apply(&scale::apply(&bytes(), 1.0 / 255.0)));
    let tiny = scale::apply(&bytes(), 1e-25);
    assert_refused(&gpu, &slope::apply(&tiny), &["denormals", "`slope`", "HCV_FLUSH_DENORMALS=1", "fast_math"]);
    assert_refused(&gpu, &decay::apply(&scale::apply(&bytes(), 1.0)), &["denormals", "`decay`"]);
    assert_refused(&gpu, &slope::apply(&Image::from_fn([9, 9], |x, _, _| x as f32 * 1e-40)), &["`slope`"]);
    assert_refused(&gpu, &third::apply(&bytes()), &["`f64`", "`third`", "use `f32`"]);
    gpu.eval(&roughly::apply(&tiny)).unwrap();
    let flushing = builder().devices(Devices::OpenCl).flush_denormals(true).build().unwrap();
    flushing.eval(&slope::apply(&tiny)).unwrap();
}

#[test]
fn auto_keeps_work_that_may_meet_a_denormal_on_the_cpu_and_says_why() {
    if has_run_on("no-denormals") {
        return;
    }
    let auto = on(Devices::Auto);
    let input = Image::from_fn([1024, 512], |_, _, _| 1e-40);
    auto.tune(&costly::apply(&input, false)).unwrap();
    let reason = auto.explain(&costly::apply(&input, false)).unwrap().units.remove(0).reason;
    assert!(reason.contains("Mock H200: lacks `f32` denormals, which `costly` may meet"), "{reason}");
    auto.eval(&costly::apply(&input, false)).unwrap();
    assert_eq!(activity(&auto).launches, 0);
}

#[test]
fn shared_memory_is_not_copied() {
    if has_run_on("shared") {
        return;
    }
    let gpu = on(Devices::OpenCl);
    for shape in [[320, 240], [301, 77]] {
        let before = activity(&gpu);
        let input = floats(shape, Border::Mirror);
        assert_as_on_the_cpu(&gpu, || skew::apply(&input));
        assert_as_on_the_cpu(&gpu, || tally::apply([40, 1], &skew::apply(&input)));
        let after = activity(&gpu);
        assert_eq!((after.uploads, after.downloads), (before.uploads, before.downloads));
        assert_eq!(input.into_vec().unwrap().len(), shape[0] * shape[1]);
        chain(shape.into(), Border::Wrap).check(&gpu);
    }
    // Borrowed pixels are the exception, since the device's buffer may outlive them.
    let input = floats([320, 240], Border::Mirror);
    let mut rows = input.to_vec().unwrap();
    let escaped = hcv::scope(|scope| {
        let image = scope.image([320, 240], &rows, 320).unwrap().with_border(Border::Mirror);
        gpu.eval(&skew::apply(&image)).unwrap();
        image
    });
    rows.fill(0.0);
    gpu.eval_into(&skew::apply(&escaped), &mut rows, 320).unwrap();
    assert_eq!(rows, skew::apply(&input).pixels().unwrap());
}

#[test]
fn a_kernel_that_may_be_long_starts_in_short_launches_on_a_gpu_with_a_display() {
    if has_run_on("display") {
        return;
    }
    let gpu = on(Devices::OpenCl);
    let launches = |count: i32| {
        let before = activity(&gpu).launches;
        assert_as_on_the_cpu(&gpu, || rounds::apply([1000, 500], count));
        activity(&gpu).launches - before
    };
    // Another count may take any time.
    assert!(launches(3) > 1 && launches(4) > 1);
    assert_as_on_the_cpu(&gpu, || total_of_rounds::apply(&rounds::apply([1000, 500], 2), 5));
    let before = activity(&gpu).launches;
    assert_as_on_the_cpu(&gpu, || energy::apply(&floats([300, 200], Border::Clamp)));
    assert_eq!(activity(&gpu).launches, before + 1);
}

#[test]
fn an_unknown_gpu_is_measured_once_and_priced_by_that() {
    if child::role().is_none() {
        if opencl().is_some_and(|runtime| !runtime.device_name().contains("NVIDIA")) {
            has_run_on("unknown");
        }
        return;
    }
    let gpu = builder().devices(Devices::OpenCl).no_cache().build().unwrap();
    assert_eq!(activity(&gpu).builds, 1);
    assert_eq!(activity(&builder().devices(Devices::OpenCl).no_cache().build().unwrap()).builds, 0);
    // An H200 takes some milliseconds for this, and no CPU takes less than ten times as long.
    let work = costly::apply(&floats([1024, 512], Border::Clamp), false);
    assert!(gpu.explain(&work).unwrap().units[0].predicted.as_secs_f64() > 0.05);
}

#[test]
fn an_image_of_a_size_that_keeps_going_to_the_gpu_is_made_in_pinned_memory() {
    if has_run_on("") {
        return;
    }
    let gpu = on(Devices::OpenCl);
    let staged = |input: &dyn Fn() -> Image<f32>| {
        let before = activity(&gpu).staged_bytes;
        assert_as_on_the_cpu(&gpu, || skew::apply(&input()));
        activity(&gpu).staged_bytes - before
    };
    let made = || Image::from_fn([400, 300], |x, y, _| (x * y) as f32);
    assert!([(); 2].map(|()| staged(&made) > 0) == [true; 2]);
    assert_eq!(staged(&made), 0);
    let computed = || {
        let image = skew::apply(&made());
        cpu().eval(&image).map(|()| image).unwrap()
    };
    assert_eq!(staged(&computed), 0);
    assert_eq!(staged(&|| Image::from_vec([400, 300], vec![1.0; 120_000]).unwrap()), 480_000);
}

#[test]
fn a_device_is_named_by_its_number_or_its_name_and_a_wrong_name_is_an_error() {
    if has_run_on("") {
        return;
    }
    for wanted in ["0", "mock"] {
        let named = builder().devices(Devices::OpenCl).opencl_device(wanted).build().unwrap();
        assert!(named.device_name().ends_with("Mock H200"));
    }
    let auto = builder().threads(2).opencl_device(0).build().unwrap();
    auto.tune(&skew::apply(&floats([9, 9], Border::Clamp))).unwrap();
    assert!(activity(&auto).launches > 0);
    let error = builder().opencl_device("Radeon").build().unwrap_err();
    assert!(matches!(error, Error::Setting { .. }) && error.to_string().contains("there are: 0 ("), "{error}");
}
