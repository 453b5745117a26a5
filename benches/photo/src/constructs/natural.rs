//! The kernels with closures, iterators, references, structs and enums.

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

#[derive(Clone, Copy, Data)]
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
