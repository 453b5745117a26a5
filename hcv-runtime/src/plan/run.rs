//! One run of a partition. A device that has batches gets its units one after the other, and is waited for once.

use super::partition::{Partition, Step};
use super::planner::Planner;
use super::schedule::{Effort, Report, Reporter};
use super::search::Search;
use crate::base::cancel;
use crate::base::error::{Error, Result};
use crate::base::overlap::Use;
use crate::base::sync::lock;
use crate::data::storage::{Buffers, Storage};
use crate::device::backend::{Batch, Outcome, Prepared, Times};
use crate::device::tuning::Tuning;
use crate::learn::record::Record;
use std::ops::Range;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

/// A batch cannot be stopped, so one that may be cancelled ends after this many seconds of work.
const LONGEST_CANCELLABLE_BATCH: f64 = 0.02;

pub(super) struct Run<'a> {
    planner: &'a Planner,
    effort: Effort,
    /// Otherwise the steps of a batch share its time as they did before.
    times_each: bool,
    report: Reporter<'a>,
    queue: Option<Queue<'a>>,
    /// The seconds that steps took, until their searches are told.
    timings: Vec<(&'a Step, Tuning, f64)>,
    /// Seconds so far.
    pub running: f64,
    pub building: f64,
    /// Other work was on the device, so a timing was dropped.
    pub was_disturbed: bool,
    /// A batch with a trial in it failed, so the run may succeed without that.
    pub has_dropped_trials: bool,
    /// A unit is far slower than it should be, and has tunings left to try.
    pub is_recovering: bool,
    /// What is to be stored.
    pub records: Vec<Record>,
}

/// The steps that the device has not been waited for.
struct Queue<'a> {
    batch: Box<dyn Batch>,
    steps: Vec<Started<'a>>,
    running: Use<'a>,
}

struct Started<'a> {
    step: &'a Step,
    tuning: Tuning,
    predicted: f64,
    /// While the host was busy with it.
    span: Range<Instant>,
}

