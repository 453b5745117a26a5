//! Chooses the next setting to measure: the one that is expected to add the most hypervolume.

use super::grid::{Grid, Index};
use super::pareto::{self, Cell};
use super::surrogate::{Forecast, Surrogate};
use std::collections::BTreeMap;

/// The settings drawn as candidates at each fit, beside the neighbours of the front.
const POOL: Index = 2048;
/// A surrogate learns from at most this many costs, the latest.
const MOST_OBSERVATIONS: usize = 500;
/// A step scores only a sample of the candidates if they and the cells make more pairs than this.
const MOST_PAIRS: usize = 400_000;
/// The scale of a logistic distribution with a deviation of 1. It stands in for the normal one: its integral is
/// elementary, and its longer tails allow for a surrogate that is too sure.
const LOGISTIC_SCALE: f64 = 0.55;

/// The costs in one metric. A portable metric may be known at settings that have not been timed.
#[derive(Default)]
pub struct Known {
    order: Vec<Index>,
    costs: BTreeMap<Index, f64>,
}

impl Known {
    pub fn get(&self, index: Index) -> Option<f64> {
        self.costs.get(&index).copied()
    }

    pub fn insert(&mut self, index: Index, cost: f64) {
        if self.costs.insert(index, cost).is_none() {
            self.order.push(index);
        }
    }
}

/// The settings whose every cost is known.
pub fn measured(known: &[Known]) -> Vec<Index> {
    known[0].order.iter().copied().filter(|index| is_measured(known, *index)).collect()
}

fn is_measured(known: &[Known], index: Index) -> bool {
    known.iter().all(|metric| metric.costs.contains_key(&index))
}

struct Model {
    surrogate: Surrogate,
    /// The size below which costs are not compressed.
    knee: f64,
    /// How many of the metric's costs it has been given.
    seen: usize,
}

/// Logarithmic, because knobs multiply times and errors, but defined at zero and below.
fn compress(cost: f64, knee: f64) -> f64 {
    (cost / knee).clamp(-1e100, 1e100).asinh()
}

impl Model {
    fn fit(grid: &Grid, known: &Known) -> Model {
        let [least, most] = pareto::extent(known.costs.values().map(|cost| cost.abs()).filter(|&size| size > 0.0));
        let knee = if most > 0.0 { (least / 2.0).max(most * 1e-4) } else { 1.0 };
        let latest = &known.order[known.order.len().saturating_sub(MOST_OBSERVATIONS)..];
        let observations = latest.iter().map(|index| (grid.place(*index), compress(known.costs[index], knee)));
        Model { surrogate: Surrogate::fit(&Vec::from_iter(observations)), knee, seen: known.order.len() }
    }

    fn catch_up(&mut self, grid: &Grid, known: &Known) {
        for index in &known.order[self.seen..] {
            self.surrogate.observe(&grid.place(*index), compress(known.costs[index], self.knee));
        }
        self.seen = known.order.len();
    }
}

struct Candidate {
    place: Vec<f64>,
    forecasts: Vec<Forecast>,
}

pub struct Search<'a> {
    grid: &'a Grid,
    dice: fastrand::Rng,
    models: Vec<Model>,
    /// The number of measured settings at which the models are fitted again.
    next_fit: usize,
    candidates: BTreeMap<Index, Candidate>,
}

impl<'a> Search<'a> {
    pub fn new(grid: &'a Grid, seed: u64) -> Search<'a> {
        Search { grid, dice: fastrand::Rng::with_seed(seed), models: Vec::new(), next_fit: 0, candidates: [].into() }
    }

    /// Any setting that is still to be measured. There must be one.
    pub fn random(&mut self, known: &[Known]) -> Index {
        let mut draws = std::iter::repeat_with(|| self.dice.u64(..self.grid.size));
        draws.find(|&index| !is_measured(known, index)).expect("the draws have no end")
    }

    /// There must be a measured setting, and one still to be measured.
    pub fn most_promising(&mut self, known: &[Known]) -> Index {
        let measured = measured(known);
        if measured.len() >= self.next_fit {
            self.refit(known);
            self.next_fit = measured.len() + (measured.len() / 4).clamp(1, 100);
        }
        self.models.iter_mut().zip(known).for_each(|(model, known)| model.catch_up(self.grid, known));

        let row = |index| self.models.iter().zip(known).map(move |(model, of)| compress(of.costs[index], model.knee));
        let rows = Vec::from_iter(measured.iter().map(|index| Vec::from_iter(row(index))));
        let mut front = Vec::new();
        for best in pareto::front(&rows) {
            self.consider(self.grid.neighbours(measured[best]));
            front.push(rows[best].clone());
        }
        self.candidates.retain(|&index, _| !is_measured(known, index));
        let whole = pareto::corner(&front, &rows).into_iter().map(|end| [f64::NEG_INFINITY, end]).collect();
        self.best_candidate(known, &pareto::open_cells(&front, whole)).unwrap_or_else(|| self.random(known))
    }

    fn refit(&mut self, known: &[Known]) {
        self.models = known.iter().map(|known| Model::fit(self.grid, known)).collect();
        self.candidates.clear();
        let size = self.grid.size;
        let pool = Vec::from_iter((0..size.min(POOL)).map(|at| if size <= POOL { at } else { self.dice.u64(..size) }));
        self.consider(pool);
    }

    fn consider(&mut self, settings: impl IntoIterator<Item = Index>) {
        for index in settings {
            self.candidates.entry(index).or_insert_with(|| Candidate {
                place: self.grid.place(index),
                forecasts: vec![Forecast::default(); self.models.len()],
            });
        }
    }

    fn best_candidate(&mut self, known: &[Known], cells: &[Cell]) -> Option<Index> {
        let variances = Vec::from_iter(self.models.iter().map(|model| model.surrogate.variance()));
        let step = (self.candidates.len() * cells.len()).div_ceil(MOST_PAIRS).max(1);
        let sample = self.candidates.iter_mut().filter(|_| self.dice.usize(..step) == 0);
        let gains = sample.map(|(&index, Candidate { place, forecasts })| {
            let belief = |(axis, model): (usize, &Model)| match known[axis].get(index) {
                Some(cost) => [compress(cost, model.knee), 0.0],
                None => {
                    let (mean, unexplained) = model.surrogate.predict(place, &mut forecasts[axis]);
                    [mean, (unexplained * variances[axis]).sqrt()]
                }
            };
            (index, expected_gain(&Vec::from_iter(self.models.iter().enumerate().map(belief)), cells))
        });
        gains.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(index, _)| index)
    }
}

/// The volume of the cells that a point would dominate, given the mean and deviation of each of its costs.
fn expected_gain(beliefs: &[[f64; 2]], cells: &[Cell]) -> f64 {
    let length = |(&[low, high], &[mean, deviation]): (&[f64; 2], &[f64; 2])| {
        expected_excess(high - mean, deviation) - expected_excess(low - mean, deviation)
    };
    cells.iter().map(|cell| cell.iter().zip(beliefs).map(length).product::<f64>()).sum()
}

/// The mean of `max(x, 0)`, for an `x` of this mean and deviation.
fn expected_excess(mean: f64, deviation: f64) -> f64 {
    let scale = LOGISTIC_SCALE * deviation;
    mean.max(0.0) + if mean.abs() < 30.0 * scale { scale * (-mean.abs() / scale).exp().ln_1p() } else { 0.0 }
}
