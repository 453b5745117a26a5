//! A driver whose compiler gets programs wrong, and right programs that must not be taken for wrong ones.

use super::child;
use super::devices::{cpu, opencl};
use super::driver_failures::{flaky_driver, on};
use hcv::__private::testing::{activity, eval_split, wait_for_background};
use hcv::prelude::*;
use hcv::{Devices, Error, Runtime};
use hcv_tests::flaky::{costly, miscompile};

const SHAPE: [usize; 2] = [900, 500];

/// The driver changes this number, so the one pixel that has it comes out wrong.
#[map]
fn marked(v: u32, p: Pos, #[param] at: [i32; 2]) -> u32 {
    if p.x == at[0] && p.y == at[1] { 1234567 } else { v }
}

#[mapreduce(sum)]
fn total(v: u32) -> u32 {
    v
}

#[stencil(radius = 1)]
fn diagonal(w: Window<u32>) -> u32 {
    w.at(-1, -1) + w.at(1, 1)
}

fn ones() -> Image<u32> {
    Image::from_fn(SHAPE, |_, _, _| 1)
}

/// Runs the test again for each role in turn, with one cache. Gives what each wrote to stderr, or None in a child.
fn errors_of_children<const N: usize>(roles: [&str; N]) -> Option<[String; N]> {
    let cache = tempfile::tempdir().unwrap();
    let variables = [("OPENCL_DYLIB_PATH", &*flaky_driver()), ("HCV_CACHE_DIR", cache.path().to_str().unwrap())];
    (child::role().is_none() && opencl().is_some()).then(|| roles.map(|role| child::errors_of(role, &variables)))
}

#[track_caller]
fn assert_refused(outcome: Result<impl std::fmt::Debug, Error>, kernel: &str) {
    let is_refusal = |text: &str| text.contains(kernel) && text.contains("differ from the CPU");
    assert!(matches!(&outcome, Err(Error::Device { message, .. }) if is_refusal(message)), "{outcome:?}");
}

fn warnings(errors: &str, kernel: &str) -> usize {
    errors.lines().filter(|line| line.contains(kernel) && !line.contains("without optimisation")).count()
}

fn without_cache() -> Runtime {
    Runtime::builder().devices(Devices::OpenCl).learning(false).no_cache().build().unwrap()
}

#[test]
fn a_wrong_program_is_refused_with_one_warning_and_never_built_again() {
    if let Some([first, second]) = errors_of_children(["first", "second"]) {
        assert_eq!((warnings(&first, "`marked`"), warnings(&second, "`marked`")), (1, 0), "{first}");
    }
    let Some(role) = child::role() else { return };
    miscompile("1234567", "1234568", if role == "first" { usize::MAX } else { 0 });
    let runtime = on(Devices::OpenCl);
    assert_refused(runtime.eval(&marked::apply(&ones(), [899, 499])), "`marked`");
    let before = activity(&runtime);
    assert_refused(runtime.eval(&marked::apply(&ones(), [1, 1])), "`marked`");
    assert_eq!(activity(&runtime), before);
    assert_eq!(before.builds > 0, role == "first");
    let other = diagonal::apply(&ones());
    runtime.eval(&other).unwrap();
    assert_eq!(other.pixels().unwrap()[0], 2);
}

#[test]
fn one_wrong_pixel_is_found_at_every_border_and_in_every_kind_of_run() {
    if errors_of_children(["only"]).is_some() || child::role().is_none() {
        return;
    }
    miscompile("1234567", "1234568", usize::MAX);
    for at in [[0, 0], [899, 0], [0, 499], [400, 0], [899, 250], [400, 250]] {
        assert_refused(without_cache().eval(&marked::apply(&ones(), at)), "`marked`");
    }
    assert_refused(without_cache().eval(&total::apply(&marked::apply(&ones(), [5, 499]))), "total`");
    let shared = eval_split(&without_cache(), marked::apply(&ones(), [5, 499]), 64, |piece| piece > 0);
    assert!(shared.unwrap_err().to_string().contains("differ from the CPU"));

    // The input is only on the device, and wraps.
    let runtime = without_cache();
    let resident = diagonal::apply(&ones()).with_border(Border::Wrap);
    runtime.eval(&resident).unwrap();
    runtime.eval(&diagonal::apply(&resident)).unwrap();
    assert_refused(runtime.eval(&marked::apply(&resident, [0, 499])), "`marked`");
}

#[test]
fn another_program_does_the_work_of_a_wrong_one() {
    if let Some([errors]) = errors_of_children(["only"]) {
        assert_eq!(warnings(&errors, "`marked`"), 1, "{errors}");
    }
    let Some(_) = child::role() else { return };
    miscompile("1234567", "1234568", 1);
    let (runtime, result) = (on(Devices::OpenCl), marked::apply(&ones(), [0, 0]));
    runtime.eval(&result).unwrap();
    assert_eq!((&result.pixels().unwrap()[..2], activity(&runtime).builds), (&[1234567, 1][..], 2));
}

