//! A way to run a unit, in the form that the planner, the models and the store pass around without looking into it.

use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::fmt;

/// A back end's knobs as named numbers. It is stored as it prints.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Tuning(pub Vec<(Cow<'static, str>, usize)>);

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
