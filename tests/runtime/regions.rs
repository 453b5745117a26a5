//! Work that runs tile by tile gives the bits of the same work run whole.

use hcv::__private::testing::with_tile_shape;
use hcv::prelude::*;
use hcv::{Devices, Runtime};
use hcv_tests::plain::{BORDERS, floats};
use hcv_tests::{Output, opencl, supplied};

#[stencil(radius = (2, 1, 1))]
pub fn smooth(w: Window<f32>) -> f32 {
    0.3 * w.center() + 0.2 * w.at3(-2, 1, 0) - 0.4 * w.at3(1, -1, 1) + 0.1 * w.at3(2, 0, -1)
}

#[stencil(radius = (reach, reach))]
pub fn cross(w: Window<f32>, #[param] reach: i32) -> f32 {
    (-reach..=reach).fold(0.0, |sum, d| 0.5 * sum + w.at(d, 0) - w.at(0, d))
}

#[map]
fn shaded(v: f32, p: Pos) -> f32 {
    v + (p.x * 3 + p.y * 50 + p.z * 700) as f32 / (p.width + p.height + p.depth) as f32
}

#[stencil(radius = 1, stride = (2, 3))]
fn shrunk(w: Window<f32>) -> f32 {
    w.at(-1, 1) + 0.5 * w.at(1, -1)
}

#[stencil(radius = 1, upsample = (2, 3))]
fn grown(w: Window<f32>, p: Pos) -> f32 {
    if p.x % 2 == 0 { w.at(-1, p.y % 3 - 1) } else { w.at(1, 0) * 0.75 }
}

#[map]
fn difference(a: f32, b: f32) -> f32 {
    a - b
}

#[map]
pub fn turned(source: Table<f32>, p: Pos, #[param] slope: f32) -> f32 {
    let x = (slope * p.y as f32 + 1.3 * p.x as f32 - 6.5).floor() as i32;
    let y = source.height() - 1 - p.y + p.x / 4;
    source.at3(x, y, p.z) + 0.5 * source.at3(x + 1, y, p.z - 1)
}

#[map]
pub fn displaced(flow: f32, source: Table<f32>, p: Pos) -> f32 {
    source.at3(p.x + (9.0 * flow).clamp(-3.0, 3.0) as i32, p.y, p.z) - source.at3(p.x - 3, p.y, p.z)
}

#[map]
pub fn anywhere(v: f32, source: Table<f32>) -> f32 {
    source.at((v * 9.0) as i32, (v * 7.0) as i32)
}

#[scan(axis = y, init = 0.0)]
fn down(above: f32, v: f32) -> (f32, f32) {
    (0.5 * above + v, above)
}

#[scan(axis = x, init = 1.0, rev)]
fn back(right: f32, v: f32) -> (f32, f32) {
    (0.5 * right + v, right)
}

#[mapreduce(sum, axis = x)]
fn row_sums(v: f32) -> f32 {
    v
}

#[mapreduce(sum)]
pub fn total(v: f32) -> f32 {
    v * 1.1
}

#[mapreduce(max)]
pub fn greatest(v: f32) -> f32 {
    v
}

#[mapreduce(sum, by_key)]
fn counts(v: f32, p: Pos) -> (u32, u32) {
    ((v.abs() * 5.0) as u32 + p.x as u32 % 2, 1)
}

#[map]
pub fn scaled(v: f32, #[param] by: f32) -> f32 {
    v * by
}

/// It ends only for a window whose pixels differ, which they would not at a tile's clamped edge.
#[stencil(radius = (1, 0))]
fn doublings(w: Window<f32>, p: Pos) -> f32 {
    let (mut step, mut count) = (if p.x == 0 { 1.0 } else { (w.center() - w.at(-1, 0)).abs() }, 0.0);
    while step < 1.0 {
        (step, count) = (2.0 * step, count + 1.0);
    }
    count
}

/// The same, with a fault in the place of the loop.
#[stencil(radius = (1, 0))]
fn quotients(w: Window<f32>, p: Pos) -> f32 {
    (60 / i32::from(p.x == 0 || w.center() != w.at(-1, 0))) as f32 + w.at(1, 0)
}

type Program = fn(&Image<f32>) -> Vec<Box<dyn Output>>;

fn windows(image: &Image<f32>) -> Vec<Box<dyn Output>> {
    let shape = [image.shape().width, image.shape().height, image.shape().depth];
    let twice = cross::apply(&shaded::apply(&smooth::apply(image)), 2);
    let band = difference::apply(image, &grown::apply(image.shape(), &shrunk::apply(&twice)));
    let coarse = floats([0, 1, 2].map(|axis| shape[axis].div_ceil([2, 3, 1][axis])), Border::Clamp);
    let mixed = difference::apply(&grown::apply(shape, &coarse), &cross::apply(image, 3));
    vec![Box::new(twice), Box::new(band), Box::new(mixed.crop([6, 4, 0], [5, 4]))]
}

