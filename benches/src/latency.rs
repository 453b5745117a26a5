//! The `latency` command: the fixed cost of a small pipeline.

use crate::Result;
use crate::inputs::Inputs;
use crate::timing::median_ms;
use hcv::prelude::*;
use std::time::{Duration, Instant};

const FURTHER_UNITS: usize = 32;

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

#[map]
fn long(p: Pos, #[param] trips: u32) -> f32 {
    let mut v = (p.x + p.y) as f32;
    for _ in 0..trips {
        v = (v + 2.0).sqrt();
    }
    v
}

/// A table can be read anywhere, so each call is a unit of its own.
#[map]
fn turn(source: Table<f32>, p: Pos) -> f32 {
    source.at(p.y, p.x)
}

/// The microseconds that one more small unit adds to an evaluation.
fn further_unit(input: &Image<f32>) -> Result<f64> {
    let chain = |units: usize| {
        median_ms(1001, || {
            let result = (0..units).fold(input.clone(), |image, _| turn::apply(input.shape(), &image));
            hcv::eval(&result)?;
            Ok(result)
        })
    };
    Ok((chain(1 + FURTHER_UNITS)? - chain(1)?) * 1e3 / FURTHER_UNITS as f64)
}

pub fn run() -> Result {
    let inputs = Inputs::of_size([64, 64]);
    let small = || {
        let mask = threshold::apply(&smooth::apply(&normalise::apply(&inputs.image(0))), 0.5);
        std::hint::black_box(mask.pixels()?);
        Ok(mask)
    };
    println!("map, stencil, map on 64x64, apply to pixels: {:.1} us", median_ms(10_001, small)? * 1e3);
    println!("each further unit on 64x64: {:.1} us", further_unit(&inputs.image(0))?);

    let start = Instant::now();
    let other = std::thread::spawn(|| hcv::eval(&long::apply([4096, 4096], 2000)));
    let mut slowest = Duration::ZERO;
    while !other.is_finished() {
        let start = Instant::now();
        small()?;
        slowest = slowest.max(start.elapsed());
        std::thread::sleep(Duration::from_millis(1));
    }
    other.join().map_err(|_| "the long evaluation panicked")??;
    println!("at worst {slowest:.1?} beside another thread's evaluation of {:.1?}", start.elapsed());
    Ok(())
}
