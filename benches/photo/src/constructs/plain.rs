//! The same kernels with loops and tuples.

use super::RING;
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

#[stencil(radius = 1)]
pub fn slope(w: Window<u8>) -> u8 {
    let right = w.at(1, -1) as i16 + 2 * w.at(1, 0) as i16 + w.at(1, 1) as i16;
    let left = w.at(-1, -1) as i16 + 2 * w.at(-1, 0) as i16 + w.at(-1, 1) as i16;
    (right - left).unsigned_abs().min(255) as u8
}

#[stencil(radius = 1)]
pub fn near_mean(w: Window<f32>) -> f32 {
    let (mut sum, mut count) = (0.0, 1);
    for (dx, dy) in RING {
        if (w.at(dx, dy) - w.center()).abs() < 0.3 {
            sum += w.at(dx, dy);
        }
    }
    for (dx, dy) in RING {
        if (w.at(dx, dy) - w.center()).abs() < 0.3 {
            count += 1;
        }
    }
    (w.center() + sum) / count as f32
}

#[stencil(radius = (7, 0))]
pub fn best_shift(w: Window<u8>, other: u8) -> u8 {
    let (mut best, mut least) = (0, w.center().abs_diff(other));
    for dx in 1..8 {
        let cost = w.at(dx, 0).abs_diff(other);
        if cost < least {
            (best, least) = (dx as u8, cost);
        }
    }
    best
}

#[map]
pub fn nearest_level(v: f32, #[param] levels: [f32; 8]) -> u8 {
    let (mut best, mut least) = (0, (v - levels[0]).abs());
    for i in 1..8u32 {
        let distance = (v - levels[i as usize]).abs();
        if distance.total_cmp(&least).is_lt() {
            (best, least) = (i, distance);
        }
    }
    best as u8
}

#[map]
pub fn band(v: u8, #[param] limits: [u8; 6]) -> u8 {
    for i in 0..6u8 {
        if v < limits[i as usize] {
            return i;
        }
    }
    6
}

#[stencil(radius = 1)]
pub fn is_peak(w: Window<u8>) -> u8 {
    for (dx, dy) in RING {
        if w.at(dx, dy) >= w.center() {
            return 0;
        }
    }
    1
}

#[stencil(radius = 1)]
pub fn brightest(w: Window<f32>) -> f32 {
    let mut most = w.center();
    for (dx, dy) in RING {
        most = most.max(w.at(dx, dy));
    }
    most
}

#[map]
pub fn darken([r, g, b]: [u8; 3], #[param] gain: u16) -> [u8; 3] {
    [((r as u16 * gain) >> 8) as u8, ((g as u16 * gain) >> 8) as u8, ((b as u16 * gain) >> 8) as u8]
}

#[map]
pub fn lighten(a: [u8; 3], b: [u8; 3]) -> [u8; 3] {
    [a[0].saturating_add(b[0]), a[1].saturating_add(b[1]), a[2].saturating_add(b[2])]
}

#[stencil(radius = (1, 0))]
#[allow(clippy::needless_range_loop, reason = "it is the spelling with loops")]
pub fn soften(w: Window<[u8; 3]>) -> [u8; 3] {
    let mut mean = [0; 3];
    for c in 0..3 {
        mean[c] = ((w.at(-1, 0)[c] as u16 + w.center()[c] as u16 + w.at(1, 0)[c] as u16) / 3) as u8;
    }
    mean
}

#[map]
pub fn above(v: u8, #[param] floor: u8) -> u8 {
    if v >= floor && v - floor < 128 { (v - floor) + (v - floor) } else { 7 }
}

#[map]
pub fn root(v: f32) -> f32 {
    v.sqrt()
}

#[helper]
fn tone(v: u8) -> (u8, u8) {
    match v {
        ..60 => (0, 0),
        200.. => (2, 0),
        _ => (1, v - 60),
    }
}

#[stencil(radius = (1, 0))]
pub fn tones(w: Window<u8>) -> u8 {
    match (tone(w.center()), tone(w.at(1, 0))) {
        ((1, a), (1, b)) => a.max(b),
        ((2, _), _) => 255,
        _ => 0,
    }
}

#[scan(axis = y, init = (0.0, 0.0))]
pub fn follow((old, slope): (f32, f32), v: f32) -> ((f32, f32), f32) {
    let level = 0.5 * (v + old + slope);
    ((level, 0.25 * (level - old)), level)
}

#[mapreduce(sum, axis = y)]
pub fn powers(v: f32) -> [f32; 3] {
    [v, v * v, v * v * v]
}

#[map]
pub fn gray([r, g, b]: [f32; 3], #[param] gain: f32) -> f32 {
    gain * (0.299 * r + 0.587 * g + 0.114 * b)
}

#[stencil(radius = (2, 0))]
pub fn taps<const N: usize>(w: Window<f32>, #[param] weights: [f32; N]) -> f32 {
    let mut sum = 0.0;
    for dx in -2..=2 {
        sum += weights[(dx + 2) as usize] * w.at(dx, 0);
    }
    sum
}
