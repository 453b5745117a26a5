//! Settings, operating points and their file.

use crate::error::{Cause, Result, unknown};
use crate::file::{self, Header};
use crate::{pareto, plot};
use hcv_output::write_whole;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fmt;
use std::fs::File;
use std::path::Path;
use std::time::Duration;

const FORMAT: &str = "hcv operating points";
/// The most metrics beside the time. The work of comparing trade-offs grows exponentially with their number.
pub(crate) const MOST_METRICS: usize = 3;
/// The most points in a file. The work of checking that none beats another grows with the square of their number.
const MOST_POINTS: usize = 10_000;

/// Which way a metric improves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Better {
    /// As for an error.
    Lower,
    /// As for a signal-to-noise ratio.
    Higher,
}

impl Better {
    /// Turns a value into one of which less is better.
    pub(crate) fn cost(self, value: f64) -> f64 {
        if self == Better::Lower { value } else { -value }
    }

    /// Turns a cost back into the metric's value.
    pub(crate) fn value(self, cost: f64) -> f64 {
        self.cost(cost)
    }
}

/// A value for each knob. It prints as `arm=17 step=2`.
#[derive(Clone, Debug, PartialEq)]
pub struct Setting(pub(crate) BTreeMap<String, f64>);

impl Setting {
    /// The value of a knob, or an error that lists the knobs.
    pub fn get(&self, knob: &str) -> Result<f64> {
        self.0.get(knob).copied().ok_or_else(|| unknown("knob", knob, self.0.keys()))
    }
}

impl fmt::Display for Setting {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.pad(&Vec::from_iter(self.0.iter().map(|(knob, value)| format!("{knob}={value}"))).join(" "))
    }
}

/// A setting, and what was measured with it.
#[derive(Clone, Debug, PartialEq)]
pub struct Point {
    /// The knobs' values.
    pub setting: Setting,
    /// What one frame took during exploration.
    pub time: Duration,
    pub(crate) metrics: BTreeMap<String, f64>,
}

impl Point {
    /// The value of a metric, or an error that lists the metrics.
    pub fn metric(&self, name: &str) -> Result<f64> {
        self.metrics.get(name).copied().ok_or_else(|| unknown("metric", name, self.metrics.keys()))
    }
}

/// The Pareto set of an exploration: the points that no other beats in time and in every metric. It is never empty.
#[derive(Clone, Debug)]
pub struct OperatingPoints {
    subject: String,
    device: String,
    pub(crate) metrics: BTreeMap<String, Better>,
    points: Vec<Point>,
    /// The points that another beats. They are plotted, but not stored.
    pub(crate) dominated: Vec<Point>,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    #[serde(flatten)]
    header: Header,
    subject: String,
    device: String,
    metrics: BTreeMap<String, Better>,
    points: Vec<StoredPoint>,
}

#[derive(Serialize, Deserialize)]
struct StoredPoint {
    knobs: BTreeMap<String, f64>,
    seconds: f64,
    metrics: BTreeMap<String, f64>,
}

/// Gives None unless the seconds are a time that a frame can take: finite and above zero.
pub(crate) fn frame_time(seconds: f64) -> Option<Duration> {
    Duration::try_from_secs_f64(seconds).ok().filter(|time| !time.is_zero())
}

impl OperatingPoints {
    pub(crate) fn new(subject: String, device: String, metrics: BTreeMap<String, Better>, all: Vec<Point>) -> Self {
        let mut set = OperatingPoints { subject, device, metrics, points: Vec::new(), dominated: Vec::new() };
        let front = pareto::front(&Vec::from_iter(all.iter().map(|point| set.costs(point))));
        let mut rest = Vec::from_iter(all.into_iter().map(Some));
        set.points = front.into_iter().filter_map(|index| rest[index].take()).collect();
        set.dominated = rest.into_iter().flatten().collect();
        set
    }

    /// The logarithm of the time, then each metric. Less is better in all.
    fn costs(&self, point: &Point) -> Vec<f64> {
        let metrics = self.metrics.iter().map(|(name, better)| better.cost(point.metrics[name]));
        std::iter::once(point.time.as_secs_f64().ln()).chain(metrics).collect()
    }

