//! Ranks a unit's candidates, by a model of the logarithm of their times.

use super::features::Features;
use super::models::Models;
use super::record::{Record, Timing};
use super::regressor::{Examples, Recipe, Regressor};
use super::trees::Growth;
use crate::base::gauge::median;
use crate::device::description::Description;
use crate::device::tuning::Tuning;
use crate::graph::profile::{Pattern, Profile};
use serde::{Deserialize, Serialize};

const SHARED: Recipe = Recipe { penalty: 300.0, trees: 240, growth: Growth { depth: 6, rate: 0.1, caution: 30.0 } };
const PER_PATTERN: Recipe = Recipe { trees: 40, ..SHARED };
/// How far behind a candidate is does not matter beyond this, so no one timing can pull a model far.
const WORST: f64 = 0.7;
/// A trial of a near twin of an earlier one would teach little. So for the first few places, a candidate that differs
/// in one knob from one above it counts as this much slower, and each further knob fades that.
const DIVERSE_PLACES: usize = 4;
const TWIN_HANDICAP: f64 = 0.1;
const FADE: f64 = 0.7;
const HALF_TRUSTED_UNITS: f64 = 100.0;

/// One model for each pattern, on top of a part that they share: much of what is fast holds for all three.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tuner {
    pub shared: Regressor,
    pub patterns: [Regressor; 3],
}

/// The sum of the predictions of tuners that each correct those before.
fn predict(tuners: &[&Tuner], pattern: Pattern, row: &[f64]) -> f64 {
    tuners.iter().map(|tuner| tuner.shared.predict(row) + tuner.patterns[pattern as usize].predict(row)).sum()
}

/// A GPU's scans and axis reductions have knobs of their own, which the features do not describe.
fn is_ranked_by_rule(tuning: &Tuning) -> bool {
    tuning.get("unroll") > 0
}

impl Tuner {
    /// Learns what `earlier` gets wrong.
    pub fn fit(earlier: &[&Tuner], records: &[(&Description, &Record)]) -> Tuner {
        let examples = |tuners: &[&Tuner], pattern: Option<Pattern>| {
            let mut examples = Examples::default();
            for (device, record @ Record { profile, timings, .. }) in records {
                let best = record.fastest().filter(|best| !is_ranked_by_rule(&best.tuning));
                let Some(best) = best.filter(|_| pattern.is_none_or(|own| own == profile.pattern)) else {
                    continue;
                };
                let features = Features::new(profile, device);
                examples.add_group(timings.iter().map(|Timing { tuning, seconds }| {
                    let (row, behind) = (features.of_tuning(tuning), (seconds / best.seconds).ln().min(WORST));
                    let target = behind - predict(tuners, profile.pattern, &row);
                    // The order matters most near the top.
                    (row, target, 0.2 + (-4.0 * behind).exp())
                }));
            }
            examples
        };
        let shared = Tuner { shared: Regressor::fit(&examples(earlier, None), SHARED), ..Tuner::default() };
        let earlier = [earlier, &[&shared]].concat();
        let patterns = Pattern::ALL.map(|pattern| Regressor::fit(&examples(&earlier, Some(pattern)), PER_PATTERN));
        Tuner { patterns, ..shared }
    }
}

/// What refined models add to the priors' score of each row. A few units say little of others, and a fit to them can
/// go far astray there, so the correction is bounded by how many it has seen.
fn corrections(refined: &Models, pattern: Pattern, rows: &[Vec<f64>]) -> Vec<f64> {
    let raw = Vec::from_iter(rows.iter().map(|row| predict(&[&refined.tuner], pattern, row)));
    let (middle, units) = (median(raw.iter().copied()).unwrap_or(0.0), refined.units as f64);
    let bound = WORST * units / (units + HALF_TRUSTED_UNITS);
    raw.iter().map(|correction| (correction - middle).clamp(-bound, bound)).collect()
}

/// The candidates in the order in which to try them.
pub fn rank(
    priors: &Models,
    refined: Option<&Models>,
    device: &Description,
    profile: &Profile,
    candidates: Vec<Tuning>,
) -> Vec<Tuning> {
    if candidates.first().is_some_and(is_ranked_by_rule) {
        return candidates;
    }
    let features = Features::new(profile, device);
    let rows = Vec::from_iter(candidates.iter().map(|tuning| features.of_tuning(tuning)));
    let corrections = refined.map_or(vec![0.0; rows.len()], |refined| corrections(refined, profile.pattern, &rows));
    let scores = rows.iter().zip(corrections).map(|(row, more)| predict(&[&priors.tuner], profile.pattern, row) + more);
    let mut ranked = Vec::from_iter(candidates.into_iter().zip(scores));
    ranked.sort_by(|a, b| a.1.total_cmp(&b.1));
    for place in 1..ranked.len().min(DIVERSE_PLACES) {
        let (earlier, rest) = ranked.split_at_mut(place);
        let handicapped = |(tuning, score): &(Tuning, f64)| {
            let differences =
                |(other, _): &(Tuning, f64)| tuning.0.iter().zip(&other.0).filter(|(a, b)| a.1 != b.1).count();
            score + earlier.iter().map(|other| TWIN_HANDICAP * FADE.powi(differences(other) as i32 - 1)).sum::<f64>()
        };
        let next = (0..rest.len()).min_by(|&a, &b| handicapped(&rest[a]).total_cmp(&handicapped(&rest[b])));
        rest[..=next.unwrap_or(0)].rotate_right(1);
    }
    ranked.into_iter().map(|(tuning, _)| tuning).collect()
}
