//! Estimates how much longer frames take now than they did during exploration.

use std::collections::VecDeque;

/// The most frames that are remembered.
pub const MEMORY: usize = 100;
/// So many frames in a row above the ceiling are a new load. Fewer are a spike.
const RISE: usize = 3;
/// So many frames in a row clearly below the earlier ones mean that a load has left.
const FALL: usize = 12;
const CLEARLY: f64 = 0.1;
/// The ceiling's distance above the median. Of a log-normal distribution, 99% lies below it.
const DEVIATIONS: f64 = 2.3;
const LEAST_DEVIATION: f64 = 0.02;
/// A few frames say little about the spread, so the deviation is at least this over their number.
const DOUBT: f64 = 0.45;

#[derive(Clone, Debug)]
pub struct Load {
    /// For the frames since the load last changed, the logarithm of the measured time over the explored one.
    history: VecDeque<f64>,
    /// The median ratio.
    pub typical: f64,
    /// The ratio that few frames pass.
    pub ceiling: f64,
}

fn sorted<'a>(values: impl Iterator<Item = &'a f64>) -> Vec<f64> {
    let mut values = Vec::from_iter(values.copied());
    values.sort_by(f64::total_cmp);
    values
}

impl Load {
    pub fn new() -> Load {
        Load { history: VecDeque::new(), typical: 1.0, ceiling: (DEVIATIONS * LEAST_DEVIATION).exp() }
    }

    /// How many frames the estimate rests on.
    pub fn frames(&self) -> usize {
        self.history.len()
    }

    pub fn record(&mut self, ratio: f64) {
        self.history.push_back(ratio.ln());
        let kept = self.frames_since_change().unwrap_or(MEMORY);
        self.history.drain(..self.frames().saturating_sub(kept));
        let (ratios, count) = (sorted(self.history.iter()), self.frames());
        if count < RISE {
            return;
        }
        let median = ratios[(count - 1) / 2];
        // Taken from the slow side alone, and from a rank that spikes do not reach.
        let spread = ratios[((count - 1) * 84 / 100).min(count - RISE).max((count - 1) / 2)] - median;
        let deviation = spread.max(DOUBT / count as f64).max(LEAST_DEVIATION);
        // Stalls that come too often to be let pass.
        let tail = ratios[count - RISE - count / 40];
        (self.typical, self.ceiling) = (median.exp(), (median + DEVIATIONS * deviation).max(tail).exp());
    }

    fn frames_since_change(&self) -> Option<usize> {
        let latest = |count: usize| self.history.iter().rev().take(count);
        if self.frames() > RISE && latest(RISE).all(|&ratio| ratio > self.ceiling.ln()) {
            return Some(RISE);
        }
        let earlier = sorted(self.history.iter().rev().skip(FALL));
        let usual = earlier.get(earlier.len() / 2)?;
        // A spike among them does not hide the fall.
        (latest(FALL).filter(|&&ratio| ratio > usual - CLEARLY).count() <= 1).then_some(FALL)
    }
}
