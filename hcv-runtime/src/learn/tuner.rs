//! Ranks a unit's candidates, by a model of the logarithm of their times.

use super::models::Models;
use super::regressor::{Examples, Hyperparameters, Regressor};
use super::sample::{Candidate, TimedSample};
use super::trees::TreeParameters;
use crate::base::median::median;
use serde::{Deserialize, Serialize};

const SHARED_TREES: usize = 240;
const TREES_PER_PATTERN: usize = 40;
/// A trial teaches little if it is much like an earlier one, so the top ranks go to candidates that differ.
const DIVERSE_PLACES: usize = 4;
/// In those ranks, a candidate that differs in only one knob from a higher one counts as this much slower.
const SIMILARITY_PENALTY: f64 = 0.1;
/// Each further knob that differs multiplies that penalty by this.
const PENALTY_DECAY: f64 = 0.7;
/// Refined models may correct the priors by at most this, and by half of it once they have seen so many units.
const LARGEST_CORRECTION: f64 = 0.7;
const HALF_TRUSTED_UNITS: f64 = 100.0;

/// How closely a fit follows its timings.
#[derive(Clone, Copy)]
pub struct Closeness {
    ridge_penalty: f64,
    l2_penalty: f64,
    /// The logarithm of a time over the best one is clipped to this, so that no single timing can pull a model far.
    largest_loss: f64,
    /// What every candidate weighs, and what the best adds to that, since the order matters most near the top.
    weights: [f64; 2],
}

impl Closeness {
    /// For the timings of one device.
    pub const CLOSE: Closeness =
        Closeness { ridge_penalty: 300.0, l2_penalty: 30.0, largest_loss: 0.7, weights: [0.2, 1.0] };
    /// For noisy timings of unlike machines, where it counts how badly a risky pick can lose.
    pub const LOOSE: Closeness =
        Closeness { ridge_penalty: 2000.0, l2_penalty: 80.0, largest_loss: 1.0, weights: [0.5, 0.3] };

    fn regressor(self, examples: &Examples, trees: usize) -> Regressor {
        let tree = TreeParameters { depth: 6, learning_rate: 0.1, l2_penalty: self.l2_penalty };
        Regressor::fit(examples, Hyperparameters { ridge_penalty: self.ridge_penalty, trees, tree })
    }
}

/// One model for each pattern, on top of a part that they share: much of what is fast holds for all three.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tuner {
    shared: Regressor,
    patterns: [Regressor; 3],
}

/// The sum of the predictions of tuners that each correct those before.
fn predict(tuners: &[&Tuner], pattern: usize, row: &[f64]) -> f64 {
    tuners.iter().map(|tuner| tuner.shared.predict(row) + tuner.patterns[pattern].predict(row)).sum()
}

impl Tuner {
    /// Learns what `earlier` gets wrong.
    pub(super) fn fit(earlier: &[&Tuner], samples: &[TimedSample], closeness: Closeness) -> Tuner {
        let shared = closeness.regressor(&residuals(earlier, samples, closeness), SHARED_TREES);
        let shared = Tuner { shared, ..Tuner::default() };
        let earlier = [earlier, &[&shared]].concat();
        let patterns = std::array::from_fn(|pattern| {
            let own = samples.iter().filter(|sample| sample.unit.pattern == pattern);
            closeness.regressor(&residuals(&earlier, own, closeness), TREES_PER_PATTERN)
        });
        Tuner { patterns, ..shared }
    }
}

/// One group for each unit, with what these tuners leave unexplained of its timings.
fn residuals<'a>(
    tuners: &[&Tuner],
    samples: impl IntoIterator<Item = &'a TimedSample>,
    closeness: Closeness,
) -> Examples {
    let mut examples = Examples::default();
    for TimedSample { unit, rows } in samples.into_iter().filter(|sample| sample.rows.len() > 1) {
        let Some(best) = rows.iter().map(|&(_, seconds)| seconds).reduce(f64::min) else { continue };
        examples.add_group(rows.iter().map(|(row, seconds)| {
            let loss = (seconds / best).ln().min(closeness.largest_loss);
            let weight = closeness.weights[0] + closeness.weights[1] * (-4.0 * loss).exp();
            (row.clone(), loss - predict(tuners, unit.pattern, row), weight)
        }));
    }
    examples
}

/// What refined models add to the priors' score of each candidate.
///
/// A fit to a few units can go far astray on others, so the bound on a correction grows with the units seen.
fn corrections(refined: &Models, pattern: usize, candidates: &[Candidate]) -> Vec<f64> {
    let raw = Vec::from_iter(candidates.iter().map(|own| predict(&[&refined.tuner], pattern, &own.features)));
    let middle = median(raw.iter().copied()).unwrap_or(0.0);
    let units = refined.units as f64;
    let bound = LARGEST_CORRECTION * units / (units + HALF_TRUSTED_UNITS);
    raw.iter().map(|correction| (correction - middle).clamp(-bound, bound)).collect()
}

/// The candidates' indices, in the order in which to try them.
pub(super) fn rank(priors: &Models, refined: Option<&Models>, pattern: usize, candidates: &[Candidate]) -> Vec<usize> {
    let mut scores = Vec::from_iter(candidates.iter().map(|own| predict(&[&priors.tuner], pattern, &own.features)));
    if let Some(refined) = refined {
        scores.iter_mut().zip(corrections(refined, pattern, candidates)).for_each(|(score, more)| *score += more);
    }
    let mut order = Vec::from_iter(0..candidates.len());
    order.sort_by(|&a, &b| scores[a].total_cmp(&scores[b]));
    diversify(&mut order, candidates, &scores);
    order
}

fn diversify(order: &mut [usize], candidates: &[Candidate], scores: &[f64]) {
    let penalty = |a: usize, b: usize| {
        let differences = candidates[a].knobs.iter().zip(&candidates[b].knobs).filter(|(a, b)| a != b).count();
        SIMILARITY_PENALTY * PENALTY_DECAY.powi(differences as i32 - 1)
    };
    for place in 1..order.len().min(DIVERSE_PLACES) {
        let (placed, rest) = order.split_at_mut(place);
        let penalised = |own: usize| scores[own] + placed.iter().map(|&other| penalty(own, other)).sum::<f64>();
        let next = (0..rest.len()).min_by(|&a, &b| penalised(rest[a]).total_cmp(&penalised(rest[b])));
        rest[..=next.unwrap_or(0)].rotate_right(1);
    }
}
