//! The `train` command: writes the priors that ship in the crate.

use crate::Result;
use crate::sweeps::Timings;
use hcv::__private::learning::{Kind, priors};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Options {
    #[arg(required = true, value_name = "FILE.gz")]
    sweeps: Vec<PathBuf>,
    /// Where `cpu.json` and `gpu.json` go. One is left as it is if there are no timings for it.
    #[arg(long, value_name = "FOLDER", default_value = "hcv-runtime/src/learn/priors")]
    into: PathBuf,
}

pub fn run(options: &Options) -> Result {
    let timings = Timings::read(&options.sweeps)?;
    for (kind, name) in [(Kind::Cpu, "cpu.json"), (Kind::Gpu, "gpu.json")] {
        let records = timings.training(kind);
        if !records.is_empty() {
            let models = priors(kind).expect("both kinds have features").train(&records);
            crate::write(&options.into.join(name), &(serde_json::to_string(&models)? + "\n"))?;
            let timings: usize = records.iter().map(|(_, record)| record.timings.len()).sum();
            println!("{name}: {} units, {timings} timings", records.len());
        }
    }
    Ok(())
}
