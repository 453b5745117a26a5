//! Predicts a well-tuned unit's time: a sum of costs, times a learned correction for how they overlap.

use super::linear::{costs, dot};
use super::regressor::{Examples, Hyperparameters, Regressor};
use super::sample::{TimedSample, UnitSample};
use super::trees::TreeParameters;
use crate::base::median::median;
use serde::{Deserialize, Serialize};

const TREE: TreeParameters = TreeParameters { depth: 4, learning_rate: 0.1, l2_penalty: 10.0 };
const CORRECTION: Hyperparameters = Hyperparameters { ridge_penalty: 1000.0, trees: 120, tree: TREE };
/// The logarithm of a unit's error is clipped to this distance from the median error.
const LARGEST_DEVIATION: f64 = 1.2;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TimeModel {
    /// The seconds for each cost term.
    costs: Vec<f64>,
    /// Logarithms of factors. Each corrects those before.
    corrections: Vec<Regressor>,
}

impl TimeModel {
    pub(super) fn seconds(&self, unit: &UnitSample) -> f64 {
        let row = self.correction_features(unit);
        let correction: f64 = self.corrections.iter().map(|correction| correction.predict(&row)).sum();
        self.sum_of_costs(unit) * correction.clamp(-7.0, 7.0).exp()
    }

    fn sum_of_costs(&self, unit: &UnitSample) -> f64 {
        dot(&self.costs, &unit.cost_terms).max(1e-6)
    }

    /// The unit's own features, and then each term's share of the sum.
    fn correction_features(&self, unit: &UnitSample) -> Vec<f64> {
        let sum = self.sum_of_costs(unit);
        let shares = self.costs.iter().zip(&unit.cost_terms).map(|(cost, term)| cost * term / sum);
        unit.features.iter().copied().chain(shares).collect()
    }

    pub(super) fn fit(samples: &[TimedSample]) -> TimeModel {
        let example = |sample: &TimedSample| Some((sample.unit.cost_terms.clone(), typical_best(sample)?));
        let (terms, seconds): (Vec<_>, Vec<_>) = samples.iter().filter_map(example).unzip();
        TimeModel { costs: costs(&terms, &seconds), corrections: Vec::new() }.corrected(samples)
    }

    /// This model with one more correction, fitted to its errors on `samples`.
    pub(super) fn corrected(&self, samples: &[TimedSample]) -> TimeModel {
        let error = |sample: &TimedSample| {
            let error = (typical_best(sample)? / self.seconds(&sample.unit)).ln();
            error.is_finite().then(|| (self.correction_features(&sample.unit), error))
        };
        let errors = Vec::from_iter(samples.iter().filter_map(error));
        // An error of 0 joins each median, so that a single unit cannot move all predictions.
        let typical = median(errors.iter().map(|(_, error)| *error).chain([0.0])).unwrap_or(0.0);
        let clipped = |error: f64| error.clamp(typical - LARGEST_DEVIATION, typical + LARGEST_DEVIATION);
        let mut examples = Examples::default();
        examples.add_group(errors.iter().map(|(row, error)| (row.clone(), clipped(*error), 1.0)));
        let mut correction = Regressor::fit(&examples, CORRECTION);
        let offset = median(errors.iter().map(|(row, error)| error - correction.predict(row)).chain([0.0]));
        correction.intercept = offset.unwrap_or(0.0);
        TimeModel { costs: self.costs.clone(), corrections: [&self.corrections[..], &[correction]].concat() }
    }
}

/// The least of many timings is partly luck, so the tenth percentile is nearer to what a tuner's pick takes.
fn typical_best(sample: &TimedSample) -> Option<f64> {
    let mut seconds = Vec::from_iter(sample.rows.iter().map(|&(_, seconds)| seconds));
    seconds.sort_by(f64::total_cmp);
    seconds.get(seconds.len() / 10).copied()
}
