//! Times frames, and holds a rate over a sequence of them.

use crate::{Pair, Result, Settings, knobs};
use hcv::Image;
use hcv::tradeoff::{Goal, Manager, OperatingPoints, Point, Shortfall};
use std::time::{Duration, Instant};

/// Matches the pair, and times it until the map is on the host.
pub fn timed_match(pair: &Pair, settings: &Settings) -> Result<(Image<f32>, Duration)> {
    let start = Instant::now();
    let disparity = pair.disparity(settings)?;
    disparity.pixels()?;
    Ok((disparity, start.elapsed()))
}

/// A frame that a [`Pacer`] has matched.
pub struct Frame {
    /// The result, on the host.
    pub disparity: Image<f32>,
    /// The operating point that it ran at.
    pub point: Point,
    /// What matching took.
    pub time: Duration,
    /// Whether that was longer than a frame may take.
    pub is_late: bool,
}

/// Starts frames at a fixed rate, each at the most accurate point that the load allows.
pub struct Pacer {
    manager: Manager,
    period: Option<Duration>,
    next_start: Instant,
}

impl Pacer {
    /// With no rate, frames follow each other at once, at the fastest point within `max_error`.
    ///
    /// Runs every point on `first`, so that no switch has to wait for a plan or a build.
    pub fn new(points: &OperatingPoints, rate: Option<f64>, max_error: Option<f64>, first: &Pair) -> Result<Pacer> {
        let goal = rate.map_or_else(Goal::fastest, |rate| Goal::best(knobs::ERROR).at_rate(rate));
        let manager = Manager::new(points, &goal.no_worse_than(knobs::ERROR, max_error.unwrap_or(100.0)))?;
        for point in points.points() {
            timed_match(first, &knobs::settings(&point.setting)?)?;
        }
        let period = rate.map(|rate| Duration::from_secs_f64(1.0 / rate));
        Ok(Pacer { manager, period, next_start: Instant::now() })
    }

    /// Waits for the frame's turn and matches it. A late frame delays the later ones: none is dropped or hurried.
    pub fn process(&mut self, pair: &Pair) -> Result<Frame> {
        let start = self.next_start.max(Instant::now());
        self.wait();
        self.next_start = start + self.period.unwrap_or_default();
        let point = self.manager.point();
        let (disparity, time) = timed_match(pair, &knobs::settings(&point.setting)?)?;
        self.manager.record(&point, time);
        Ok(Frame { disparity, point, time, is_late: self.period.is_some_and(|period| time > period) })
    }

    /// Sleeps until the next frame's turn.
    pub fn wait(&self) {
        std::thread::sleep(self.next_start.saturating_duration_since(Instant::now()));
    }

    /// Why the goal is out of reach, while it is.
    pub fn shortfall(&self) -> Option<Shortfall> {
        self.manager.shortfall()
    }
}
