//! What the CPU fuses: producers of upsamplers, producers that it computes twice, and sources that it stages.

use super::case::{Case, TILES};
use super::devices::{FUSED, cpu};
use super::kernels::{bleed, blend, cross, deep, halve, long, product, shade, skew, tall};
use super::lines::{SUMS, plain_sum};
use super::plain::{BORDERS, each, filter, floats, noise, pixel, strided, window};
use super::reshaping::{enlarge, larger, upsampled};
use Step::*;
use hcv::__private::testing::eval_as;
use hcv::prelude::*;

#[stencil(radius = 1, upsample = 3)]
fn triple(w: Window<f32>, p: Pos) -> f32 {
    0.4 * w.at(-1, 1) - 0.7 * w.at(1, -1) + w.center() * (p.x + 2 * p.y) as f32 / 64.0
}

#[stencil(radius = 1, upsample = (5, 2))]
fn quintuple(w: Window<f32>, p: Pos) -> f32 {
    0.6 * w.at(-1, -1) - 0.3 * w.at(1, 1) + w.center() * (p.x % 5 + p.y) as f32
}

/// A link in a chain of kernels.
#[derive(Clone, Copy, Debug)]
enum Step {
    Skew,
    /// Its rows are stacked.
    Long,
    Halve,
    Double,
    Triple,
    Quintuple,
}

impl Step {
    /// The factors, and a shape that cuts the last phase short.
    fn enlarged(self, input: &Image<f32>) -> ([usize; 3], Shape) {
        let factors = match self {
            Double => [2, 2, 1],
            Triple => [3, 3, 1],
            Quintuple => [5, 2, 1],
            Skew | Long | Halve => [1; 3],
        };
        (factors, larger(input.shape(), factors, input.shape().height % 3))
    }

    fn apply(self, v: &Image<f32>) -> Image<f32> {
        let (_, shape) = self.enlarged(v);
        match self {
            Skew => skew::apply(v),
            Long => long::apply(v, v).0,
            Halve => halve::apply(v),
            Double => enlarge::apply(shape, v, v),
            Triple => triple::apply(shape, v),
            Quintuple => quintuple::apply(shape, v),
        }
    }

    fn plain(self, v: &Image<f32>) -> Image<f32> {
        let (factors, shape) = self.enlarged(v);
        match self {
            Skew => filter(v, skew),
            Long => each(v, |at| long(window(v, at), pixel(v, at), Pos::new(at, shape)).0),
            Halve => strided(v, [2, 2, 1], halve),
            Double => upsampled(v, shape, factors, |at, p| enlarge(window(v, at), pixel(v, at), p)),
            Triple => upsampled(v, shape, factors, |at, p| triple(window(v, at), p)),
            Quintuple => upsampled(v, shape, factors, |at, p| quintuple(window(v, at), p)),
        }
    }
}

#[test]
fn a_producer_fuses_through_upsamplers_up_to_a_factor_of_four() {
    let chains: [(&[Step], usize); 11] = [
        (&[Skew, Double], 1),
        (&[Skew, Triple], 1),
        (&[Skew, Quintuple], 2),
        (&[Quintuple, Skew], 1),
        (&[Skew, Halve, Double], 1),
        (&[Skew, Halve, Triple], 1),
        (&[Skew, Double, Halve], 1),
        (&[Skew, Triple, Halve], 1),
        (&[Skew, Double, Double], 1),
        (&[Skew, Double, Triple], 2),
        (&[Long, Double, Long], 1),
    ];
    let runtime = cpu();
    for (steps, units) in chains {
        for (shape, border) in [[1, 1], [3, 5], [71, 9]].into_iter().flat_map(|shape| BORDERS.map(|own| (shape, own))) {
            let input = floats(shape, border);
            let expected = steps.iter().fold(input.clone(), |image, step| step.plain(&image));
            let apply = move |input: &Image<f32>| steps.iter().fold(input.clone(), |image, step| step.apply(&image));
            let units = if border == Border::Wrap { steps.len() } else { units };
            Case::new(input, expected, apply).named(steps).check_every_set(&runtime, units);
        }
    }
}

#[test]
fn a_coarse_producer_faults_at_its_own_position() {
    #[map]
    fn share(v: i32) -> f32 {
        (1000 / v) as f32
    }
    let runtime = cpu();
    for step in [Double, Triple] {
        let pipeline = |zero| {
            let input = Image::from_fn([71, 11], |x, y, _| i32::from([x, y] != zero));
            step.apply(&share::apply(&input.with_border(Border::Constant(0.0))))
        };
        for tile in TILES {
            for zero @ [x, y] in [[0, 0], [70, 0], [3, 1], [38, 4], [0, 10], [70, 10]] {
                let error = eval_as(&runtime, pipeline(zero), FUSED, tile).unwrap_err().to_string();
                assert!(error.contains(&format!("`share` faulted at position ({x}, {y})")), "{error}");
            }
            // The border's zeros are never divided by.
            assert_eq!(eval_as(&runtime, pipeline([99, 99]), FUSED, tile).unwrap().unwrap().0, 1);
        }
    }
}

