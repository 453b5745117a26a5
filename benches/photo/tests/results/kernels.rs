//! Each single kernel at small odd sizes. Floats are combined in the kernels' order.

use crate::check::{on_cpu, on_opencl};
use crate::grid::Grid;
use crate::reference::powf;
use hcv::prelude::*;
use hcv_photo::input::hash;
use hcv_photo::kernels::{colour, lookups, searches, sensor, warps};
use hcv_tests::Bits;
use std::array::from_fn;

const SIZES: [[usize; 2]; 5] = [[1, 1], [1, 9], [7, 1], [5, 3], [139, 7]];

/// Half of the values are 0 or 255, so that there are ties, greys and results to clamp.
fn gray(size: [usize; 2], seed: usize) -> Grid<u8> {
    Grid::new(size, |x, y| ((hash(x as usize, y as usize, seed) % 512) as i32 - 128).clamp(0, 255) as u8)
}

fn channels<const N: usize>(size: [usize; 2], seed: usize) -> Grid<[u8; N]> {
    let planes: [_; N] = from_fn(|c| gray(size, N * seed + c));
    Grid::new(size, |x, y| from_fn(|c| planes[c].at(x, y)))
}

/// Building programs is slow, so OpenCL gets only the largest image.
fn check<T: Pixel + Bits>(expected: &Grid<T>, program: impl Fn() -> Image<T>) {
    on_cpu(expected, &program);
    if expected.pixels.len() > 100 {
        on_opencl(expected, &program);
    }
}

fn square(radius: i32) -> impl Iterator<Item = (i32, i32)> {
    (-radius..=radius).flat_map(move |dy| (-radius..=radius).map(move |dx| (dx, dy)))
}

fn rounded_mean(values: impl Iterator<Item = u8>) -> u8 {
    let values = Vec::from_iter(values.map(f64::from));
    (values.iter().sum::<f64>() / values.len() as f64).round() as u8
}

fn between([a, b]: [f32; 2], t: f32) -> f32 {
    a + (b - a) * t
}

fn sample(pixel: impl Fn(i32, i32) -> u8, x: f32, y: f32) -> u8 {
    let row = |j| between([0, 1].map(|i| pixel(x.floor() as i32 + i, y.floor() as i32 + j).into()), x - x.floor());
    between([0, 1].map(row), y - y.floor()).round() as u8
}

#[test]
fn alpha_blend() {
    for size in SIZES {
        let (top, bottom) = (channels::<4>(size, 0), channels::<4>(size, 1));
        let expected = Grid::new(size, |x, y| {
            let ([r, g, b, alpha], under) = (top.at(x, y).map(f64::from), bottom.at(x, y).map(f64::from));
            from_fn(|c| (([r, g, b, 255.0][c] * alpha + under[c] * (255.0 - alpha)) / 255.0).round() as u8)
        });
        check(&expected, || colour::alpha_blend::apply(&top.image(), &bottom.image()));
    }
}

#[test]
fn rgb_to_hsv() {
    for input in SIZES.map(|size| channels::<3>(size, 0)) {
        let expected = input.map(|rgb| {
            let v = rgb.map(|v| f32::from(v) / 255.0);
            let (max, min) = (v.into_iter().fold(0.0, f32::max), v.into_iter().fold(1.0, f32::min));
            if max == min {
                return [0.0, 0.0, max];
            }
            let c = v.iter().position(|&v| v == max).unwrap();
            let hue = 60.0 * ((v[(c + 1) % 3] - v[(c + 2) % 3]) / (max - min) + 2.0 * c as f32);
            [hue.rem_euclid(360.0), (max - min) / max, max]
        });
        check(&expected, || colour::rgb_to_hsv::apply(&input.image()));
    }
}

#[test]
fn box_blur() {
    for input in SIZES.map(|size| channels::<3>(size, 0)) {
        let mean = |x, y| from_fn(|c| rounded_mean(square(2).map(|(dx, dy)| input.at(x + dx, y + dy)[c])));
        check(&Grid::new(input.size, mean), || colour::box_blur::apply(&input.image()));
    }
}

#[test]
fn sepia() {
    for input in SIZES.map(|size| channels::<3>(size, 0)) {
        let expected = input.map(|rgb| {
            let [r, g, b] = rgb.map(f32::from);
            [0.393 * r + 0.769 * g + 0.189 * b, 0.349 * r + 0.686 * g + 0.168 * b, 0.272 * r + 0.534 * g + 0.131 * b]
                .map(|v| v.round() as u8)
        });
        check(&expected, || colour::sepia::apply(&input.image()));
    }
}

#[test]
fn demosaic() {
    let filter = |x: i32, y: i32| ((x & 1) + (y & 1)) as usize;
    for raw in SIZES.map(|size| gray(size, 0)) {
        let expected = Grid::new(raw.size, |x, y| {
            from_fn(|c| {
                let sites = square(i32::from(filter(x, y) != c)).map(|(dx, dy)| (x + dx, y + dy));
                rounded_mean(sites.filter(|&(x, y)| filter(x, y) == c).map(|(x, y)| raw.at(x, y)))
            })
        });
        check(&expected, || sensor::demosaic::apply(&raw.image()));
    }
}

