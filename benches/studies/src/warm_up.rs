//! The `warm-up` command: how soon a repeated pipeline under `Auto` has the GPU's speed, from an empty cache and then
//! in the next process.

use crate::Result;
use hcv::__private::learning::median;
use hcv::prelude::*;
use hcv::{Devices, Runtime};
use hcv_photo::input::photo;
use hcv_photo::local_laplacian::local_laplacian;
use std::path::PathBuf;
use std::process::Command;
use std::time::Instant;

/// A frame has the GPU's speed if the median of this many, from it on, is within this factor of the GPU's own.
const FRAMES: usize = 9;
const NEAR: f64 = 1.25;

#[derive(clap::Args)]
pub struct Options {
    /// How long the first process runs. The second runs for a third as long.
    #[arg(long, default_value_t = 9.0)]
    seconds: f64,
    /// Be a process with this cache folder, and print the times of its frames.
    #[arg(long, hide = true)]
    child: Option<PathBuf>,
}

/// The start and the length of each frame, from the host to the host.
fn frames(runtime: &Runtime, seconds: f64) -> Result<Vec<[f64; 2]>> {
    let mut input = Image::from_fn([1536, 2560], |x, y, _| std::array::from_fn(|c| photo(x, y, c)));
    let (start, mut frames) = (Instant::now(), Vec::new());
    while start.elapsed().as_secs_f64() < seconds || frames.len() < FRAMES {
        // No device has a copy of an image that is made anew.
        input = Image::from_vec(input.shape(), input.into_vec()?)?;
        let begun = Instant::now();
        let result = local_laplacian(&input, 8, 1.0 / 7.0, 1.0);
        runtime.eval(&result)?;
        result.pixels()?;
        frames.push([begun.duration_since(start).as_secs_f64(), begun.elapsed().as_secs_f64()]);
    }
    Ok(frames)
}

fn typical(frames: &[[f64; 2]]) -> f64 {
    median(frames.iter().map(|&[_, seconds]| seconds)).unwrap_or(f64::NAN)
}

pub fn run(options: &Options) -> Result {
    if let Some(cache) = &options.child {
        let runtime = Runtime::builder().cache_dir(cache).build()?;
        println!("{}", serde_json::to_string(&frames(&runtime, options.seconds)?)?);
        return Ok(());
    }
    let cache = tempfile::tempdir()?;
    let process = |seconds: f64| -> Result<Vec<[f64; 2]>> {
        let mut child = Command::new(std::env::current_exe()?);
        child.args(["warm-up", "--seconds", &seconds.to_string(), "--child"]).arg(cache.path());
        // NVIDIA's driver has a cache of its own.
        let output = child.env("CUDA_CACHE_PATH", cache.path().join("driver")).output()?;
        serde_json::from_slice(&output.stdout).map_err(|_| String::from_utf8_lossy(&output.stderr).into())
    };
    let processes = [("empty cache", process(options.seconds)?), ("next process", process(options.seconds / 3.0)?)];
    let gpu = Runtime::builder().devices(Devices::OpenCl).cache_dir(cache.path()).build()?;
    frames(&gpu, 0.0)?;
    let alone = typical(&frames(&gpu, 0.5)?);
    println!("{} alone: {:.2} ms a frame", gpu.device_name(), 1e3 * alone);
    for (label, frames) in processes {
        let reached = frames.windows(FRAMES).find(|frames| typical(frames) <= NEAR * alone);
        let reached = reached.map_or("never".into(), |frames| format!("after {:.2} s", frames[0][0]));
        let [first, last] = [&frames[..3], &frames[frames.len() - FRAMES..]].map(|frames| 1e3 * typical(frames));
        let longest = 1e3 * frames.iter().map(|&[_, seconds]| seconds).fold(0.0, f64::max);
        println!(
            "{label}: at that speed {reached}; frames of {first:.2} ms, then {last:.2} ms, at most {longest:.2} ms"
        );
    }
    Ok(())
}
