//! How a length is split into the factors of its passes.

use super::butterflies::{run_count, stages};
use super::layout::RUN;
use std::collections::BTreeMap;

/// A length with a larger prime factor is quicker to transform as a convolution.
const LARGEST_RADIX: usize = 127;
/// What it costs to read and write a row once more, in terms of a sum.
const PASS_COST: usize = 4;
/// The same for a row of a run, with the arithmetic of its butterfly.
const RUN_COST: usize = 7;

#[derive(Clone, Copy)]
pub(super) struct Pass {
    pub radix: usize,
    /// Whether a position computes whole butterflies, and not one output.
    pub is_in_runs: bool,
    /// For a whole column.
    cost: usize,
}

impl Pass {
    #[inline]
    fn new(length: usize, radix: usize, has_runs: bool) -> Pass {
        let by_outputs = length * (radix + PASS_COST);
        let in_runs = stages(radix).filter(|_| has_runs).map(|_| run_count(length, radix) * RUN * RUN_COST);
        let cost = in_runs.map_or(by_outputs, |cost| cost.min(by_outputs));
        Pass { radix, is_in_runs: cost < by_outputs, cost }
    }
}

#[derive(Clone, Default)]
pub(super) struct Radices(pub Vec<Pass>);

impl Radices {
    /// The cheapest, or none if a prime factor is too large. Only a transform down the columns has runs.
    #[inline]
    pub fn of(length: usize, has_runs: bool) -> Option<Radices> {
        let radices = (2..=LARGEST_RADIX).filter(|&radix| length.is_multiple_of(radix));
        let passes = Vec::from_iter(radices.map(|radix| Pass::new(length, radix, has_runs)));
        // The cheapest way to each divisor is known once all smaller ones have been extended.
        let mut ways = BTreeMap::from([(1, Radices::default())]);
        loop {
            let (done, way) = ways.pop_first()?;
            if done == length {
                return Some(way);
            }
            for &pass in passes.iter().filter(|pass| (length / done).is_multiple_of(pass.radix)) {
                if ways.get(&(done * pass.radix)).is_none_or(|other| way.cost() + pass.cost < other.cost()) {
                    ways.insert(done * pass.radix, Radices([&way.0[..], &[pass]].concat()));
                }
            }
        }
    }

    /// The cheapest for any length that is not shorter.
    #[inline]
    pub fn at_least(least: usize, has_runs: bool) -> Radices {
        // A multiple of a large power of two is near enough, and there are few to try.
        let unit = (least / 24).next_power_of_two();
        let lengths = (least.next_multiple_of(unit)..=least.next_power_of_two()).step_by(unit);
        let cheapest = lengths.filter_map(|length| Radices::of(length, has_runs)).min_by_key(Radices::cost);
        cheapest.expect("a power of two is among them")
    }

    #[inline]
    pub fn length(&self) -> usize {
        self.0.iter().map(|pass| pass.radix).product()
    }

    #[inline]
    fn cost(&self) -> usize {
        self.0.iter().map(|pass| pass.cost).sum()
    }
}
