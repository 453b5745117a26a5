//! Streams of frames.

use super::devices::{both, opencl};
use hcv::__private::testing::activity;
use hcv::Error;
use hcv::prelude::*;
use std::cell::Cell;

#[map]
fn accumulate(state: u32, frame: u32) -> u32 {
    state.wrapping_mul(3).wrapping_add(frame)
}

#[map]
fn share(v: u32) -> u32 {
    1_000_000 / v
}

fn flat(side: usize, level: u32) -> Image<u32> {
    Image::from_fn([side, side], |_, _, _| level)
}

#[test]
fn frames_come_out_in_order_and_a_failed_one_keeps_its_place() {
    for runtime in both() {
        // Large frames among small ones finish out of turn.
        let frames = (0..40).map(|index| flat(if index % 4 == 1 { 150 } else { 2 }, index % 7));
        let results = Vec::from_iter(runtime.stream(frames, |frame| share::apply(&frame)));
        assert_eq!((results.len(), activity(&runtime).units), (40, 34));
        for (index, result) in (0..).zip(results) {
            match 1_000_000u32.checked_div(index % 7) {
                Some(expected) => assert_eq!(result.unwrap().pixels().unwrap()[3], expected),
                None => assert!(matches!(result, Err(Error::Fault { .. }))),
            }
        }
    }
}

#[test]
fn an_error_of_the_closure_keeps_its_place() {
    for runtime in both() {
        let process = |length| Image::from_vec([2, 2], vec![5; length]).map(|frame| share::apply(&frame));
        let failed = Vec::from_iter(runtime.try_stream([4, 3, 4, 4, 4, 5], process).map(|result| result.is_err()));
        assert_eq!(failed, [false, true, false, false, false, true]);
    }
}

#[test]
fn carried_state_costs_the_same_for_every_frame() {
    const FRAMES: u32 = 2000;
    for yields_state in [true, false] {
        for runtime in both() {
            let (mut state, mut expected) = (flat(3, 0), 0);
            let results = runtime.stream(1..=FRAMES, |level| {
                let frame = flat(3, level);
                state = accumulate::apply(&state, &frame);
                let result = if yields_state { state.clone() } else { accumulate::apply(&state, &frame) };
                let plan = runtime.explain(&result).unwrap();
                // The frames in flight may be pending too.
                assert!(plan.units.iter().map(|unit| unit.kernels.len()).sum::<usize>() <= 6, "{plan}");
                result
            });
            for (level, result) in (1..).zip(results) {
                expected = accumulate(expected, level);
                let expected = if yields_state { expected } else { accumulate(expected, level) };
                assert_eq!(result.unwrap().pixels().unwrap(), [expected; 9]);
            }
            let done = activity(&runtime);
            assert!(done.units <= 2 * u64::from(FRAMES) && done.plans <= 12, "{runtime:?}: {done:?}");
        }
    }
}

#[test]
fn an_endless_stream_reads_only_a_few_frames_ahead_and_can_be_dropped() {
    for runtime in both() {
        let taken = Cell::new(0);
        let frames = (1..).inspect(|&level| taken.set(level)).map(|level| flat(20, level));
        let tenth = runtime.stream(frames, |frame| share::apply(&frame)).nth(9).unwrap().unwrap();
        assert!((10..=14).contains(&taken.get()) && tenth.pixels().unwrap()[0] == 100_000);
        assert!(activity(&runtime).units <= taken.get().into());
    }
}

#[test]
fn large_frames_survive_pinned_memory() {
    let Some(runtime) = opencl() else { return };
    // The larger takes three turns of the staging buffers; the rows of both are padded on the device.
    for (shape @ [width, height], count) in [([301, 300], 12), ([2051, 2047], 2)] {
        let pixels = |frame: u32| (frame..).take(width * height);
        let frames = (0..count).map(|frame| Image::from_vec(shape, pixels(frame).collect()).unwrap());
        let mut held = Vec::new();
        for result in runtime.stream(frames, |frame| accumulate::apply(&frame, &frame)) {
            let result = result.unwrap();
            result.pixels().unwrap();
            held.push(result);
        }
        // Read only now, so that a later frame would have overwritten memory that it shared.
        for (frame, result) in (0..).zip(held) {
            assert!(result.into_vec().unwrap().into_iter().eq(pixels(frame).map(|v| 4 * v)), "frame {frame}");
        }
    }
}
