//! The `memory` command: peak resident memory against the size of the input and output. Linux only.

use crate::Result;
use crate::catalog::{Pending, image_bytes};
use crate::inputs::{Inputs, UHD, format_size, parse_size};
use hcv::{Devices, Runtime};
use hcv_bench::resident::megabytes;
use hcv_workloads::harris_f32;
use std::process::Command;

#[derive(clap::Args)]
pub struct Options {
    /// Measure this size alone.
    #[arg(long, value_name = "WxH", value_parser = parse_size)]
    size: Option<[usize; 2]>,
}

pub fn run(options: &Options) -> Result {
    if let Some(size) = options.size {
        return measure(size);
    }
    // A process's peak never falls, so each size gets its own.
    for size in [UHD, [UHD[0] * 5 / 2, UHD[1] * 4]] {
        let size = format_size(&size);
        let status = Command::new(std::env::current_exe()?).args(["memory", "--size", &size]).status()?;
        if !status.success() {
            return Err(format!("measuring {size} failed ({status})").into());
        }
    }
    Ok(())
}

fn measure(size: [usize; 2]) -> Result {
    let (inputs, runtime) = (Inputs::of_size(size), Runtime::builder().devices(Devices::Cpu).build()?);
    // Several runs, so that pools that grow would show.
    for _ in 0..5 {
        harris_f32(&inputs.image(0)).eval_on(&runtime)?;
    }
    let (peak, images) = (megabytes("VmHWM")?, 2.0 * image_bytes(&inputs.image::<f32>(0)) as f64 / 1e6);
    let (size, budget) = (format_size(&size), 1.1 * images + 16.0);
    let verdict = if peak <= budget { "within" } else { "OVER" };
    println!("harris_f32 at {size}: peak {peak:.1} MB, {verdict} {budget:.1} MB (images {images:.1} MB + 10% + 16 MB)");
    Ok(())
}
