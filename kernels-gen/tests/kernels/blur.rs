//! A stencil with fixed offsets, a stride and `fast_math`.

use hcv::prelude::*;

#[stencil(radius = (1, 0), stride = (2, 1), fast_math)]
pub fn blur(w: Window<f32>) -> f32 {
    (w.at(-1, 0) + 2.0 * w.center() + w.at(1, 0)) / 4.0
}
