//! Declares knobs and metrics, and measures settings until the budget is spent.

use crate::error::{Cause, Error, Result, declaration};
use crate::grid::{Grid, Index};
use crate::journal::{Entry, Journal};
use crate::points::{MOST_METRICS, frame_time};
use crate::search::{Costs, Search, measured};
use crate::{Better, OperatingPoints, Point, Setting};
use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

/// The time's name among the metrics.
const SECONDS: &str = "seconds";
const DEFAULT_BUDGET: usize = 100;

type Measure<'a> = Box<dyn FnMut(&Setting) -> Result<f64, Cause> + 'a>;

struct Metric<'a> {
    name: String,
    better: Better,
    is_portable: bool,
    measure: Measure<'a>,
}

impl Metric<'_> {
    fn accepts(&self, value: f64) -> bool {
        if self.name == SECONDS { frame_time(value).is_some() } else { value.is_finite() }
    }
}

/// How far an exploration has come. It prints as `measured 3 of 24 settings`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Progress {
    /// The settings measured, with those that the journal already had.
    pub done: usize,
    /// What `done` will be at the end.
    pub total: usize,
}

impl fmt::Display for Progress {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "measured {} of {} settings", self.done, self.total)
    }
}

/// Finds the best trade-offs between time and other metrics, by Bayesian optimisation over an application's knobs.
///
/// A measurement is a closure that returns `Result<_, Box<dyn Error + Send + Sync>>`, so `?` works on any error in it.
#[must_use]
pub struct Explorer<'a> {
    subject: String,
    device: String,
    knobs: Vec<(String, Vec<f64>)>,
    metrics: Vec<Metric<'a>>,
    budget: usize,
    random_starts: Option<usize>,
    seed: u64,
    journal: Option<PathBuf>,
    progress: Box<dyn FnMut(Progress) + 'a>,
}

