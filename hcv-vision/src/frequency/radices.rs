//! How a length is split into the factors of its passes.

/// A length with a larger prime factor is quicker to transform as a convolution.
const LARGEST_RADIX: usize = 127;
/// What it costs to read and write the planes once more, in halves of a term.
const PASS_COST: usize = 6;

#[derive(Clone)]
pub(super) struct Radices(pub Vec<usize>);

impl Radices {
    /// The cheapest, or none if a prime factor is too large.
    #[inline]
    pub fn of(length: usize) -> Option<Radices> {
        let mut factors = Vec::new();
        let mut rest = length;
        // Fours stay whole and are dealt out first, since a pass with one is the cheaper kind.
        for factor in [4].into_iter().chain(2..=LARGEST_RADIX) {
            while rest > 1 && rest.is_multiple_of(factor) {
                factors.push(factor);
                rest /= factor;
            }
        }
        factors.sort_by_key(|&factor| (factor != 4, std::cmp::Reverse(factor)));
        let dealt = |passes: usize| {
            let mut radices = vec![1; passes];
            for factor in &factors {
                let added_cost =
                    |radix: &&mut usize| (terms(**radix * factor) as isize - terms(**radix) as isize, **radix);
                *radices.iter_mut().min_by_key(added_cost).expect("there is a pass") *= factor;
            }
            radices.retain(|&radix| radix > 1);
            Radices(radices)
        };
        (rest <= 1).then(|| (1..=factors.len()).map(dealt).min_by_key(Radices::cost).unwrap_or(Radices(Vec::new())))
    }

    /// The cheapest for any length that is not shorter.
    #[inline]
    pub fn at_least(least: usize) -> Radices {
        // A multiple of a large power of two is near enough, and there are few to try.
        let unit = (least / 24).next_power_of_two();
        let lengths = (least.next_multiple_of(unit)..=least.next_power_of_two()).step_by(unit);
        let cheapest = lengths.filter_map(Radices::of).min_by_key(|own| own.length() * own.cost());
        cheapest.expect("a power of two is among them")
    }

    #[inline]
    pub fn length(&self) -> usize {
        self.0.iter().product()
    }

    /// For each pixel, in halves of a term.
    #[inline]
    pub fn cost(&self) -> usize {
        self.0.iter().map(|&radix| 2 * terms(radix) + PASS_COST).sum()
    }
}

/// The outputs of a pass that one position computes.
#[inline]
pub(super) fn outputs(radix: usize) -> usize {
    if radix.is_multiple_of(4) { 4 } else { 1 }
}

/// For each output.
#[inline]
fn terms(radix: usize) -> usize {
    radix / outputs(radix)
}
