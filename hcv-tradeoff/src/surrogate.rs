//! A Gaussian process that predicts one cost from the knobs.
//!
//! Its Cholesky factor grows by a row for each observation, and a prediction takes in only the rows that are new to it.
//! So a step of the search costs each candidate one dot product.

/// Fitting is cubic in the observations, so it uses an even sample of this many.
const FITTING_SAMPLE: usize = 120;
/// The factors by which the fit tries to change each hyperparameter, in turn.
const FITTING_STEPS: [f64; 4] = [3.0, 2.0, 1.5, 1.25];
const LEAST_NOISE: f64 = 1e-5;

/// The coordinates of a setting in the unit cube, and its cost.
pub type Observation = (Vec<f64>, f64);

pub struct Surrogate {
    /// The inverse length scale of each knob, and last the noise as a share of the variance.
    hyperparameters: Vec<f64>,
    mean: f64,
    rows: Vec<Row>,
}

/// One observation, and its row of the Cholesky factor.
struct Row {
    coordinates: Vec<f64>,
    /// The part of the row that lies left of the diagonal.
    factor: Vec<f64>,
    diagonal: f64,
    /// What earlier observations did not explain, in units of `diagonal`.
    residual: f64,
}

/// The running sums of one prediction, which are kept so that a later one need only add the new rows.
#[derive(Clone, Default)]
pub struct Prediction {
    projection: Vec<f64>,
    offset: f64,
    explained: f64,
}

fn initial_hyperparameters(knobs: usize) -> Vec<f64> {
    std::iter::repeat_n(0.7, knobs).chain([1e-3]).collect()
}

/// Descends by coordinates: each hyperparameter in turn is scaled up or down by a shrinking step, if that helps.
fn fit_hyperparameters(sample: &[Observation]) -> Vec<f64> {
    let loss = |hyperparameters: &[f64]| Surrogate::new(hyperparameters.to_vec(), sample).negative_log_posterior();
    let mut best = initial_hyperparameters(sample[0].0.len());
    let mut least_loss = loss(&best);
    for step in FITTING_STEPS {
        for which in 0..best.len() {
            for factor in [step, 1.0 / step] {
                let tried = with_one_scaled(&best, which, factor);
                let tried_loss = loss(&tried);
                if tried_loss < least_loss {
                    best = tried;
                    least_loss = tried_loss;
                    break;
                }
            }
        }
    }
    best
}

fn with_one_scaled(hyperparameters: &[f64], which: usize, factor: f64) -> Vec<f64> {
    let mut scaled = hyperparameters.to_vec();
    // The noise is a variance, and ranges far wider than the length scales.
    let is_noise = which + 1 == scaled.len();
    scaled[which] = if is_noise { (scaled[which] * factor.powi(3)).max(LEAST_NOISE) } else { scaled[which] * factor };
    scaled
}

impl Surrogate {
    /// Takes the most probable hyperparameters. There must be an observation.
    pub fn fit(observations: &[Observation]) -> Surrogate {
        let count = observations.len().min(FITTING_SAMPLE);
        let sample = Vec::from_iter((0..count).map(|at| observations[at * observations.len() / count].clone()));
        Surrogate::new(fit_hyperparameters(&sample), observations)
    }

    fn new(hyperparameters: Vec<f64>, observations: &[Observation]) -> Surrogate {
        let mean = observations.iter().map(|(_, cost)| cost).sum::<f64>() / observations.len() as f64;
        let mut surrogate = Surrogate { hyperparameters, mean, rows: Vec::new() };
        observations.iter().for_each(|(coordinates, cost)| surrogate.observe(coordinates, *cost));
        surrogate
    }

    /// The negative logarithm of the hyperparameters' posterior, with a log-normal prior around their initial values.
    fn negative_log_posterior(&self) -> f64 {
        let misfit = 0.5 * self.rows.len() as f64 * self.variance().ln();
        let complexity: f64 = self.rows.iter().map(|row| row.diagonal.ln()).sum();
        let scales =
            self.hyperparameters.iter().zip(initial_hyperparameters(self.hyperparameters.len() - 1)).rev().skip(1);
        misfit + complexity + scales.map(|(scale, guess)| 0.5 * (scale / guess).ln().powi(2)).sum::<f64>()
    }

    /// The costs' variance before any observation, at its most likely value.
    pub fn variance(&self) -> f64 {
        (self.rows.iter().map(|row| row.residual.powi(2)).sum::<f64>() / self.rows.len() as f64).max(1e-12)
    }

    /// The Matérn 5/2 kernel.
    fn correlation(&self, a: &[f64], b: &[f64]) -> f64 {
        let gaps = a.iter().zip(b).zip(&self.hyperparameters).map(|((a, b), scale)| (a - b) * scale);
        let distance = (5.0 * gaps.map(|gap| gap * gap).sum::<f64>()).sqrt();
        (1.0 + distance + distance * distance / 3.0) * (-distance).exp()
    }

    pub fn observe(&mut self, coordinates: &[f64], cost: f64) {
        let mut prediction = Prediction::default();
        let (expected, unexplained) = self.predict(coordinates, &mut prediction);
        let diagonal = (unexplained + self.hyperparameters[coordinates.len()]).sqrt();
        let residual = (cost - expected) / diagonal;
        self.rows.push(Row { coordinates: coordinates.to_vec(), factor: prediction.projection, diagonal, residual });
    }

    /// The expected cost, and the share of [`variance`](Self::variance) that is left there.
    pub fn predict(&self, coordinates: &[f64], prediction: &mut Prediction) -> (f64, f64) {
        for row in &self.rows[prediction.projection.len()..] {
            let known: f64 = row.factor.iter().zip(&prediction.projection).map(|(a, b)| a * b).sum();
            let part = (self.correlation(coordinates, &row.coordinates) - known) / row.diagonal;
            prediction.projection.push(part);
            prediction.offset += part * row.residual;
            prediction.explained += part * part;
        }
        (self.mean + prediction.offset, (1.0 - prediction.explained).max(0.0))
    }
}
