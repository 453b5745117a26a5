//! What is at a limit works, and what is past it is refused.

use super::child;
use super::devices::{both, cpu, opencl};
use super::kernels::{cross, skew};
use super::pipelines::chain;
use super::plain::{filter, floats};
use hcv::Error;
use hcv::prelude::*;
use hcv_tests::Bits;

/// Just over 2^32 pixels.
const VAST: [usize; 2] = [1 << 16, (1 << 16) + 3];

#[map]
fn column(p: Pos) -> u8 {
    p.x as u8
}

#[map]
fn next(v: u32) -> u32 {
    v + 1
}

#[stencil(radius = (0, reach, reach))]
fn through_slices(w: Window<f32>, #[param] reach: i32) -> f32 {
    w.at3(0, reach, -reach)
}

fn after(image: Image<u32>, calls: u32) -> Image<u32> {
    (0..calls).fold(image, |image, _| next::apply(&image))
}

fn counted(calls: u32) -> Image<u32> {
    after(Image::from_fn([2, 2], |_, _, _| 0), calls)
}

#[test]
#[cfg(target_os = "linux")]
fn what_is_too_large_is_refused_under_a_memory_cap() {
    if child::role().is_none() {
        return child::run_within("-v 2000000", &[]);
    }
    let runtime = cpu();
    let shapes = [[1 << 16, (1 << 16) + 1, 1], [1 << 30, 1, 1], [1 << 20, 1 << 20, 2], [usize::MAX; 3]];
    let generated = shapes.map(|shape| runtime.eval(&column::apply(shape)));
    let filled = shapes.map(|shape| runtime.eval(&skew::apply(&Image::from_fn(shape, |_, _, _| 0.0))));
    let far = [16385, i32::MAX].map(|reach| runtime.eval(&cross::apply(&floats([4, 4], Border::Clamp), reach)));
    let deep = [runtime.eval(&through_slices::apply(&floats([4, 4], Border::Clamp), 256))];
    let half = counted(1 << 17);
    let behind_a_host_stage = half.on_host([2, 2], |input, output: &mut [u32]| output.copy_from_slice(input));
    let long = [half, behind_a_host_stage].map(|half| runtime.eval(&after(half, (1 << 17) + 1)));
    for outcome in generated.into_iter().chain(filled).chain(far).chain(deep).chain(long) {
        assert!(matches!(outcome, Err(Error::Limit { .. })), "{outcome:?}");
    }
    chain([9, 9].into(), Border::Clamp).check(&runtime);
}

#[test]
fn the_largest_windows_work() {
    let input = floats([3, 2], Border::Mirror);
    let results = (cross::apply(&input, 16384), through_slices::apply(&input, 255));
    cpu().eval(&results).unwrap();
    assert_eq!(
        results.bits(),
        (filter(&input, |w| cross(w, 16384)), filter(&input, |w| through_slices(w, 255))).bits()
    );
}

#[mapreduce(sum)]
fn spread<const N: usize>(v: f32) -> [f32; N] {
    let mut bins = [0.0; N];
    bins[v.to_bits() as usize % N] = v;
    bins
}

#[test]
fn a_large_value_is_reduced_in_small_groups_and_a_huge_one_is_refused_on_opencl() {
    let Some(runtime) = opencl() else { return };
    let input = floats([70, 19], Border::Clamp);
    let [found, expected] = [&runtime, &cpu()].map(|runtime| {
        let values = spread::<512>::apply(&input);
        runtime.eval(&values).unwrap();
        values.bits()
    });
    assert!(found == expected);
    let outcome = runtime.eval(&spread::<513>::apply(&input));
    assert!(matches!(&outcome, Err(Error::Limit { message, .. }) if message.contains("`spread`")), "{outcome:?}");
}

#[test]
fn a_long_chain_of_calls_is_run() {
    let result = counted(30_000);
    cpu().eval(&result).unwrap();
    assert_eq!(result.pixels().unwrap(), [30_000; 4]);
}

#[test]
#[cfg_attr(debug_assertions, ignore = "too slow without optimisation")]
fn more_than_four_billion_positions_are_all_counted() {
    #[mapreduce(sum)]
    fn rows(p: Pos) -> u64 {
        p.y as u64
    }
    let (total, [width, height]) = (rows::apply(VAST), VAST);
    cpu().eval(&total).unwrap();
    assert_eq!(total.get().unwrap(), (width * height * (height - 1) / 2) as u64);
}

#[test]
#[ignore = "needs 17 GB of memory, and optimisation"]
fn an_image_of_more_than_four_billion_pixels_is_stored_and_read() {
    #[stencil(radius = 1)]
    fn stamp(w: Window<u8>, p: Pos) -> u8 {
        w.at(-1, -1) ^ w.at(1, 1) ^ (p.y >> 9) as u8
    }
    let [width, height] = VAST;
    let input = Image::from_fn(VAST, |x, y, _| (x + y / 3 + y / 1000) as u8);
    for runtime in both() {
        let output = stamp::apply(&input);
        runtime.eval(&output).unwrap();
        for y in [0, 1, 32767, 32768].into_iter().chain(height - 5..height) {
            let expected = |x| stamp(input.window(x, y, 0).unwrap(), Pos::new([x, y, 0], VAST));
            assert!(
                output.pixels().unwrap()[y * width..][..width].iter().copied().eq((0..width).map(expected)),
                "row {y}"
            );
        }
    }
}
