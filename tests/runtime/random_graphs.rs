//! Graphs that no one would think of: any mix of strides, upsampling, crops, scans, borders, shared producers,
//! outputs and reductions.

use super::case::Bits;
use super::devices::{FUSED, cpu, opencl};
use super::kernels::*;
use super::lines::{SCANS, SUMS, plain_scan, plain_sum};
use super::plain::{BORDERS, each, filter, floats, pixel, reduce, strided, window};
use super::reshaping::{enlarge, larger, stretch, upsampled};
use hcv::__private::testing::{CUTS, eval_as};
use hcv::Runtime;
use hcv::prelude::*;

struct Dice(u64);

impl Dice {
    fn below(&mut self, count: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % count
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }
}

/// A pending image, and the same by plain loops.
type Twins = [Image<f32>; 2];

/// One of the latest images, so that graphs are deep, and at times under another border.
fn recent(dice: &mut Dice, images: &[Twins], shape: Option<Shape>) -> Twins {
    let fitting = images.iter().rev().filter(|[image, _]| shape.is_none_or(|shape| shape == image.shape()));
    let twins = dice.pick(&Vec::from_iter(fitting.take(3)));
    let border = if dice.below(5) == 0 { dice.pick(&BORDERS) } else { twins[0].border() };
    twins.each_ref().map(|image| image.with_border(border))
}

fn grow(dice: &mut Dice, images: &mut Vec<Twins>) {
    let [a, plain_a] = &recent(dice, images, None);
    let [b, plain_b] = &recent(dice, images, Some(a.shape()));
    let (Shape { width, height, depth }, axis) = (a.shape(), dice.below(3));
    let is_small = width * height * depth < 2000;
    let twins = match dice.below(16) {
        10 if is_small => {
            let shape = larger(a.shape(), [2, 2, 1], dice.below(2));
            let plain = |at, p| enlarge(window(plain_a, at), pixel(plain_b, at), p);
            [enlarge::apply(shape, a, b), upsampled(plain_a, shape, [2, 2, 1], plain)]
        }
        11 if is_small => {
            let shape = larger(a.shape(), [1, 3, 2], dice.below(3));
            [stretch::apply(shape, a), upsampled(plain_a, shape, [1, 3, 2], |at, p| stretch(window(plain_a, at), p))]
        }
        12 => {
            let [left, top, front] = [width, height, depth].map(|size| dice.below(size.div_ceil(3)));
            let shape = [width - left, height - top - dice.below(height - top) / 4, depth - front];
            let plain = Image::from_fn(shape, |x, y, z| pixel(plain_a, [x + left, y + top, z + front]));
            [a.crop([left, top, front], shape), plain.with_border(a.border())]
        }
        13 | 14 => {
            let way = dice.below(2);
            [SCANS[axis][way](a).0, plain_scan(plain_a, axis, way == 1).0]
        }
        15 => [SUMS[axis](a).0, plain_sum(plain_a, axis, |v| v)],
        0 => [skew::apply(a), filter(plain_a, skew)],
        1 => [wide::apply(a), filter(plain_a, wide)],
        2 => [tall::apply(a), filter(plain_a, tall)],
        3 => [deep::apply(a), filter(plain_a, deep)],
        4 => [halve::apply(a), strided(plain_a, [2, 2, 1], halve)],
        5 => [thin::apply(a), strided(plain_a, [1, 2, 2], thin)],
        6 => [shade::apply(a), each(plain_a, |at| shade(pixel(plain_a, at), Pos::new(at, a.shape())))],
        7 => {
            let reach = dice.below(4) as i32;
            [cross::apply(a, reach), filter(plain_a, |w| cross(w, reach))]
        }
        8 => {
            let (across, down) = slopes::apply(a);
            images.push([across, filter(plain_a, |w| slopes(w).0)]);
            [down, filter(plain_a, |w| slopes(w).1)]
        }
        _ => {
            let plain = |at| blend(window(plain_a, at), window(plain_b, at), pixel(plain_b, at));
            [blend::apply(a, b, b), each(plain_a, plain)]
        }
    };
    images.push(twins);
}

/// Gives whether any unit took the random settings.
fn check(runtime: &Runtime, seed: u64) -> bool {
    let mut dice = Dice(seed);
    let shape = Shape::from([1 + dice.below(45), 1 + dice.below(37), dice.pick(&[1, 1, 2, 5])]);
    let input = floats(shape, dice.pick(&BORDERS));
    let mut images = vec![[input.clone(), input]];
    (0..2 + dice.below(7)).for_each(|_| grow(&mut dice, &mut images));
    let kept = Vec::from_iter(images.iter().rev().enumerate().filter(|(age, _)| *age == 0 || dice.below(4) == 0));
    let summed = Vec::from_iter(images.iter().filter(|_| dice.below(8) == 0));
    let sums = Vec::from_iter(summed.iter().map(|[image, _]| energy::apply(image)));

    // The CPU and OpenCL each ignore the other's knobs.
    let settings = [
        ("strip", dice.pick(&[1, 4, 16, 128])),
        ("rows", dice.pick(&[1, 3, 16, 32])),
        ("slices", dice.pick(&[1, 2, 8])),
        ("streaming", dice.below(2)),
        ("threads", 3),
        ("memory", dice.below(3)),
        ("tile_x", dice.pick(&[1, 2, 4])),
        ("tile_y", dice.pick(&[1, 2])),
        ("tile_z", dice.pick(&[1, 2])),
        ("group", 32),
        ("across", dice.pick(&[4, 8])),
    ];
    let cuts = if dice.below(3) == 0 { dice.below(CUTS) } else { FUSED };
    let pending = (Vec::from_iter(kept.iter().map(|(_, [image, _])| image)), &sums);
    let (units_with_settings, _) = eval_as(runtime, pending, cuts, &settings).unwrap().unwrap();
    for (age, [image, plain]) in kept {
        assert!(image.bits() == plain.bits(), "seed {seed}: the image {age} before the last differs");
    }
    for (sum, [_, plain]) in sums.iter().zip(summed) {
        let expected =
            reduce(plain.shape(), |at| energy(window(plain, at)), |a, b| [a[0] + b[0], a[1] + b[1]], [0.0; 2]);
        assert_eq!(sum.bits(), expected.bits(), "seed {seed}");
    }
    units_with_settings > 0
}

fn check_seeds(runtime: &Runtime, seeds: u64) {
    let tuned = (0..seeds).filter(|&seed| check(runtime, seed)).count() as u64;
    assert!(2 * tuned > seeds, "only {tuned} of {seeds} graphs took their settings");
}

#[test]
fn on_the_cpu() {
    check_seeds(&cpu(), 1000);
}

#[test]
#[ignore = "too many builds for a CPU device"]
fn on_opencl() {
    let Some(runtime) = opencl() else { return };
    check_seeds(&runtime, 60);
}
