//! Ridge regression, with boosted trees on what it leaves.

use super::linear::{dot, ridge};
use super::trees::{Binned, Tree, TreeParameters};
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// With fewer rows for each tree than this, trees would only learn noise.
const ROWS_PER_TREE: usize = 8;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Regressor {
    pub intercept: f64,
    weights: Vec<f64>,
    trees: Vec<Tree>,
}

/// Rows in groups. Only the differences within a group are learned.
#[derive(Default)]
pub struct Examples {
    rows: Vec<Vec<f64>>,
    targets: Vec<f64>,
    weights: Vec<f64>,
    groups: Vec<Range<usize>>,
}

#[derive(Clone, Copy)]
pub struct Hyperparameters {
    /// How strongly the weights are pulled towards 0, as a number of rows of data.
    pub ridge_penalty: f64,
    pub trees: usize,
    pub tree: TreeParameters,
}

impl Examples {
    /// Each row with its target and its weight.
    pub fn add_group(&mut self, rows: impl Iterator<Item = (Vec<f64>, f64, f64)>) {
        let start = self.rows.len();
        for (row, target, weight) in rows {
            if row.iter().chain([&target, &weight]).all(|value| value.is_finite()) {
                self.rows.push(row);
                self.targets.push(target);
                self.weights.push(weight);
            }
        }
        self.groups.push(start..self.rows.len());
    }

    fn centre(&self, values: &mut [f64]) {
        for group in &self.groups {
            let values = &mut values[group.clone()];
            let weights = &self.weights[group.clone()];
            let mean = dot(values, weights) / weights.iter().sum::<f64>();
            values.iter_mut().for_each(|value| *value -= mean);
        }
    }

    /// Centred, and scaled so that squared errors are weighted.
    fn for_least_squares(&self, mut values: Vec<f64>) -> Vec<f64> {
        self.centre(&mut values);
        values.iter().zip(&self.weights).map(|(value, weight)| value * weight.sqrt()).collect()
    }
}

impl Regressor {
    pub fn predict(&self, row: &[f64]) -> f64 {
        self.intercept + dot(&self.weights, row) + self.trees.iter().map(|tree| tree.predict(row)).sum::<f64>()
    }

    pub fn fit(examples: &Examples, parameters: Hyperparameters) -> Regressor {
        let Examples { rows, targets, weights: row_weights, .. } = examples;
        let column = |feature: usize| examples.for_least_squares(rows.iter().map(|row| row[feature]).collect());
        let columns = Vec::from_iter((0..rows.first().map_or(0, Vec::len)).map(column));
        let centred = Vec::from_iter((0..rows.len()).map(|row| columns.iter().map(|column| column[row]).collect()));
        let weights = ridge(&centred, &examples.for_least_squares(targets.clone()), parameters.ridge_penalty);
        let weights = Vec::from_iter(weights.iter().map(|weight| (weight * 1e6).round() / 1e6));

        let mut residuals = Vec::from_iter(rows.iter().zip(targets).map(|(row, target)| target - dot(&weights, row)));
        let binned = Binned::new(rows);
        let mut rng = fastrand::Rng::with_seed(0);
        let grow = |_| {
            examples.centre(&mut residuals);
            Tree::grow(&binned, &mut residuals, row_weights, parameters.tree, &mut rng)
        };
        Regressor {
            intercept: 0.0,
            trees: (0..parameters.trees.min(rows.len() / ROWS_PER_TREE)).map(grow).collect(),
            weights,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_best_choice_may_depend_on_the_group() {
        // The best width is the group's own number, which no linear model of the two can say.
        let mut examples = Examples::default();
        for group in (0..200).map(|group| f64::from(group % 5)) {
            let error = |width: f64| (vec![group, width], 7.0 * group + (width - group).abs(), 1.0);
            examples.add_group((0..5).map(f64::from).map(error));
        }
        let parameters = Hyperparameters {
            ridge_penalty: 1.0,
            trees: 120,
            tree: TreeParameters { depth: 4, learning_rate: 0.5, l2_penalty: 1.0 },
        };
        let model = Regressor::fit(&examples, parameters);
        for group in 0..5 {
            let predicted = |width: &i32| model.predict(&[group.into(), (*width).into()]);
            assert_eq!((0..5).min_by(|a, b| predicted(a).total_cmp(&predicted(b))), Some(group));
        }
    }
}