    /// The points, fastest first.
    pub fn points(&self) -> &[Point] {
        &self.points
    }

    /// What was explored, as given to [`Explorer::new`](crate::Explorer::new).
    pub fn subject(&self) -> &str {
        &self.subject
    }

    /// Where the times were measured, as given to [`Explorer::device`](crate::Explorer::device).
    pub fn device(&self) -> &str {
        &self.device
    }

    /// Writes the points as versioned JSON, whole or not at all.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let OperatingPoints { subject, device, metrics, points, .. } = self.clone();
        let to_stored = |Point { setting, time, metrics }| StoredPoint {
            knobs: setting.0,
            seconds: time.as_nanos() as f64 / 1e9,
            metrics,
        };
        let points = points.into_iter().map(to_stored).collect();
        let stored = Stored { header: Header::new(FORMAT), subject, device, metrics, points };
        let path = path.as_ref();
        file::with_path(path, || {
            stored.check_count()?;
            Ok(write_whole(path, &(serde_json::to_string_pretty(&stored)? + "\n"))?)
        })
    }

    /// Reads and checks a file from [`save`](Self::save).
    pub fn load(path: impl AsRef<Path>) -> Result<OperatingPoints> {
        file::with_path(path.as_ref(), || {
            let bytes = file::read(&File::open(&path)?)?;
            let json = file::without_byte_order_mark(&bytes);
            Header::check(json, FORMAT)?;
            let damaged = |cause: Cause| Cause::from(format!("it is damaged: {cause}"));
            let stored = serde_json::from_slice::<Stored>(json).map_err(|cause| damaged(cause.into()))?;
            stored.check_count()?;
            stored.into_points().map_err(damaged)
        })
    }

    /// Draws each metric against time as SVG. Straight after exploration, the points that lost are drawn too.
    pub fn save_plot(&self, path: impl AsRef<Path>) -> Result<()> {
        file::with_path(path.as_ref(), || Ok(write_whole(path.as_ref(), &plot::svg(self))?))
    }
}

impl Stored {
    fn check_count(&self) -> Result<(), Cause> {
        let count = self.points.len();
        if count > MOST_POINTS {
            Err(format!("{count} points are over the limit of {MOST_POINTS}").into())
        } else {
            Ok(())
        }
    }

    fn into_points(self) -> Result<OperatingPoints, Cause> {
        if !(1..=MOST_METRICS).contains(&self.metrics.len()) {
            return Err(format!("it has {} metrics, not 1 to {MOST_METRICS}", self.metrics.len()).into());
        }
        let first = self.points.first().ok_or("it has no points")?.knobs.clone();
        let point = |(StoredPoint { knobs, seconds, metrics }, number): (StoredPoint, usize)| {
            if !knobs.keys().eq(first.keys()) {
                return Err(format!("point {number} has other knobs than the first"));
            }
            if !metrics.keys().eq(self.metrics.keys()) {
                return Err(format!("point {number} has other metrics than those declared"));
            }
            let time = frame_time(seconds).ok_or_else(|| format!("point {number} takes {seconds} seconds"))?;
            Ok(Point { setting: Setting(knobs), time, metrics })
        };
        let points = self.points.into_iter().zip(1..).map(point).collect::<Result<_, _>>()?;
        Ok(OperatingPoints::new(self.subject, self.device, self.metrics, points))
    }
}

/// Judges a search: the hypervolume of the points that it found, as a share of that of `best`.
///
/// It serves this project's studies and is no part of `hcv::tradeoff`. Both sets must have the same metrics.
pub fn hypervolume_share(found: &OperatingPoints, best: &OperatingPoints) -> f64 {
    let [found, best] = [found, best].map(|set| Vec::from_iter(set.points.iter().map(|point| set.costs(point))));
    let reference = pareto::reference_point(&best, &best);
    pareto::hypervolume(&found, &reference) / pareto::hypervolume(&best, &reference)
}
