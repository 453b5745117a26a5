//! What the models are given: plain numbers.

/// A unit on some device.
pub struct UnitSample {
    /// Which of the tuner's models for single patterns applies.
    pub pattern: usize,
    pub features: Vec<f64>,
    /// What the time model adds up.
    pub cost_terms: Vec<f64>,
}

/// A tuning of a unit.
pub struct Candidate {
    pub knobs: Vec<usize>,
    pub features: Vec<f64>,
}

/// A unit with what was measured of it.
pub struct TimedSample {
    pub unit: UnitSample,
    /// The features and the seconds of each tuning that has features.
    pub rows: Vec<(Vec<f64>, f64)>,
}

/// A sum that changes with any number of any sample, and with its column.
pub fn checksum(samples: &[TimedSample]) -> f64 {
    let of_row =
        |row: &[f64]| row.iter().zip(1..).map(|(value, column)| value.asinh() * f64::from(column)).sum::<f64>();
    let of_sample = |TimedSample { unit, rows }: &TimedSample| {
        let timings = rows.iter().map(|(row, seconds)| of_row(row) - seconds.ln());
        of_row(&unit.features) + of_row(&unit.cost_terms) + timings.sum::<f64>()
    };
    samples.iter().map(of_sample).sum()
}
