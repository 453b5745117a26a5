//! The `tuner` command: each way to pick a tuning, as a share of the oracle's speed.

use crate::applications::FAMILY;
use crate::baselines::{genetic, nearest, random};
use crate::sweeps::{self, Sweep};
use crate::{Result, plot};
use fastrand::Rng;
use hcv::__private::learning::{Description, Priors, Timing, Tuning, median, priors};
use hcv_bench::geometric_mean;
use std::collections::HashSet;
use std::path::PathBuf;

const SEEDS: u64 = 20;
pub const MOST_MEASUREMENTS: usize = 64;

#[derive(clap::Args)]
pub struct Options {
    #[arg(required = true, value_name = "FILE.gz")]
    sweeps: Vec<PathBuf>,
    /// Draw each search's share against its measurements.
    #[arg(long, value_name = "FILE.svg")]
    plot: Option<PathBuf>,
    /// Also list the units where the first pick reaches less than this share.
    #[arg(long, value_name = "SHARE", default_value_t = 0.0)]
    list_below: f64,
}

/// A held-out unit.
struct Case<'a> {
    sweep: &'a Sweep,
    /// Without the naive tuning.
    timings: &'a [Timing],
    /// The candidates in the models' order.
    ranked: Vec<usize>,
}

/// Geometric means over a device's units. A curve has one for each number of measurements, from 1.
pub struct Verdict {
    pub device: String,
    pub naive: f64,
    pub fixed: f64,
    pub model: Vec<f64>,
    pub genetic: Vec<f64>,
    pub random: Vec<f64>,
}

impl<'a> Case<'a> {
    fn new(sweep: &'a Sweep, priors: &Priors) -> Case<'a> {
        let timings = &sweep.record.timings[..sweep.record.timings.len() - 1];
        let tunings = timings.iter().map(|timing| timing.tuning.clone()).collect();
        let ranked = priors.rank(None, &sweep.device, &sweep.record.profile, tunings);
        let index = |tuning: &Tuning| timings.iter().position(|timing| timing.tuning == *tuning);
        Case { sweep, timings, ranked: ranked.iter().filter_map(index).collect() }
    }

    fn fastest(&self, measured: impl Iterator<Item = usize>) -> usize {
        measured.min_by(|&a, &b| self.timings[a].seconds.total_cmp(&self.timings[b].seconds)).unwrap_or(0)
    }

    /// By the second series, so that no pick gains from its luck in the first.
    fn share(&self, pick: usize) -> f64 {
        self.sweep.again[self.fastest(0..self.timings.len())] / self.sweep.again[pick]
    }

    /// Against the least time that any candidate had over both series, which is still somewhat lucky.
    fn strict_share(&self, pick: usize) -> f64 {
        let both = |index: usize| self.timings[index].seconds + self.sweep.again[index];
        (0..self.timings.len()).map(both).fold(f64::INFINITY, f64::min) / both(pick)
    }

    fn curve(&self, order: &[usize]) -> Vec<f64> {
        (1..=MOST_MEASUREMENTS).map(|count| self.share(self.fastest(order.iter().copied().take(count)))).collect()
    }
}

fn mean_curve(curves: impl Iterator<Item = Vec<f64>>) -> Vec<f64> {
    let curves = Vec::from_iter(curves);
    (0..MOST_MEASUREMENTS).map(|count| geometric_mean(curves.iter().map(|curve| curve[count]))).collect()
}

/// It is chosen with hindsight on these very units, and each takes its nearest candidate.
fn best_fixed(cases: &[Case]) -> f64 {
    let tunings: HashSet<&Tuning> = cases.iter().flat_map(|case| case.timings).map(|timing| &timing.tuning).collect();
    let share = |tuning| {
        geometric_mean(cases.iter().map(|case| case.share(nearest(case.timings, 0..case.timings.len(), tuning))))
    };
    tunings.into_iter().map(share).fold(0.0, f64::max)
}

fn judge(device: &Description, cases: &[Case]) -> Verdict {
    let searched = |search: fn(&[Timing], &mut Rng) -> Vec<usize>| {
        let runs = cases.iter().flat_map(|case| (0..SEEDS).map(move |seed| (case, Rng::with_seed(seed))));
        mean_curve(runs.map(|(case, mut dice)| case.curve(&search(case.timings, &mut dice))))
    };
    Verdict {
        device: device.name.clone(),
        naive: geometric_mean(cases.iter().map(|case| case.share(case.timings.len()))),
        fixed: best_fixed(cases),
        model: mean_curve(cases.iter().map(|case| case.curve(&case.ranked))),
        genetic: searched(genetic),
        random: searched(random),
    }
}

fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}