#[test]
fn a_cheap_producer_of_a_large_image_is_computed_in_both_units_that_read_it() {
    #[map]
    fn widen(v: u8) -> f32 {
        v as f32
    }
    let readers = |bytes: &Image<u8>| {
        let wide = widen::apply(bytes);
        (SUMS[1](&wide).0, skew::apply(&wide))
    };
    let runtime = cpu();
    let copies =
        |plan: hcv::Plan| plan.units.iter().flat_map(|unit| &unit.kernels).filter(|name| *name == "widen").count();
    let [small, large] = [511, 513].map(|width| noise([width, 512], Border::Mirror, |bits| bits as u8));
    assert_eq!(copies(runtime.explain(&readers(&small)).unwrap()), 1);
    assert_eq!(copies(runtime.explain(&readers(&large)).unwrap()), 2);

    let kept = widen::apply(&large);
    assert_eq!(copies(runtime.explain((&SUMS[1](&kept).0, &skew::apply(&kept), &kept)).unwrap()), 1);

    let wide = each(&large, |at| widen(pixel(&large, at)));
    let mut case = Case::new(large, (plain_sum(&wide, 1, |v| v), filter(&wide, skew)), readers);
    for tile in TILES {
        assert_eq!(case.check_as(&runtime, FUSED, tile), 2);
    }
}

/// Images that are shorter and longer than a block and than a window, under every border. Each comes with whether
/// that border keeps a producer apart from its windows.
fn images() -> impl Iterator<Item = ([usize; 3], Border, bool)> {
    let shapes = [[1, 1, 1], [5, 2, 3], [131, 3, 1], [83, 13, 5]].into_iter();
    shapes.flat_map(|shape| BORDERS.map(|border| (shape, border, border == Border::Wrap)))
}

#[test]
fn a_colour_source_serves_several_windows() {
    #[stencil(radius = (2, 5))]
    fn fringe(a: Window<[u8; 3]>, b: Window<[u8; 3]>, v: [u8; 3]) -> [u8; 3] {
        [
            a.at(-2, 5)[2] ^ b.at(1, -5)[0],
            a.at(1, -4)[0].wrapping_sub(v[1]),
            b.at(-2, 3)[1] ^ b.at(2, 0)[2] ^ a.center()[1],
        ]
    }
    let runtime = cpu();
    for (shape, border, wraps) in images() {
        let input = noise(shape, border, |bits| [bits as u8, (bits >> 8) as u8, (bits >> 16) as u8]);
        let bled = filter(&input, bleed);
        // One ring cannot hold two borders.
        for other in [border, Border::Constant(200.0)].map(|border| input.clone().with_border(border)) {
            let expected = each(&input, |at| fringe(window(&bled, at), window(&other, at), pixel(&input, at)));
            Case::new(input.clone(), expected, move |input| fringe::apply(&bleed::apply(input), &other, input))
                .check_every_set(&runtime, 1 + usize::from(wraps));
        }
    }
}

#[test]
fn a_volume_serves_several_windows() {
    let runtime = cpu();
    for (shape, border, wraps) in images() {
        let input = floats(shape, border);
        let twice = filter(&filter(&input, deep), deep);
        let expected = each(&input, |at| blend(window(&twice, at), window(&input, at), pixel(&input, at)));
        Case::new(input, expected, |input| blend::apply(&deep::apply(&deep::apply(input)), input, input))
            .check_every_set(&runtime, if wraps { 3 } else { 1 });
    }
}

#[test]
fn a_window_may_be_taller_than_its_fused_producer() {
    let runtime = cpu();
    for (shape, border, wraps) in images() {
        let input = floats(shape, border);
        let expected = filter(&filter(&input, tall), |w| cross(w, 15));
        Case::new(input, expected, |input| cross::apply(&tall::apply(input), 15))
            .check_every_set(&runtime, 1 + usize::from(wraps));
    }
}

#[test]
fn a_ring_is_not_shared_while_a_later_map_still_reads_it() {
    type Unary<'a> = &'a dyn Fn(&Image<f32>) -> Image<f32>;
    type Binary<'a> = &'a dyn Fn(&Image<f32>, &Image<f32>) -> Image<f32>;
    fn chain(input: &Image<f32>, map: Unary, join: Binary, stencil: Unary) -> Image<f32> {
        let early = map(input);
        let middle = join(&map(&map(&early)), &early);
        let late = map(&map(&stencil(&map(&middle))));
        join(&map(&join(&late, &middle)), &early)
    }
    let runtime = cpu();
    for (shape, border, _) in images().filter(|(.., wraps)| !wraps) {
        for step in [Skew, Long] {
            let input = floats(shape, border);
            let map = |v: &Image<f32>| each(v, |at| shade(pixel(v, at), Pos::new(at, v.shape())));
            let expected = chain(&input, &map, &|a, b| each(a, |at| pixel(a, at) * pixel(b, at)), &|v| step.plain(v));
            let apply = move |input: &Image<f32>| {
                chain(input, &|v| shade::apply(v), &|a, b| product::apply(a, b), &|v| step.apply(v))
            };
            Case::new(input, expected, apply).named(step).check_every_set(&runtime, 1);
        }
    }
}
