//! Trials across processes that each run a unit only once, as a command does.

use crate::base::median::median;
use crate::device::tuning::Tuning;
use crate::learn::record::Timing;

/// The first runs that a tuning needs before it is judged.
const SAMPLES: usize = 3;
/// First runs are noisy, so a trial must win by this much. One that is far behind is not run again.
const WINS_BELOW: f64 = 0.95;
const HOPELESS_ABOVE: f64 = 1.3;

/// What a process starts with.
#[derive(Debug, PartialEq)]
pub(super) struct Start {
    pub tuning: Tuning,
    /// What a first run has taken so far.
    pub seconds: Option<f64>,
    /// Whether this process's first run is wanted in the store.
    pub is_sample: bool,
}

/// `ranked` has the best by the models first. The later ones are tried only if `explores` is set.
pub(super) fn start(ranked: &[Tuning], runs: &[Timing], explores: bool) -> Start {
    let times =
        |tuning: &Tuning| Vec::from_iter(runs.iter().filter(|run| run.tuning == *tuning).map(|run| run.seconds));
    let judged = |tuning: &Tuning| Some(times(tuning)).filter(|times| times.len() >= SAMPLES).and_then(median);
    let mut leader = &ranked[0];
    for rival in runs.iter().map(|run| &run.tuning) {
        if judged(rival).zip(judged(leader)).is_some_and(|(rival, leader)| rival < WINS_BELOW * leader) {
            leader = rival;
        }
    }
    let is_open = |tuning: &&Tuning| {
        let least = times(tuning).into_iter().reduce(f64::min);
        judged(tuning).is_none()
            && judged(leader).is_some_and(|lead| least.is_none_or(|own| own < HOPELESS_ABOVE * lead))
    };
    let tuning = ranked.iter().filter(|_| explores).find(is_open).unwrap_or(leader);
    Start { tuning: tuning.clone(), seconds: median(times(leader)), is_sample: judged(tuning).is_none() }
}
