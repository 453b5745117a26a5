//! Chooses the next setting to measure: the one with the greatest expected hypervolume improvement.

use crate::grid::{Grid, Index};
use crate::pareto::{self, Cell};
use crate::surrogate::{Prediction, Surrogate};
use std::collections::BTreeMap;

/// How many settings are drawn as candidates at each fit. The neighbours of the Pareto front are candidates too.
const RANDOM_CANDIDATES: Index = 2048;
/// A surrogate learns from at most this many costs, the latest.
const MOST_OBSERVATIONS: usize = 500;
/// A step scores only a sample of the candidates if they and the cells make more pairs than this.
const MOST_PAIRS: usize = 400_000;
/// The scale of a logistic distribution with a deviation of 1. It stands in for the normal one: its integral is
/// elementary, and its longer tails allow for a surrogate that is too sure.
const LOGISTIC_SCALE: f64 = 0.55;

/// The measured costs in one metric. A portable metric may be known at settings that have not been timed.
#[derive(Default)]
pub struct Costs {
    /// The settings in the order in which they were measured.
    order: Vec<Index>,
    by_setting: BTreeMap<Index, f64>,
}

impl Costs {
    pub fn get(&self, index: Index) -> Option<f64> {
        self.by_setting.get(&index).copied()
    }

    pub fn insert(&mut self, index: Index, cost: f64) {
        if self.by_setting.insert(index, cost).is_none() {
            self.order.push(index);
        }
    }
}

/// The settings whose every cost is known.
pub fn measured(costs: &[Costs]) -> Vec<Index> {
    costs[0].order.iter().copied().filter(|index| is_measured(costs, *index)).collect()
}

fn is_measured(costs: &[Costs], index: Index) -> bool {
    costs.iter().all(|metric| metric.by_setting.contains_key(&index))
}

/// One metric's surrogate, which works on compressed costs.
struct Model {
    surrogate: Surrogate,
    /// The size below which costs are not compressed.
    knee: f64,
    /// How many of the metric's costs it has been given.
    seen: usize,
}

/// The scale on which costs are modelled. It is close to a logarithm, because knobs tend to multiply times and errors,
/// but it is also defined at zero and below.
fn compress(cost: f64, knee: f64) -> f64 {
    (cost / knee).clamp(-1e100, 1e100).asinh()
}

impl Model {
    fn fit(grid: &Grid, costs: &Costs) -> Model {
        let [least, most] = pareto::extent(costs.by_setting.values().map(|cost| cost.abs()).filter(|&size| size > 0.0));
        let knee = if most > 0.0 { (least / 2.0).max(most * 1e-4) } else { 1.0 };
        let latest = &costs.order[costs.order.len().saturating_sub(MOST_OBSERVATIONS)..];
        let observations =
            latest.iter().map(|index| (grid.coordinates(*index), compress(costs.by_setting[index], knee)));
        Model { surrogate: Surrogate::fit(&Vec::from_iter(observations)), knee, seen: costs.order.len() }
    }

    /// Adds the costs that were measured since the last call, and keeps the hyperparameters.
    fn update(&mut self, grid: &Grid, costs: &Costs) {
        for index in &costs.order[self.seen..] {
            self.surrogate.observe(&grid.coordinates(*index), compress(costs.by_setting[index], self.knee));
        }
        self.seen = costs.order.len();
    }
}

struct Candidate {
    coordinates: Vec<f64>,
    predictions: Vec<Prediction>,
}

pub struct Search<'a> {
    grid: &'a Grid,
    rng: fastrand::Rng,
    models: Vec<Model>,
    /// The number of measured settings at which the models are fitted again.
    next_fit: usize,
    candidates: BTreeMap<Index, Candidate>,
}

