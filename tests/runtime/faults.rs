//! Faults inside fused units.

use super::devices::{FUSED, GLOBAL, LOCAL, REGISTERS, both, builder, opencl_from};
use hcv::__private::testing::{eval_as, with_device_memory};
use hcv::prelude::*;
use hcv::{Error, Evaluate, Runtime};

#[map]
fn share(v: i32) -> i32 {
    1000 / v
}

#[map]
fn remainder(v: i32) -> i32 {
    1000 % v
}

#[stencil(radius = 1)]
fn spread(w: Window<i32>) -> i32 {
    w.at(-1, -1) + 2 * w.center() + 3 * w.at(1, 1)
}

#[stencil(radius = 0, stride = 2)]
fn decimate(w: Window<i32>) -> i32 {
    w.center()
}

#[stencil(radius = 1, stride = 2)]
fn shrink(w: Window<i32>) -> i32 {
    w.at(-1, -1)
}

/// An index out of range gives way to the first element, from which `flight` would never end.
const STARTS: [u32; 3] = [0, 27, 6];

#[map]
fn start(v: i32) -> u32 {
    STARTS[if v == 0 { 3 } else { 1 + v as usize % 2 }]
}

#[helper]
fn flight(start: u32) -> u32 {
    let (mut n, mut steps) = (start, 0u32);
    while n != 1 {
        n = if n & 1 == 0 { n / 2 } else { 3 * n + 1 };
        steps += 1;
    }
    steps
}

#[stencil(radius = 1)]
fn flights(w: Window<u32>) -> u32 {
    flight(w.at(-1, -1)) + flight(w.at(1, 1))
}

fn ones_but(shape: [usize; 2], zero: [usize; 2]) -> Image<i32> {
    Image::from_fn(shape, |x, y, _| i32::from([x, y] != zero))
}

/// The CPU and OpenCL each ignore the other's knobs.
fn tiles(memory: usize) -> [(&'static str, usize); 7] {
    [("strip", 8), ("rows", 16), ("memory", memory), ("tile_x", 2), ("tile_y", 2), ("group", 32), ("across", 4)]
}

#[track_caller]
fn assert_faults(runtime: &Runtime, pending: impl Evaluate, memory: usize, kernel: &str, [x, y]: [usize; 2]) {
    let expected = format!("`{kernel}` faulted at position ({x}, {y})");
    match eval_as(runtime, pending, FUSED, &tiles(memory)) {
        Err(error @ Error::Fault { .. }) => assert!(error.to_string().contains(&expected), "{runtime:?}: {error}"),
        other => panic!("{runtime:?} in memory {memory} gave {other:?}, not {expected}"),
    }
}

#[test]
fn a_fused_producer_faults_at_its_own_position_and_never_outside_its_image() {
    let pipeline = |zero| spread::apply(&share::apply(&ones_but([35, 34], zero).with_border(Border::Constant(0.0))));
    for runtime in both() {
        for memory in [GLOBAL, REGISTERS, LOCAL] {
            for zero in [[0, 0], [34, 0], [7, 15], [8, 16], [0, 33], [34, 33]] {
                assert_faults(&runtime, pipeline(zero), memory, "share", zero);
            }
            let sound = pipeline([99, 99]);
            assert_eq!(eval_as(&runtime, &sound, FUSED, &tiles(memory)).unwrap().unwrap().0, 1);
            assert_eq!(sound.pixels().unwrap()[0], 5000);
        }
    }
}

#[test]
fn positions_that_a_stride_skips_still_fault() {
    for runtime in both() {
        for zero in [[1, 0], [0, 1], [15, 31], [35, 33]] {
            let shares = share::apply(&ones_but([36, 34], zero));
            assert_faults(&runtime, decimate::apply(&shares), GLOBAL, "share", zero);
            assert_faults(&runtime, shrink::apply(&shares), REGISTERS, "share", zero);
        }
    }
}

#[test]
fn the_earliest_stage_is_reported_wherever_a_later_one_faults() {
    let input = Image::from_fn([35, 34], |x, y, _| if [x, y] == [30, 31] { 0 } else { 2000 });
    for runtime in both() {
        assert_faults(&runtime, remainder::apply(&share::apply(&input)), GLOBAL, "share", [30, 31]);
    }
}

#[test]
fn a_loop_over_a_faulted_producers_value_ends() {
    for runtime in both() {
        for memory in [GLOBAL, REGISTERS, LOCAL] {
            for zero in [[0, 0], [17, 9]] {
                assert_faults(
                    &runtime,
                    flights::apply(&start::apply(&ones_but([35, 34], zero))),
                    memory,
                    "start",
                    zero,
                );
            }
        }
    }
}

#[test]
fn a_fault_in_any_slab_is_found() {
    let Some(runtime) = opencl_from(with_device_memory(builder(), 40 << 10)) else { return };
    for zero in [[3, 0], [40, 150], [63, 299]] {
        let input = ones_but([64, 300], zero).with_border(Border::Constant(0.0));
        assert_faults(&runtime, spread::apply(&share::apply(&input)), GLOBAL, "share", zero);
    }
}

#[test]
fn positions_that_a_later_stride_skips_still_fault() {
    #[map]
    fn double(v: i32) -> i32 {
        2 * v
    }
    for runtime in both() {
        for zero in [[35, 0], [0, 33], [15, 31]] {
            let doubled = double::apply(&share::apply(&ones_but([36, 34], zero)));
            assert_faults(&runtime, decimate::apply(&doubled), GLOBAL, "share", zero);
        }
    }
}

#[test]
fn a_combiners_loop_over_a_faulted_value_ends() {
    #[helper]
    fn longer(a: u32, b: u32) -> u32 {
        if flight(a) >= flight(b) { a } else { b }
    }
    #[mapreduce(combine = longer, identity = 1)]
    fn longest(v: u32) -> u32 {
        v
    }
    for runtime in both() {
        assert_faults(&runtime, longest::apply(&start::apply(&ones_but([35, 1], [17, 0]))), GLOBAL, "start", [17, 0]);
    }
}
