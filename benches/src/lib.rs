//! What the benchmarks and the studies share.

pub mod general;
pub mod inputs;
pub mod peers;
pub mod rebuild;
pub mod resident;
pub mod timing;

pub use hcv_output::console::show_warnings;
use std::path::Path;
use std::process::ExitCode;

pub type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Device {
    Cpu,
    Opencl,
}

impl Device {
    pub fn builder(self) -> hcv::RuntimeBuilder {
        hcv::Runtime::builder().devices(if self == Device::Cpu { hcv::Devices::Cpu } else { hcv::Devices::OpenCl })
    }
}

pub fn geometric_mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let logarithms = Vec::from_iter(values.into_iter().map(f64::ln));
    (logarithms.iter().sum::<f64>() / logarithms.len() as f64).exp()
}

pub fn write(path: &Path, text: &str) -> Result {
    Ok(std::fs::write(path, text).map_err(|error| format!("cannot write {}: {error}", path.display()))?)
}

pub fn exit_code(outcome: Result) -> ExitCode {
    outcome.inspect_err(|error| eprintln!("error: {error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
