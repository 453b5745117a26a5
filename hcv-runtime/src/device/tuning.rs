//! The ways to run a unit, as named numbers.

use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::fmt;

/// One value for each knob of a space. It is stored as it prints.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Tuning(pub Vec<(Cow<'static, str>, usize)>);

pub(crate) struct Knob {
    pub name: &'static str,
    /// In order, so that neighbours behave alike.
    pub values: Vec<usize>,
}

pub(crate) struct Space {
    pub knobs: Vec<Knob>,
    /// Tunings by rule that the device holds, for units that the models do not tune. The first is the choice.
    pub seeds: Vec<Tuning>,
}

impl Tuning {
    /// 0 for a knob that it lacks, as a stored one may.
    pub fn get(&self, knob: &str) -> usize {
        self.0.iter().find(|(name, _)| name == knob).map_or(0, |&(_, value)| value)
    }

    /// The same but for one knob.
    #[must_use]
    pub fn with(&self, knob: &str, value: usize) -> Tuning {
        Tuning(self.0.iter().map(|(name, old)| (name.clone(), if name == knob { value } else { *old })).collect())
    }
}

impl fmt::Display for Tuning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&Vec::from_iter(self.0.iter().map(|(name, value)| format!("{name}={value}"))).join(" "))
    }
}

impl From<Tuning> for String {
    fn from(tuning: Tuning) -> String {
        tuning.to_string()
    }
}

impl TryFrom<String> for Tuning {
    type Error = String;

    fn try_from(text: String) -> Result<Tuning, String> {
        let knob =
            |word: &str| word.split_once('=').and_then(|(name, at)| Some((name.to_owned().into(), at.parse().ok()?)));
        text.split(' ').map(knob).collect::<Option<_>>().map(Tuning).ok_or_else(|| format!("`{text}` is no tuning"))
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
        Tuning(self.knobs.iter().zip(wanted).map(|(knob, &wanted)| (knob.name.into(), knob.nearest(wanted))).collect())
    }

    /// The tunings nearest to every combination of these runs of values, each once. A run covers several knobs where
    /// they change together.
    pub fn combinations(&self, choices: &[Vec<Vec<usize>>]) -> Vec<Tuning> {
        let wanted = choices.iter().fold(vec![Vec::new()], |partial: Vec<Vec<usize>>, runs| {
            partial.iter().flat_map(|start| runs.iter().map(move |run| [&start[..], run].concat())).collect()
        });
        let mut seen = std::collections::HashSet::new();
        wanted.iter().map(|values| self.near(values)).filter(|tuning| seen.insert(tuning.clone())).collect()
    }
}

/// The choices of one knob, for `Space::combinations`.
pub(crate) fn each(values: impl IntoIterator<Item = usize>) -> Vec<Vec<usize>> {
    values.into_iter().map(|value| vec![value]).collect()
}
