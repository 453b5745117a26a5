//! Writes one random pipeline for each seed in `HCV_FUZZ_SEEDS`, such as `100..200`.

mod compounds;
mod derived;
mod expressions;
mod functions;
mod iterators;
mod operations;
mod pipelines;
mod reads;
mod references;
mod stages;
mod statements;
mod types;

use std::error::Error;
use std::{env, fs, path::Path};

const QUICK_RUN: &str = "0..4";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-env-changed=HCV_FUZZ_SEEDS");
    let range = env::var("HCV_FUZZ_SEEDS").unwrap_or(QUICK_RUN.into());
    let (first, end) = range.split_once("..").ok_or("HCV_FUZZ_SEEDS takes a range, such as 100..200")?;
    let seeds = first.parse::<u64>()?..end.parse()?;
    let mut text = String::from_iter(seeds.clone().map(pipelines::module));
    text += &format!("pub const CASES: &[Case] = &[{}];\n", types::list(seeds.map(|seed| format!("seed{seed}::CASE"))));
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("cases.rs"), text)?)
}
