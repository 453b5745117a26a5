//! Picks an operating point for each frame.

use crate::error::Result;
use crate::load::{Load, WINDOW};
use crate::{Goal, OperatingPoints, Point, Shortfall};
use std::time::Duration;

/// A point is taken only if its time fits the deadline with this factor to spare, but is kept until it does not fit at
/// all. The gap stops noise from causing switches.
const HEADROOM: f64 = 1.06;
/// A slower point is tried only this many frames after the last switch.
const FRAMES_BETWEEN_SWITCHES: u64 = 20;
/// A slower point is tried only once the estimate of the load rests on this many frames.
const FRAMES_TO_TRUST_THE_LOAD: usize = 12;
/// The trial of a slower point has failed if the point must be left within this many frames.
const TRIAL_FRAMES: u64 = 200;
/// After a failed trial a point waits this many frames, and four times as long after each further failure.
const FIRST_BACKOFF: u64 = 60;
const LONGEST_BACKOFF: u64 = 20_000;
/// A point need not wait once the load is below this share of the load at which it failed.
const LOAD_THAT_ENDS_A_BACKOFF: f64 = 0.8;
/// This many frames in a row on time end a shortfall, however narrowly they fit. Fewer would let the report flicker.
const FRAMES_THAT_END_A_SHORTFALL: u64 = 200;

/// A point that serves the goal, with the record of its failed trials.
#[derive(Clone, Debug)]
struct Candidate {
    point: Point,
    /// How many frames it had to wait after its last failure.
    backoff: u64,
    /// The frame from which it may be tried again.
    retry_at: u64,
    /// The lowest load at which a trial of it has failed.
    failed_at_load: f64,
}

impl Candidate {
    fn new(point: Point) -> Candidate {
        Candidate { point, backoff: 0, retry_at: 0, failed_at_load: f64::INFINITY }
    }

    fn back_off(&mut self, frame: u64, load: f64) {
        self.backoff = (4 * self.backoff).clamp(FIRST_BACKOFF, LONGEST_BACKOFF);
        self.retry_at = frame + self.backoff;
        self.failed_at_load = self.failed_at_load.min(load);
    }

    fn forget_failures(&mut self) {
        self.backoff = 0;
        self.failed_at_load = f64::INFINITY;
    }

    fn is_backing_off(&self, frame: u64, load: f64) -> bool {
        frame < self.retry_at && load > LOAD_THAT_ENDS_A_BACKOFF * self.failed_at_load
    }
}

/// Holds a [`Goal`] as the load changes: it moves to a faster point at once, and back to a better one with care.
///
/// It reads no clock. Run each frame at [`point`](Self::point), and [`record`](Self::record) what it took.
#[derive(Clone, Debug)]
pub struct Manager {
    /// They are in order from the fastest to the best.
    candidates: Vec<Candidate>,
    current: usize,
    deadline: Duration,
    load: Load,
    frame: u64,
    switched_at: u64,
    /// The load at which the current point was tried, if it was a step up.
    trial_load: Option<f64>,
    /// The last two frames that were late at the current point, the latest last.
    misses: [Option<u64>; 2],
    is_too_slow: bool,
    unmet_limit: Option<Shortfall>,
}

impl Manager {
    /// Starts at the point that the explored times suggest. A goal that is out of reach is no error, but a
    /// [`shortfall`](Self::shortfall).
    pub fn new(points: &OperatingPoints, goal: &Goal) -> Result<Manager> {
        let (candidates, unmet_limit) = goal.candidates(points)?;
        let mut manager = Manager {
            candidates: candidates.into_iter().map(Candidate::new).collect(),
            current: 0,
            deadline: goal.deadline()?,
            load: Load::new(),
            frame: 0,
            switched_at: 0,
            trial_load: None,
            misses: [None; 2],
            is_too_slow: false,
            unmet_limit,
        };
        manager.current = manager.best_fit();
        manager.is_too_slow = manager.candidates[0].point.time > manager.deadline;
        Ok(manager)
    }

