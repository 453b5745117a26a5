//! Estimates the machine's load as a slowdown: the time that a frame takes now, divided by its explored time.
//!
//! Slowdowns are taken to be log-normal, so the estimate is a median and a deviation of their logarithms.

use std::collections::VecDeque;

/// The most frames that an estimate rests on.
pub const WINDOW: usize = 100;
/// This many frames in a row above the ceiling show that the load has risen. Fewer are only a spike.
const FRAMES_FOR_A_RISE: usize = 3;
/// This many frames in a row that are faster than the earlier ones show that the load has fallen.
const FRAMES_FOR_A_FALL: usize = 12;
/// How far below the earlier median the logarithms of those frames must lie. 0.1 is about 10% faster.
const LEAST_FALL: f64 = 0.1;
/// The ceiling lies this many deviations above the median, which covers 99% of a log-normal distribution.
const CEILING_DEVIATIONS: f64 = 2.3;
const LEAST_DEVIATION: f64 = 0.02;
/// A few frames say little about the spread, so the deviation is at least this divided by their number.
const SMALL_SAMPLE_DEVIATION: f64 = 0.45;

#[derive(Clone, Debug)]
pub struct Load {
    /// The logarithms of the slowdowns since the load last changed, oldest first.
    history: VecDeque<f64>,
    /// The median slowdown.
    pub median: f64,
    /// The slowdown that few frames exceed.
    pub ceiling: f64,
}

impl Load {
    pub fn new() -> Load {
        Load { history: VecDeque::new(), median: 1.0, ceiling: (CEILING_DEVIATIONS * LEAST_DEVIATION).exp() }
    }

    /// How many frames the estimate rests on.
    pub fn frames(&self) -> usize {
        self.history.len()
    }

    pub fn record(&mut self, slowdown: f64) {
        self.history.push_back(slowdown.ln());
        let kept = self.frames_since_change().unwrap_or(WINDOW);
        self.history.drain(..self.frames().saturating_sub(kept));
        if self.frames() >= FRAMES_FOR_A_RISE {
            self.estimate();
        }
    }

    fn estimate(&mut self) {
        let logarithms = sorted(self.history.iter());
        let count = logarithms.len();
        let middle = (count - 1) / 2;
        let median = logarithms[middle];
        // The 84th percentile lies one deviation above the median. The slowest frames may be spikes, and are left out.
        let upper = ((count - 1) * 84 / 100).min(count - FRAMES_FOR_A_RISE).max(middle);
        let deviation = (logarithms[upper] - median).max(SMALL_SAMPLE_DEVIATION / count as f64).max(LEAST_DEVIATION);
        // Stalls that hit more than about one frame in forty are no spikes, so the ceiling must cover them too.
        let frequent_stall = logarithms[count - FRAMES_FOR_A_RISE - count / 40];
        self.median = median.exp();
        self.ceiling = (median + CEILING_DEVIATIONS * deviation).max(frequent_stall).exp();
    }

    /// If the latest frames show that the load has changed, gives how many of them ran under the new one.
    fn frames_since_change(&self) -> Option<usize> {
        let latest = |count: usize| self.history.iter().rev().take(count);
        if self.frames() > FRAMES_FOR_A_RISE && latest(FRAMES_FOR_A_RISE).all(|&frame| frame > self.ceiling.ln()) {
            return Some(FRAMES_FOR_A_RISE);
        }
        let earlier = sorted(self.history.iter().rev().skip(FRAMES_FOR_A_FALL));
        let earlier_median = earlier.get(earlier.len() / 2)?;
        let slow_frames = latest(FRAMES_FOR_A_FALL).filter(|&&frame| frame > earlier_median - LEAST_FALL).count();
        // One spike among the latest frames does not hide a fall.
        (slow_frames <= 1).then_some(FRAMES_FOR_A_FALL)
    }
}

fn sorted<'a>(values: impl Iterator<Item = &'a f64>) -> Vec<f64> {
    let mut values = Vec::from_iter(values.copied());
    values.sort_by(f64::total_cmp);
    values
}
