//! The `endurance` command: resident memory along a long stream on the global runtime.

use crate::Result;
use hcv::prelude::*;
use hcv_bench::resident::megabytes;
use hcv_workloads::gauss5_f32;

const READINGS: usize = 5;

#[derive(clap::Args)]
pub struct Options {
    #[arg(long, default_value_t = 100_000)]
    frames: usize,
}

#[map]
fn fade(background: f32, frame: f32, #[param] rate: f32) -> f32 {
    background + rate * (frame - background)
}

#[mapreduce(max)]
fn brightest(v: f32) -> f32 {
    v
}

fn frame(number: usize, shape: [usize; 2]) -> Image<f32> {
    Image::from_fn(shape, |x, y, _| ((x + y + number) % 256) as f32)
}

fn watch(name: &str, frames: usize, process: impl FnMut(usize) -> Image<f32>) -> Result {
    print!("{name:24}");
    for (done, result) in (1usize..).zip(hcv::stream(0..frames, process)) {
        result?.pixels()?;
        if done.is_multiple_of(frames.div_ceil(READINGS)) {
            print!("{:8.1}", megabytes("VmRSS")?);
        }
    }
    println!();
    Ok(())
}

pub fn run(&Options { frames }: &Options) -> Result {
    println!("{}: resident MB after each fifth of {frames} frames", hcv::Runtime::global()?.device_name());
    watch("one size", frames, |number| gauss5_f32(&frame(number, [128, 96])))?;
    let mut background = frame(0, [128, 96]);
    watch("carried state", frames, |number| {
        let frame = frame(number, [128, 96]);
        background = fade::apply(&background, &frame, 1.0 / (number + 1) as f32);
        fade::apply(&frame, &background, &brightest::apply(&background))
    })?;
    // Each size needs a plan of its own.
    watch("a new size each frame", frames, |number| gauss5_f32(&frame(number, [32 + number % 317, 16 + number % 61])))
}
