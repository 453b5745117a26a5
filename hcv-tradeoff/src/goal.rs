//! What a manager aims for, and the points that can serve it.

use crate::error::{Result, declaration, unknown};
use crate::points::frame_time;
use crate::{Better, OperatingPoints, Point, Shortfall};
use std::time::Duration;

/// One thing to make as good as it can be, under any number of conditions.
///
/// ```
/// # use hcv_tradeoff::Goal;
/// let least_error_at_30_frames_a_second = Goal::best("error").at_rate(30.0);
/// let fastest_under_8_percent = Goal::fastest().no_worse_than("error", 8.0);
/// ```
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Goal {
    /// The metric to improve, or None for the time.
    objective: Option<String>,
    rate: Option<f64>,
    limits: Vec<(String, f64)>,
}

impl Goal {
    /// The best value of a metric.
    pub fn best(metric: &str) -> Goal {
        Goal { objective: Some(metric.into()), ..Goal::fastest() }
    }

    /// The least time.
    pub fn fastest() -> Goal {
        Goal { objective: None, rate: None, limits: Vec::new() }
    }

    /// Each frame is due within `1 / frames_per_second` seconds.
    pub fn at_rate(self, frames_per_second: f64) -> Goal {
        Goal { rate: Some(frames_per_second), ..self }
    }

    /// Points with a worse value of this metric are not used, even if frames are then late.
    pub fn no_worse_than(mut self, metric: &str, limit: f64) -> Goal {
        self.limits.push((metric.into(), limit));
        self
    }

    pub(crate) fn deadline(&self) -> Result<Duration> {
        let refusal = |rate| declaration(format!("{rate} frames a second is not a rate that can be held"));
        self.rate.map_or(Ok(Duration::MAX), |rate| frame_time(1.0 / rate).ok_or_else(|| refusal(rate)))
    }

    /// The points worth using, each slower and better than the last, and the first limit that none of them keeps.
    pub(crate) fn candidates(&self, set: &OperatingPoints) -> Result<(Vec<Point>, Option<Shortfall>)> {
        let mut points = set.points().to_vec();
        let mut first_shortfall = None;
        for (metric, limit) in &self.limits {
            let shortfall = apply_limit(&mut points, metric, direction(set, metric)?, *limit)?;
            first_shortfall = first_shortfall.or(shortfall);
        }
        match &self.objective {
            Some(metric) => {
                let better = direction(set, metric)?;
                points.dedup_by(|next, kept| better.cost(next.metrics[metric]) >= better.cost(kept.metrics[metric]));
            }
            None => points.truncate(1),
        }
        Ok((points, first_shortfall))
    }
}

fn direction(set: &OperatingPoints, metric: &str) -> Result<Better> {
    set.metrics.get(metric).copied().ok_or_else(|| unknown("metric", metric, set.metrics.keys()))
}

/// Drops the points that are worse than the limit. If all are, it keeps the nearest and gives a shortfall.
fn apply_limit(points: &mut Vec<Point>, metric: &str, better: Better, limit: f64) -> Result<Option<Shortfall>> {
    if limit.is_nan() {
        return Err(declaration(format!("the limit on {metric:?} is not a number")));
    }
    let cost = |point: &Point| better.cost(point.metrics[metric]);
    let least = points.iter().map(cost).fold(f64::INFINITY, f64::min);
    points.retain(|point| cost(point) <= better.cost(limit).max(least));
    let is_unmet = least > better.cost(limit);
    Ok(is_unmet.then(|| Shortfall::Metric { name: metric.into(), best: better.value(least), limit }))
}
