//! How much of the exhaustive hypervolume a tenth of the evaluations finds.

use super::noise;
use crate::{Better, Explorer, OperatingPoints};
use std::time::Duration;

const KNOBS: [&str; 5] = ["a", "b", "c", "d", "e"];

/// A simulated application: five knobs' values, and the milliseconds and the error that they give.
struct Application {
    name: &'static str,
    values: [&'static [f64]; 5],
    model: fn([f64; 5]) -> [f64; 2],
}

/// Two knobs hardly change the time and have a best value that depends on the others. Too short a range is a cliff.
fn matcher([colour, arm, range, step, limit]: [f64; 5]) -> [f64; 2] {
    let support = arm.min(0.9 * colour);
    let window = 14.0 / support + 0.09 * support + 1.1 * (colour / 22.0).ln().powi(2);
    let cut_off = 70.0 * (1.0 - range / 52.0).max(0.0).powf(1.3);
    let robustness = 0.8 * (limit / (25.0 + 12.0 * step)).ln().powi(2);
    let time = 1.5 + 0.15 * arm + (range / step).ceil() * (0.3 + 0.012 * support);
    [time, 4.0 + window + cut_off + robustness + 0.01 * range + 1.6 * (step - 1.0).powf(1.6)]
}

/// Every knob buys accuracy with time, so the front is long.
fn sampler(knobs: [f64; 5]) -> [f64; 2] {
    let weights = [9.0, 5.0, 3.0, 2.0, 0.5];
    let time = knobs.iter().zip([1.0, 0.8, 1.2, 0.4, 0.6]).map(|(knob, power)| knob.powf(power)).product::<f64>();
    [0.5 + 0.1 * time, 1.0 + knobs.iter().zip(weights).map(|(knob, weight)| weight / knob).sum::<f64>()]
}

/// Only every other value of one knob is fast, one knob does nothing, and the error has a narrow valley.
fn rugged([a, b, c, d, _]: [f64; 5]) -> [f64; 2] {
    let time = a * b.sqrt() * (1.0 + 0.1 * c) * if d % 2.0 == 0.0 { 1.0 } else { 1.5 };
    [time, 2.0 + 20.0 / (a * b).sqrt() + 1.5 * (c - b).abs() + 0.6 * (d - 3.0).abs()]
}

const FIVE: &[f64] = &[1.0, 2.0, 3.0, 4.0, 5.0];
const DOUBLING: &[f64] = &[1.0, 2.0, 4.0, 8.0];
const APPLICATIONS: [Application; 4] = [
    Application {
        name: "small matcher",
        values: [&[10., 20., 30., 45.], &[3., 6., 12., 24.], &[32., 48., 64.], &[1., 2., 3.], &[15., 30., 60., 120.]],
        model: matcher,
    },
    Application {
        name: "matcher",
        values: [
            &[6., 10., 15., 22., 32., 48.],
            &[2., 4., 7., 11., 17., 25.],
            &[24., 32., 44., 56., 64.],
            &[1., 2., 3., 4.],
            &[10., 20., 40., 80., 160.],
        ],
        model: matcher,
    },
    Application { name: "sampler", values: [DOUBLING; 5], model: sampler },
    Application { name: "rugged", values: [FIVE, FIVE, FIVE, FIVE, DOUBLING], model: rugged },
];

impl Application {
    fn size(&self) -> usize {
        self.values.iter().map(|values| values.len()).product()
    }

    /// Each setting is off by its own fixed amount, of about 5% in time and 2% in error.
    fn explore(&self, budget: usize, choose: impl FnOnce(Explorer) -> Explorer) -> OperatingPoints {
        let measure = |setting: &crate::Setting| {
            let knobs = KNOBS.map(|knob| setting.get(knob).unwrap());
            let mut rng = fastrand::Rng::with_seed(knobs.iter().fold(0, |seed, &knob| seed * 257 + knob as u64));
            let [time, error] = (self.model)(knobs);
            (Duration::from_secs_f64(time * noise(&mut rng, 0.05) / 1e3), error * noise(&mut rng, 0.02))
        };
        let knobs = KNOBS.into_iter().zip(self.values);
        let explorer = knobs.fold(Explorer::new(self.name), |all, (name, values)| all.knob(name, values.to_vec()));
        let explorer = explorer.portable_metric("error", Better::Lower, |setting| Ok(measure(setting).1));
        choose(explorer.budget(budget)).run(|setting| Ok(measure(setting).0)).unwrap()
    }

    /// The mean and the least share over some seeds, for the surrogate and for random search.
    fn shares(&self, seeds: u64) -> [[f64; 2]; 2] {
        let best = self.explore(usize::MAX, |explorer| explorer);
        [false, true].map(|is_random| {
            let shares = Vec::from_iter((0..seeds).map(|seed| {
                let found = self.explore(self.size() / 10, |explorer| match is_random {
                    true => explorer.seed(seed).random_starts(usize::MAX),
                    false => explorer.seed(seed),
                });
                crate::points::hypervolume_share(&found, &best)
            }));
            [shares.iter().sum::<f64>() / seeds as f64, shares.into_iter().fold(f64::INFINITY, f64::min)]
        })
    }
}

#[test]
fn a_tenth_of_the_settings_finds_most_of_the_hypervolume() {
    let [[guided, _], [random, _]] = APPLICATIONS[0].shares(2);
    assert!(guided >= 0.95 && 1.0 - guided < (1.0 - random) / 2.0, "{guided} against {random} at random");
}

#[test]
#[ignore = "a study, which needs an optimised build"]
fn hypervolume_over_ten_seeds() {
    for application in APPLICATIONS {
        let [[mean, least], [random, least_random]] = application.shares(10).map(|pair| pair.map(|share| 100. * share));
        let (name, size) = (application.name, application.size());
        println!(
            "{name}, {size} settings: {mean:.1}% (least {least:.1}%), at random {random:.1}% ({least_random:.1}%)"
        );
        assert!(mean >= 95.0);
    }
}