impl<'a> Run<'a> {
    pub fn new(planner: &'a Planner, effort: Effort, times_each: bool, report: Reporter<'a>) -> Run<'a> {
        Run {
            planner,
            effort,
            times_each,
            report,
            queue: None,
            timings: Vec::new(),
            running: 0.0,
            building: 0.0,
            was_disturbed: false,
            has_dropped_trials: false,
            is_recovering: false,
            records: Vec::new(),
        }
    }

    /// Gives None if a stage faulted. `depth` gives that of a step's trials, from the seconds of builds so far.
    pub fn partition(
        &mut self,
        partition: &'a Partition,
        sources: &Buffers,
        depth: impl Fn(&Step, f64) -> usize,
    ) -> Result<Option<Buffers>> {
        let buffers = partition.execute(sources, |step, inputs| self.step(step, inputs, depth(step, self.building)));
        let has_faulted = self.finish();
        let buffers = buffers.or_else(|error| cancel::check().and(Err(error)));
        if !matches!(buffers, Err(Error::Cancelled { .. })) {
            self.learn();
        }
        let buffers = buffers?;
        Ok(if has_faulted? { None } else { buffers })
    }

    fn step(&mut self, step: &'a Step, inputs: &Buffers, mut depth: usize) -> Result<Outcome> {
        loop {
            // A build would keep the device's turn from other threads.
            if (!lock(&step.search).is_prepared(depth) || self.delays_cancelling()) && self.finish()? {
                return Ok(Outcome::Faulted(None));
            }
            cancel::check()?;
            let asked = Instant::now();
            let (tuning, prepared) = Search::next(&step.search, &*self.planner.backend, depth)?;
            let (predicted, start) = (lock(&step.search).seconds(), Instant::now());
            self.building += start.duration_since(asked).as_secs_f64();
            let started = || Started { step, tuning: tuning.clone(), predicted, span: start..Instant::now() };
            let outcome = match self.push(&*prepared, inputs) {
                Ok(Some(outputs)) => {
                    self.queue.as_mut().expect("it took the run").steps.push(started());
                    return Ok(Outcome::Done(outputs, Duration::ZERO));
                }
                _ if self.finish()? => return Ok(Outcome::Faulted(None)),
                // The memory that the batch held is free now.
                Ok(None) | Err(Error::Limit { .. }) => self.alone(&*prepared, inputs, started()),
                Err(error) => Err(error),
            };
            if outcome.is_err() {
                cancel::check()?;
            }
            if outcome.is_ok() || !(lock(&step.search).reject(&tuning) || prepared.is_wrong()) {
                return outcome;
            }
            depth = 0;
        }
    }

    fn delays_cancelling(&self) -> bool {
        let seconds = |queue: &Queue| queue.steps.iter().map(|started| started.predicted).sum::<f64>();
        self.queue.as_ref().is_some_and(|queue| cancel::is_possible() && seconds(queue) > LONGEST_CANCELLABLE_BATCH)
    }

    fn push(&mut self, prepared: &dyn Prepared, inputs: &Buffers) -> Result<Option<Vec<Storage>>> {
        if self.queue.is_none() && prepared.can_be_queued() {
            let batch = self.planner.backend.batch(self.times_each)?;
            self.queue = batch.map(|batch| Queue { batch, steps: Vec::new(), running: self.planner.runs.start() });
        }
        self.queue.as_mut().map_or(Ok(None), |queue| queue.batch.push(prepared, inputs))
    }

    fn alone(&mut self, prepared: &dyn Prepared, inputs: &Buffers, started: Started<'a>) -> Result<Outcome> {
        let running = self.planner.runs.start();
        let outcome = prepared.run(inputs, None)?;
        let was_alone = running.is_alone();
        drop(running);
        if let Outcome::Done(_, time) = outcome {
            self.record(&Started { span: started.span.end..Instant::now(), ..started }, time, was_alone);
        }
        Ok(outcome)
    }

    /// Waits for the queued steps. True if one faulted.
    fn finish(&mut self) -> Result<bool> {
        let Some(Queue { batch, steps, running }) = self.queue.take() else { return Ok(false) };
        let times = batch.finish().inspect_err(|_| {
            let trials = steps.iter().filter(|Started { step, tuning, .. }| lock(&step.search).reject(tuning));
            self.has_dropped_trials |= trials.count() > 0;
        });
        let (Some(times), was_alone) = (times?, running.is_alone()) else { return Ok(true) };
        drop(running);
        let times = match times {
            Times::Each(times) => times,
            Times::Total(total) => {
                let weights = steps.iter().map(|started| started.predicted.clamp(1e-9, 1e9));
                let all: f64 = weights.clone().sum();
                weights.map(|weight| total.mul_f64(weight / all)).collect()
            }
        };
        let mut free: Option<Instant> = None;
        for (started, time) in steps.into_iter().zip(times) {
            // The device starts each when it has finished the one before.
            let start = started.span.start.max(free.unwrap_or(started.span.start));
            let end = *free.insert(started.span.end.max(start + time));
            self.record(&Started { span: start..end, ..started }, time, was_alone);
        }
        Ok(false)
    }

    fn record(
        &mut self,
        &Started { step, ref tuning, predicted, ref span }: &Started<'a>,
        time: Duration,
        was_alone: bool,
    ) {
        let planner = self.planner;
        self.running += time.as_secs_f64();
        (self.report)(Report { planner, unit: &step.unit, tuning, piece: None, span: span.clone(), predicted, time });
        if self.effort != Effort::None && was_alone {
            self.timings.push((step, tuning.clone(), time.as_secs_f64()));
            // A run that may yet be cancelled keeps its timings until its end.
            if !cancel::is_possible() {
                self.learn();
            }
        } else if self.effort != Effort::None {
            self.was_disturbed = true;
            planner.timings_dropped.fetch_add(1, Ordering::Relaxed);
        }
    }

    fn learn(&mut self) {
        for (step, tuning, seconds) in self.timings.drain(..) {
            let mut search = lock(&step.search);
            self.records.extend(search.record(&tuning, seconds));
            self.is_recovering |= search.is_recovering();
        }
    }
}
