//! Chooses how to cut a graph before any of it has run, by the time model.

use crate::device::traits::Traits;

/// Other cuts replace the first choice if they are predicted below this factor of it.
pub(super) const PREDICTED_LEAD: f64 = 0.85;
/// Comparing the cuts is left out for work that takes less than this for each stage, about ten times its own cost.
const LEAST_SECONDS_PER_STAGE: f64 = 200e-6;
/// Where units must be built, a wrong choice costs more. But in a larger graph, comparing would hold up the first run.
pub(super) const MOST_STAGES_COMPARED: usize = 64;

/// The indices into `Cuts::ALL` in the order in which to try them, from the predicted `seconds` of each.
pub(crate) fn ranked(traits: &Traits, stages: usize, count: usize, seconds: impl Fn(usize) -> f64) -> Vec<usize> {
    let mut order = Vec::from_iter(0..count);
    let first = if stages > 1 { seconds(0) } else { return order };
    let is_built = !traits.runs_rust && stages <= MOST_STAGES_COMPARED;
    if is_built || first >= LEAST_SECONDS_PER_STAGE * stages as f64 {
        let scores = Vec::from_iter([PREDICTED_LEAD * first].into_iter().chain((1..count).map(seconds)));
        order.sort_by(|&a, &b| scores[a].total_cmp(&scores[b]));
    }
    order
}