fn tables(image: &Image<f32>) -> Vec<Box<dyn Output>> {
    let smooth = smooth::apply(image);
    let turned = turned::apply(image.shape(), &smooth, 0.2).with_border(image.border());
    let part = cross::apply(&turned, 1).crop([3, 2, 0], [9, 7]);
    vec![Box::new(displaced::apply(image, &turned)), Box::new(part), Box::new(anywhere::apply(image, &smooth))]
}

fn lines(image: &Image<f32>) -> Vec<Box<dyn Output>> {
    let scanned = smooth::apply(&down::apply(&smooth::apply(image)));
    vec![Box::new(back::apply(&scanned)), Box::new(row_sums::apply(&scanned))]
}

fn reductions(image: &Image<f32>) -> Vec<Box<dyn Output>> {
    let smooth = smooth::apply(image);
    let even = scaled::apply(&smooth, &greatest::apply(&smooth));
    vec![
        Box::new(total::apply(&even)),
        Box::new(total::apply(image)),
        Box::new(counts::apply([8, 1], &even)),
        Box::new(even),
    ]
}

fn hazards(image: &Image<f32>) -> Vec<Box<dyn Output>> {
    vec![Box::new(smooth::apply(&doublings::apply(image))), Box::new(total::apply(&quotients::apply(image)))]
}

const PROGRAMS: [Program; 5] = [windows, tables, lines, reductions, hazards];

fn cpu() -> Runtime {
    Runtime::builder().devices(Devices::Cpu).threads(2).learning(false).build().unwrap()
}

fn results(runtime: &Runtime, program: Program, image: &Image<f32>) -> Vec<Vec<u64>> {
    let results = program(image);
    runtime.eval(&Vec::from_iter(results.iter().map(|result| &**result))).unwrap();
    results.iter().map(|result| result.bits()).collect()
}

fn compare(runtime: &Runtime, programs: &[Program], shape: [usize; 3], tiles: &[[usize; 3]]) {
    let cpu = cpu();
    for (border, (index, &program)) in
        BORDERS.into_iter().flat_map(|border| programs.iter().enumerate().map(move |own| (border, own)))
    {
        let image = floats(shape, border);
        let expected = results(&cpu, program, &image);
        for (turn, &tile) in tiles.iter().enumerate() {
            let source = supplied(&image, (turn % 2 == 1).then_some([5, 4, 2])).0;
            let found = results(&with_tile_shape(runtime, tile), program, &source);
            assert!(found == expected, "program {index} at {shape:?} under {border:?}, in tiles of {tile:?}");
        }
    }
}

#[test]
fn tiles_of_every_size_give_the_bits_of_the_whole() {
    let sizes = Vec::from_iter((1..=13).map(|width| [width, 9, 1]).chain((1..=9).map(|height| [13, height, 1])));
    compare(&cpu(), &PROGRAMS, [13, 9, 1], &sizes);
}

#[test]
fn tiles_of_larger_images_and_volumes_give_the_bits_of_the_whole() {
    compare(&cpu(), &PROGRAMS, [203, 70, 1], &[[70, 16, 1], [33, 29, 1]]);
    compare(&cpu(), &PROGRAMS, [21, 37, 7], &[[8, 20, 2], [21, 37, 1], [11, 16, 7]]);
}

#[test]
fn tiles_on_opencl_give_the_bits_of_the_whole() {
    let Some(runtime) = opencl("tiles", Runtime::builder().learning(false)) else { return };
    let sizes = Vec::from_iter((1..=13).map(|side| [side, side.min(9), 1]));
    compare(&runtime, &PROGRAMS[..2], [13, 9, 1], &sizes);
}

#[test]
#[ignore = "it builds many programs"]
fn all_tiles_on_opencl_give_the_bits_of_the_whole() {
    let Some(runtime) = opencl("tiles", Runtime::builder().learning(false)) else { return };
    let sizes = Vec::from_iter((1..=13).flat_map(|width| (1..=9).map(move |height| [width, height, 1])));
    compare(&runtime, &PROGRAMS, [13, 9, 1], &sizes);
    compare(&runtime, &PROGRAMS, [1203, 870, 1], &[[512, 400, 1], [333, 870, 1]]);
    compare(&runtime, &PROGRAMS, [71, 67, 47], &[[40, 32, 20]]);
}

#[test]
fn empty_sources_give_empty_images_and_identities() {
    let runtime = with_tile_shape(&cpu(), [4, 4]);
    for shape in [[0, 5, 1], [5, 0, 1]] {
        let image = floats(shape, Border::Clamp);
        let beside = floats([6, 6], Border::Clamp);
        let program = |image: &Image<f32>, beside: &Image<f32>| {
            let results: [Box<dyn Output>; 3] = [
                Box::new(row_sums::apply(&smooth::apply(image))),
                Box::new(scaled::apply(beside, &total::apply(image))),
                Box::new(image.clone()),
            ];
            runtime.eval(results.each_ref().map(|result| &**result)).unwrap();
            results.map(|result| result.bits())
        };
        assert_eq!(program(&supplied(&image, None).0, &supplied(&beside, None).0), program(&image, &beside));
    }
}