fn print(verdict: &Verdict, cases: &[Case], priors: &Priors) {
    let mut firsts = Vec::from_iter(cases.iter().map(|case| case.share(case.ranked[0])));
    firsts.sort_by(f64::total_cmp);
    let workloads = cases.iter().filter(|case| case.sweep.family == "workloads");
    let to_match = |curve: &[f64]| {
        let count = curve.iter().position(|&share| share >= verdict.model[2]);
        count.map_or(format!("over {MOST_MEASUREMENTS}"), |count| (count + 1).to_string())
    };
    let error = |Case { sweep, ranked, .. }: &Case| {
        (priors.seconds(priors.models(), &sweep.device, &sweep.record.profile) / sweep.again[ranked[0]] - 1.0).abs()
    };
    let candidates = cases.iter().map(|case| case.timings.len()).sum::<usize>() / cases.len();
    println!(
        "{}, {}: {} units, {candidates} candidates each",
        verdict.device,
        cases[0].sweep.device.version,
        cases.len()
    );
    for (label, figure) in [
        ("naive defaults", percent(verdict.naive)),
        ("best fixed configuration", percent(verdict.fixed)),
        ("random search, three trials", percent(verdict.random[2])),
        ("model, first pick", percent(verdict.model[0])),
        ("  at the worst tenth", percent(firsts[firsts.len() / 10])),
        ("  on the ten workloads", percent(geometric_mean(workloads.map(|case| case.share(case.ranked[0]))))),
        (
            "  against the best of both series",
            percent(geometric_mean(cases.iter().map(|case| case.strict_share(case.ranked[0])))),
        ),
        ("model, three trials", percent(verdict.model[2])),
        ("measurements to match that: genetic", to_match(&verdict.genetic)),
        ("measurements to match that: random", to_match(&verdict.random)),
        ("time model, median error", percent(median(cases.iter().map(error)).unwrap_or(f64::NAN))),
    ] {
        println!("  {label:38}{figure:>8}");
    }
}

fn print_miss(case: &Case) {
    let [pick, best] = [case.ranked[0], case.fastest(0..case.timings.len())].map(|index| &case.timings[index].tuning);
    let (share, Sweep { pipeline, record, .. }) = (percent(case.share(case.ranked[0])), case.sweep);
    println!("  {pipeline} {:?}: {share} with {pick}; best {best}", record.profile.domain);
}

/// The sum of the times of an application's units, for each way to pick their tunings.
fn print_totals(cases: &[Case]) {
    let (sweep, units) = (cases[0].sweep, cases.len());
    let total =
        |pick: &dyn Fn(&Case) -> usize| cases.iter().map(|case| case.sweep.again[pick(case)]).sum::<f64>() * 1e3;
    let evolved = |count: usize| {
        let best =
            |case: &Case, seed| case.fastest(genetic(case.timings, &mut Rng::with_seed(seed)).into_iter().take(count));
        (0..SEEDS).map(|seed| total(&|case| best(case, seed))).sum::<f64>() / SEEDS as f64
    };
    println!("{} on {}: {units} units", sweep.pipeline, sweep.device.name);
    for (label, ms) in [
        ("naive defaults", total(&|case| case.timings.len())),
        ("model, first pick", total(&|case| case.ranked[0])),
        ("model, three trials", total(&|case| case.fastest(case.ranked.iter().copied().take(3)))),
        ("genetic search, 3 measurements", evolved(3)),
        ("genetic search, 24 measurements", evolved(24)),
        ("exhaustive search", total(&|case| case.fastest(0..case.timings.len()))),
    ] {
        println!("  {label:38}{ms:8.3} ms");
    }
}

pub fn run(options: &Options) -> Result {
    let mut sweeps = sweeps::read(&options.sweeps)?;
    sweeps.retain(|sweep| {
        sweep.is_held_out && sweep.record.timings.len() > 1 && sweep.again.len() == sweep.record.timings.len()
    });
    sweeps.sort_by_key(|sweep| (sweep.device.name.clone(), sweep.device.version.clone(), sweep.pipeline.clone()));
    if sweeps.is_empty() {
        return Err("these files have no held-out unit".into());
    }
    let mut verdicts = Vec::new();
    for own in sweeps.chunk_by(|a, b| a.device == b.device) {
        let priors = priors(own[0].device.kind).ok_or("there are no priors for this kind of device")?;
        let cases = own.iter().map(|sweep| Case::new(sweep, priors));
        let (applications, cases): (Vec<_>, Vec<_>) = cases.partition(|case| case.sweep.family == FAMILY);
        if !cases.is_empty() {
            verdicts.push(judge(&own[0].device, &cases));
            print(&verdicts[verdicts.len() - 1], &cases, priors);
        }
        applications.chunk_by(|a, b| a.sweep.pipeline == b.sweep.pipeline).for_each(print_totals);
        cases
            .iter()
            .chain(&applications)
            .filter(|case| case.share(case.ranked[0]) < options.list_below)
            .for_each(print_miss);
    }
    options.plot.as_ref().map_or(Ok(()), |path| crate::write(path, &plot::searches(&verdicts)))
}
