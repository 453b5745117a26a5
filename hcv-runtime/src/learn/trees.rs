//! Symmetric regression trees: every node of a level asks the same question, so a prediction has no branches and a
//! tree is little more than its leaves.

use serde::{Deserialize, Serialize};

const BINS: usize = 32;
/// Leaves are stored as whole multiples of this.
const LEAF_UNIT: f64 = 1e-4;
/// Each level chooses among one feature in this many, so that trees differ.
const FEATURE_STEP: u64 = 3;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tree {
    /// A feature, and the threshold above which it sets the next bit of the leaf's number.
    questions: Vec<(usize, f32)>,
    leaves: Vec<i32>,
}

/// Training rows with each feature cut into bins at its quantiles.
pub struct Binned {
    thresholds: Vec<Vec<f32>>,
    columns: Vec<Vec<u8>>,
}

impl Binned {
    pub fn new(rows: &[Vec<f64>]) -> Binned {
        let column = |feature: usize| {
            let mut values = Vec::from_iter(rows.iter().map(|row| row[feature] as f32));
            values.sort_by(f32::total_cmp);
            let mut distinct = values.clone();
            distinct.dedup_by(|a, b| (*a - *b).abs() < 1e-3);
            let values = if distinct.len() < BINS { distinct } else { values };
            // Just above a value, and short enough to store.
            let above = |bin: usize| (values[bin * values.len() / BINS] * 1e3 + 1.5).floor() / 1e3;
            let mut thresholds = Vec::from_iter((0..BINS - 1).map(|bin| above(bin + 1)));
            thresholds.dedup();
            let bin = |row: &Vec<f64>| thresholds.partition_point(|&threshold| row[feature] as f32 > threshold) as u8;
            let bins = rows.iter().map(bin).collect();
            (thresholds, bins)
        };
        let (thresholds, columns) = (0..rows.first().map_or(0, Vec::len)).map(column).unzip();
        Binned { thresholds, columns }
    }
}

/// How a tree is grown.
#[derive(Clone, Copy)]
pub struct TreeParameters {
    pub depth: usize,
    /// The share of the residuals that it takes away.
    pub learning_rate: f64,
    /// It is added to the weight of each leaf's rows, which shrinks a leaf with few of them towards 0.
    pub l2_penalty: f64,
}

/// The weighted sum of some residuals, and their weight.
type Sums = [f64; 2];

impl Tree {
    pub fn predict(&self, row: &[f64]) -> f64 {
        let answer = |&(feature, threshold): &(usize, f32)| row.get(feature).is_some_and(|&at| at as f32 > threshold);
        let leaf = self.questions.iter().fold(0usize, |leaf, question| leaf << 1 | usize::from(answer(question)));
        self.leaves.get(leaf).map_or(0.0, |&leaf| f64::from(leaf) * LEAF_UNIT)
    }

    /// Also takes the tree's predictions away from the residuals.
    pub fn grow(
        rows: &Binned,
        residuals: &mut [f64],
        weights: &[f64],
        parameters: TreeParameters,
        rng: &mut fastrand::Rng,
    ) -> Tree {
        let mut questions = Vec::new();
        let mut leaf_of_row = vec![0usize; residuals.len()];
        let sums = Vec::from_iter(residuals.iter().zip(weights).map(|(residual, weight)| [residual * weight, *weight]));
        for level in 0..parameters.depth {
            let features = (0..rows.columns.len()).filter(|_| rng.u64(..FEATURE_STEP) == 0);
            let splits = features.filter_map(|feature| {
                let gains = gains(&rows.columns[feature], &leaf_of_row, &sums, 1 << level, parameters.l2_penalty);
                let bins = gains.into_iter().enumerate().take(rows.thresholds[feature].len());
                bins.map(|(bin, gain)| (gain, feature, bin)).max_by(|a, b| a.0.total_cmp(&b.0))
            });
            let Some((_, feature, bin)) = splits.max_by(|a, b| a.0.total_cmp(&b.0)) else { break };
            questions.push((feature, rows.thresholds[feature][bin]));
            for (leaf, &own) in leaf_of_row.iter_mut().zip(&rows.columns[feature]) {
                *leaf = *leaf << 1 | usize::from(usize::from(own) > bin);
            }
        }
        let mut totals = vec![[0.0; 2]; 1 << questions.len()];
        leaf_of_row.iter().zip(&sums).for_each(|(&leaf, sums)| add(&mut totals[leaf], sums));
        let leaf = |[sum, weight]: Sums| {
            (parameters.learning_rate * sum / (weight + parameters.l2_penalty) / LEAF_UNIT).round() as i32
        };
        let leaves = Vec::from_iter(totals.into_iter().map(leaf));
        residuals
            .iter_mut()
            .zip(leaf_of_row)
            .for_each(|(residual, leaf)| *residual -= f64::from(leaves[leaf]) * LEAF_UNIT);
        Tree { questions, leaves }
    }
}

fn add(total: &mut Sums, more: &Sums) {
    *total = [total[0] + more[0], total[1] + more[1]];
}

/// How much of the squared error goes when every leaf is split above each bin.
fn gains(column: &[u8], leaf_of_row: &[usize], sums: &[Sums], leaves: usize, l2_penalty: f64) -> [f64; BINS] {
    let mut histograms = vec![[[0.0; 2]; BINS]; leaves];
    for ((&bin, &leaf), sums) in column.iter().zip(leaf_of_row).zip(sums) {
        add(&mut histograms[leaf][usize::from(bin)], sums);
    }
    let worth = |[sum, weight]: Sums| sum * sum / (weight + l2_penalty);
    let mut gains = [0.0; BINS];
    for histogram in histograms {
        let mut below = [0.0; 2];
        let mut total = [0.0; 2];
        histogram.iter().for_each(|sums| add(&mut total, sums));
        for (gain, sums) in gains.iter_mut().zip(&histogram) {
            add(&mut below, sums);
            *gain += worth(below) + worth([total[0] - below[0], total[1] - below[1]]);
        }
    }
    gains
}
