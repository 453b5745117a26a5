//! Maps values to places along an axis, and chooses round numbers for its ticks.

/// A range that held larger values would overflow.
const LARGEST_VALUE: f64 = 1e30;

/// How values are spaced along an axis.
#[derive(Clone, Copy, Debug)]
pub enum Scale {
    /// Equal differences are equally long.
    Linear,
    /// Equal ratios are equally long. Values must be above 0.
    Logarithmic,
}

impl Scale {
    fn apply(self, value: f64) -> f64 {
        match self {
            Scale::Linear => value,
            Scale::Logarithmic => value.log10(),
        }
    }
}

/// A range of values, with labelled ticks.
#[derive(Clone, Debug)]
pub struct Axis {
    scale: Scale,
    /// The ends, with the scale applied.
    range: [f64; 2],
    pub(super) ticks: Vec<(f64, String)>,
    pub(super) title: Option<String>,
}

impl Axis {
    /// An axis from `range[0]` at the left or the bottom to `range[1]`. Each tick is a value and its label.
    pub fn new(scale: Scale, range: [f64; 2], ticks: impl IntoIterator<Item = (f64, String)>) -> Axis {
        Axis { scale, range: range.map(|end| scale.apply(end)), ticks: ticks.into_iter().collect(), title: None }
    }

    /// A linear axis that holds the values with a small margin, and has ticks at round numbers.
    pub fn linear_around(values: impl IntoIterator<Item = f64>) -> Axis {
        let range = padded_range(values.into_iter().map(|value| value.clamp(-LARGEST_VALUE, LARGEST_VALUE)));
        Axis::new(Scale::Linear, range, labelled(linear_ticks(range)))
    }

    /// The same on a logarithmic scale.
    pub fn logarithmic_around(values: impl IntoIterator<Item = f64>) -> Axis {
        let exponents = padded_range(values.into_iter().map(f64::log10));
        Axis::new(Scale::Logarithmic, exponents.map(power_of_ten), labelled(logarithmic_ticks(exponents)))
    }

    /// Says what the axis measures.
    #[must_use]
    pub fn titled(self, title: &str) -> Axis {
        Axis { title: Some(title.into()), ..self }
    }

    /// Where a value lies, from 0 at the start of the axis to 1 at its end.
    pub(super) fn fraction(&self, value: f64) -> f64 {
        let [start, end] = self.range;
        let fraction = (self.scale.apply(value) - start) / (end - start);
        // Rounding can close a very narrow range.
        if fraction.is_nan() { 0.5 } else { fraction.clamp(0.0, 1.0) }
    }
}

/// Writes a number with at most seven digits or so, as the labels of ticks have it.
pub fn number(value: f64) -> String {
    // Single precision drops the rounding errors of the ticks' arithmetic, and adding 0 turns -0 into 0.
    let value = value as f32 + 0.0;
    if value == 0.0 || (1e-4..1e7).contains(&value.abs()) { value.to_string() } else { format!("{value:e}") }
}

fn labelled(ticks: Vec<f64>) -> impl Iterator<Item = (f64, String)> {
    ticks.into_iter().map(|tick| (tick, number(tick)))
}

fn power_of_ten(exponent: f64) -> f64 {
    10f64.powf(exponent)
}

fn padded_range(values: impl Iterator<Item = f64>) -> [f64; 2] {
    let widen = |[low, high]: [f64; 2], value: f64| [low.min(value), high.max(value)];
    let [low, high] = values.fold([f64::INFINITY, f64::NEG_INFINITY], widen);
    let margin = 0.05 * if high - low > 1e-300 { high - low } else { low.abs().max(1.0) };
    [low - margin, high + margin]
}

/// Gives three to eight multiples of 1, 2 or 5 times a power of ten.
fn linear_ticks([low, high]: [f64; 2]) -> Vec<f64> {
    let least_step = (high - low) / 8.0;
    let unit = power_of_ten(least_step.log10().floor());
    let step = [unit, 2.0 * unit, 5.0 * unit].into_iter().find(|&step| step >= least_step).unwrap_or(10.0 * unit);
    (0..=8).map(|tick| ((low / step).ceil() + f64::from(tick)) * step).filter(|&tick| tick <= high).collect()
}

/// Gives round numbers between `10^low` and `10^high`.
fn logarithmic_ticks([low, high]: [f64; 2]) -> Vec<f64> {
    if high - low < 1.0 {
        return linear_ticks([low, high].map(power_of_ten));
    }
    let digits: &[f64] = if high - low < 4.0 { &[1.0, 2.0, 5.0] } else { &[1.0] };
    let decade = |exponent: i32| digits.iter().map(move |digit| digit * 10f64.powi(exponent));
    (low.floor() as i32..=high as i32).flat_map(decade).filter(|tick| (low..=high).contains(&tick.log10())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(axis: &Axis) -> Vec<&str> {
        axis.ticks.iter().map(|(_, label)| label.as_str()).collect()
    }

    #[test]
    fn ticks_are_round_numbers_within_the_range() {
        assert_eq!(labels(&Axis::linear_around([-0.11, 0.32])), ["-0.1", "0", "0.1", "0.2", "0.3"]);
        assert_eq!(labels(&Axis::logarithmic_around([0.9, 60.0])), ["1", "2", "5", "10", "20", "50"]);
        assert_eq!(labels(&Axis::logarithmic_around([10.0, 14.0])), ["10", "11", "12", "13", "14"]);
    }

    #[test]
    fn a_value_beyond_the_range_lies_at_its_end() {
        let axis = Axis::new(Scale::Logarithmic, [1.0, 100.0], []);
        assert_eq!([0.5, 1.0, 10.0, 100.0, 1e9].map(|value| axis.fraction(value)), [0.0, 0.0, 0.5, 1.0, 1.0]);
    }
}