#[test]
fn nv12_to_rgb() {
    for size in SIZES {
        let (luma, chroma) = (gray(size, 0), channels::<2>(size.map(|side| side.div_ceil(2)), 1));
        let expected = Grid::new(size, |x, y| {
            let [u, v] = chroma.at(x / 2, y / 2).map(|v| f64::from(v) - 128.0);
            let bright = 298.0 * (f64::from(luma.at(x, y)) - 16.0);
            [409.0 * v, -100.0 * u - 208.0 * v, 516.0 * u].map(|tint| ((bright + tint) / 256.0).round() as u8)
        });
        check(&expected, || sensor::nv12_to_rgb::apply(&luma.image(), &chroma.image()));
    }
}

#[test]
fn transpose() {
    for size @ [width, height] in SIZES {
        let input = gray([height, width], 0).map(f32::from);
        check(&Grid::new(size, |x, y| input.at(y, x)), || warps::transpose::apply(size, &input.image()));
    }
}

#[test]
fn rotate() {
    for size @ [width, height] in SIZES {
        let input = channels::<3>([height, width], 0);
        let expected = Grid::new(size, |x, y| input.at(y, width as i32 - 1 - x));
        check(&expected, || warps::rotate::apply(size, &input.image()));
    }
}

#[test]
fn resize() {
    for input in [[3, 5], [101, 5], [191, 11]].map(|size| channels::<3>(size, 0)) {
        for size in SIZES {
            let source = |i: i32, axis: usize| (i as f32 + 0.5) * (input.size[axis] as f32 / size[axis] as f32) - 0.5;
            let pixel = |x, y| from_fn(|c| sample(|i, j| input.at(i, j)[c], source(x, 0), source(y, 1)));
            check(&Grid::new(size, pixel), || warps::resize::apply(size, &input.image()));
        }
    }
}

#[test]
fn lens_warp() {
    // The second lens reads outside the image.
    for [k1, k2] in [[-0.12, 0.03], [0.3, 0.1]] {
        for input in SIZES.map(|size| gray(size, 0)) {
            let [cx, cy] = input.size.map(|side| side as f32 / 2.0);
            let expected = Grid::new(input.size, |x, y| {
                let (dx, dy) = (x as f32 - cx, y as f32 - cy);
                let r2 = (dx * dx + dy * dy) / (cx * cx);
                let scale = 1.0 + k1 * r2 + k2 * r2 * r2;
                sample(|i, j| input.at(i, j), cx + dx * scale, cy + dy * scale)
            });
            check(&expected, || warps::lens_warp::apply(input.size, &input.image(), k1, k2));
        }
    }
}

#[test]
fn nearest_colour() {
    let palette: [[u8; 3]; 16] = channels([16, 1], 1).pixels.try_into().unwrap();
    let distance = |a: [u8; 3], b: [u8; 3]| (0..3).map(|c| u32::from(a[c].abs_diff(b[c])).pow(2)).sum::<u32>();
    for input in SIZES.map(|size| channels::<3>(size, 0)) {
        let expected = input.map(|rgb| palette.into_iter().min_by_key(|&entry| distance(rgb, entry)).unwrap());
        check(&expected, || searches::nearest_colour::apply(&input.image(), palette));
    }
}

#[test]
fn disparity() {
    for size in SIZES {
        let (left, right) = (gray(size, 0), gray(size, 1));
        let expected = Grid::new(size, |x, y| {
            let gap = |d: i32, (dx, dy)| u32::from(left.at(x + dx, y + dy).abs_diff(right.at(x + dx - d, y + dy)));
            (0..16).min_by_key(|&d| square(1).map(|offset| gap(d, offset)).sum::<u32>()).unwrap() as u8
        });
        check(&expected, || searches::disparity::apply(&left.image(), &right.image()));
    }
}

#[test]
fn srgb_gamma() {
    for input in SIZES.map(|size| channels::<3>(size, 0).map(|rgb| rgb.map(|v| (f32::from(v) / 255.0).powi(3)))) {
        let powers: [_; 3] = from_fn(|c| powf(&input.map(|rgb| rgb[c]), 1.0 / 2.4));
        let expected = Grid::new(input.size, |x, y| {
            let v = input.at(x, y);
            from_fn(|c| if v[c] > 0.0031308 { 1.055 * powers[c].at(x, y) - 0.055 } else { 12.92 * v[c] })
        });
        check(&expected, || lookups::srgb_gamma::apply(&input.image()));
    }
}

#[test]
fn colour_cube() {
    let entry = |r, g, b, c: usize| (hash(r, g, 3 * b + c) % 256) as f32 / 255.0;
    let cube = Image::from_fn([17; 3], |r, g, b| from_fn(|c| entry(r, g, b, c)));
    for input in SIZES.map(|size| channels::<3>(size, 0)) {
        let expected = input.map(|rgb| {
            let position = rgb.map(|v| f32::from(v) / 255.0 * 16.0);
            let along = |axis: usize, value: &dyn Fn(usize) -> f32| {
                let cell = (position[axis] as usize).min(15);
                between([cell, cell + 1].map(value), position[axis] - cell as f32)
            };
            from_fn(|c| (along(2, &|b| along(1, &|g| along(0, &|r| entry(r, g, b, c)))) * 255.0).round() as u8)
        });
        check(&expected, || lookups::colour_cube::apply(&input.image(), &cube));
    }
}
