//! One unit of a real program, and the ways to pick its tuning.

use crate::baselines::{genetic, nearest};
use crate::sweeps::Sweep;
use fastrand::Rng;
use hcv::__private::learning::{Priors, Timing, Tuning};
use hcv_bench::geometric_mean;
use std::collections::HashMap;

pub const SEEDS: u64 = 20;
/// The best fixed tuning is looked for among this many that units have most often.
const MOST_FIXED: usize = 200;

pub struct Case<'a> {
    pub sweep: &'a Sweep,
    /// Without the naive tuning.
    pub timings: &'a [Timing],
    /// The candidates in the models' order.
    pub ranked: Vec<usize>,
    pub predicted: f64,
}

impl<'a> Case<'a> {
    pub fn new(sweep: &'a Sweep, priors: &Priors) -> Case<'a> {
        let (device, record) = (&sweep.subject.device, &sweep.record);
        let timings = &record.timings[..(record.timings.len() - 1).max(1)];
        let ranked = priors.rank(None, device, &record.profile, timings.iter().map(|own| own.tuning.clone()).collect());
        let index = |tuning: &Tuning| timings.iter().position(|timing| timing.tuning == *tuning);
        let predicted = priors.seconds(priors.models(), device, &record.profile);
        Case { sweep, timings, ranked: ranked.iter().filter_map(index).collect(), predicted }
    }

    /// By the second series, so that no pick gains from its luck in the first.
    pub fn seconds(&self, pick: usize) -> f64 {
        self.sweep.again[pick]
    }

    pub fn naive(&self) -> usize {
        self.sweep.again.len() - 1
    }

    pub fn fastest(&self, measured: impl IntoIterator<Item = usize>) -> usize {
        measured.into_iter().min_by(|&a, &b| self.timings[a].seconds.total_cmp(&self.timings[b].seconds)).unwrap_or(0)
    }

    pub fn best(&self) -> usize {
        self.fastest(0..self.timings.len())
    }

    pub fn share(&self, pick: usize) -> f64 {
        self.seconds(self.best()) / self.seconds(pick)
    }

    pub fn nearest(&self, tuning: &Tuning) -> usize {
        nearest(self.timings, 0..self.timings.len(), tuning)
    }

    /// The mean seconds of what a genetic search picks after so many measurements.
    pub fn evolved(&self, measurements: usize) -> f64 {
        let pick = |seed| self.fastest(genetic(self.timings, &mut Rng::with_seed(seed)).into_iter().take(measurements));
        (0..SEEDS).map(|seed| self.seconds(pick(seed))).sum::<f64>() / SEEDS as f64
    }
}

/// It is chosen with hindsight on these very units, and each takes its nearest candidate.
pub fn best_fixed<'a>(cases: &[Case<'a>]) -> Option<&'a Tuning> {
    let mut counts = HashMap::<&Tuning, usize>::new();
    cases.iter().flat_map(|case| case.timings).for_each(|timing| *counts.entry(&timing.tuning).or_default() += 1);
    let mut tunings = Vec::from_iter(counts);
    tunings.sort_by_cached_key(|&(tuning, count)| (std::cmp::Reverse(count), tuning.to_string()));
    let share = |tuning: &Tuning| geometric_mean(cases.iter().map(|case| case.share(case.nearest(tuning))));
    let shares = tunings.into_iter().take(MOST_FIXED).map(|(tuning, _)| (tuning, share(tuning)));
    shares.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(tuning, _)| tuning)
}
