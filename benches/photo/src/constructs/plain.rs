//! The same kernels with loops and tuples.

use hcv::prelude::*;

#[stencil(radius = 2)]
pub fn box_sum(w: Window<f32>) -> f32 {
    let mut sum = 0.0;
    for dy in -2..=2 {
        for dx in -2..=2 {
            sum += w.at(dx, dy);
        }
    }
    sum
}

#[stencil(radius = 1)]
pub fn is_edge(w: Window<u8>) -> u8 {
    let mut brighter = 0u8;
    for (dx, dy) in [(-1, 0), (1, 0), (0, -1), (0, 1)] {
        brighter += u8::from(w.at(dx, dy) > w.center());
    }
    u8::from(brighter == 1 || brighter == 2)
}

#[stencil(radius = (4, 0))]
pub fn next_rise(w: Window<f32>) -> f32 {
    for dx in 1..=4 {
        if w.at(dx, 0) > w.center() {
            return w.at(dx, 0) - w.center();
        }
    }
    0.0
}

#[helper]
fn ordered(a: f32, b: f32) -> (f32, f32) {
    if b < a { (b, a) } else { (a, b) }
}

#[map]
pub fn spread([r, g, b]: [f32; 3]) -> f32 {
    let (low, high) = ordered(r * r, g * g);
    let (middle, high) = ordered(high, b * b);
    let (low, middle) = ordered(low, middle);
    (high - middle) * (middle - low)
}

#[stencil(radius = (2, 0))]
pub fn fir(w: Window<f32>, weights: Table<f32>) -> f32 {
    let mut sum = 0.0;
    for i in 0..weights.width() {
        sum += weights.get(i) * w.at(i - 2, 0);
    }
    sum
}

#[map]
pub fn escape(re: f32, im: f32) -> u32 {
    let (mut x, mut y, mut steps) = (re, im, 0);
    while steps < 16 && x * x + y * y < 4.0 {
        (x, y) = (x * x - y * y + re, x * y + y * x + im);
        steps += 1;
    }
    steps
}

#[map]
pub fn luma([r, g, b]: [f32; 3]) -> f32 {
    0.299 * r + 0.587 * g + 0.114 * b
}

#[map]
pub fn blend(a: f32, b: f32, #[param] (mode, share): (u32, f32)) -> f32 {
    match mode {
        0 => a + b,
        1 => a * b,
        _ => a + (b - a) * share,
    }
}
