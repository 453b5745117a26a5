//! Accuracy and speed beside OpenCV's SGBM.

use crate::data::{Case, Data};
use crate::{mean, median};
use hcv::Runtime;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;
use stereo::pace::timed_match;
use stereo::{Result, Settings, knobs};

/// The longest arm and the step. The first is the default.
const POINTS: [(usize, usize); 4] = [(Settings::DEFAULT.arm, 1), (9, 1), (6, 1), (9, 2)];
const RUNS: usize = 21;
const STREAMED_FRAMES: usize = 100;

/// Prints each pair's error and the first pair's time, for a few settings and for variants of SGBM.
#[derive(clap::Args)]
pub struct Compare {
    #[command(flatten)]
    data: Data,
    /// A Python with OpenCV and numpy. Without it, SGBM is left out.
    #[arg(long, value_name = "PATH")]
    python: Option<PathBuf>,
    /// How often the two sides take turns.
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
}

/// One side's result in one round.
#[derive(serde::Deserialize)]
struct Outcome {
    variant: String,
    errors: Vec<f64>,
    ms: f64,
}

impl Compare {
    pub fn execute(&self) -> Result {
        let cases = self.data.all()?;
        let mut rows = BTreeMap::<String, Vec<Outcome>>::new();
        for _ in 0..self.rounds {
            let mut outcomes = POINTS.iter().map(|&(arm, step)| ours(&cases, arm, step)).collect::<Result<Vec<_>>>()?;
            if let Some(python) = &self.python {
                outcomes.extend(sgbm(&cases, python)?);
            }
            outcomes.into_iter().for_each(|outcome| rows.entry(outcome.variant.clone()).or_default().push(outcome));
        }

        println!("{}", Runtime::global()?.device_name());
        let names = String::from_iter(cases.iter().map(|case| format!("{:>11}", case.name)));
        println!("{:36}{names}{:>11}{:>11}", "% off by more than 1", "mean", "ms");
        for (variant, rounds) in rows {
            let (errors, times) = (&rounds[0].errors, Vec::from_iter(rounds.iter().map(|round| round.ms)));
            let cells = String::from_iter(errors.iter().map(|error| format!("{error:11.2}")));
            println!("{variant:36}{cells}{:11.2}{:11.2}", mean(errors), median(&times));
        }
        println!("the default setting in a stream: {:.0} frames a second", streamed_rate(&cases[0])?);
        Ok(())
    }
}

fn ours(cases: &[Case], arm: usize, step: usize) -> Result<Outcome> {
    let settings = |case: &Case| Settings { max_disparity: case.max_disparity, arm, step, ..Settings::DEFAULT };
    let errors = cases.iter().map(|case| knobs::error(&case.pair, &case.truth, &settings(case)));
    let times = (0..RUNS).map(|_| Ok(1e3 * timed_match(&cases[0].pair, &settings(&cases[0]))?.1.as_secs_f64()));
    Ok(Outcome {
        variant: format!("hcv, arm {arm}, step {step}"),
        errors: errors.collect::<Result<_>>()?,
        ms: median(&times.collect::<Result<Vec<_>>>()?),
    })
}

fn sgbm(cases: &[Case], python: &Path) -> Result<Vec<Outcome>> {
    let mut command = Command::new(python);
    command.args(["-c", include_str!("sgbm.py")]).stderr(Stdio::inherit());
    for case in cases {
        command.arg(&case.folder).args([case.scale.to_string(), case.max_disparity.to_string()]);
    }
    let output = command.output().map_err(|cause| format!("cannot run {}: {cause}", python.display()))?;
    if !output.status.success() {
        return Err(format!("SGBM failed ({})", output.status).into());
    }
    Ok(serde_json::from_slice(&output.stdout)?)
}

/// Frames overlap, and each is copied from the host and back to it.
fn streamed_rate(case: &Case) -> Result<f64> {
    let settings = Settings { max_disparity: case.max_disparity, ..Settings::DEFAULT };
    let start = Instant::now();
    for disparity in hcv::try_stream(0..STREAMED_FRAMES, |_| case.pair.copy_on_host()?.disparity(&settings)) {
        disparity?.pixels()?;
    }
    Ok(STREAMED_FRAMES as f64 / start.elapsed().as_secs_f64())
}
