//! The kernels with closures, iterators, references, structs and enums.

use super::RING;
use hcv::prelude::*;
use std::ops::{Add, Mul};

#[stencil(radius = 2)]
pub fn box_sum(w: Window<f32>) -> f32 {
    (-2..=2).flat_map(|dy| (-2..=2).map(move |dx| w.at(dx, dy))).sum()
}

#[stencil(radius = 1)]
pub fn is_edge(w: Window<u8>) -> u8 {
    let is_brighter = |&(dx, dy): &(i32, i32)| w.at(dx, dy) > w.center();
    let brighter = [(-1, 0), (1, 0), (0, -1), (0, 1)].into_iter().filter(is_brighter).count();
    u8::from(matches!(brighter, 1 | 2))
}

#[stencil(radius = (4, 0))]
pub fn next_rise(w: Window<f32>) -> f32 {
    (1..=4).map(|dx| w.at(dx, 0)).find(|&v| v > w.center()).map_or(0.0, |v| v - w.center())
}

#[helper]
fn order(low: &mut f32, high: &mut f32) {
    if *high < *low {
        std::mem::swap(low, high);
    }
}

#[map]
pub fn spread(pixel: [f32; 3]) -> f32 {
    let [mut a, mut b, mut c] = pixel.map(|v| v * v);
    order(&mut a, &mut b);
    order(&mut b, &mut c);
    order(&mut a, &mut b);
    (c - b) * (b - a)
}

#[stencil(radius = (2, 0))]
pub fn fir(w: Window<f32>, #[param] weights: &[f32]) -> f32 {
    weights.iter().zip(-2..).map(|(weight, dx)| weight * w.at(dx, 0)).sum()
}

#[derive(Clone, Copy, Data)]
struct Complex {
    re: f32,
    im: f32,
}

#[helper]
impl Complex {
    fn norm_squared(&self) -> f32 {
        self.re * self.re + self.im * self.im
    }
}

#[helper]
impl Add for Complex {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { re: self.re + other.re, im: self.im + other.im }
    }
}

#[helper]
impl Mul for Complex {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        Self { re: self.re * other.re - self.im * other.im, im: self.re * other.im + self.im * other.re }
    }
}

#[map]
pub fn escape(re: f32, im: f32) -> u32 {
    let c = Complex { re, im };
    let (mut z, mut steps) = (c, 0);
    while steps < 16 && z.norm_squared() < 4.0 {
        z = z * z + c;
        steps += 1;
    }
    steps
}

#[derive(Clone, Copy, Debug, Data)]
pub struct Color {
    pub r: f32,
    pub g: f32,
    pub b: f32,
}

#[map]
pub fn luma(color: Color) -> f32 {
    0.299 * color.r + 0.587 * color.g + 0.114 * color.b
}

#[derive(Clone, Copy, Data)]
#[allow(dead_code, reason = "the kernel must be ready for the modes that are not timed")]
pub enum Blend {
    Add,
    Multiply,
    Mix(f32),
}

#[map]
pub fn blend(a: f32, b: f32, #[param] mode: Blend) -> f32 {
    match mode {
        Blend::Add => a + b,
        Blend::Multiply => a * b,
        Blend::Mix(share) => a + (b - a) * share,
    }
}

#[stencil(radius = 1)]
pub fn median(w: Window<u8>) -> u8 {
    let mut values: [u8; 9] = std::array::from_fn(|i| w.at(i as i32 % 3 - 1, i as i32 / 3 - 1));
    values.sort_unstable();
    values[4]
}

#[stencil(radius = 1)]
pub fn slope(w: Window<u8>) -> u8 {
    let at = |dx, dy| i16::from(w.at(dx, dy));
    let smooth = move |a: i16, b: i16, c: i16| a + 2 * b + c;
    let column = |dx| smooth(at(dx, -1), at(dx, 0), at(dx, 1));
    (column(1) - column(-1)).unsigned_abs().min(255) as u8
}

#[stencil(radius = 1)]
pub fn near_mean(w: Window<f32>) -> f32 {
    let near = || RING.iter().map(|&(dx, dy)| w.at(dx, dy)).filter(|v| (v - w.center()).abs() < 0.3);
    (w.center() + near().sum::<f32>()) / (near().count() + 1) as f32
}

