//! The `sharing` command: a stream of 4K frames under `Auto`, against the sum of the CPU's and the GPU's throughputs.

use crate::Result;
use crate::placement::rivals;
use hcv::Runtime;
use hcv::prelude::*;
use hcv_corpus::{Inputs, Noise};
use std::cell::RefCell;
use std::collections::VecDeque;
use std::time::Instant;

const SIZE: [usize; 2] = [3840, 2160];
/// More than are ever in flight, and more than a cache holds.
const FRAMES: usize = 24;

#[derive(clap::Args)]
pub struct Options {
    /// How long each stream is timed. It first runs for as long, and Auto's for three times as long.
    #[arg(long, default_value_t = 1.0)]
    seconds: f64,
}

fn frames_per_second<T: Noise>(
    runtime: &Runtime,
    frames: &RefCell<VecDeque<Image<T>>>,
    apply: fn(&Image<T>) -> Image<T>,
    [warm, timed]: [f64; 2],
) -> Result<f64> {
    // Each frame is made anew from the oldest one's memory, so that no device has a copy of it.
    let next = || -> Option<Image<T>> {
        let frame = Image::from_vec(SIZE, frames.borrow_mut().pop_front()?.into_vec().ok()?).ok()?;
        frames.borrow_mut().push_back(frame.clone());
        Some(frame)
    };
    let (mut arrivals, mut first) = (Vec::new(), None);
    for result in runtime.stream(std::iter::from_fn(next), |frame| apply(&frame)) {
        std::hint::black_box(result?.pixels()?);
        let seconds = first.get_or_insert_with(Instant::now).elapsed().as_secs_f64();
        arrivals.extend((seconds >= warm).then_some(seconds));
        if seconds >= warm + timed && arrivals.len() > FRAMES {
            break;
        }
    }
    Ok((arrivals.len() - 1) as f64 / (arrivals[arrivals.len() - 1] - arrivals[0]))
}

fn compare<T: Noise>(runtimes: &[Runtime; 3], name: &str, apply: fn(&Image<T>) -> Image<T>, seconds: f64) -> Result {
    let inputs = Inputs::of_size(SIZE);
    let frames = RefCell::new((0..FRAMES).map(|index| inputs.image(index)).collect());
    drop(inputs);
    let rate =
        |runtime: usize, warm: f64| frames_per_second(&runtimes[runtime], &frames, apply, [warm * seconds, seconds]);
    let (cpu, gpu, auto) = (rate(0, 1.0)?, rate(1, 1.0)?, rate(2, 3.0)?);
    let (apart, share) = (cpu.max(gpu) / cpu.min(gpu), 100.0 * auto / (cpu + gpu));
    println!("{name:16}{cpu:9.0}{gpu:9.0}{apart:8.1}x{auto:9.0}{share:11.0}%");
    Ok(())
}

pub fn run(&Options { seconds }: &Options) -> Result {
    let (runtimes, _folders) = rivals()?;
    println!("{:16}{:>9}{:>9}{:>9}{:>9}{:>12}", "frames a second", "CPU", "GPU", "apart", "Auto", "of the sum");
    compare(&runtimes, "bilateral5_f32", hcv_workloads::bilateral5_f32, seconds)?;
    compare(&runtimes, "diffuse4_f32", hcv_workloads::diffuse4_f32, seconds)?;
    compare(&runtimes, "harris_f32", hcv_workloads::harris_f32, seconds)?;
    compare(&runtimes, "gauss5_f32", hcv_workloads::gauss5_f32, seconds)?;
    compare(&runtimes, "unsharp_u8", hcv_workloads::unsharp_u8, seconds)
}