    /// The point for the next frame.
    pub fn point(&self) -> Point {
        self.candidates[self.current].point.clone()
    }

    /// What the next frame should take, by the frames measured so far.
    pub fn expected_time(&self) -> Duration {
        self.scaled_time(self.current, self.load.median)
    }

    /// Why the goal is not being met, for as long as no point can meet it.
    pub fn shortfall(&self) -> Option<Shortfall> {
        let deadline = self.deadline;
        let late = || Shortfall::Time { needed: self.scaled_time(0, self.load.ceiling).max(deadline), deadline };
        self.unmet_limit.clone().or_else(|| self.is_too_slow.then(late))
    }

    /// Learns from a frame that ran at `point`, which in a pipeline may no longer be the current one. `time` is the
    /// frame's work, without any wait for the next frame.
    pub fn record(&mut self, point: &Point, time: Duration) {
        let seconds = |time: Duration| time.as_secs_f64().max(1e-9);
        self.frame += 1;
        self.load.record(seconds(time) / seconds(point.time));
        let is_late = time > self.deadline && point.setting == self.candidates[self.current].point.setting;
        if is_late {
            self.misses = [self.misses[1], Some(self.frame)];
        }
        if is_late && self.has_missed_twice() && !self.fits(self.current, 1.0) {
            self.step_down();
        } else {
            self.try_step_up();
        }
        self.is_too_slow &= !self.has_recovered();
    }

    fn scaled_time(&self, candidate: usize, factor: f64) -> Duration {
        let seconds = self.candidates[candidate].point.time.as_secs_f64() * factor;
        Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX)
    }

    /// Whether even the candidate's slower frames would be on time at the present load.
    fn fits(&self, candidate: usize, headroom: f64) -> bool {
        self.scaled_time(candidate, self.load.ceiling * headroom) <= self.deadline
    }

    /// The best point that may be taken, or else the fastest.
    fn best_fit(&self) -> usize {
        let is_available = |index: usize| !self.candidates[index].is_backing_off(self.frame, self.load.median);
        (0..self.candidates.len()).rfind(|&index| self.fits(index, HEADROOM) && is_available(index)).unwrap_or(0)
    }

    /// Whether two of the recent frames at the current point were late.
    fn has_missed_twice(&self) -> bool {
        self.misses[0].is_some_and(|earlier| self.frame - earlier < WINDOW as u64)
    }

    /// Whether the deadline is within reach again after a shortfall.
    fn has_recovered(&self) -> bool {
        let frames_on_time = self.frame - self.misses[1].unwrap_or(0);
        frames_on_time >= FRAMES_THAT_END_A_SHORTFALL || self.fits(0, HEADROOM)
    }

    /// Moves to a slower and better point, if one fits and the last switch is long enough ago.
    fn try_step_up(&mut self) {
        if self.frame - self.switched_at < FRAMES_BETWEEN_SWITCHES || self.load.frames() < FRAMES_TO_TRUST_THE_LOAD {
            return;
        }
        let best = self.best_fit();
        if best > self.current {
            self.switch(best, Some(self.load.median));
        }
    }

    /// Leaves a point that is too slow.
    fn step_down(&mut self) {
        if self.current == 0 {
            self.is_too_slow = true;
            return;
        }
        // Without a backoff, a point whose explored time is too low would be tried again and again.
        match self.trial_load.filter(|_| self.frame - self.switched_at < TRIAL_FRAMES) {
            Some(load) => self.candidates[self.current].back_off(self.frame, load),
            None => self.candidates[self.current].forget_failures(),
        }
        self.switch(self.best_fit(), None);
    }

    fn switch(&mut self, candidate: usize, trial_load: Option<f64>) {
        self.current = candidate;
        self.switched_at = self.frame;
        self.trial_load = trial_load;
        self.misses = [None; 2];
    }
}