#[stencil(radius = (7, 0))]
pub fn best_shift(w: Window<u8>, other: u8) -> u8 {
    (0..8).min_by_key(|&dx| w.at(dx, 0).abs_diff(other)).unwrap() as u8
}

#[stencil(radius = (7, 0))]
pub fn best_pair(w: Window<u8>, other: u8) -> u8 {
    (0..8u8).map(|dx| (w.at(dx.into(), 0).abs_diff(other), dx)).min().map_or(0, |(_, dx)| dx)
}

#[map]
pub fn nearest_level(v: f32, #[param] levels: [f32; 8]) -> u8 {
    let distances = levels.iter().map(|level| (v - level).abs());
    distances.enumerate().min_by(|a, b| a.1.total_cmp(&b.1)).unwrap().0 as u8
}

#[map]
pub fn band(v: u8, #[param] limits: [u8; 6]) -> u8 {
    limits.iter().position(|&limit| v < limit).unwrap_or(limits.len()) as u8
}

#[stencil(radius = 1)]
pub fn is_peak(w: Window<u8>) -> bool {
    RING.iter().all(|&(dx, dy)| w.at(dx, dy) < w.center())
}

#[stencil(radius = 1)]
pub fn brightest(w: Window<f32>) -> f32 {
    RING.into_iter().map(|(dx, dy)| w.at(dx, dy)).fold(w.center(), f32::max)
}

#[map]
pub fn darken(pixel: [u8; 3], #[param] gain: u16) -> [u8; 3] {
    pixel.map(|v| ((u16::from(v) * gain) >> 8) as u8)
}

#[map]
pub fn lighten(mut a: [u8; 3], b: [u8; 3]) -> [u8; 3] {
    a.iter_mut().zip(b).for_each(|(own, other)| *own = own.saturating_add(other));
    a
}

#[stencil(radius = (1, 0))]
pub fn soften(w: Window<[u8; 3]>) -> [u8; 3] {
    std::array::from_fn(|c| ((-1..=1).map(|dx| u16::from(w.at(dx, 0)[c])).sum::<u16>() / 3) as u8)
}

#[map]
pub fn above(v: u8, #[param] floor: u8) -> u8 {
    v.checked_sub(floor).and_then(|v| v.checked_add(v)).unwrap_or(7)
}

#[map]
pub fn root(v: f32) -> f32 {
    assert!(v >= 0.0, "a level is negative");
    v.sqrt()
}

#[derive(Clone, Copy, PartialEq, Data)]
enum Tone {
    Shadow,
    Middle(u8),
    Highlight,
}

#[helper]
impl Tone {
    fn of(v: u8) -> Tone {
        match v {
            ..60 => Tone::Shadow,
            200.. => Tone::Highlight,
            _ => Tone::Middle(v - 60),
        }
    }
}

#[stencil(radius = (1, 0))]
pub fn tones(w: Window<u8>) -> u8 {
    match (Tone::of(w.center()), Tone::of(w.at(1, 0))) {
        (Tone::Middle(a), Tone::Middle(b)) => a.max(b),
        (Tone::Highlight, _) => 255,
        _ => 0,
    }
}

#[derive(Clone, Copy, Default, Data)]
pub struct Trend {
    level: f32,
    slope: f32,
}

#[scan(axis = y, init = Trend::default())]
pub fn follow(old: Trend, v: f32) -> (Trend, f32) {
    let level = 0.5 * (v + old.level + old.slope);
    (Trend { level, slope: 0.25 * (level - old.level) }, level)
}

#[mapreduce(sum, axis = y)]
pub fn powers(v: f32) -> Color {
    Color { r: v, g: v * v, b: v * v * v }
}

#[map]
pub fn gray(color: Color, #[param] gain: f32) -> f32 {
    gain * luma(color)
}

#[stencil(radius = (2, 0))]
pub fn taps<const N: usize>(w: Window<f32>, #[param] weights: [f32; N]) -> f32 {
    (-2..=2).zip(weights).fold(0.0, |sum, (dx, weight)| sum + weight * w.at(dx, 0))
}
