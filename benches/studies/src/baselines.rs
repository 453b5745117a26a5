//! Searches that know nothing of a unit. Each gives candidates in the order in which it measures them.

use fastrand::Rng;
use hcv::__private::learning::{Timing, Tuning};

const POPULATION: usize = 8;
const MUTATION: f64 = 0.15;

/// In doublings, summed over the knobs.
fn distance(a: &Tuning, b: &Tuning) -> f64 {
    // Scans have other knobs than tiles.
    let pairs = a.0.iter().zip(&b.0).filter(|((a, _), (b, _))| a == b);
    pairs.map(|((_, a), (_, b))| ((1 + a) as f64 / (1 + b) as f64).log2().abs()).sum()
}

/// Among these indices, of which there is at least one.
pub fn nearest(timings: &[Timing], among: impl Iterator<Item = usize>, wanted: &Tuning) -> usize {
    let distances = among.map(|index| (index, distance(&timings[index].tuning, wanted)));
    distances.min_by(|a, b| a.1.total_cmp(&b.1)).expect("there is a candidate").0
}

pub fn random(timings: &[Timing], dice: &mut Rng) -> Vec<usize> {
    let mut order = Vec::from_iter(0..timings.len());
    dice.shuffle(&mut order);
    order
}

/// Steady-state: parents win tournaments among the best so far, and a child becomes the nearest candidate that is new.
pub fn genetic(timings: &[Timing], dice: &mut Rng) -> Vec<usize> {
    let mut order = random(timings, dice);
    for known in POPULATION..order.len() {
        let mut population = order[..known].to_vec();
        population.sort_by(|&a, &b| timings[a].seconds.total_cmp(&timings[b].seconds));
        let parents = [(); 2].map(|()| population[dice.usize(..POPULATION).min(dice.usize(..POPULATION))]);
        let gene = |knob: usize| {
            let donor = if dice.f64() < MUTATION { dice.usize(..timings.len()) } else { parents[dice.usize(..2)] };
            timings[donor].tuning.0[knob].clone()
        };
        let child = Tuning((0..timings[0].tuning.0.len()).map(gene).collect());
        let next = nearest(timings, order[known..].iter().copied(), &child);
        let place = order.iter().position(|&index| index == next).expect("it is among them");
        order.swap(known, place);
    }
    order
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn evolution_finds_the_bottom_of_a_bowl_sooner_than_chance() {
        let point = |index: usize| {
            let (x, y) = (index % 16, index / 16);
            let tuning = Tuning(vec![("x".into(), 1 << x), ("y".into(), 1 << y)]);
            Timing { tuning, seconds: (1 + x.abs_diff(11) + y.abs_diff(4)) as f64 }
        };
        let timings = Vec::from_iter((0..256).map(point));
        let measurements = |search: fn(&[Timing], &mut Rng) -> Vec<usize>| -> usize {
            let found =
                |seed| search(&timings, &mut Rng::with_seed(seed)).iter().position(|&index| index == 4 * 16 + 11);
            (0..10).map(|seed| found(seed).unwrap()).sum()
        };
        assert!(2 * measurements(genetic) < measurements(random));
    }
}
