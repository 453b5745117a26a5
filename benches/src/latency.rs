//! The `latency` command: the fixed cost of a small pipeline.

use crate::Result;
use crate::inputs::Inputs;
use crate::timing::median_ms;
use hcv::prelude::*;

#[map]
fn normalise(v: u8) -> f32 {
    v as f32 * (1.0 / 255.0)
}

#[stencil(radius = 1)]
fn smooth(w: Window<f32>) -> f32 {
    0.5 * w.center() + 0.125 * (w.at(-1, 0) + w.at(1, 0) + w.at(0, -1) + w.at(0, 1))
}

#[map]
fn threshold(v: f32, #[param] level: f32) -> u8 {
    if v > level { 255 } else { 0 }
}

pub fn run() -> Result {
    let inputs = Inputs::of_size([64, 64]);
    let ms = median_ms(10_001, || {
        let mask = threshold::apply(&smooth::apply(&normalise::apply(&inputs.image(0))), 0.5);
        std::hint::black_box(mask.pixels()?);
        Ok(mask)
    })?;
    println!("map, stencil, map on 64x64, apply to pixels: {:.1} us", ms * 1e3);
    Ok(())
}
