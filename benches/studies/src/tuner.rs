//! The `tuner` command: each way to pick cuts and tunings, as a share of the speed that a search of them all finds.

use crate::baselines::{genetic, random};
use crate::case::{Case, SEEDS, best_fixed};
use crate::programs::Group;
use crate::sweeps::{Subject, Timings};
use crate::{Result, plot, wholes};
use fastrand::Rng;
use hcv::__private::learning::{Timing, Tuning, median, priors};
use hcv_bench::geometric_mean;
use std::path::PathBuf;

pub const MOST_MEASUREMENTS: usize = 64;

#[derive(clap::Args)]
pub struct Options {
    #[arg(required = true, value_name = "FILE.gz")]
    sweeps: Vec<PathBuf>,
    /// Draw each search's share against its measurements.
    #[arg(long, value_name = "FILE.svg")]
    plot: Option<PathBuf>,
    /// List the programs where the first pick reaches less than this share.
    #[arg(long, value_name = "SHARE", default_value_t = 0.7)]
    list_below: f64,
    /// List the programs whose predicted time is off by more than this factor.
    #[arg(long, value_name = "FACTOR", default_value_t = 3.0)]
    list_over: f64,
}

/// Geometric means over the units whose candidates were all timed. A curve has one for each number of measurements.
pub struct Verdict {
    pub device: String,
    pub naive: f64,
    pub fixed: f64,
    pub model: Vec<f64>,
    pub genetic: Vec<f64>,
    pub random: Vec<f64>,
}

fn curve(case: &Case, order: &[usize]) -> Vec<f64> {
    (1..=MOST_MEASUREMENTS).map(|count| case.share(case.fastest(order.iter().copied().take(count)))).collect()
}

fn mean_curve(curves: impl Iterator<Item = Vec<f64>>) -> Vec<f64> {
    let curves = Vec::from_iter(curves);
    (0..MOST_MEASUREMENTS).map(|count| geometric_mean(curves.iter().map(|curve| curve[count]))).collect()
}

fn judge(cases: &[&Case], fixed: &Tuning) -> Verdict {
    let searched = |search: fn(&[Timing], &mut Rng) -> Vec<usize>| {
        let runs = cases.iter().flat_map(|case| (0..SEEDS).map(move |seed| (case, Rng::with_seed(seed))));
        mean_curve(runs.map(|(case, mut dice)| curve(case, &search(case.timings, &mut dice))))
    };
    Verdict {
        device: cases[0].sweep.subject.device.name.clone(),
        naive: geometric_mean(cases.iter().map(|case| case.share(case.naive()))),
        fixed: geometric_mean(cases.iter().map(|case| case.share(case.nearest(fixed)))),
        model: mean_curve(cases.iter().map(|case| curve(case, &case.ranked))),
        genetic: searched(genetic),
        random: searched(random),
    }
}

fn print_units(cases: &[Case], fixed: &Tuning) {
    let share = |pick: &dyn Fn(&Case) -> usize| 100.0 * geometric_mean(cases.iter().map(|case| case.share(pick(case))));
    let [naive, fixed, first] =
        [share(&|case| case.naive()), share(&|case| case.nearest(fixed)), share(&|case| case.ranked[0])];
    // Against the least time that any candidate had over both series, which is still somewhat lucky.
    let strict = |case: &Case| {
        let both = |index: usize| case.timings[index].seconds + case.seconds(index);
        (0..case.timings.len()).map(both).fold(f64::INFINITY, f64::min) / both(case.ranked[0])
    };
    let strict = 100.0 * geometric_mean(cases.iter().map(strict));
    println!(
        "  {} units: naive {naive:.1}%, fixed {fixed:.1}%, first pick {first:.1}% (strict {strict:.1}%)",
        cases.len()
    );
    let ratios = || cases.iter().map(|case| case.predicted / case.seconds(case.ranked[0]));
    let error = 100.0 * median(ratios().map(|ratio| (ratio - 1.0).abs())).unwrap_or(f64::NAN);
    let factors = || ratios().map(|ratio| ratio.max(1.0 / ratio));
    let (far, worst) = (factors().filter(|&factor| factor > 3.0).count(), factors().fold(1.0, f64::max));
    println!("  their times: median error {error:.0}%; {far} are off by over 3x, and the worst by {worst:.1}x");
}

pub fn run(options: &Options) -> Result {
    let Timings { mut sweeps, mut graphs } = Timings::read(&options.sweeps)?;
    sweeps.retain(|sweep| sweep.subject.group != Group::Corpus && !sweep.again.is_empty());
    let order =
        |own: &Subject| (own.device.name.clone(), own.device.version.clone(), own.group, own.program.clone(), own.size);
    sweeps.sort_by_key(|sweep| order(&sweep.subject));
    graphs.sort_by_key(|graph| order(&graph.subject));
    if sweeps.is_empty() {
        return Err("these files have no unit of a real program".into());
    }
    let mut verdicts = Vec::new();
    for own in sweeps.chunk_by(|a, b| a.subject.device == b.subject.device) {
        let device = &own[0].subject.device;
        let priors = priors(device.kind).ok_or("there are no priors for this kind of device")?;
        let cases = Vec::from_iter(own.iter().map(|sweep| Case::new(sweep, priors)));
        let fixed = best_fixed(&cases).ok_or("no unit has a timing")?;
        println!("{}, {}", device.name, device.version);
        print_units(&cases, fixed);
        let graphs = Vec::from_iter(graphs.iter().filter(|graph| graph.subject.device == *device));
        wholes::print(&graphs, &cases, fixed, [options.list_below, options.list_over]);
        let exhaustive = Vec::from_iter(cases.iter().filter(|case| case.sweep.is_exhaustive));
        verdicts.extend((options.plot.is_some() && !exhaustive.is_empty()).then(|| judge(&exhaustive, fixed)));
    }
    options.plot.as_ref().map_or(Ok(()), |path| crate::write(path, &plot::searches(&verdicts)))
}
