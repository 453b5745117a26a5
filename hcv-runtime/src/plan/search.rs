//! The tuning of one unit: the models' pick, and on repeated work a trial of the next in rank.
//!
//! Every tuning gives the same bits, so a trial is a real run and its result is used.

use crate::base::error::Result;
use crate::base::median::{RunningMedian, SAMPLES};
use crate::base::sync::lock;
use crate::device::backend::{Backend, Prepared};
use crate::device::tuning::Tuning;
use crate::graph::profile::Profile;
use crate::graph::unit::Unit;
use crate::learn::learner::Learner;
use crate::learn::record::{Record, Timing};
use std::sync::{Arc, Mutex};

/// How many of the first in rank are tried on repeated work, and how many when the user asks for a search.
pub(crate) const TRIED_ON_REPEATS: usize = 3;
pub(crate) const TRIED_ON_REQUEST: usize = 12;
/// A trial wins only by more than noise usually gives, and is dropped early when far behind.
const WINS_BELOW: f64 = 0.99;
const HOPELESS_ABOVE: f64 = 1.3;

struct Entry {
    tuning: Tuning,
    prepared: Option<Arc<dyn Prepared>>,
    seconds: RunningMedian,
    /// It has won, lost or failed.
    is_judged: bool,
}

pub(crate) struct Search {
    unit: Arc<Unit>,
    /// For a unit that the models tune: their owner, and the unit's record without timings.
    learned: Option<(Arc<Learner>, Record)>,
    /// By rank.
    entries: Vec<Entry>,
    /// The entries that the back end chose by rule and that have not failed. The last is the plainest.
    fallbacks: Vec<usize>,
    best: usize,
    predicted: f64,
    was_recalled: bool,
}

impl Search {
    /// None if the device cannot hold the unit.
    pub fn new(backend: &dyn Backend, learner: &Arc<Learner>, unit: &Arc<Unit>) -> Option<Search> {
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
            was_recalled: false,
        };
        if backend.is_worth_tuning(&search.unit) {
            search.consult(backend, learner);
        }
        search.fallbacks = defaults.into_iter().map(|tuning| search.entry(tuning)).collect();
        Some(search)
    }

    fn consult(&mut self, backend: &dyn Backend, learner: &Arc<Learner>) {
        let profile = Profile::of(&self.unit);
        let candidates = backend.candidates(&self.unit);
        let record = Record { key: profile.key(&self.unit), profile, timings: Vec::new() };
        let mut history = learner.recall(&record.key);
        // Only what the back end itself offers is ever run, whatever a file says.
        history.retain(|timing| candidates.contains(&timing.tuning));
        let ranked = backend.favourite(&self.unit).into_iter().chain(learner.rank(&record.profile, candidates));
        ranked.take(TRIED_ON_REQUEST).for_each(|tuning| _ = self.entry(tuning));
        let mut fastest = f64::INFINITY;
        for Timing { tuning, seconds } in history {
            let index = self.entry(tuning);
            if !std::mem::replace(&mut self.entries[index].is_judged, true) {
                self.entries[index].seconds = RunningMedian::known(seconds);
                if seconds < fastest {
                    (self.best, fastest, self.was_recalled) = (index, seconds, true);
                }
            }
        }
        self.predicted = learner.seconds(&record.profile, backend.slowdown(&self.unit));
        self.learned = Some((Arc::clone(learner), record));
    }

    fn entry(&mut self, tuning: Tuning) -> usize {
        self.entries.iter().position(|entry| entry.tuning == tuning).unwrap_or_else(|| {
            self.entries.push(Entry { tuning, prepared: None, seconds: RunningMedian::default(), is_judged: false });
            self.entries.len() - 1
        })
    }

    pub fn best(&self) -> &Tuning {
        &self.entries[self.best].tuning
    }

    /// The best tuning's time: as measured, or else as predicted.
    pub fn seconds(&self) -> f64 {
        self.entries[self.best].seconds.value().unwrap_or(self.predicted)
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
        match (self.entries[self.best].seconds.value(), &self.learned) {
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
        self.entries[self.choice(depth)].prepared.as_ref().is_some_and(|job| !job.is_wrong())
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
        self.trial(depth).filter(|_| self.is_measured()).unwrap_or(self.best)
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
                    search.entries[index].is_judged = true;
                    search.fallbacks.retain(|&fallback| fallback != index);
                    if index == search.best {
                        search.best = *search.fallbacks.last().ok_or(error)?;
                    }
                }
            }
        }
    }

    /// Drops a tuning that failed to run if it was a trial, and says whether it was.
    pub fn reject(&mut self, tuning: &Tuning) -> bool {
        let index = self.entry(tuning.clone());
        self.entries[index].is_judged = true;
        index != self.best
    }

    pub fn record(&mut self, tuning: &Tuning, seconds: f64) {
        let index = self.entry(tuning.clone());
        let best = self.seconds();
        let median = &mut self.entries[index].seconds;
        median.record(seconds);
        let (Some(seconds), is_full, count) = (median.value(), median.is_full(), median.count) else { return };
        if index == self.best {
            // The best tuning's time is stored after 1, 16, 256 and so on rounds of samples, to follow a drift cheaply.
            let rounds = count / (SAMPLES + 1);
            if !count.is_multiple_of(SAMPLES + 1) || !rounds.is_power_of_two() || !rounds.ilog2().is_multiple_of(4) {
                return;
            }
        } else if !is_full && seconds < HOPELESS_ABOVE * best {
            return;
        }
        self.entries[index].is_judged = true;
        // Both are stored as they are now, so that they were measured under one load.
        let mut timings = vec![Timing { tuning: tuning.clone(), seconds }];
        if index != self.best {
            timings.push(Timing { tuning: self.best().clone(), seconds: best });
            let loser = if seconds < WINS_BELOW * best { std::mem::replace(&mut self.best, index) } else { index };
            self.entries[loser].prepared = None;
        }
        if let Some((learner, record)) = &self.learned {
            learner.remember(Record { timings, ..record.clone() });
        }
    }
}
