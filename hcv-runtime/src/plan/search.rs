//! The tuning of one unit: the models' pick, and on repeated work a trial of the next in rank.
//!
//! Every tuning gives the same bits, so a trial is a real run and its result is used.

use super::Planner;
use super::first_runs;
use crate::base::error::Result;
use crate::base::median::{RunningMedian, SAMPLES};
use crate::base::sync::lock;
use crate::device::backend::{Backend, Prepared};
use crate::device::tuning::Tuning;
use crate::graph::unit::Unit;
use crate::learn::record::{Record, Timing};
use std::sync::{Arc, Mutex};

/// How many of the first in rank are tried on repeated work, and how many when the user asks for a search.
pub(crate) const TRIED_ON_REPEATS: usize = 3;
pub(crate) const TRIED_ON_REQUEST: usize = 12;
/// A trial wins only by more than noise usually gives. It is judged early when it is far ahead or far behind.
const WINS_BELOW: f64 = 0.99;
const FAR: f64 = 1.3;
const HOPELESS_AT_ONCE: f64 = 2.0;
/// A unit is suspect if it takes this many times its prediction, or the least that its bytes and operations allow.
const SUSPECT_OVER_PREDICTION: f64 = 3.0;
const SUSPECT_OVER_PEAK: f64 = 8.0;
/// A shorter unit is mostly its launch, which no tuning changes.
const SHORTEST_SUSPECT_SECONDS: f64 = 200e-6;

struct Entry {
    tuning: Tuning,
    prepared: Option<Arc<dyn Prepared>>,
    seconds: RunningMedian,
    /// It has won, lost or failed.
    is_judged: bool,
    /// It has had its one run in the background, which may have left it unchecked.
    is_rehearsed: bool,
}

pub(crate) struct Search {
    unit: Arc<Unit>,
    /// For a unit that the models tune: its record without timings.
    learned: Option<Record>,
    /// By rank.
    entries: Vec<Entry>,
    /// The entries that the back end chose by rule and that have not failed. The last is the plainest.
    fallbacks: Vec<usize>,
    best: usize,
    predicted: f64,
    suspect_above: f64,
    was_recalled: bool,
    /// What a first run took in earlier processes, and whether this one's is wanted too.
    first_seconds: Option<f64>,
    wants_first_run: bool,
}

impl Search {
    /// None if the device cannot hold the unit.
    pub fn new(planner: &Planner, unit: &Arc<Unit>) -> Option<Search> {
        let backend = &*planner.backend;
        let defaults = if backend.traits().admit(unit) { backend.defaults(unit) } else { Vec::new() };
        if defaults.is_empty() {
            return None;
        }
        let predicted = backend.traits().seconds(unit);
        let mut search = Search {
            unit: Arc::clone(unit),
            learned: None,
            entries: Vec::new(),
            fallbacks: Vec::new(),
            best: 0,
            predicted,
            suspect_above: f64::INFINITY,
            was_recalled: false,
            first_seconds: None,
            wants_first_run: false,
        };
        if backend.is_worth_tuning(&search.unit) {
            search.consult(planner);
        }
        search.fallbacks = defaults.into_iter().map(|tuning| search.entry(tuning)).collect();
        Some(search)
    }

    fn consult(&mut self, planner: &Planner) {
        let Planner { backend, learner, .. } = planner;
        let profile = backend.profile(&self.unit);
        let candidates = backend.candidates(&self.unit);
        let mut record = Record::new(profile.key(&self.unit), profile);
        learner.recall(&mut record);
        // Only what the back end itself offers is ever run, whatever a file says.
        let [timings, first_runs] = [&mut record.timings, &mut record.first_runs].map(|all| {
            Vec::from_iter(std::mem::take(all).into_iter().filter(|timing| candidates.contains(&timing.tuning)))
        });
        let ranked = learner.rank(&record.profile, candidates).into_iter();
        ranked.take(TRIED_ON_REQUEST).for_each(|tuning| _ = self.entry(tuning));
        if !timings.is_empty() {
            self.recall(timings);
        } else if !self.entries.is_empty() {
            let ranked = Vec::from_iter(self.entries.iter().take(TRIED_ON_REPEATS).map(|entry| entry.tuning.clone()));
            // A trial that must be built would hold up the only run.
            let explores = !planner.is_frozen && learner.store().is_some() && !backend.traits().builds_slowly();
            let start = first_runs::start(&ranked, &first_runs, explores);
            (self.best, self.first_seconds) = (self.entry(start.tuning), start.seconds);
            self.wants_first_run = start.is_sample;
        }
        let at_peak = backend.traits().seconds(&self.unit);
        self.predicted = learner.seconds(&record.profile, backend.slowdown(&self.unit));
        let expected = (SUSPECT_OVER_PREDICTION * self.predicted).min(SUSPECT_OVER_PEAK * at_peak);
        self.suspect_above = expected.max(SHORTEST_SUSPECT_SECONDS);
        self.learned = Some(record);
    }

