//! Least squares, through linfa.

use linfa::Dataset;
use linfa::traits::Fit;
use linfa_linear::LinearRegression;
use ndarray::{Array1, Array2};

const REWEIGHTINGS: usize = 6;

pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// Ridge regression without an intercept. Columns are brought to one scale, on which `penalty` counts as that many rows.
///
/// linfa gives meaningless weights for collinear columns, which the penalty's own rows prevent.
pub fn ridge(rows: &[Vec<f64>], targets: &[f64], penalty: f64) -> Vec<f64> {
    let count = rows.len();
    let width = rows.first().map_or(0, Vec::len);
    let scale = |column: usize| (rows.iter().map(|row| row[column].powi(2)).sum::<f64>() / count as f64).sqrt();
    // A column that only rounding keeps from 0 is dropped.
    let scales = Vec::from_iter((0..width).map(scale).map(|scale| if scale > 1e-6 { scale } else { f64::INFINITY }));
    let records = Array2::from_shape_fn((count + width, width), |(row, column)| match rows.get(row) {
        Some(row) => row[column] / scales[column],
        None if row - count == column => penalty.sqrt(),
        None => 0.0,
    });
    let targets = Array1::from_iter(targets.iter().copied().chain(std::iter::repeat_n(0.0, width)));
    let is_sound = width > 0 && records.iter().chain(&targets).all(|value| value.is_finite());
    let fitted = is_sound.then(|| LinearRegression::new().with_intercept(false).fit(&Dataset::new(records, targets)));
    match fitted {
        Some(Ok(fitted)) => fitted.params().iter().zip(scales).map(|(weight, scale)| weight / scale).collect(),
        _ => vec![0.0; width],
    }
}

/// Costs for each term, none negative, that give the least relative error.
pub fn costs(terms: &[Vec<f64>], seconds: &[f64]) -> Vec<f64> {
    let mut weights = vec![1.0; seconds.len()];
    let mut costs = Vec::new();
    // Squares would favour low guesses and follow outliers, so the rows are weighted again by how they came out.
    for _ in 0..REWEIGHTINGS {
        let relative = |((terms, seconds), weight): ((&Vec<f64>, &f64), &f64)| {
            terms.iter().map(|term| weight * term / seconds).collect()
        };
        costs = non_negative(terms.iter().zip(seconds).zip(&weights).map(relative).collect(), &weights);
        let ratios = terms.iter().zip(seconds).map(|(terms, seconds)| (dot(terms, &costs) / seconds).max(0.05));
        weights = ratios.map(|ratio| 1.0 / (ratio * (0.1 + ratio.ln().abs())).sqrt()).collect();
    }
    costs
}

fn non_negative(mut rows: Vec<Vec<f64>>, targets: &[f64]) -> Vec<f64> {
    loop {
        let weights = ridge(&rows, targets, 0.01);
        let effect = |column: usize| weights[column] * rows.iter().map(|row| row[column]).sum::<f64>();
        let negative = (0..weights.len()).filter(|&column| weights[column] < 0.0);
        let Some(worst) = negative.min_by(|&a, &b| effect(a).total_cmp(&effect(b))) else { return weights };
        rows.iter_mut().for_each(|row| row[worst] = 0.0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn collinear_and_constant_columns_get_sound_weights() {
        let rows = Vec::from_iter((1..50).map(f64::from).map(|x| vec![x, 2.0 * x, 0.0]));
        let weights = ridge(&rows, &Vec::from_iter(rows.iter().map(|row| 4.0 * row[0])), 0.01);
        assert!((weights[0] - 2.0).abs() < 0.01 && (weights[1] - 1.0).abs() < 0.01 && weights[2] == 0.0, "{weights:?}");
    }

    #[test]
    fn costs_fit_small_and_large_runs_alike_and_are_never_negative() {
        let terms = Vec::from_iter((0..24).map(|power| vec![1.0, 2f64.powi(power), f64::from(power % 2)]));
        let seconds = Vec::from_iter(terms.iter().map(|terms| dot(terms, &[1e-5, 1e-9, -1e-7])));
        let costs = costs(&terms, &seconds);
        assert_eq!(costs[2], 0.0);
        assert!(terms.iter().zip(seconds).all(|(terms, seconds)| (dot(terms, &costs) / seconds - 1.0).abs() < 0.02));
    }
}
