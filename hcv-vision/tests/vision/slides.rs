//! Operators on images that are too large to hold.

use hcv::prelude::*;
use hcv::{PlannedUnit, Runtime, Source, SourceError};
use hcv_tests::plain::noise;
use hcv_tests::{Bits, supplied};
use hcv_vision::Interpolation::*;
use hcv_vision::*;
use std::marker::PhantomData;

const SIDE: usize = 100_000;

struct Unread<T>(PhantomData<T>);

impl<T: Pixel> Source for Unread<T> {
    type Pixel = T;

    fn shape(&self) -> Shape {
        [SIDE, SIDE].into()
    }

    fn read(&self, _: [usize; 3], _: Shape, _: &mut [T]) -> Result<(), SourceError> {
        Err("a plan reads nothing".into())
    }
}

type Operator<T> = (&'static str, fn(&Image<T>) -> Image<T>);

fn scaled<T: Pixel>(image: &Image<T>, factor: f32) -> [usize; 2] {
    [image.shape().width, image.shape().height].map(|side| (side as f32 * factor) as usize)
}

fn operators<T: Channel>() -> Vec<Operator<T>> {
    const TURN: [[f32; 3]; 2] = [[0.9, 0.3, -4.0], [-0.3, 0.9, 9.0]];
    vec![
        ("gaussian", |image| gaussian(image, 1.0)),
        ("long gaussian", |image| gaussian(image, 4.0)),
        ("box", |image| box_filter(image, 3)),
        ("wide box", |image| box_filter(image, 14)),
        ("median", |image| median(image, 1)),
        ("wide median", |image| median(image, 6)),
        ("erode", |image| erode(image, 9)),
        ("disc", |image| dilate_with(image, &ball(7))),
        ("bilateral", |image| bilateral(image, 2, 2.0, 20.0)),
        ("convolve", |image| convolve(image, &Image::from_fn([7, 6], |x, y, _| (x + y) as f32 / 300.0))),
        ("fft_convolve", |image| fft_convolve(image, &Image::from_fn([15, 15], |x, y, _| (x + y) as f32 / 3e3))),
        ("nearest", |image| resize(image, scaled(image, 0.7), Nearest)),
        ("linear", |image| resize(image, scaled(image, 0.9), Linear)),
        ("cubic", |image| resize(image, scaled(image, 1.6), Cubic)),
        ("area", |image| resize(image, scaled(image, 0.3), Area)),
        ("lanczos", |image| resize(image, scaled(image, 0.4), Lanczos)),
        ("warp", |image| warp_affine(image, scaled(image, 1.0), TURN, Cubic)),
        ("perspective", |image| {
            warp_perspective(image, scaled(image, 1.0), [TURN[0], TURN[1], [1e-6, 0.0, 1.0]], Linear)
        }),
        ("pad", |image| pad(image, 5, 70)),
        ("pyramid", |image| pyramid_up(&pyramid_down(image), image.shape())),
    ]
}

fn check<T: Channel + Bits>(pixel: fn(u32) -> T) {
    let runtime = Runtime::global().unwrap();
    let in_tiles = Runtime::builder().tile_shape([40, 24]).build().unwrap();
    let slide = Image::from_source(Unread::<T>(PhantomData));
    let image = noise([70, 40], Border::Mirror, pixel);
    for (name, operator) in operators::<T>() {
        let plan = runtime.explain(&operator(&slide).crop([9000, 9000, 0], [64, 64])).unwrap();
        let is_small =
            |unit: &PlannedUnit| unit.tiles * unit.shape.width * unit.shape.height * unit.shape.depth < 1 << 20;
        assert!(plan.units.iter().all(is_small), "{name}: {plan}");
        let tiled = operator(&supplied(&image, None).0);
        in_tiles.eval(&tiled).unwrap();
        assert!(tiled.bits() == operator(&image).bits(), "{name}");
    }
}

#[test]
fn operators_on_bytes_go_tile_by_tile() {
    check(|bits| bits as u8);
}

#[test]
fn a_threshold_from_over_four_billion_pixels_stores_no_image() {
    let smooth = gaussian(&Image::from_source(Unread::<f32>(PhantomData)), 2.0);
    let plan = Runtime::global()
        .unwrap()
        .explain(&histogram(&equalize(&threshold(&smooth, &otsu(&smooth))).crop([0; 3], [9, 9])))
        .unwrap();
    assert!(plan.units.iter().all(|unit| unit.shape.width * unit.shape.height < 1 << 24), "{plan}");
    assert!(plan.units.iter().flat_map(|unit| &unit.whole).all(|line| line.contains("on_host")), "{plan}");
}
