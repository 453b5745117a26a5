//! Both spellings of each pair.

use crate::check::{on_cpu, on_opencl};
use crate::grid::Grid;
use hcv::prelude::*;
use hcv_photo::input::hash;
use hcv_photo::spellings::*;
use hcv_tests::Bits;
use std::array::from_fn;

const SIZES: [[usize; 2]; 3] = [[1, 1], [3, 5], [139, 7]];

fn noise(size: [usize; 2], channel: usize) -> Grid<u16> {
    Grid::new(size, |x, y| hash(x as usize, y as usize, channel) as u16)
}

/// Building programs is slow, so OpenCL gets only the larger images.
fn check<T: Pixel + Bits>(expected: &Grid<T>, program: impl Fn() -> Image<T>) {
    on_cpu(expected, &program);
    if expected.pixels.len() > 100 {
        on_opencl(expected, &program);
    }
}

#[test]
fn table_border() {
    let table = Image::from_fn([128, 4, 4], |x, y, z| (x + 1000 * y + 10_000 * z) as f32);
    for words in SIZES.map(|size| noise(size, 0)) {
        let expected = words.map(|v| f32::from(v % 128 + 11_000));
        for border in [Border::Mirror, Border::Clamp] {
            check(&expected, || lookup::apply(&words.image(), &table.with_border(border)));
        }
    }
}

#[test]
fn helper_in_branch() {
    for words in SIZES.map(|size| noise(size, 0)) {
        let mean = |x, y| (u32::from(words.at(x - 1, y)) + u32::from(words.at(x + 1, y))).div_ceil(2) as u16;
        let expected = Grid::new(words.size, |x, y| if x % 2 == 0 { words.at(x, y) } else { mean(x, y) });
        check(&expected, || call_in_branch::apply(&words.image()));
        check(&expected, || call_before_branch::apply(&words.image()));
    }
}

#[test]
fn array_param() {
    let curve = noise([1024, 1], 1).map(|v| v as u8);
    // Some indices lie past the curve's end.
    for words in SIZES.map(|size| noise(size, 0).map(|v| v % 1200)) {
        let expected = words.map(|v| curve.at(v.into(), 0));
        check(&expected, || curve_as_param::apply(&words.image(), from_fn(|i| curve.pixels[i])));
        check(&expected, || curve_as_table::apply(&words.image(), &curve.image()));
    }
}

#[test]
fn array_pixel() {
    fn channels<const N: usize>(size: [usize; 2]) {
        let input = Grid::new(size, |x, y| from_fn::<_, N, _>(|c| hash(x as usize, y as usize, c) as f32 / 1e9));
        let expected = Grid::new(size, |x, y| {
            from_fn(|c| (input.at(x, y - 1)[c] + 2.0 * input.at(x, y)[c] + input.at(x, y + 1)[c]) / 4.0)
        });
        check(&expected, || tent::apply(&input.image()));
    }
    for size in SIZES {
        channels::<8>(size);
        channels::<1>(size);
    }
}

#[test]
fn array_index() {
    for size in SIZES {
        let half = size.map(|side| side.div_ceil(2));
        let planes: [_; 4] = from_fn(|c| noise(half, c));
        let expected = Grid::new(size, |x, y| planes[(y % 2 * 2 + x % 2) as usize].at(x / 2, y / 2));
        let quads = Grid::new(half, |x, y| from_fn(|c| planes[c].at(x, y))).image();
        let [a, b, c, d] = planes.each_ref().map(Grid::image);
        check(&expected, || pick_by_index::apply(size, &quads));
        check(&expected, || pick_by_branch::apply(size, &a, &b, &c, &d));
    }
}

#[test]
fn thin_image() {
    for input in [[1, 1001], [1001, 1]].map(|size| noise(size, 0).map(f32::from)) {
        check(&input.map(|v| v / 2.0), || halve::apply(&input.image()));
    }
}
