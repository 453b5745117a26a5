//! A Gaussian process that predicts one cost from the knobs.
//!
//! Its Cholesky factor grows by a row for each observation, and a forecast takes in only the rows that are new to it. So
//! a step of the search costs each candidate one dot product.

/// Fitting is cubic in the observations, so it uses an even sample of this many.
const FITTING_SAMPLE: usize = 120;
/// The factors by which the fit tries to change each parameter, in turn.
const FITTING_STEPS: [f64; 4] = [3.0, 2.0, 1.5, 1.25];
const LEAST_NOISE: f64 = 1e-5;

/// A place in the unit cube, and the cost there.
pub type Observation = (Vec<f64>, f64);

pub struct Surrogate {
    /// For each knob, one over the distance at which costs stop being alike. Then the noise, as a share of the variance.
    parameters: Vec<f64>,
    mean: f64,
    rows: Vec<Row>,
}

struct Row {
    place: Vec<f64>,
    factor: Vec<f64>,
    diagonal: f64,
    /// What earlier observations did not explain, in units of `diagonal`.
    surprise: f64,
}

/// What one surrogate predicts at one place.
#[derive(Clone, Default)]
pub struct Forecast {
    projection: Vec<f64>,
    offset: f64,
    explained: f64,
}

fn first_guess(knobs: usize) -> Vec<f64> {
    std::iter::repeat_n(0.7, knobs).chain([1e-3]).collect()
}

impl Surrogate {
    /// Takes the most probable parameters. There must be an observation.
    pub fn fit(observations: &[Observation]) -> Surrogate {
        let count = observations.len().min(FITTING_SAMPLE);
        let sample = Vec::from_iter((0..count).map(|at| observations[at * observations.len() / count].clone()));
        let mut parameters = first_guess(observations[0].0.len());
        let mut least = Surrogate::new(parameters.clone(), &sample).improbability();
        for step in FITTING_STEPS {
            for which in 0..parameters.len() {
                for factor in [step, 1.0 / step] {
                    let mut tried = parameters.clone();
                    // The noise is a variance, and ranges far wider.
                    let is_noise = which + 1 == tried.len();
                    tried[which] =
                        if is_noise { (tried[which] * factor.powi(3)).max(LEAST_NOISE) } else { tried[which] * factor };
                    let improbability = Surrogate::new(tried.clone(), &sample).improbability();
                    if improbability < least {
                        (parameters, least) = (tried, improbability);
                        break;
                    }
                }
            }
        }
        Surrogate::new(parameters, observations)
    }

    fn new(parameters: Vec<f64>, observations: &[Observation]) -> Surrogate {
        let mean = observations.iter().map(|(_, cost)| cost).sum::<f64>() / observations.len() as f64;
        let mut surrogate = Surrogate { parameters, mean, rows: Vec::new() };
        observations.iter().for_each(|(place, cost)| surrogate.observe(place, *cost));
        surrogate
    }

    /// The negative logarithm of the parameters' posterior, with a log-normal prior around the first guess.
    fn improbability(&self) -> f64 {
        let misfit = 0.5 * self.rows.len() as f64 * self.variance().ln();
        let complexity: f64 = self.rows.iter().map(|row| row.diagonal.ln()).sum();
        let scales = self.parameters.iter().zip(first_guess(self.parameters.len() - 1)).rev().skip(1);
        misfit + complexity + scales.map(|(scale, guess)| 0.5 * (scale / guess).ln().powi(2)).sum::<f64>()
    }

    /// The costs' variance before any observation, at its most likely value.
    pub fn variance(&self) -> f64 {
        (self.rows.iter().map(|row| row.surprise.powi(2)).sum::<f64>() / self.rows.len() as f64).max(1e-12)
    }

    /// Matérn 5/2.
    fn correlation(&self, a: &[f64], b: &[f64]) -> f64 {
        let gaps = a.iter().zip(b).zip(&self.parameters).map(|((a, b), scale)| (a - b) * scale);
        let distance = (5.0 * gaps.map(|gap| gap * gap).sum::<f64>()).sqrt();
        (1.0 + distance + distance * distance / 3.0) * (-distance).exp()
    }

    pub fn observe(&mut self, place: &[f64], cost: f64) {
        let mut forecast = Forecast::default();
        let (expected, unexplained) = self.predict(place, &mut forecast);
        let diagonal = (unexplained + self.parameters[place.len()]).sqrt();
        let surprise = (cost - expected) / diagonal;
        self.rows.push(Row { place: place.to_vec(), factor: forecast.projection, diagonal, surprise });
    }

    /// The expected cost, and the share of [`variance`](Self::variance) that is left there.
    pub fn predict(&self, place: &[f64], forecast: &mut Forecast) -> (f64, f64) {
        for row in &self.rows[forecast.projection.len()..] {
            let known: f64 = row.factor.iter().zip(&forecast.projection).map(|(a, b)| a * b).sum();
            let part = (self.correlation(place, &row.place) - known) / row.diagonal;
            forecast.projection.push(part);
            forecast.offset += part * row.surprise;
            forecast.explained += part * part;
        }
        (self.mean + forecast.offset, (1.0 - forecast.explained).max(0.0))
    }
}