#[test]
fn auto_does_without_a_wrong_program_and_keeps_the_device() {
    if let Some([errors]) = errors_of_children(["only"]) {
        assert_eq!((warnings(&errors, "`costly`"), warnings(&errors, "no longer used")), (1, 0), "{errors}");
    }
    let Some(_) = child::role() else { return };
    miscompile("1.0f", "1.5f", usize::MAX);
    let (runtime, input) = (on(Devices::Auto), Image::from_fn([1024, 512], |_, _, _| 1.0));
    let evaluate = || {
        let result = costly::apply(&input, false);
        runtime.eval(&result).unwrap();
        wait_for_background(&runtime);
        assert!(result.pixels().unwrap().iter().all(|&v| v == 2.0));
        activity(&runtime).launches
    };
    let launches = (0..200).map(|_| evaluate()).find(|&launches| launches > 0);
    assert_eq!(Some(evaluate()), launches);
}

#[test]
fn a_program_that_was_right_on_a_tiny_image_is_checked_again_on_a_large_one() {
    if errors_of_children(["only"]).is_some() || child::role().is_none() {
        return;
    }
    miscompile("1234567", "1234568", usize::MAX);
    let runtime = on(Devices::OpenCl);
    runtime.eval(&marked::apply(&Image::from_fn([40, 40], |_, _, _| 1), [64, 64])).unwrap();
    assert_refused(runtime.eval(&marked::apply(&Image::from_fn([80, 80], |_, _, _| 1), [64, 64])), "`marked`");
}

#[map(fast_math)]
fn remainder(v: f32) -> f32 {
    (1e6 / v).fract()
}

#[test]
fn approximate_division_that_strays_far_gives_way_to_the_exact_one() {
    if let Some([errors]) = errors_of_children(["only"]) {
        assert_eq!(warnings(&errors, "`remainder`"), 0, "{errors}");
    }
    let Some(_) = child::role() else { return };
    miscompile("native_divide(", "1.000001f * native_divide(", 1);
    let [found, expected] = [on(Devices::OpenCl), cpu()].map(|runtime| {
        let result = remainder::apply(&Image::from_fn([64, 8], |x, y, _| (3 + x + y) as f32));
        runtime.eval(&result).unwrap();
        (result.to_vec().unwrap(), activity(&runtime).builds)
    });
    assert_eq!(found.0, expected.0);
    assert_eq!(found.1, 2, "the first program must stray, so that a second is built");
}

#[map]
fn quotient_and_bits(v: f32) -> (f32, u32) {
    let quotient = 0.0 / v;
    (quotient, quotient.to_bits())
}

#[test]
fn the_bits_of_a_nan_may_differ() {
    if errors_of_children(["only"]).is_some() || child::role().is_none() {
        return;
    }
    let marking_nan = "#undef as_uint\n#define as_uint(v) (__builtin_astype((v), uint) | (uint)((v) != (v)))\n#pragma";
    miscompile("#pragma OPENCL FP_CONTRACT", &format!("{marking_nan} OPENCL FP_CONTRACT"), usize::MAX);
    let results = quotient_and_bits::apply(&Image::from_fn([64, 8], |x, _, _| x as f32));
    on(Devices::OpenCl).eval(&results).unwrap();
    assert!(results.0.pixels().unwrap()[0].is_nan());
    assert_eq!(results.1.pixels().unwrap()[0] & 1, 1, "the driver gives another payload");
}

#[mapreduce(max)]
fn highest(v: f32) -> f32 {
    v
}

#[mapreduce(sum)]
fn energy(v: f32) -> f32 {
    v * v
}

#[test]
fn rows_of_nothing_but_nan_raise_no_alarm_and_a_wrong_last_pass_does() {
    if errors_of_children(["only"]).is_some() || child::role().is_none() {
        return;
    }
    let peak = highest::apply(&Image::from_fn([1500, 700], |x, y, _| if y < 40 { f32::NAN } else { x as f32 }));
    on(Devices::OpenCl).eval(&peak).unwrap();
    assert_eq!(peak.get().unwrap(), 1499.0);

    // This sum is too small to need the pass, but a later one would.
    miscompile("__kernel void finish(", "#define get_local_id(axis) 1\n__kernel void finish(", usize::MAX);
    assert_refused(on(Devices::OpenCl).eval(&energy::apply(&Image::from_fn([300, 99], |_, _, _| 2.0))), "`energy`");
}
