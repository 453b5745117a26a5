//! Times a program's twin in Halide.

use hcv_bench::peers::Peers;
use hcv_bench::{Device, Result, geometric_mean};
use std::ffi::OsString;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Halide {
    /// What `build` in the peer's script wrote for CUDA; the GPU's peer needs it.
    #[arg(long, value_name = "FOLDER")]
    halide_gpu: Option<PathBuf>,
    #[command(flatten)]
    peers: Peers,
}

#[derive(serde::Deserialize)]
pub struct Timing {
    #[serde(rename = "variant")]
    pub scheduler: String,
    pub ms: f64,
}

impl Halide {
    /// The best of the schedules, or None under `--no-peers`. `files` writes those that the script reads.
    pub fn time(
        &self,
        script: &str,
        name: &str,
        device: Device,
        files: impl FnOnce() -> Result<Vec<PathBuf>>,
    ) -> Result<Option<Timing>> {
        if self.peers.no_peers {
            return Ok(None);
        }
        let mut args: Vec<OsString> = match (device, &self.halide_gpu) {
            (Device::Cpu, _) => vec!["host".into(), name.into()],
            (Device::Opencl, Some(folder)) => vec!["time".into(), folder.into(), name.into()],
            (Device::Opencl, None) => return Err("the GPU's peer needs --halide-gpu; or pass --no-peers".into()),
        };
        args.extend(files()?.into_iter().map(OsString::from));
        let mut timings = Vec::new();
        self.peers.run(script, &args, |timing: Timing| timings.push(timing))?;
        let best = timings.into_iter().min_by(|a, b| a.ms.total_cmp(&b.ms));
        Ok(Some(best.ok_or_else(|| format!("no Halide schedule of {name} ran"))?))
    }
}

/// Each ratio is Halide's time over hcv's.
pub fn print_summary(ratios: &[(f64, &str)]) {
    if let Some((worst, name)) = ratios.iter().min_by(|a, b| a.0.total_cmp(&b.0)) {
        let mean = geometric_mean(ratios.iter().map(|(ratio, _)| *ratio));
        println!("geometric mean {mean:.2}x, worst {worst:.2}x ({name})");
    }
}
