//! Times a pipeline's twin in `peers/photo.py`.

use hcv_bench::peers::Peers;
use hcv_bench::{Device, Result};
use std::ffi::OsString;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Halide {
    /// What `peers/photo.py build` wrote for CUDA; the GPU's peer needs it.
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
    /// The best of the schedules, or None under `--no-peers`.
    pub fn time(&self, name: &str, device: Device) -> Result<Option<Timing>> {
        if self.peers.no_peers {
            return Ok(None);
        }
        let args: Vec<OsString> = match (device, &self.halide_gpu) {
            (Device::Cpu, _) => vec!["host".into(), name.into()],
            (Device::Opencl, Some(folder)) => vec!["time".into(), folder.into(), name.into()],
            (Device::Opencl, None) => return Err("the GPU's peer needs --halide-gpu; or pass --no-peers".into()),
        };
        let mut timings = Vec::new();
        self.peers.run("photo.py", &args, |timing: Timing| timings.push(timing))?;
        let best = timings.into_iter().min_by(|a, b| a.ms.total_cmp(&b.ms));
        Ok(Some(best.ok_or_else(|| format!("no Halide schedule of {name} ran"))?))
    }
}
