//! Splits a view into its even and odd columns, and joins a map of the even ones back to full width.
//!
//! Disparity changes slowly along a row, so only the left view's even columns are matched. That halves both the pixels
//! and the length of each horizontal sum, and costs little accuracy.

use hcv::prelude::*;

/// Planes of half the width: those of the even columns, then those of the odd.
pub struct View {
    shape: Shape,
    pub colours: [[Image<u8>; 3]; 2],
    pub brightness: [Image<i16>; 2],
}

impl View {
    pub fn split(picture: &Image<[u8; 3]>) -> View {
        let (r0, g0, b0, even, r1, g1, b1, odd) = planes::apply(&picture.with_border(Border::Clamp));
        View { shape: picture.shape(), colours: [[r0, g0, b0], [r1, g1, b1]], brightness: [even, odd] }
    }

    /// Takes the candidates of the even columns, and gives the disparities of all.
    pub fn widen(&self, candidates: &Image<f32>, step: usize) -> Image<f32> {
        let [[r0, g0, b0], [r1, g1, b1]] = &self.colours;
        interleave::apply(self.shape, candidates, &between::apply(candidates, r0, g0, b0, r1, g1, b1), step as f32)
    }
}

#[helper]
fn brightness([r, g, b]: [u8; 3]) -> i16 {
    r as i16 + 2 * g as i16 + b as i16
}

#[stencil(radius = (1, 0), stride = (2, 1))]
fn planes(w: Window<[u8; 3]>) -> (u8, u8, u8, i16, u8, u8, u8, i16) {
    let (even, odd) = (w.center(), w.at(1, 0));
    (even[0], even[1], even[2], brightness(even), odd[0], odd[1], odd[2], brightness(odd))
}

/// Above 0 if `odd` is more like the pixel after it than the one before.
#[helper]
fn leaning(even: Window<u8>, odd: u8) -> i16 {
    odd.abs_diff(even.center()) as i16 - odd.abs_diff(even.at(1, 0)) as i16
}

/// An odd column takes the mean of its neighbours on one surface, and at an edge the neighbour nearer in colour.
#[stencil(radius = (1, 0))]
fn between(w: Window<f32>, red: Window<u8>, green: Window<u8>, blue: Window<u8>, r: u8, g: u8, b: u8) -> f32 {
    let (before, after) = (w.center(), w.at(1, 0));
    let nearer = if leaning(red, r) + leaning(green, g) + leaning(blue, b) > 0 { after } else { before };
    if (before - after).abs() <= 1.0 { 0.5 * (before + after) } else { nearer }
}

#[stencil(radius = 0, upsample = (2, 1))]
fn interleave(even: Window<f32>, odd: Window<f32>, #[param] step: f32, p: Pos) -> f32 {
    let (even, odd) = (even.center(), odd.center());
    step * if p.x & 1 == 0 { even } else { odd }
}
