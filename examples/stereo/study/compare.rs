//! Accuracy and speed beside OpenCV's SGBM.

use crate::data::{Case, Data};
use crate::{mean, median};
use app_support::say;
use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Instant;
use stereo::pace::timed_match;
use stereo::{Result, Settings, knobs};

/// The longest arm and the step. The first is the default.
const POINTS: [(usize, usize); 4] = [(Settings::DEFAULT.arm, 1), (16, 1), (12, 1), (16, 2)];
/// Of each variant in each round.
const RUNS: usize = 5;
const STREAMS: usize = 3;
const STREAMED_FRAMES: usize = 200;

/// Prints each pair's error and the first pair's time, for a few settings and for variants of SGBM.
#[derive(clap::Args)]
pub struct Compare {
    #[command(flatten)]
    data: Data,
    /// A Python with OpenCV and numpy. Without it, SGBM is left out.
    #[arg(long, value_name = "PATH")]
    python: Option<PathBuf>,
    /// How often the two sides take turns.
    #[arg(long, default_value_t = 15, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
}

/// One side's result in one round.
#[derive(serde::Deserialize)]
struct Outcome {
    variant: String,
    errors: Vec<f64>,
    seconds: Vec<f64>,
}

impl Compare {
    pub fn execute(&self) -> Result {
        let cases = self.data.all()?;
        let mut peer = self.python.as_deref().map(|python| Sgbm::start(&cases, python)).transpose()?;
        let errors =
            |point| cases.iter().map(|case| knobs::error(&case.pair, &case.truth, &settings(case, point))).collect();
        let errors: Vec<Vec<f64>> = POINTS.into_iter().map(errors).collect::<Result<_>>()?;
        let mut rows = BTreeMap::<String, (Vec<f64>, Vec<f64>)>::new();
        for _ in 0..self.rounds {
            let mut outcomes = peer.as_mut().map(Sgbm::round).transpose()?.unwrap_or_default();
            for (point, errors) in POINTS.into_iter().zip(errors.clone()) {
                let variant = format!("hcv, arm {}, step {}", point.0, point.1);
                outcomes.push(Outcome { variant, errors, seconds: times(&cases[0], point)? });
            }
            for Outcome { variant, errors, seconds } in outcomes {
                rows.entry(variant).or_insert((errors, Vec::new())).1.extend(seconds);
            }
        }

        say(hcv::Runtime::global()?.device_name());
        let names = String::from_iter(cases.iter().map(|case| format!("{:>11}", case.name)));
        say(format_args!("{:36}{names}{:>11}{:>11}{:>11}", "% off by more than 1", "mean", "median ms", "least ms"));
        for (variant, (errors, seconds)) in rows {
            let cells = String::from_iter(errors.iter().map(|error| format!("{error:11.2}")));
            let least = seconds.iter().copied().fold(f64::INFINITY, f64::min);
            say(format_args!(
                "{variant:36}{cells}{:11.2}{:11.2}{:11.2}",
                mean(&errors),
                1e3 * median(&seconds),
                1e3 * least
            ));
        }
        let rates = (0..STREAMS).map(|_| streamed_rate(&cases[0])).collect::<Result<Vec<_>>>()?;
        say(format_args!(
            "the default setting in a stream: {:.0} frames a second, the median of {rates:.0?}",
            median(&rates)
        ));
        Ok(())
    }
}

fn settings(case: &Case, (arm, step): (usize, usize)) -> Settings {
    Settings { max_disparity: case.max_disparity, arm, step, ..Settings::DEFAULT }
}

fn times(case: &Case, point: (usize, usize)) -> Result<Vec<f64>> {
    (0..RUNS).map(|_| Ok(timed_match(&case.pair.copy_on_host()?, &settings(case, point))?.1.as_secs_f64())).collect()
}

/// A Python process that waits for its turn, and ends with its input.
struct Sgbm(Child);

impl Sgbm {
    fn start(cases: &[Case], python: &Path) -> Result<Sgbm> {
        let mut command = Command::new(python);
        command.args(["-c", include_str!("sgbm.py")]).stdin(Stdio::piped()).stdout(Stdio::piped());
        for case in cases {
            command.arg(&case.folder).args([case.scale.to_string(), case.max_disparity.to_string()]);
        }
        Ok(Sgbm(command.spawn().map_err(|cause| format!("cannot run {}: {cause}", python.display()))?))
    }

    fn round(&mut self) -> Result<Vec<Outcome>> {
        writeln!(self.0.stdin.as_mut().expect("it is piped"), "{RUNS}")?;
        let line = BufReader::new(self.0.stdout.as_mut().expect("it is piped")).lines().next();
        Ok(serde_json::from_str(&line.ok_or("SGBM failed")??)?)
    }
}

/// Frames overlap, and each is copied from the host and back to it.
fn streamed_rate(case: &Case) -> Result<f64> {
    let settings = settings(case, POINTS[0]);
    let start = Instant::now();
    for disparity in
        hcv::Runtime::global()?.try_stream(0..STREAMED_FRAMES, |_| case.pair.copy_on_host()?.disparity(&settings))
    {
        disparity?.pixels()?;
    }
    Ok(STREAMED_FRAMES as f64 / start.elapsed().as_secs_f64())
}
