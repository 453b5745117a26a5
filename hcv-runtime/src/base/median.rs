//! Medians of timings, which a single spike does not move.

/// The latest samples, whose median counts.
pub(crate) const SAMPLES: usize = 5;

#[derive(Clone, Debug, Default)]
pub(crate) struct RunningMedian {
    /// The latest first.
    samples: Vec<f64>,
    /// How many there have been. The first warms caches and pools, and is dropped.
    pub count: usize,
}

impl RunningMedian {
    /// As if it had been measured often, in another process.
    pub fn known(value: f64) -> RunningMedian {
        RunningMedian { samples: vec![value; SAMPLES], count: 0 }
    }

    pub fn record(&mut self, value: f64) {
        self.count += 1;
        if self.count > 1 {
            self.samples.insert(0, value);
            self.samples.truncate(SAMPLES);
        }
    }

    /// None until there are two samples.
    pub fn value(&self) -> Option<f64> {
        median(self.samples.iter().copied()).filter(|_| self.samples.len() > 1)
    }

    pub fn is_full(&self) -> bool {
        self.samples.len() == SAMPLES
    }
}

/// The lower of the two middle values, for an even count: a spike is always upwards.
pub fn median(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let mut values = Vec::from_iter(values);
    values.sort_by(f64::total_cmp);
    values.get(values.len().saturating_sub(1) / 2).copied()
}
