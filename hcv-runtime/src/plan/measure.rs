//! Times every candidate of a unit: the models' training data, and the oracle that they are judged against.

use super::fusion::Cuts;
use super::partition::Partition;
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
/// A longer run is little changed by what the one before left in the caches.
const LONGEST_WARMED_SECONDS: f64 = 2e-3;

/// One way to cut a graph.
#[derive(Clone, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Cutting {
    /// Of the units that the models tune.
    pub keys: Vec<String>,
    /// The other units' seconds, as a rule predicts them.
    pub small_predicted: f64,
    /// The same, as measured.
    pub small_measured: f64,
}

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

    /// Whether there is a second series, every way to cut is measured, and the tuning that a programmer would write is
    /// among the candidates.
    fn is_study(&self) -> bool {
        false
    }

    /// Takes the ways to cut a graph of this many stages that the device holds, with the first choice first.
    fn compare(&mut self, _stages: usize, _: Vec<Cutting>) {}
}

/// Measures the units of the first choice of cuts, of the fewest and of the most.
pub(crate) fn measure(planner: &Planner, work: &Work, bench: &mut dyn Bench) -> Result<()> {
    let cuts = if bench.is_study() { &Cuts::ALL[..] } else { &[Cuts::FIRST, Cuts::FEWEST, Cuts::Everywhere] };
    let mut partitions = Vec::new();
    planner.add_partitions(&work.graph, cuts, &mut partitions);
    let cuttings = partitions.iter().map(|partition| measure_units(planner, partition, work, bench));
    let cuttings = cuttings.collect::<Result<_>>()?;
    bench.compare(work.graph.stages.len(), cuttings);
    Ok(())
}

fn measure_units(planner: &Planner, partition: &Partition, work: &Work, bench: &mut dyn Bench) -> Result<Cutting> {
    let backend = &*planner.backend;
    let mut cutting = Cutting::default();
    let last = partition.steps.last().map(std::ptr::from_ref);
    partition.execute(&work.sources, |step, inputs| {
        let unit = &step.unit;
        let first_pick = || Search::next(&step.search, backend, 0).map(|(_, prepared)| prepared);
        if backend.is_worth_tuning(unit) {
            let profile = backend.profile(unit);
            let key = profile.key(unit);
            cutting.keys.push(key.clone());
            if bench.wants(&key) {
                let (timings, again) = time_candidates(planner, unit, &profile, inputs, bench)?;
                bench.finish(Record { timings, ..Record::new(key, profile) }, again);
            }
        } else if bench.is_study() {
            let job = first_pick()?;
            let times = (0..3).map(|_| seconds(&*job, unit, inputs)).collect::<Result<Vec<_>>>()?;
            cutting.small_measured += times.into_iter().fold(f64::INFINITY, f64::min);
            cutting.small_predicted += planner.guess(unit);
        }
        if last == Some(std::ptr::from_ref(step)) {
            // Nothing reads the last unit's outputs, so it need not run again.
            return Ok(Outcome::Done(Vec::new(), std::time::Duration::ZERO));
        }
        first_pick()?.run(inputs, None)
    })?;
    Ok(cutting)
}

fn seconds(job: &dyn Prepared, unit: &Unit, inputs: &[Option<Arc<Storage>>]) -> Result<f64> {
    match job.run(inputs, None)? {
        Outcome::Done(_, time) => Ok(time.as_secs_f64()),
        Outcome::Faulted(_) => Err(error!(Fault, "{} faulted while it was measured", unit.title())),
    }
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
    let run = |job: &Arc<dyn Prepared>| seconds(&**job, unit, inputs);
    let rounds = bench.start();
    let series = 1 + usize::from(bench.is_study());
    // Candidates take turns in a changing order, so that a change of load reaches all alike.
    let mut times = vec![Vec::new(); jobs.len()];
    let mut order = Vec::from_iter(0..jobs.len());
    let mut is_warmed = false;
    if let Some(job) = jobs.first() {
        run(job)?;
        is_warmed = run(job)? < LONGEST_WARMED_SECONDS;
    }
    for round in 0..rounds * series {
        let least = |times: &Vec<f64>| times.iter().copied().fold(f64::INFINITY, f64::min);
        let best = times.iter().map(least).fold(f64::INFINITY, f64::min);
        order.retain(|&index| round < 2 || least(&times[index]) < HOPELESS * best);
        fastrand::shuffle(&mut order);
        for &index in &order {
            // The first run leaves the caches, the pools and the threads as this candidate would find them in use.
            if is_warmed {
                run(&jobs[index])?;
            }
            times[index].push(run(&jobs[index])?);
        }
    }
    let of_series = |first: usize| {
        times.iter().map(move |times| median(times.iter().skip(first).step_by(series).copied()).unwrap_or(times[0]))
    };
    let timings = tunings.into_iter().zip(of_series(0)).map(|(tuning, seconds)| Timing { tuning, seconds });
    Ok((timings.collect(), of_series(series - 1).collect()))
}
