//! Numbers the combinations of the knobs' values.

use crate::Setting;
use crate::error::{Result, declaration};
use std::collections::BTreeMap;

/// A combination's number. The first knob is its lowest digit.
pub type Index = u64;

pub struct Grid {
    knobs: BTreeMap<String, Vec<f64>>,
    pub size: Index,
}

impl Grid {
    pub fn new(declared: Vec<(String, Vec<f64>)>) -> Result<Grid> {
        let mut grid = Grid { knobs: BTreeMap::new(), size: 1 };
        for (name, mut values) in declared {
            if values.is_empty() || values.iter().any(|value| !value.is_finite()) {
                return Err(declaration(format!("the knob {name:?} needs finite values, and has {values:?}")));
            }
            values.sort_by(f64::total_cmp);
            values.dedup();
            let size = grid.size.checked_mul(values.len() as Index);
            grid.size = size.ok_or_else(|| declaration("the knobs have 2^64 combinations or more"))?;
            if grid.knobs.insert(name.clone(), values).is_some() {
                return Err(declaration(format!("the knob {name:?} is declared twice")));
            }
        }
        if grid.knobs.is_empty() { Err(declaration("there is no knob to explore")) } else { Ok(grid) }
    }

    /// For each knob: its values, the rank of the one chosen, and what the next one adds to the index.
    fn digits(&self, index: Index) -> impl Iterator<Item = (&[f64], usize, Index)> {
        self.knobs.values().scan(1, move |next, values| {
            let stride = std::mem::replace(next, *next * values.len() as Index);
            Some((&values[..], (index / stride % values.len() as Index) as usize, stride))
        })
    }

    pub fn setting(&self, index: Index) -> Setting {
        Setting(self.knobs.keys().cloned().zip(self.digits(index).map(|(values, rank, _)| values[rank])).collect())
    }

    /// Gives None for a setting that has other knobs or values than this grid.
    pub fn find(&self, setting: &BTreeMap<String, f64>) -> Option<Index> {
        let part = |((values, _, stride), value): ((&[f64], usize, Index), &f64)| {
            Some(values.iter().position(|own| own == value)? as Index * stride)
        };
        self.knobs.keys().eq(setting.keys()).then(|| self.digits(0).zip(setting.values()).map(part).sum())?
    }

    /// Each knob's rank, scaled to lie from 0 to 1.
    ///
    /// Users space values by their effect, so ranks suit the surrogate better than values.
    pub fn coordinates(&self, index: Index) -> Vec<f64> {
        self.digits(index).map(|(values, rank, _)| rank as f64 / (values.len() - 1).max(1) as f64).collect()
    }

    /// The settings one step away in one knob.
    pub fn neighbours(&self, index: Index) -> impl Iterator<Item = Index> {
        let steps = move |(values, rank, stride): (&[f64], usize, Index)| {
            [(rank > 0).then(|| index - stride), (rank + 1 < values.len()).then(|| index + stride)]
        };
        self.digits(index).flat_map(steps).flatten()
    }
}
