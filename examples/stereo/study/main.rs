//! Measures the figures of examples/stereo/README.md.

mod compare;
mod data;
mod explorer;
mod load;

use clap::Parser;
use std::process::ExitCode;

/// Measures the stereo matcher, the explorer and the manager on pairs with a known truth.
#[derive(Parser)]
#[command(name = "stereo-study")]
enum Study {
    Compare(compare::Compare),
    Explorer(explorer::Hypervolume),
    Load(load::Load),
}

fn main() -> ExitCode {
    app_support::show_warnings();
    let study = Study::parse();
    let outcome = stereo::start_runtime().and_then(|()| match study {
        Study::Compare(study) => study.execute(),
        Study::Explorer(study) => study.execute(),
        Study::Load(study) => study.execute(),
    });
    app_support::exit_status(outcome)
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

fn median(values: &[f64]) -> f64 {
    let mut values = values.to_vec();
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}
