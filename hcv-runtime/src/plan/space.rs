//! The ways to run a unit, as named numbers that any search can move through.

use std::fmt;

/// One value for each knob of a space.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Tuning(pub Vec<(&'static str, usize)>);

pub(crate) struct Knob {
    pub name: &'static str,
    /// In order, so that neighbours behave alike.
    pub values: Vec<usize>,
}

pub(crate) struct Space {
    pub knobs: Vec<Knob>,
    /// Tunings that the device holds, to search from. The first is the first choice.
    pub seeds: Vec<Tuning>,
}

impl Tuning {
    pub fn get(&self, knob: &str) -> usize {
        self.0.iter().find(|(name, _)| *name == knob).expect("the tuning is from this back end's space").1
    }

    pub fn with(&self, knob: &str, value: usize) -> Tuning {
        Tuning(self.0.iter().map(|&(name, old)| (name, if name == knob { value } else { old })).collect())
    }
}

impl fmt::Display for Tuning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&Vec::from_iter(self.0.iter().map(|(name, value)| format!("{name}={value}"))).join(" "))
    }
}

impl Knob {
    /// The powers of two from `least`, up to `most` or the first that covers `extent`.
    pub fn doubling(name: &'static str, least: usize, most: usize, extent: usize) -> Knob {
        let last = extent.next_power_of_two().clamp(least, most);
        Knob { name, values: (least.ilog2()..=last.ilog2()).map(|power| 1 << power).collect() }
    }

    /// The largest value that is at most `wanted`, or else the least.
    fn nearest(&self, wanted: usize) -> usize {
        self.values.iter().copied().rfind(|&value| value <= wanted).unwrap_or(self.values[0])
    }
}

impl Space {
    /// The tuning nearest to these values, one for each knob.
    pub fn near(&self, wanted: &[usize]) -> Tuning {
        Tuning(self.knobs.iter().zip(wanted).map(|(knob, &wanted)| (knob.name, knob.nearest(wanted))).collect())
    }

    /// The tunings that are one step of one knob away.
    pub fn neighbours<'a>(&'a self, tuning: &'a Tuning) -> impl Iterator<Item = Tuning> + 'a {
        self.knobs.iter().flat_map(move |knob| {
            let at = knob.values.partition_point(|&value| value < tuning.get(knob.name));
            [at + 1, at.wrapping_sub(1)]
                .into_iter()
                .filter_map(move |step| Some(tuning.with(knob.name, *knob.values.get(step)?)))
        })
    }
}