    fn recall(&mut self, timings: Vec<Timing>) {
        let mut fastest = f64::INFINITY;
        for Timing { tuning, seconds } in timings {
            let index = self.entry(tuning);
            if !std::mem::replace(&mut self.entries[index].is_judged, true) {
                self.entries[index].seconds = RunningMedian::known(seconds);
                if seconds < fastest {
                    (self.best, fastest, self.was_recalled) = (index, seconds, true);
                }
            }
        }
    }

    fn entry(&mut self, tuning: Tuning) -> usize {
        self.entries.iter().position(|entry| entry.tuning == tuning).unwrap_or_else(|| {
            let seconds = RunningMedian::default();
            self.entries.push(Entry { tuning, prepared: None, seconds, is_judged: false, is_rehearsed: false });
            self.entries.len() - 1
        })
    }

    /// Puts a tuning first, unless the unit has been built or measured with one of its own.
    pub fn start_from(&mut self, tuning: Tuning) {
        if !self.is_prepared(0) && self.measured().is_none() {
            self.best = self.entry(tuning);
        }
    }

    pub fn best(&self) -> &Tuning {
        &self.entries[self.best].tuning
    }

    /// The best tuning's time: as measured, or else as predicted.
    pub fn seconds(&self) -> f64 {
        self.measured().unwrap_or(self.predicted)
    }

    fn measured(&self) -> Option<f64> {
        self.entries[self.best].seconds.value().or(self.first_seconds)
    }

    pub fn predicted(&self) -> f64 {
        self.predicted
    }

    /// Whether the best tuning so far is so slow that the models have probably missed something.
    fn is_suspect(&self) -> bool {
        self.entries[self.best].seconds.value().is_some_and(|seconds| seconds > self.suspect_above)
    }

    /// Whether it is suspect, and has tunings left to try.
    pub fn is_recovering(&self) -> bool {
        self.is_suspect() && self.trial(TRIED_ON_REQUEST).is_some()
    }

    /// The best time that there is reason to hope for: a measurement may have met a passing load.
    pub fn hope(&self) -> f64 {
        self.seconds().min(self.predicted)
    }

    /// Whether most of the samples behind `seconds` are this process's own.
    pub fn is_confirmed(&self) -> bool {
        self.entries[self.best].seconds.count > 1 + SAMPLES / 2
    }