impl<'a> Search<'a> {
    pub fn new(grid: &'a Grid, seed: u64) -> Search<'a> {
        Search { grid, rng: fastrand::Rng::with_seed(seed), models: Vec::new(), next_fit: 0, candidates: [].into() }
    }

    /// Any setting that is still to be measured. There must be one.
    pub fn random(&mut self, costs: &[Costs]) -> Index {
        let mut draws = std::iter::repeat_with(|| self.rng.u64(..self.grid.size));
        draws.find(|&index| !is_measured(costs, index)).expect("the draws have no end")
    }

    /// There must be a measured setting, and one still to be measured.
    pub fn most_promising(&mut self, costs: &[Costs]) -> Index {
        let measured = measured(costs);
        if measured.len() >= self.next_fit {
            self.refit(costs);
            self.next_fit = measured.len() + (measured.len() / 4).clamp(1, 100);
        }
        self.models.iter_mut().zip(costs).for_each(|(model, costs)| model.update(self.grid, costs));

        let rows = Vec::from_iter(measured.iter().map(|&index| self.compressed_costs(costs, index)));
        let front = pareto::front(&rows);
        for &row in &front {
            self.add_candidates(self.grid.neighbours(measured[row]));
        }
        self.candidates.retain(|&index, _| !is_measured(costs, index));
        self.best_candidate(costs, &room_for_improvement(&rows, &front)).unwrap_or_else(|| self.random(costs))
    }

    fn compressed_costs(&self, costs: &[Costs], index: Index) -> Vec<f64> {
        self.models.iter().zip(costs).map(|(model, costs)| compress(costs.by_setting[&index], model.knee)).collect()
    }

    /// Fits the models anew, and draws new candidates.
    fn refit(&mut self, costs: &[Costs]) {
        self.models = costs.iter().map(|costs| Model::fit(self.grid, costs)).collect();
        self.candidates.clear();
        let size = self.grid.size;
        let pool = Vec::from_iter(
            (0..size.min(RANDOM_CANDIDATES))
                .map(|at| if size <= RANDOM_CANDIDATES { at } else { self.rng.u64(..size) }),
        );
        self.add_candidates(pool);
    }

    fn add_candidates(&mut self, settings: impl IntoIterator<Item = Index>) {
        for index in settings {
            self.candidates.entry(index).or_insert_with(|| Candidate {
                coordinates: self.grid.coordinates(index),
                predictions: vec![Prediction::default(); self.models.len()],
            });
        }
    }

    fn best_candidate(&mut self, costs: &[Costs], cells: &[Cell]) -> Option<Index> {
        let variances = Vec::from_iter(self.models.iter().map(|model| model.surrogate.variance()));
        let step = (self.candidates.len() * cells.len()).div_ceil(MOST_PAIRS).max(1);
        let sample = self.candidates.iter_mut().filter(|_| self.rng.usize(..step) == 0);
        let improvements = sample.map(|(&index, Candidate { coordinates, predictions })| {
            let posterior = |(axis, model): (usize, &Model)| match costs[axis].get(index) {
                Some(cost) => [compress(cost, model.knee), 0.0],
                None => {
                    let (mean, unexplained) = model.surrogate.predict(coordinates, &mut predictions[axis]);
                    [mean, (unexplained * variances[axis]).sqrt()]
                }
            };
            (index, expected_improvement(&Vec::from_iter(self.models.iter().enumerate().map(posterior)), cells))
        });
        improvements.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(index, _)| index)
    }
}

/// The cells in which a new point would add to the hypervolume. `front` has the indices of the best of `rows`.
fn room_for_improvement(rows: &[Vec<f64>], front: &[usize]) -> Vec<Cell> {
    let front = Vec::from_iter(front.iter().map(|&row| rows[row].clone()));
    let whole = pareto::reference_point(&front, rows).into_iter().map(|end| [f64::NEG_INFINITY, end]).collect();
    pareto::non_dominated_cells(&front, whole)
}

/// The expected volume of the cells that a point would dominate, given the mean and deviation of each of its costs.
fn expected_improvement(posteriors: &[[f64; 2]], cells: &[Cell]) -> f64 {
    let length = |(&[low, high], &[mean, deviation]): (&[f64; 2], &[f64; 2])| {
        expected_excess(high - mean, deviation) - expected_excess(low - mean, deviation)
    };
    cells.iter().map(|cell| cell.iter().zip(posteriors).map(length).product::<f64>()).sum()
}

/// The mean of `max(x, 0)`, for an `x` of this mean and deviation.
fn expected_excess(mean: f64, deviation: f64) -> f64 {
    let scale = LOGISTIC_SCALE * deviation;
    mean.max(0.0) + if mean.abs() < 30.0 * scale { scale * (-mean.abs() / scale).exp().ln_1p() } else { 0.0 }
}
