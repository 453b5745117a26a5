//! Times a program on one device, with the first pick of every plan.

use hcv::Runtime;
use hcv::prelude::*;
use hcv_bench::{Device, Result};
use std::time::Instant;

const RUNS: usize = 15;
/// The runs that the warm time leaves out, as in `peers/photo.py`.
pub const WARM_UP: usize = 6;

#[derive(clap::Args)]
pub struct Options {
    #[arg(long, default_value = "cpu")]
    pub device: Device,
    /// Print each plan.
    #[arg(long)]
    explain: bool,
}

pub struct Bench {
    runtime: Runtime,
    explain: bool,
}

impl Bench {
    /// Without a store, no earlier run changes a plan or shortens the first run.
    pub fn new(options: &Options, threads: Option<usize>) -> Result<Self> {
        let mut builder = options.device.builder().no_cache().learning(false);
        if let Some(threads) = threads {
            builder = builder.threads(threads);
        }
        let runtime = builder.build()?;
        println!("{}", runtime.device_name());
        Ok(Self { runtime, explain: options.explain })
    }

    /// The milliseconds of each run, from `apply` until the result is ready and dropped.
    pub fn times<T: hcv::Element>(&self, label: &str, program: &dyn Fn() -> Image<T>) -> Result<Vec<f64>> {
        let time = |_| {
            let start = Instant::now();
            self.runtime.eval(&program())?;
            Ok(start.elapsed().as_secs_f64() * 1e3)
        };
        let times = (0..RUNS).map(time).collect::<Result<_>>()?;
        if self.explain {
            println!("{label}:\n{}", self.runtime.explain(&program())?);
        }
        Ok(times)
    }

    pub fn pixels<T: Pixel>(&self, result: Image<T>) -> Result<Vec<T>> {
        self.runtime.eval(&result)?;
        Ok(result.into_vec()?)
    }
}

/// No names select everything.
pub fn is_selected(names: &[String], name: &str) -> bool {
    names.is_empty() || names.iter().any(|wanted| wanted == name)
}
