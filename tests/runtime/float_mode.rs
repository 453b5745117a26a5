//! A caller with flush-to-zero and another rounding mode gets the same bits as any other, and keeps its mode.

use super::devices::{builder, opencl_from};
use hcv::prelude::*;
use hcv::{Devices, Runtime};
use hcv_tests::float_mode::{DEFAULT, FLUSHING, ROUNDING_TO_ZERO, mode, set_mode};
use rayon::prelude::*;

const ODD: u32 = DEFAULT | FLUSHING | ROUNDING_TO_ZERO;

#[stencil(radius = 1)]
fn third(w: Window<f32>) -> f32 {
    w.at(-1, 0) / 3.0
}

#[mapreduce(sum)]
fn total(v: f32) -> f32 {
    v
}

/// Denormals, and numbers whose thirds are rounded up and down.
fn input() -> Image<f32> {
    let pixel =
        |x: usize, y: usize, _| f32::from_bits(if y.is_multiple_of(2) { 1 } else { 0x0100_0000 } + 7 * x as u32);
    Image::from_fn([700, 400], pixel).with_border(Border::Constant(1e-40))
}

fn results(runtime: &Runtime, input: &Image<f32>) -> Vec<u32> {
    let thirds = third::apply(input);
    let ninths = thirds.on_host(thirds.shape(), |input, output: &mut [f32]| {
        output.par_iter_mut().zip(input).for_each(|(ninth, third)| *ninth = third / 3.0);
    });
    let sum = total::apply(&ninths);
    runtime.eval((&thirds, &ninths, &sum)).unwrap();
    let streamed = runtime.stream([input], third::apply).next().unwrap().unwrap();
    let images = [thirds, ninths, streamed].map(|image| image.to_vec().unwrap());
    images.concat().into_iter().chain([sum.get().unwrap()]).map(f32::to_bits).collect()
}

#[test]
fn the_callers_mode_changes_no_bit_and_is_put_back() {
    let input = input();
    let expected = results(&builder().devices(Devices::Cpu).build().unwrap(), &input);
    assert_eq!(expected[..3], [(1e-40f32 / 3.0).to_bits(), 0, 3]);
    let from_an_odd_thread = || {
        set_mode(ODD);
        let runtimes = [builder().devices(Devices::Cpu).build().ok(), opencl_from(builder().no_cache())];
        let runtimes = Vec::from_iter(runtimes.into_iter().flatten());
        for runtime in &runtimes {
            assert!(results(runtime, &input) == expected, "{runtime:?}");
            assert_eq!(mode(), ODD);
        }
        runtimes
    };
    // The odd thread has started all of these runtimes' threads.
    for runtime in std::thread::scope(|scope| scope.spawn(from_an_odd_thread).join().unwrap()) {
        assert!(results(&runtime, &input) == expected, "{runtime:?}");
    }
}

#[test]
fn a_host_stage_that_changes_the_mode_changes_no_other() {
    let runtime = builder().devices(Devices::Cpu).threads(1).build().unwrap();
    let meddling = Image::from_vec([1, 1], vec![0u8]).unwrap().on_host([1, 1], |_, _: &mut [u8]| set_mode(ODD));
    let seen = meddling.on_host([1, 1], |_, output: &mut [u32]| output[0] = mode());
    runtime.eval(&seen).unwrap();
    assert_eq!(seen.pixels().unwrap(), [mode()]);
}
