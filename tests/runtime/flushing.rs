//! With `flush_denormals`, every device gives zeros for denormals, and the same bits.

use super::devices::{builder, cpu, opencl_from};
use hcv::__private::testing::{activity, eval_split};
use hcv::prelude::*;
use hcv::{Devices, Runtime};
use hcv_tests::Bits;
use std::collections::BTreeSet;

macro_rules! arithmetic {
    ($($name:ident $float:ident;)+) => {$(
        #[map]
        fn $name(a: $float, b: $float, c: $float) -> [$float; 20] {
            [
                a + c,
                a - c,
                a * b,
                a / b,
                a.mul_add(b, c),
                (a * 1.0).max(c),
                if b > 1.0 { $float::MIN_POSITIVE / 4.0 } else { (-a).min(c) },
                a % c,
                a.rem_euclid(c),
                a.div_euclid(c),
                a.midpoint(c),
                a.to_radians(),
                (b * 1e-3).powi(13),
                (a * b).floor(),
                (b * -90.0).exp(),
                a.abs().ln(),
                a.hypot(c),
                a.abs().powf(b),
                $float::from_bits(a.to_bits() / 4),
                if a * b > 0.0 { 1.0 } else { 2.0 },
            ]
        }
    )+};
}

arithmetic! {
    singles f32;
    doubles f64;
}

#[map]
fn narrowed(a: f32, b: f32) -> f32 {
    (a as f64 * b as f64) as f32
}

#[stencil(radius = 1)]
fn left(w: Window<f32>) -> f32 {
    w.at(-1, 0)
}

#[mapreduce(sum)]
fn total(v: f32) -> f32 {
    v
}

const SHAPE: [usize; 2] = [256, 64];

/// Denormals and the least normal numbers, factors near 1, and addends. Many products round to the least normal one.
macro_rules! operands {
    ($float:ident) => {{
        let least = $float::MIN_POSITIVE;
        let sign = |place: usize| if place.is_multiple_of(2) { 1.0 } else { -1.0 };
        let factor = |x: usize, y: usize| 0.3 + (x * 64 + y) as $float / 9000.0;
        let first = Image::from_fn(SHAPE, |x, y, _| {
            sign(x) * $float::from_bits((least / factor(x, y)).to_bits().wrapping_add_signed((x % 3) as i8 as _) - 1)
        });
        let third = Image::from_fn(SHAPE, |x, y, _| sign(y) * least * (x % 7) as $float * 0.5);
        (first, Image::from_fn(SHAPE, |x, y, _| factor(x, y)), third)
    }};
}

fn results(eval: impl Fn(&Image<[f32; 20]>, &Image<f32>, &Image<f32>, &Value<f32>)) -> Vec<Vec<u64>> {
    let (a, b, c) = operands!(f32);
    let all = singles::apply(&a, &b, &c);
    let (cast, moved, sum) =
        (narrowed::apply(&a, &b), left::apply(&a.with_border(Border::Constant(1e-40))), total::apply(&a));
    eval(&all, &cast, &moved, &sum);
    let floats =
        all.pixels().unwrap().as_flattened().iter().chain(cast.pixels().unwrap()).chain(moved.pixels().unwrap());
    assert!(floats.clone().all(|v| !v.is_subnormal()) && floats.filter(|v| v.abs() == f32::MIN_POSITIVE).count() > 100);
    vec![all.bits(), cast.bits(), moved.bits(), sum.bits()]
}

fn differing_channels(found: &[u64], expected: &[u64]) -> BTreeSet<usize> {
    (0..expected.len()).filter(|&index| found[index] != expected[index]).map(|index| index % 20).collect()
}

fn flushing_cpu() -> Runtime {
    builder().devices(Devices::Cpu).flush_denormals(true).build().unwrap()
}

#[test]
fn singles_have_the_same_bits_on_every_device_and_no_denormal() {
    let on = |runtime: &Runtime| results(|all, cast, moved, sum| runtime.eval((all, cast, moved, sum)).unwrap());
    let expected = on(&flushing_cpu());
    assert!((std::hint::black_box(f32::MIN_POSITIVE) / 2.0).to_bits() > 0, "the caller was left flushing");
    let Some(device) = opencl_from(builder().flush_denormals(true)) else { return };
    for (index, (found, expected)) in on(&device).iter().zip(&expected).enumerate() {
        assert_eq!(differing_channels(found, expected), BTreeSet::new(), "in result {index}");
    }
    assert_eq!(activity(&device).wrong_programs, 0);
}

#[test]
fn doubles_have_the_same_bits_on_every_device_and_no_denormal() {
    let (a, b, c) = operands!(f64);
    let runtimes = [Some(flushing_cpu()), opencl_from(builder().flush_denormals(true))];
    let results = Vec::from_iter(runtimes.iter().flatten().map(|runtime| {
        let all = doubles::apply(&a, &b, &c);
        runtime.eval(&all).unwrap();
        assert!(all.pixels().unwrap().as_flattened().iter().all(|v| !v.is_subnormal()));
        all.bits()
    }));
    results.iter().for_each(|own| assert_eq!(differing_channels(own, &results[0]), BTreeSet::new()));
}

#[test]
fn devices_that_share_a_sum_flush_it_alike() {
    let Some(device) = opencl_from(builder().flush_denormals(true)) else { return };
    let least = f32::MIN_POSITIVE;
    let input =
        Image::from_fn([8, 64], |x, y, _| if x > 0 || y % 32 > 0 { 0.0 } else { [1.5 * least, -least][y / 32] });
    let sum = total::apply(&input);
    assert_eq!(eval_split(&device, &sum, 16, |piece| piece % 2 == 0).unwrap(), 1);
    assert_eq!(sum.get().unwrap().to_bits(), 0);
}

#[test]
fn the_input_keeps_its_denormals_for_other_runtimes() {
    let input = Image::from_vec([2, 1], vec![1e-40f32, 1.0]).unwrap();
    let [flushed, kept] = [flushing_cpu(), cpu()].map(|runtime| {
        let moved = left::apply(&input);
        runtime.eval(&moved).map(|()| moved.pixels().unwrap()[1]).unwrap()
    });
    assert_eq!((flushed, kept, input.pixels().unwrap()[0]), (0.0, 1e-40, 1e-40));
}
