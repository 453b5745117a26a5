//! Kernels beyond the ten workloads, written as a user would write them. `peers/general.py` has their Halide twins.

use hcv::prelude::*;

/// Sums to 256, and is not separable.
const BLUR_WEIGHTS: [[u16; 5]; 5] =
    [[1, 4, 6, 4, 1], [4, 15, 24, 15, 4], [6, 24, 40, 24, 6], [4, 15, 24, 15, 4], [1, 4, 6, 4, 1]];

#[stencil(radius = 2)]
fn blur_bytes(w: Window<u8>) -> u8 {
    let mut sum = 128;
    for dy in -2..=2 {
        for dx in -2..=2 {
            sum += BLUR_WEIGHTS[(dy + 2) as usize][(dx + 2) as usize] * w.at(dx, dy) as u16;
        }
    }
    (sum >> 8) as u8
}

pub fn blur25_u8(image: &Image<u8>) -> Image<u8> {
    blur_bytes::apply(image)
}

#[stencil(radius = 2)]
fn blur_floats(w: Window<f32>) -> f32 {
    let mut sum = 0.0;
    for dy in -2..=2 {
        for dx in -2..=2 {
            sum += BLUR_WEIGHTS[(dy + 2) as usize][(dx + 2) as usize] as f32 * w.at(dx, dy);
        }
    }
    sum / 256.0
}

pub fn blur25_f32(image: &Image<f32>) -> Image<f32> {
    blur_floats::apply(image)
}

#[stencil(radius = 3)]
fn box7(w: Window<f32>) -> f32 {
    let mut sum = 0.0;
    for dy in -3..=3 {
        for dx in -3..=3 {
            sum += w.at(dx, dy);
        }
    }
    sum / 49.0
}

pub fn box7_f32(image: &Image<f32>) -> Image<f32> {
    box7::apply(image)
}

#[stencil(radius = 4)]
fn dilate9(w: Window<u8>) -> u8 {
    let mut largest: u8 = 0;
    for dy in -4..=4 {
        for dx in -4..=4 {
            largest = largest.max(w.at(dx, dy));
        }
    }
    largest
}

pub fn dilate9_u8(image: &Image<u8>) -> Image<u8> {
    dilate9::apply(image)
}

const REACH: i32 = 4;

/// All different, so that no product can be shared between pixels.
const CONV_WEIGHTS: [[f32; 9]; 9] = {
    let mut weights = [[0.0; 9]; 9];
    let mut i = 0;
    while i < 81 {
        weights[i / 9][i % 9] = 1.0 / (10 + i) as f32;
        i += 1;
    }
    weights
};

#[stencil(radius = REACH)]
fn conv9(w: Window<f32>) -> f32 {
    let mut sum = 0.0;
    for dy in -REACH..=REACH {
        for dx in -REACH..=REACH {
            sum += CONV_WEIGHTS[(dy + REACH) as usize][(dx + REACH) as usize] * w.at(dx, dy);
        }
    }
    sum
}

pub fn conv9_f32(image: &Image<f32>) -> Image<f32> {
    conv9::apply(image)
}

#[stencil(radius = radius)]
fn box_mean(w: Window<f32>, #[param] radius: i32) -> f32 {
    let mut sum = 0.0;
    for dy in -radius..=radius {
        for dx in -radius..=radius {
            sum += w.at(dx, dy);
        }
    }
    let side = 2 * radius + 1;
    sum / (side * side) as f32
}

pub fn box_radius_f32(image: &Image<f32>) -> Image<f32> {
    box_mean::apply(image, std::hint::black_box(3))
}

#[helper]
fn rise(from: u16, to: u16) -> i32 {
    to as i32 - from as i32
}

#[stencil(radius = 1)]
fn edge_strength(w: Window<u16>) -> u16 {
    let across = rise(w.at(-1, -1), w.at(1, -1)) + 2 * rise(w.at(-1, 0), w.at(1, 0)) + rise(w.at(-1, 1), w.at(1, 1));
    let down = rise(w.at(-1, -1), w.at(-1, 1)) + 2 * rise(w.at(0, -1), w.at(0, 1)) + rise(w.at(1, -1), w.at(1, 1));
    ((across.abs() + down.abs()) >> 3) as u16
}

pub fn sobel_u16(image: &Image<u16>) -> Image<u16> {
    edge_strength::apply(image)
}

const TENT: [u16; 3] = [1, 2, 1];

#[stencil(radius = 1)]
fn blur_colour(w: Window<[u8; 3]>) -> [u8; 3] {
    let (mut red, mut green, mut blue) = (8, 8, 8);
    for dy in -1..=1 {
        for dx in -1..=1 {
            let weight = TENT[(dy + 1) as usize] * TENT[(dx + 1) as usize];
            let [r, g, b] = w.at(dx, dy);
            red += weight * r as u16;
            green += weight * g as u16;
            blue += weight * b as u16;
        }
    }
    [(red >> 4) as u8, (green >> 4) as u8, (blue >> 4) as u8]
}

pub fn blur3_rgb(photo: &Image<[u8; 3]>) -> Image<[u8; 3]> {
    blur_colour::apply(photo)
}

#[stencil(radius = (1, 1, 1))]
fn laplacian(w: Window<f32>) -> f32 {
    w.at(-1, 0) + w.at(1, 0) + w.at(0, -1) + w.at(0, 1) + w.at3(0, 0, -1) + w.at3(0, 0, 1) - 6.0 * w.center()
}

pub fn laplacian3d_f32(volume: &Image<f32>) -> Image<f32> {
    laplacian::apply(volume)
}

#[helper]
fn mix(a: f32, b: f32, share: f32) -> f32 {
    a + share * (b - a)
}

#[map]
fn rotate(source: Table<f32>, p: Pos, #[param] cos: f32, #[param] sin: f32) -> f32 {
    let (cx, cy) = (p.width as f32 / 2.0, p.height as f32 / 2.0);
    let (dx, dy) = (p.x as f32 - cx, p.y as f32 - cy);
    let (u, v) = (cx + cos * dx - sin * dy, cy + sin * dx + cos * dy);
    let (left, top) = (u.floor(), v.floor());
    let (x, y) = (left as i32, top as i32);
    let upper = mix(source.at(x, y), source.at(x + 1, y), u - left);
    let lower = mix(source.at(x, y + 1), source.at(x + 1, y + 1), u - left);
    mix(upper, lower, v - top)
}

pub fn warp_f32(image: &Image<f32>) -> Image<f32> {
    rotate::apply(image.shape(), image, 0.96, 0.28)
}

#[map]
fn escape_time(p: Pos) -> u8 {
    let c_re = p.x as f32 * (3.0 / p.width as f32) - 2.0;
    let c_im = p.y as f32 * (2.5 / p.height as f32) - 1.25;
    let (mut re, mut im, mut count) = (0.0, 0.0, 0);
    while count < 64 && re * re + im * im <= 4.0 {
        let next_re = re * re - im * im + c_re;
        im = 2.0 * re * im + c_im;
        re = next_re;
        count += 1;
    }
    count as u8
}

pub fn mandelbrot(size: [usize; 2]) -> Image<u8> {
    escape_time::apply(size)
}
