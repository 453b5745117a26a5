//! What moves between the host and the device, and which memory is used again.

use super::case::Bits;
use super::child;
use super::devices::{cpu, opencl};
use super::kernels::{energy, skew};
use super::plain::{filter, floats};
use hcv::__private::testing::activity;
use hcv::Runtime;
use hcv::prelude::*;

fn uploads_launches_downloads(runtime: &Runtime) -> [u64; 3] {
    let done = activity(runtime);
    [done.uploads, done.launches, done.downloads]
}

#[test]
fn images_stay_on_the_device_until_they_are_read() {
    let Some(runtime) = opencl() else { return };
    let input = floats([40, 30], Border::Clamp);
    let once = skew::apply(&input);
    runtime.eval(&once).unwrap();
    assert_eq!(uploads_launches_downloads(&runtime), [1, 1, 0]);
    let twice = skew::apply(&once);
    runtime.eval(&twice).unwrap();
    runtime.eval(&skew::apply(&input)).unwrap();
    assert_eq!(uploads_launches_downloads(&runtime), [1, 3, 0]);
    for _ in 0..2 {
        assert_eq!(twice.bits(), filter(&filter(&input, skew), skew).bits());
        assert_eq!(uploads_launches_downloads(&runtime), [1, 3, 1]);
    }
}

#[test]
fn a_fused_reduction_is_one_launch_and_stores_only_its_value() {
    let Some(runtime) = opencl() else { return };
    runtime.eval(&energy::apply(&skew::apply(&floats([40, 30], Border::Clamp)))).unwrap();
    assert_eq!((uploads_launches_downloads(&runtime), activity(&runtime).stored), ([1, 1, 0], 1));
}

#[test]
fn results_outlive_their_runtime_and_feed_any_other() {
    let input = floats([41, 30], Border::Clamp);
    let (mut image, mut expected) = (input.clone(), input);
    for on_opencl in [true, true, false, true] {
        let Some(runtime) = (if on_opencl { opencl() } else { Some(cpu()) }) else { return };
        (image, expected) = (skew::apply(&image), filter(&expected, skew));
        runtime.eval(&image).unwrap();
    }
    assert_eq!(image.bits(), expected.bits());
}

#[test]
fn a_dropped_result_is_the_memory_of_the_next() {
    if child::role().is_none() {
        return child::run("alone with the pool", &[]);
    }
    let input = floats([200, 100], Border::Clamp);
    let address = || skew::apply(&input).pixels().unwrap().as_ptr();
    let first = address();
    // It would get the block if that had gone back to the allocator.
    let decoy = std::hint::black_box(vec![1f32; 200 * 100]);
    assert!(address() == first && decoy.as_ptr() != first);
}