    /// Where `best` and `seconds` come from.
    pub fn basis(&self) -> &'static str {
        match (self.measured(), &self.learned) {
            (Some(_), _) => "measured",
            (None, Some(_)) => "model",
            (None, None) => "rule",
        }
    }

    pub fn is_measured(&self) -> bool {
        self.entries[self.best].seconds.is_full() || self.unit.domain.pixels() == 0
    }

    pub fn is_learned(&self) -> bool {
        self.learned.is_some()
    }

    /// Whether an earlier process ran it, and so left its program in the cache.
    pub fn was_recalled(&self) -> bool {
        self.was_recalled
    }

    /// Whether `next` has nothing to build at this depth.
    pub fn is_prepared(&self, depth: usize) -> bool {
        let prepared = &self.entries[self.choice(depth)].prepared;
        self.unit.domain.pixels() == 0 || prepared.as_ref().is_some_and(|job| !job.is_wrong())
    }

    /// Whether what is built for this depth should first run in the background, to be checked there.
    pub fn needs_rehearsal(&self, depth: usize) -> bool {
        let entry = &self.entries[self.choice(depth)];
        !entry.is_rehearsed && entry.prepared.as_ref().is_some_and(|job| job.needs_check())
    }

    pub fn mark_rehearsed(&mut self, depth: usize) {
        let index = self.choice(depth);
        let entry = &mut self.entries[index];
        entry.is_rehearsed |= entry.prepared.is_some();
    }

    /// The first among the `depth` highest in rank that is still to be tried.
    fn trial(&self, depth: usize) -> Option<usize> {
        let depth = if self.unit.domain.pixels() == 0 { 0 } else { depth.min(self.entries.len()) };
        (0..depth).find(|&index| index != self.best && !self.entries[index].is_judged)
    }

    pub fn is_settled(&self, depth: usize) -> bool {
        self.is_measured() && self.trial(depth).is_none()
    }

    fn choice(&self, depth: usize) -> usize {
        self.trial(depth).filter(|_| self.is_measured() || self.is_suspect()).unwrap_or(self.best)
    }

    /// What to run next: a trial if there is one within `depth`, or else the best so far.
    ///
    /// The search stays open to other threads during a build.
    pub fn next(shared: &Mutex<Search>, backend: &dyn Backend, depth: usize) -> Result<(Tuning, Arc<dyn Prepared>)> {
        let mut search = lock(shared);
        loop {
            let index = search.choice(depth);
            let tuning = search.entries[index].tuning.clone();
            if let Some(job) = search.entries[index].prepared.clone().filter(|job| !job.is_wrong()) {
                return Ok((tuning, job));
            }
            let unit = Arc::clone(&search.unit);
            drop(search);
            let built = backend.prepare(&unit, &tuning);
            search = lock(shared);
            search.entries[index].prepared = built.as_ref().ok().cloned();
            match built {
                Ok(job) => return Ok((tuning, job)),
                // A tuning is skipped if it does not build, exceeds the limits of its built kernel or gives wrong results.
                Err(error) => {
                    crate::base::cancel::check()?;
                    search.entries[index].is_judged = true;
                    search.fallbacks.retain(|&fallback| fallback != index);
                    if index == search.best {
                        search.best = *search.fallbacks.last().ok_or(error)?;
                    }
                }
            }
        }
    }

    /// Gives up the trial that would run next at this depth, if there is one.
    pub fn drop_trial(&mut self, depth: usize) {
        let index = self.choice(depth);
        self.entries[index].is_judged |= index != self.best;
    }

    /// Drops a tuning that failed to run if it was a trial, and says whether it was.
    pub fn reject(&mut self, tuning: &Tuning) -> bool {
        let index = self.entry(tuning.clone());
        self.entries[index].is_judged = true;
        index != self.best
    }

    /// Gives what is now to be stored.
    pub fn record(&mut self, tuning: &Tuning, seconds: f64) -> Option<Record> {
        let timings = self.judge(tuning, seconds);
        let is_first = std::mem::take(&mut self.wants_first_run);
        let first_runs = Vec::from_iter(is_first.then(|| Timing { tuning: tuning.clone(), seconds }));
        let record = self.learned.as_ref().filter(|_| is_first || !timings.is_empty())?;
        Some(Record { timings, first_runs, ..record.clone() })
    }

    /// Adds a sample, and gives the timings that it settles.
    fn judge(&mut self, tuning: &Tuning, seconds: f64) -> Vec<Timing> {
        let index = self.entry(tuning.clone());
        let best = self.seconds();
        // A process may end before a second run, and the next would then try the same slow tuning again.
        let is_hopeless = index != self.best && self.is_suspect() && seconds > HOPELESS_AT_ONCE * best;
        let median = &mut self.entries[index].seconds;
        median.record(seconds);
        let (is_full, count) = (median.is_full(), median.count);
        let Some(seconds) = median.value().or(is_hopeless.then_some(seconds)) else { return Vec::new() };
        if index == self.best {
            // The best tuning's time is stored after 1, 16, 256 and so on rounds of samples, to follow a drift cheaply.
            let rounds = count / (SAMPLES + 1);
            if !count.is_multiple_of(SAMPLES + 1) || !rounds.is_power_of_two() || !rounds.ilog2().is_multiple_of(4) {
                return Vec::new();
            }
        } else if !is_full && (best / FAR..best * FAR).contains(&seconds) {
            return Vec::new();
        }
        self.entries[index].is_judged = true;
        // Both are stored as they are now, so that they were measured under one load.
        let mut timings = vec![Timing { tuning: tuning.clone(), seconds }];
        if index != self.best {
            timings.push(Timing { tuning: self.best().clone(), seconds: best });
            self.entries[self.best].is_judged = true;
            let loser = if seconds < WINS_BELOW * best { std::mem::replace(&mut self.best, index) } else { index };
            self.entries[loser].prepared = None;
        }
        timings
    }
}
