//! The five knobs as the explorer sees them, and what it measures.

use crate::pace::timed_match;
use crate::{Pair, Result, Settings, Truth};
use hcv::tradeoff::{Better, Explorer, Setting};
use std::time::Duration;

/// The metric's name: the percentage of pixels that are off by more than 1.
pub const ERROR: &str = "error";
const TIMED_RUNS: usize = 5;

/// An explorer of 1,792 settings with disparities up to `max_disparity`. It takes the error from `measure`.
pub fn explorer<'a>(
    subject: &str,
    max_disparity: usize,
    mut measure: impl FnMut(&Settings) -> Result<f64> + 'a,
) -> Explorer<'a> {
    let mut ranges = Vec::from_iter((5..=8).map(|eighths| (max_disparity * eighths / 8) as f64));
    ranges.dedup();
    Explorer::new(subject)
        .knob("max-disparity", ranges)
        .knob("step", [1, 2, 3, 4])
        .knob("arm", [2, 4, 8, 12, 16, 24, 32])
        .knob("threshold", [10, 16, 24, 40])
        .knob("cost-limit", [4, 14, 30, 60])
        .portable_metric(ERROR, Better::Lower, move |setting| measure(&settings(setting)?))
}

/// Refuses knobs that are missing or out of range, as in a file that was edited.
pub fn settings(setting: &Setting) -> Result<Settings> {
    settings_from(|name| Ok(setting.get(name)?))
}

/// As [`settings`], from a function that gives each knob's value by its name.
pub fn settings_from(value_of: impl Fn(&str) -> Result<f64>) -> Result<Settings> {
    let knob = |name| -> Result<usize> {
        let value = value_of(name)?;
        let is_whole = value >= 0.0 && value.fract() == 0.0;
        Ok(is_whole.then_some(value as usize).ok_or_else(|| format!("{name} is {value}, and not a whole number"))?)
    };
    let settings = Settings {
        max_disparity: knob("max-disparity")?,
        step: knob("step")?,
        arm: knob("arm")?,
        threshold: knob("threshold")?,
        cost_limit: knob("cost-limit")?,
    };
    settings.check().map(|()| settings)
}

/// The value of [`ERROR`].
pub fn error(pair: &Pair, truth: &Truth, settings: &Settings) -> Result<f64> {
    truth.error(&timed_match(pair, settings)?.0)
}

/// The median of a few frames. The first at a new setting also plans and builds, which the median leaves out.
pub fn frame_time(pair: &Pair, settings: &Settings) -> Result<Duration> {
    let time = |_| Ok(timed_match(&pair.copy_on_host()?, settings)?.1);
    let mut times = (0..TIMED_RUNS).map(time).collect::<Result<Vec<_>>>()?;
    times.sort();
    Ok(times[TIMED_RUNS / 2])
}
