//! The `patterns` command: scans, axis reductions, upsampling and crops, as shares of a plain copy's speed.

use crate::Result;
use crate::inputs::{Inputs, parse_size};
use crate::timing::{RUNS, median_ms};
use hcv::prelude::*;
use hcv::{Evaluate, Runtime};

/// The slices of the volume, which has as many pixels as the image.
const DEPTH: usize = 64;

#[derive(clap::Args)]
pub struct Options {
    /// Only the patterns whose names contain this.
    #[arg(default_value = "")]
    filter: String,
    #[arg(long, default_value = "3840x2160", value_parser = parse_size)]
    size: [usize; 2],
}

#[map]
fn copy(v: f32) -> f32 {
    v
}

macro_rules! along {
    ($($axis:ident $scan:ident $sum:ident $max:ident;)+) => {$(
        #[scan(axis = $axis, init = 0.0)]
        fn $scan(sum: f32, v: f32) -> (f32, f32) {
            (sum + v, sum + v)
        }
        #[mapreduce(sum, axis = $axis)]
        fn $sum(v: f32) -> f32 {
            v
        }
        #[mapreduce(max, axis = $axis)]
        fn $max(v: u8) -> u8 {
            v
        }
    )+};
}
along! {
    x scan_x sum_x max_x;
    y scan_y sum_y max_y;
    z scan_z sum_z max_z;
}

#[stencil(radius = 1, upsample = 2)]
fn bilinear(w: Window<f32>, p: Pos) -> f32 {
    let (above, diagonal) = match (p.x % 2, p.y % 2) {
        (0, 0) => (w.at(0, -1), w.at(-1, -1)),
        (0, _) => (w.at(0, 1), w.at(-1, 1)),
        (_, 0) => (w.at(0, -1), w.at(1, -1)),
        _ => (w.at(0, 1), w.at(1, 1)),
    };
    let beside = if p.x % 2 == 0 { w.at(-1, 0) } else { w.at(1, 0) };
    0.5625 * w.center() + 0.1875 * (beside + above) + 0.0625 * diagonal
}

#[stencil(radius = 1, stride = 2)]
fn halve(w: Window<f32>) -> f32 {
    0.25 * ((w.center() + w.at(1, 0)) + (w.at(0, 1) + w.at(1, 1)))
}

type Pattern<'a> = (&'static str, f64, &'a dyn Fn() -> Box<dyn Evaluate>);

pub fn run(Options { filter, size: [width, height] }: &Options) -> Result {
    let (runtime, inputs) = (Runtime::global()?, Inputs::of_size([*width, *height]));
    let (floats, bytes): (Image<f32>, Image<u8>) = (inputs.image(0), inputs.image(1));
    let slices = [width / 8, height / 8, DEPTH];
    let volume = Image::from_fn(slices, |x, y, z| (x ^ y ^ z) as f32);
    let byte_volume = Image::from_fn(slices, |x, y, z| (x ^ y ^ z) as u8);
    let quarter = Image::from_fn([width.div_ceil(2), height.div_ceil(2)], |x, y, _| (x ^ y) as f32);
    let part = [width.saturating_sub(3), height.saturating_sub(3)];
    // Each with the bytes that it reads and writes for a pixel.
    let patterns: [Pattern; 12] = [
        ("scan x, f32", 8.0, &|| Box::new(scan_x::apply(&floats))),
        ("scan y, f32", 8.0, &|| Box::new(scan_y::apply(&floats))),
        ("scan z, f32", 8.0, &|| Box::new(scan_z::apply(&volume))),
        ("sum x, f32", 4.0, &|| Box::new(sum_x::apply(&floats))),
        ("sum y, f32", 4.0, &|| Box::new(sum_y::apply(&floats))),
        ("sum z, f32", 4.0, &|| Box::new(sum_z::apply(&volume))),
        ("max x, u8", 1.0, &|| Box::new(max_x::apply(&bytes))),
        ("max y, u8", 1.0, &|| Box::new(max_y::apply(&bytes))),
        ("max z, u8", 1.0, &|| Box::new(max_z::apply(&byte_volume))),
        ("upsample, f32", 5.0, &|| Box::new(bilinear::apply([*width, *height], &quarter))),
        ("stride, f32", 5.0, &|| Box::new(halve::apply(&floats))),
        ("crop, f32", 8.0, &|| Box::new(floats.crop([1, 1, 0], part))),
    ];
    let time = |apply: &dyn Fn() -> Box<dyn Evaluate>| {
        median_ms(RUNS, || {
            let result = apply();
            runtime.eval(&*result)?;
            Ok(result)
        })
    };
    let copy_ms = time(&|| Box::new(copy::apply(&floats)))?;
    println!("{}, {width}x{height}; a copy of f32 takes {copy_ms:.3} ms", runtime.device_name());
    for (name, bytes, apply) in patterns.into_iter().filter(|(name, ..)| name.contains(filter)) {
        let first = time(apply)?;
        runtime.tune(&*apply())?;
        let (tuned, share) = (time(apply)?, |ms: f64| 100.0 * copy_ms * bytes / 8.0 / ms);
        let tuning = &runtime.explain(&*apply())?.units[0].tuning;
        println!(
            "{name:14} {first:8.3} ms {:4.0}%; tuned {tuned:8.3} ms {:4.0}%  {tuning}",
            share(first),
            share(tuned)
        );
    }
    Ok(())
}
