//! The `stream` command: frames from the host to the device and back.

use crate::Result;
use crate::catalog::{Pending, image_bytes};
use crate::inputs::{Inputs, UHD};
use crate::peers::Peers;
use crate::timing::median;
use hcv::prelude::*;
use hcv::{Devices, Runtime};
use hcv_workloads::gauss5_f32;
use std::time::Instant;

const ROUNDS: usize = 3;

#[derive(clap::Args)]
pub struct Options {
    /// Frames in a round; they are all in memory at once, at 33 MB each.
    #[arg(long, default_value_t = 96, value_parser = clap::value_parser!(u16).range(8..))]
    frames: u16,
    #[command(flatten)]
    peers: Peers,
}

/// GB/s, as `peers/link.py` prints them.
#[derive(serde::Deserialize)]
struct Link {
    up: f64,
    down: f64,
    both: f64,
}

pub fn run(options: &Options) -> Result {
    let (inputs, runtime) = (Inputs::of_size(UHD), Runtime::builder().devices(Devices::OpenCl).build()?);
    gauss5_f32(&inputs.image(0)).tune_on(&runtime)?;
    let round = || seconds_per_frame(&runtime, inputs.image::<f32>(0).pixels()?, options.frames.into());
    // The first round fills the pools of pinned buffers.
    round()?;
    let seconds = median((0..ROUNDS).map(|_| round()).collect::<Result<_>>()?);
    let (device, ms, speed) =
        (runtime.device_name(), seconds * 1e3, image_bytes(&inputs.image::<f32>(0)) as f64 / seconds / 1e9);
    println!("gauss5_f32 on 4K frames, {device}: {ms:.2} ms a frame, {speed:.1} GB/s each way");
    if options.peers.no_peers {
        return Ok(());
    }
    options.peers.run("link.py", &[], |Link { up, down, both }| {
        println!("pinned link: {up:.1} GB/s up alone, {down:.1} down alone, {both:.1} each way at once");
        let (of_alone, of_both) = (100.0 * speed / up.min(down), 100.0 * speed / both);
        println!("hcv reaches {of_alone:.0}% of the slower direction alone, {of_both:.0}% of both at once");
    })
}

/// Over the middle of a stream, which leaves out the filling and draining of the pipeline.
fn seconds_per_frame(runtime: &Runtime, pixels: &[f32], count: usize) -> Result<f64> {
    let frames = (0..count).map(|_| Ok(Image::from_vec(UHD, pixels.to_vec())?)).collect::<Result<Vec<_>>>()?;
    let mut arrivals = Vec::with_capacity(count);
    for result in runtime.stream(frames, |frame| gauss5_f32(&frame)) {
        std::hint::black_box(result?.pixels()?);
        arrivals.push(Instant::now());
    }
    let (first, last) = (count / 6, count - 1 - count / 6);
    Ok((arrivals[last] - arrivals[first]).as_secs_f64() / (last - first) as f64)
}
