//! Times every candidate of a unit: the models' training data, and the oracle that they are judged against.

use super::fusion::Cuts;
use super::planner::Planner;
use super::search::Search;
use crate::base::error::{Result, error};
use crate::base::median::median;
use crate::data::storage::Storage;
use crate::device::backend::{Outcome, Prepared};
use crate::device::tuning::Tuning;
use crate::graph::Work;
use crate::graph::profile::Profile;
use crate::graph::unit::Unit;
use crate::learn::record::{Record, Timing};
use std::sync::Arc;

/// A candidate that is this much slower than the best is not run again.
const HOPELESS: f64 = 1.8;

/// Decides what is measured, and takes the results.
pub trait Bench {
    /// Whether to measure the unit with this key.
    fn wants(&mut self, key: &str) -> bool;

    /// The candidates to measure, from all of them with the models' best first.
    fn choose(&mut self, candidates: Vec<Tuning>) -> Vec<Tuning> {
        candidates
    }

    /// Called after the builds, and before the runs. Gives how many times each candidate is run in each series.
    fn start(&mut self) -> usize;

    /// `again` has the seconds of a second series, in the order of the record's timings.
    fn finish(&mut self, record: Record, again: Vec<f64>);

    /// Whether there is a second series, and the tuning that a programmer would write is among the candidates.
    fn is_study(&self) -> bool {
        false
    }
}

/// Measures the units of the first choice of cuts and of the most fused.
pub(crate) fn measure(planner: &Planner, work: &Work, bench: &mut dyn Bench) -> Result<()> {
    let backend = &*planner.backend;
    for partition in [Cuts::ALL[0], Cuts::Where(f64::INFINITY)].map(|cuts| planner.partition(&work.graph, cuts)) {
        let Some(partition) = partition else { continue };
        let last = partition.steps.last().map(std::ptr::from_ref);
        partition.execute(&work.sources, |step, inputs| {
            let unit = &step.unit;
            let profile = Profile::of(&step.unit);
            let key = profile.key(unit);
            if backend.is_worth_tuning(unit) && bench.wants(&key) {
                let (timings, again) = time_candidates(planner, unit, &profile, inputs, bench)?;
                bench.finish(Record { key, profile, timings }, again);
            }
            if last == Some(std::ptr::from_ref(step)) {
                // Nothing reads the last unit's outputs, so it need not run again.
                return Ok(Outcome::Done(Vec::new(), std::time::Duration::ZERO));
            }
            let (_, prepared) = Search::next(&step.search, backend, 0)?;
            prepared.run(inputs, None)
        })?;
    }
    Ok(())
}

fn time_candidates(
    planner: &Planner,
    unit: &Arc<Unit>,
    profile: &Profile,
    inputs: &[Option<Arc<Storage>>],
    bench: &mut dyn Bench,
) -> Result<(Vec<Timing>, Vec<f64>)> {
    let backend = &*planner.backend;
    let mut tunings = bench.choose(planner.learner.rank(profile, backend.candidates(unit)));
    let naive = backend.naive(unit);
    if bench.is_study() && backend.holds(unit, &naive) {
        tunings.retain(|tuning| *tuning != naive);
        tunings.push(naive);
    }
    let built = tunings.into_iter().filter_map(|tuning| Some((backend.prepare(unit, &tuning).ok()?, tuning)));
    let (jobs, tunings): (Vec<Arc<dyn Prepared>>, Vec<Tuning>) = built.unzip();
    let run = |job: &Arc<dyn Prepared>| match job.run(inputs, None)? {
        Outcome::Done(_, time) => Ok(time.as_secs_f64()),
        Outcome::Faulted(_) => Err(error!(Fault, "{} faulted while it was measured", unit.title())),
    };
    let rounds = bench.start();
    let series = 1 + usize::from(bench.is_study());
    // Candidates take turns in a changing order, so that a change of load reaches all alike.
    let mut times = vec![Vec::new(); jobs.len()];
    let mut order = Vec::from_iter(0..jobs.len());
    for round in 0..rounds * series {
        let least = |times: &Vec<f64>| times.iter().copied().fold(f64::INFINITY, f64::min);
        let best = times.iter().map(least).fold(f64::INFINITY, f64::min);
        order.retain(|&index| round < 2 || least(&times[index]) < HOPELESS * best);
        fastrand::shuffle(&mut order);
        for &index in &order {
            // The first run leaves the caches, the pools and the threads as this candidate would find them in use.
            times[index].push(run(&jobs[index]).and_then(|_| run(&jobs[index]))?);
        }
    }
    let of_series = |first: usize| {
        times.iter().map(move |times| median(times.iter().skip(first).step_by(series).copied()).unwrap_or(times[0]))
    };
    let timings = tunings.into_iter().zip(of_series(0)).map(|(tuning, seconds)| Timing { tuning, seconds });
    Ok((timings.collect(), of_series(series - 1).collect()))
}
