//! Predicts a well-tuned unit's time: a sum of costs, times a learned correction for how they overlap.

use super::features::Features;
use super::linear::{costs, dot};
use super::record::Record;
use super::regressor::{Examples, Recipe, Regressor};
use super::trees::Growth;
use crate::base::gauge::median;
use crate::device::description::Description;
use crate::graph::profile::Profile;
use serde::{Deserialize, Serialize};

const RECIPE: Recipe = Recipe { penalty: 1000.0, trees: 120, growth: Growth { depth: 4, rate: 0.1, caution: 10.0 } };
/// How far from the typical one a unit's error counts, as a logarithm.
const FARTHEST: f64 = 0.7;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TimeModel {
    /// The seconds for each of `Features::terms`.
    pub costs: Vec<f64>,
    /// Logarithms of factors. Each corrects those before.
    pub corrections: Vec<Regressor>,
}

impl TimeModel {
    pub fn seconds(&self, device: &Description, profile: &Profile) -> f64 {
        let features = Features::new(profile, device);
        let (sum, row) = self.row(&features);
        sum * self.corrections.iter().map(|correction| correction.predict(&row)).sum::<f64>().clamp(-7.0, 7.0).exp()
    }

    /// The sum of the costs, and the features of a correction.
    fn row(&self, features: &Features) -> (f64, Vec<f64>) {
        let terms = features.terms();
        let sum = dot(&self.costs, &terms).max(1e-6);
        let shares = self.costs.iter().zip(terms).map(|(cost, term)| cost * term / sum);
        (sum, features.of_unit.iter().copied().chain(shares).collect())
    }

    pub fn fit(records: &[(&Description, &Record)]) -> TimeModel {
        let example = |(device, record): &(&Description, &Record)| {
            Some((Features::new(&record.profile, device).terms(), typical_best(record)?))
        };
        let (terms, seconds): (Vec<_>, Vec<_>) = records.iter().filter_map(example).unzip();
        TimeModel { costs: costs(&terms, &seconds), corrections: Vec::new() }.corrected(records)
    }

    /// The same, with a correction for what it gets wrong on these.
    #[must_use]
    pub fn corrected(&self, records: &[(&Description, &Record)]) -> TimeModel {
        let error = |(device, record): &(&Description, &Record)| {
            let error = (typical_best(record)? / self.seconds(device, &record.profile)).ln();
            error.is_finite().then(|| (self.row(&Features::new(&record.profile, device)).1, error))
        };
        let errors = Vec::from_iter(records.iter().filter_map(error));
        // The model so far has a vote too, so that one unit cannot move all predictions.
        let typical = median(errors.iter().map(|(_, error)| *error).chain([0.0])).unwrap_or(0.0);
        let bounded = |error: f64| error.clamp(typical - FARTHEST, typical + FARTHEST);
        let mut examples = Examples::default();
        examples.add_group(errors.iter().map(|(row, error)| (row.clone(), bounded(*error), 1.0)));
        let mut correction = Regressor::fit(&examples, RECIPE);
        let offset = median(errors.iter().map(|(row, error)| error - correction.predict(row)).chain([0.0]));
        correction.intercept = offset.unwrap_or(0.0);
        TimeModel { costs: self.costs.clone(), corrections: [&self.corrections[..], &[correction]].concat() }
    }
}

/// The least of many timings was also lucky, so a tuner's pick is nearer to the best tenth.
fn typical_best(record: &Record) -> Option<f64> {
    let mut seconds = Vec::from_iter(record.timings.iter().map(|timing| timing.seconds));
    seconds.sort_by(f64::total_cmp);
    seconds.get(seconds.len() / 10).copied()
}
