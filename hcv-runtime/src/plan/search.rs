//! The measured search for one unit: hill climbing, one run at a time.
//!
//! Every tuning gives the same bits, so a trial is a real run and its result is used.

use super::space::{Space, Tuning};
use super::unit::Unit;
use crate::backend::{Backend, Prepared};
use crate::error::Result;
use std::collections::HashSet;
use std::sync::Arc;

/// The runs whose median judges a tuning.
const SAMPLES: usize = 5;
/// A trial wins only by more than noise usually gives, and is dropped early when far behind.
const WINS_BELOW: f64 = 0.98;
const HOPELESS_ABOVE: f64 = 1.3;

struct Candidate {
    tuning: Tuning,
    prepared: Option<Arc<dyn Prepared>>,
    /// The latest runs in seconds, without the first, which warms caches and pools.
    times: Vec<f64>,
    is_warm: bool,
}

impl Candidate {
    fn new(tuning: Tuning) -> Candidate {
        Candidate { tuning, prepared: None, times: Vec::new(), is_warm: false }
    }

    fn prepared(&mut self, backend: &dyn Backend, unit: &Arc<Unit>) -> Result<(Tuning, Arc<dyn Prepared>)> {
        let prepared = self.prepared.take().map_or_else(|| backend.prepare(unit, &self.tuning), Ok)?;
        Ok((self.tuning.clone(), Arc::clone(self.prepared.insert(prepared))))
    }

    fn record(&mut self, seconds: f64) {
        if std::mem::replace(&mut self.is_warm, true) {
            self.times.insert(0, seconds);
            self.times.truncate(SAMPLES);
        }
    }

    fn median(&self) -> Option<f64> {
        let mut times = self.times.clone();
        times.sort_by(f64::total_cmp);
        times.get(times.len().saturating_sub(1) / 2).copied()
    }
}

pub(crate) struct Search {
    unit: Arc<Unit>,
    space: Space,
    best: Candidate,
    trial: Option<Candidate>,
    tried: HashSet<Tuning>,
    is_settled: bool,
}

impl Search {
    /// None if the device cannot hold the unit.
    pub fn new(backend: &dyn Backend, unit: &Arc<Unit>) -> Option<Search> {
        let space = backend.space(unit);
        let first = space.seeds.first()?.clone();
        let (unit, tried) = (Arc::clone(unit), HashSet::from([first.clone()]));
        Some(Search {
            is_settled: unit.domain.pixels() == 0,
            unit,
            space,
            best: Candidate::new(first),
            trial: None,
            tried,
        })
    }

    pub fn best(&self) -> &Tuning {
        &self.best.tuning
    }

    /// The best tuning's time, once it has been measured enough.
    pub fn seconds(&self) -> Option<f64> {
        if self.unit.domain.pixels() == 0 {
            Some(0.0)
        } else {
            self.best.median().filter(|_| self.best.times.len() == SAMPLES)
        }
    }

    pub fn is_settled(&self) -> bool {
        self.is_settled
    }

    /// What to run next: a trial if one is wanted and there is one, or else the best so far.
    pub fn next(&mut self, backend: &dyn Backend, wants_trial: bool) -> Result<(Tuning, Arc<dyn Prepared>)> {
        while wants_trial && !self.is_settled && self.seconds().is_some() {
            let Some(mut trial) = self.trial.take().or_else(|| self.untried(backend).map(Candidate::new)) else {
                self.is_settled = true;
                break;
            };
            // One that does not build, or that exceeds the limits of its built kernel, is skipped.
            if let Ok(next) = trial.prepared(backend, &self.unit) {
                self.trial = Some(trial);
                return Ok(next);
            }
        }
        loop {
            match self.best.prepared(backend, &self.unit) {
                Ok(next) => return Ok(next),
                Err(error) => {
                    let seed = self.space.seeds.iter().find(|seed| self.tried.insert((*seed).clone()));
                    self.best = Candidate::new(seed.ok_or(error)?.clone());
                }
            }
        }
    }

    fn untried(&mut self, backend: &dyn Backend) -> Option<Tuning> {
        let mut candidates = self.space.seeds.iter().cloned().chain(self.space.neighbours(&self.best.tuning));
        candidates.find(|tuning| self.tried.insert(tuning.clone()) && backend.holds(&self.unit, tuning))
    }

    /// Drops the trial if it is the tuning that failed to run, and says whether it was.
    pub fn reject(&mut self, tuning: &Tuning) -> bool {
        self.trial.take_if(|trial| trial.tuning == *tuning).is_some()
    }

    pub fn record(&mut self, tuning: &Tuning, seconds: f64) {
        if self.best.tuning == *tuning {
            return self.best.record(seconds);
        }
        let Some(mut trial) = self.trial.take_if(|trial| trial.tuning == *tuning) else { return };
        trial.record(seconds);
        let ratio = trial.median().zip(self.best.median()).map(|(trial, best)| trial / best);
        match (trial.times.len(), ratio) {
            (SAMPLES, Some(..WINS_BELOW)) => self.best = trial,
            (SAMPLES, _) | (2.., Some(HOPELESS_ABOVE..)) => {}
            _ => self.trial = Some(trial),
        }
    }
}
