//! Helpers: one that takes a window, and one that is called twice.

use hcv::prelude::*;

#[helper]
fn differences(w: Window<f32>) -> (f32, f32) {
    (w.at(1, 0) - w.center(), w.at(0, 1) - w.center())
}

#[helper]
fn square(v: f32) -> f32 {
    v * v
}

#[stencil(radius = 1)]
pub fn gradient(w: Window<f32>) -> f32 {
    let (dx, dy) = differences(w);
    (square(dx) + square(dy)).sqrt()
}
