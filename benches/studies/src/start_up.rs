//! The `start-up` command: a whole process that blurs one small image under `Auto`, with an empty cache.

use crate::Result;
use hcv::__private::learning::median;
use hcv_corpus::Inputs;
use hcv_workloads::gauss5_f32;
use std::process::Command;
use std::time::Instant;

#[derive(clap::Args)]
pub struct Options {
    /// Be the process that is timed.
    #[arg(long, hide = true)]
    child: bool,
}

pub fn run(options: &Options) -> Result {
    if options.child {
        gauss5_f32(&Inputs::of_size([512, 512]).image(0)).pixels()?;
        let is_loaded = std::fs::read_to_string("/proc/self/maps").map(|maps| maps.contains("OpenCL"));
        println!("{}", is_loaded.map_or("unknown", |is_loaded| if is_loaded { "yes" } else { "no" }));
        return Ok(());
    }
    let (mut times, mut loaded) = (Vec::new(), std::collections::BTreeSet::new());
    for _ in 0..21 {
        let (cache, mut child) = (tempfile::tempdir()?, Command::new(std::env::current_exe()?));
        let start = Instant::now();
        let output = child
            .args(["start-up", "--child"])
            .env("HCV_CACHE_DIR", cache.path())
            .env("HCV_DEVICE", "auto")
            .output()?;
        times.push(1e3 * start.elapsed().as_secs_f64());
        if !output.status.success() {
            return Err(String::from_utf8_lossy(&output.stderr).into());
        }
        loaded.insert(String::from_utf8(output.stdout)?.trim().to_owned());
    }
    let (slowest, loaded) = (times.iter().copied().fold(0.0, f64::max), Vec::from_iter(loaded).join(" or "));
    println!("median {:.1} ms, slowest {slowest:.1} ms; OpenCL loaded: {loaded}", median(times).unwrap_or(f64::NAN));
    Ok(())
}
