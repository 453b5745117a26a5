//! Each pipeline at small odd sizes.

use crate::check::{on_cpu, on_opencl};
use crate::grid::Grid;
use crate::reference;
use hcv::prelude::*;
use hcv_photo::input::{CAMERA, hash, photo, raw, sparse, unit};
use hcv_tests::Bits;
use std::array::from_fn;

/// Most are smaller than a window or a pyramid. The last has rows of more than one vector.
const SIZES: [[usize; 2]; 5] = [[1, 1], [1, 9], [7, 1], [5, 3], [75, 19]];
/// Building programs is slow, so OpenCL gets one size, and fewer levels or offsets.
const OPENCL_SIZE: [usize; 2] = [37, 11];

/// Samples a picture sparsely, so that a small image has its edges and its range. Odd steps keep a mosaic's colours.
fn sampled<T: Copy>(size: [usize; 2], pixel: impl Fn(usize, usize) -> T) -> Grid<T> {
    Grid::new(size, |x, y| pixel(7 * x as usize, 13 * y as usize))
}

fn colour<T: Copy, const N: usize>(size: [usize; 2], value: fn(usize, usize, usize) -> T) -> Grid<[T; N]> {
    sampled(size, |x, y| from_fn(|c| value(x, y, c)))
}

/// Both sides get the pipeline's setting: `settings[0]` on the CPU and `settings[1]` on OpenCL.
fn check<I: Pixel, O: Pixel + Bits, S: Copy>(
    settings: [S; 2],
    input: impl Fn([usize; 2]) -> Grid<I>,
    reference: impl Fn(&Grid<I>, S) -> Grid<O>,
    pipeline: impl Fn(&Image<I>, S) -> Image<O>,
) {
    for input in SIZES.map(&input) {
        on_cpu(&reference(&input, settings[0]), || pipeline(&input.image(), settings[0]));
    }
    let input = input(OPENCL_SIZE);
    on_opencl(&reference(&input, settings[1]), || pipeline(&input.image(), settings[1]));
}

#[test]
fn local_laplacian() {
    check(
        [(8, 1.0), (2, 0.75)],
        |size| colour(size, photo),
        |input, (depth, beta)| reference::local_laplacian(input, depth, 1.0 / 7.0, beta),
        |input, (depth, beta)| hcv_photo::local_laplacian::local_laplacian(input, depth, 1.0 / 7.0, beta),
    );
}

#[test]
fn bilateral_grid() {
    // Stretched, so that some values lie outside 0 to 1.
    let input = |size| sampled(size, |x, y| 3.0 * unit(x, y, 0) - 0.4);
    check([0.1; 2], input, reference::bilateral_grid, hcv_photo::bilateral_grid::bilateral_grid);
}

#[test]
fn nl_means() {
    check(
        [3, 1],
        |size| colour(size, unit),
        |input, reach| reference::nl_means(input, 3, reach, 0.12),
        |input, reach| hcv_photo::nl_means::nl_means::<3>(input, reach, 0.12),
    );
}

#[test]
fn camera_pipe() {
    // Patches of noise reach negative colours and both ends of the tone curve.
    let pixel = |x, y| if x % 200 < 100 { raw(x, y, 0) } else { (hash(x, y, 0) % 1024) as u16 };
    check([&CAMERA; 2], |size| sampled(size, pixel), reference::camera_pipe, hcv_photo::camera_pipe::camera_pipe);
}

#[test]
fn iir_blur() {
    check([0.3; 2], |size| colour::<f32, 3>(size, unit), reference::iir_blur, hcv_photo::iir_blur::iir_blur);
}

#[test]
fn interpolate() {
    // With no opacity near a pixel, the result there is NaN.
    let value = |x, y, c| if c == 3 && x % 3 == 0 && y % 3 == 0 { 0.7 } else { sparse(x, y, c) };
    check([10, 3], |size| colour(size, value), reference::interpolate, hcv_photo::interpolate::interpolate);
}