impl<'a> Explorer<'a> {
    /// `subject` names the application and its inputs. A journal's measurements count only for the same subject.
    pub fn new(subject: impl Into<String>) -> Explorer<'a> {
        Explorer {
            subject: subject.into(),
            device: String::new(),
            knobs: Vec::new(),
            metrics: Vec::new(),
            budget: DEFAULT_BUDGET,
            random_starts: None,
            seed: 0,
            journal: None,
            progress: Box::new(drop),
        }
    }

    /// Declares a knob and the values that it may take. Values next in size should have like effects.
    pub fn knob(mut self, name: &str, values: impl IntoIterator<Item: Into<f64>>) -> Self {
        self.knobs.push((name.into(), values.into_iter().map(Into::into).collect()));
        self
    }

    /// Declares a metric that is the same on every device, such as accuracy. With a journal, no setting is ever measured
    /// for it twice. There must be one to three metrics of both kinds together.
    pub fn portable_metric(
        self,
        name: &str,
        better: Better,
        measure: impl FnMut(&Setting) -> Result<f64, Cause> + 'a,
    ) -> Self {
        self.with_metric(Metric { name: name.into(), better, is_portable: true, measure: Box::new(measure) })
    }

    /// Declares a metric that is measured again on each device, such as energy.
    pub fn device_metric(
        self,
        name: &str,
        better: Better,
        measure: impl FnMut(&Setting) -> Result<f64, Cause> + 'a,
    ) -> Self {
        self.with_metric(Metric { name: name.into(), better, is_portable: false, measure: Box::new(measure) })
    }

    fn with_metric(mut self, metric: Metric<'a>) -> Self {
        self.metrics.push(metric);
        self
    }

    /// Names where the times are measured. A journal's times and device metrics count only for the same name.
    pub fn device(self, name: impl Into<String>) -> Self {
        Explorer { device: name.into(), ..self }
    }

    /// How many settings to measure, with those that the journal already has: 100 unless set. `usize::MAX` is all.
    pub fn budget(self, settings: usize) -> Self {
        Explorer { budget: settings, ..self }
    }

    /// How many settings are drawn at random before the surrogate chooses: two more than twice the knobs unless set, and
    /// at least one. `usize::MAX` is a random search.
    pub fn random_starts(self, settings: usize) -> Self {
        Explorer { random_starts: Some(settings), ..self }
    }

    /// Seeds the random draws: 0 unless set.
    pub fn seed(self, seed: u64) -> Self {
        Explorer { seed, ..self }
    }

    /// Appends each measurement to this file, and starts from what it holds. A run that was killed thus resumes.
    pub fn journal(self, path: impl Into<PathBuf>) -> Self {
        Explorer { journal: Some(path.into()), ..self }
    }

    /// Calls `report` at the start and after each setting.
    pub fn on_progress(self, report: impl FnMut(Progress) + 'a) -> Self {
        Explorer { progress: Box::new(report), ..self }
    }

    /// Explores. `time` gives what one frame takes at a setting, best as a median of warm runs.
    ///
    /// The first measurement that fails, or is not finite, ends it with an error. The journal keeps those before it.
    pub fn run(mut self, mut time: impl FnMut(&Setting) -> Result<Duration, Cause> + 'a) -> Result<OperatingPoints> {
        let random_starts = self.random_starts.unwrap_or(2 * self.knobs.len() + 2).max(1);
        let grid = Grid::new(std::mem::take(&mut self.knobs))?;
        let directions = self.check()?;
        let measure = Box::new(move |setting: &Setting| Ok(time(setting)?.as_secs_f64()));
        self.metrics.insert(0, Metric { name: SECONDS.into(), better: Better::Lower, is_portable: false, measure });
        let (mut journal, entries) = self.journal.take().map(Journal::open).transpose()?.unzip();
        let mut costs = self.costs_in_journal(&grid, &entries.unwrap_or_default());
        self.search(&grid, random_starts, &mut costs, journal.as_mut())?;
        let points = measured(&costs).into_iter().filter_map(|index| self.point(&grid, &costs, index)).collect();
        Ok(OperatingPoints::new(self.subject, self.device, directions, points))
    }

    /// Measures settings until the budget is spent or none is left, and adds their costs to `costs`.
    fn search(
        &mut self,
        grid: &Grid,
        random_starts: usize,
        costs: &mut [Costs],
        mut journal: Option<&mut Journal>,
    ) -> Result<()> {
        let done = measured(costs).len();
        let total = done.max(grid.size.min(self.budget as Index) as usize);
        // If every setting will be measured, their order does not matter.
        let is_exhaustive = total as Index >= grid.size;
        let mut search = Search::new(grid, self.seed);
        (self.progress)(Progress { done, total });
        for done in done..total {
            let is_guided = done >= random_starts && !is_exhaustive;
            let index = if is_guided { search.most_promising(costs) } else { search.random(costs) };
            for (metric, costs) in costs.iter_mut().enumerate().filter(|(_, costs)| costs.get(index).is_none()) {
                let entry = self.measure(metric, grid.setting(index))?;
                if let Some(journal) = &mut journal {
                    journal.append(&entry)?;
                }
                costs.insert(index, self.metrics[metric].better.cost(entry.value));
            }
            (self.progress)(Progress { done: done + 1, total });
        }
        Ok(())
    }

    /// Checks the metrics and the budget, and gives the way in which each metric improves.
    fn check(&self) -> Result<BTreeMap<String, Better>> {
        let directions = BTreeMap::from_iter(self.metrics.iter().map(|metric| (metric.name.clone(), metric.better)));
        let count = self.metrics.len();
        if !(1..=MOST_METRICS).contains(&count) {
            Err(declaration(format!("there must be 1 to {MOST_METRICS} metrics beside the time, not {count}")))
        } else if directions.len() < count || directions.contains_key(SECONDS) {
            Err(declaration(format!("each metric needs a name of its own, other than {SECONDS:?}")))
        } else if self.budget == 0 {
            Err(declaration("the budget must be at least one setting"))
        } else {
            Ok(directions)
        }
    }

    /// The device under which the journal holds this metric.
    fn device_of(&self, metric: &Metric) -> Option<String> {
        (!metric.is_portable).then(|| self.device.clone())
    }

    /// For each metric, the costs in those entries that belong to this exploration.
    fn costs_in_journal(&self, grid: &Grid, entries: &[Entry]) -> Vec<Costs> {
        let of_metric = |metric: &Metric| {
            let device = self.device_of(metric);
            let mut costs = Costs::default();
            for entry in entries {
                if (&entry.subject, &entry.device, &entry.metric) == (&self.subject, &device, &metric.name)
                    && metric.accepts(entry.value)
                    && let Some(index) = grid.find(&entry.knobs)
                {
                    costs.insert(index, metric.better.cost(entry.value));
                }
            }
            costs
        };
        self.metrics.iter().map(of_metric).collect()
    }

    fn measure(&mut self, which: usize, setting: Setting) -> Result<Entry> {
        let device = self.device_of(&self.metrics[which]);
        let metric = &mut self.metrics[which];
        let cause = match (metric.measure)(&setting) {
            Ok(value) if metric.accepts(value) => {
                let subject = self.subject.clone();
                return Ok(Entry { subject, device, knobs: setting.0, metric: metric.name.clone(), value });
            }
            Ok(value) => format!("the result is {value}").into(),
            Err(cause) => cause,
        };
        Err(Error::Measurement { metric: metric.name.clone(), setting, cause })
    }

    /// Gives None unless every metric has been measured at this setting.
    fn point(&self, grid: &Grid, costs: &[Costs], index: Index) -> Option<Point> {
        let value =
            |(metric, costs): (&Metric, &Costs)| Some((metric.name.clone(), metric.better.value(costs.get(index)?)));
        let mut metrics = self.metrics.iter().zip(costs).map(value).collect::<Option<BTreeMap<_, _>>>()?;
        Some(Point { setting: grid.setting(index), time: frame_time(metrics.remove(SECONDS)?)?, metrics })
    }
}
