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
    /// The measured time of each tuning.
    pub seconds: Vec<f64>,
    /// The features and the seconds of each tuning that has features.
    pub rows: Vec<(Vec<f64>, f64)>,
}
