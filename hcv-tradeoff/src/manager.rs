//! Picks an operating point for each frame.

use super::error::Result;
use super::load::{Load, MEMORY};
use super::{Goal, OperatingPoints, Point};
use std::fmt;
use std::time::Duration;

/// A point is taken only if it fits the deadline this many times, and left only if it does not fit at all.
const HEADROOM: f64 = 1.06;
/// The frames after a switch before a slower point is tried, and those after a change of load.
const PATIENCE: u64 = 20;
const LEAST_EVIDENCE: usize = 12;
/// A point that has to be left within this many frames has failed.
const PROBATION: u64 = 200;
/// A point waits this many frames after failing, and four times longer after each further failure.
const FIRST_BAN: u64 = 60;
const LONGEST_BAN: u64 = 20_000;
/// A ban does not hold at a load this far below that of the failed attempt.
const RELIEF: f64 = 0.8;
/// So many frames in a row on time end a shortfall, however narrowly. Fewer would let the report flicker.
const CALM: u64 = 200;

/// Why no point meets a goal. It prints as a sentence for the user.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Shortfall {
    /// The fastest point that the goal allows misses too many deadlines at the present load. The manager uses it.
    #[non_exhaustive]
    Time {
        /// What its slower frames take.
        needed: Duration,
        /// What a frame may take.
        deadline: Duration,
    },
    /// No point keeps a limit. The manager uses the nearest.
    #[non_exhaustive]
    Metric {
        /// The metric.
        name: String,
        /// Its best value among the points that keep the earlier limits.
        best: f64,
        /// The value asked for.
        limit: f64,
    },
}

impl fmt::Display for Shortfall {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "no operating point meets the goal: ")?;
        match self {
            Shortfall::Time { needed, deadline } => {
                write!(out, "the fastest needs {needed:.2?}, and a frame is due in {deadline:.2?}")
            }
            Shortfall::Metric { name, best, limit } => {
                // Seven digits are plenty to read.
                write!(out, "the best {name} is {}, and the limit {limit}", *best as f32)
            }
        }
    }
}

#[derive(Clone, Debug)]
struct Rung {
    point: Point,
    /// The last ban's length, and the frame at which it ends.
    ban: u64,
    banned_until: u64,
    /// The lowest load at which an attempt has failed.
    failed_at: f64,
}

/// Holds a [`Goal`] as the load changes: it moves to a faster point at once, and back to a better one with care.
///
/// It reads no clock. Run each frame at [`point`](Self::point), and [`record`](Self::record) what it took.
#[derive(Clone, Debug)]
pub struct Manager {
    /// From the fastest to the best.
    ladder: Vec<Rung>,
    current: usize,
    deadline: Duration,
    load: Load,
    frame: u64,
    switched_at: u64,
    /// The load at which the current point was tried, if it was a step up.
    attempted_at: Option<f64>,
    /// The last two frames that were late at the current point, the latest last.
    misses: [Option<u64>; 2],
    is_too_slow: bool,
    unmet_limit: Option<Shortfall>,
}

impl Manager {
    /// Starts at the point that the explored times suggest. A goal that is out of reach is no error, but a
    /// [`shortfall`](Self::shortfall).
    pub fn new(points: &OperatingPoints, goal: &Goal) -> Result<Manager> {
        let (ladder, unmet_limit) = goal.ladder(points)?;
        let rung = |point| Rung { point, ban: 0, banned_until: 0, failed_at: f64::INFINITY };
        let mut manager = Manager {
            ladder: ladder.into_iter().map(rung).collect(),
            current: 0,
            deadline: goal.deadline()?,
            load: Load::new(),
            frame: 0,
            switched_at: 0,
            attempted_at: None,
            misses: [None; 2],
            is_too_slow: false,
            unmet_limit,
        };
        manager.current = manager.best_fit();
        manager.is_too_slow = manager.ladder[0].point.time > manager.deadline;
        Ok(manager)
    }

    /// The point for the next frame.
    pub fn point(&self) -> Point {
        self.ladder[self.current].point.clone()
    }

    /// What the next frame should take, by the frames measured so far.
    pub fn expected_time(&self) -> Duration {
        self.scaled(self.current, self.load.typical)
    }

    /// Why the goal is not being met, for as long as no point can meet it.
    pub fn shortfall(&self) -> Option<Shortfall> {
        let deadline = self.deadline;
        let late = || Shortfall::Time { needed: self.scaled(0, self.load.ceiling).max(deadline), deadline };
        self.unmet_limit.clone().or_else(|| self.is_too_slow.then(late))
    }

    /// Learns from a frame that ran at `point`, which in a pipeline may no longer be the current one. `time` is the
    /// frame's work, without any wait for the next frame.
    pub fn record(&mut self, point: &Point, time: Duration) {
        let seconds = |time: Duration| time.as_secs_f64().max(1e-9);
        self.frame += 1;
        self.load.record(seconds(time) / seconds(point.time));
        let is_late = time > self.deadline && point.setting == self.ladder[self.current].point.setting;
        if is_late {
            self.misses = [self.misses[1], Some(self.frame)];
        }
        let is_missing = self.misses[0].is_some_and(|earlier| self.frame - earlier < MEMORY as u64);
        if is_late && is_missing && !self.fits(self.current, 1.0) {
            self.retreat();
        } else if self.frame - self.switched_at >= PATIENCE && self.load.frames() >= LEAST_EVIDENCE {
            let best = self.best_fit();
            if best > self.current {
                self.switch(best, Some(self.load.typical));
            }
        }
        let is_calm = self.misses[1].map_or(self.frame, |latest| self.frame - latest) >= CALM;
        self.is_too_slow &= !(is_calm || self.fits(0, HEADROOM));
    }

    fn scaled(&self, rung: usize, factor: f64) -> Duration {
        Duration::try_from_secs_f64(self.ladder[rung].point.time.as_secs_f64() * factor).unwrap_or(Duration::MAX)
    }

    fn fits(&self, rung: usize, headroom: f64) -> bool {
        self.scaled(rung, self.load.ceiling * headroom) <= self.deadline
    }

    /// The best point that may be taken, or else the fastest.
    fn best_fit(&self) -> usize {
        let is_banned = |rung: &Rung| self.frame < rung.banned_until && self.load.typical > RELIEF * rung.failed_at;
        (0..self.ladder.len()).rfind(|&rung| self.fits(rung, HEADROOM) && !is_banned(&self.ladder[rung])).unwrap_or(0)
    }

    fn retreat(&mut self) {
        if self.current == 0 {
            self.is_too_slow = true;
            return;
        }
        // A point whose explored time is too low would otherwise be tried again and again.
        let rung = &mut self.ladder[self.current];
        match self.attempted_at.filter(|_| self.frame - self.switched_at < PROBATION) {
            Some(load) => {
                rung.ban = (4 * rung.ban).clamp(FIRST_BAN, LONGEST_BAN);
                (rung.banned_until, rung.failed_at) = (self.frame + rung.ban, rung.failed_at.min(load));
            }
            None => (rung.ban, rung.failed_at) = (0, f64::INFINITY),
        }
        self.switch(self.best_fit(), None);
    }

    fn switch(&mut self, rung: usize, attempted_at: Option<f64>) {
        (self.current, self.switched_at, self.attempted_at, self.misses) = (rung, self.frame, attempted_at, [None; 2]);
    }
}
