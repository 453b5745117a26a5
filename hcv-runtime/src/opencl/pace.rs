//! Cuts a long kernel into short launches. A system resets a GPU that keeps its display waiting for a second or two,
//! and a launch cannot be cancelled.

use crate::base::sync::lock;
use crate::data::storage::Storage;
use crate::graph::unit::Unit;
use std::sync::{Arc, Mutex};

/// What a launch should take. It is a fifth of the limit, since some positions cost more than others.
const AIM_SECONDS: f64 = 0.1;
/// Work that is expected to take less needs no watching.
pub const BRIEF_SECONDS: f64 = 0.02;
const FASTEST_GROWTH: f64 = 4.0;

/// The speed of a unit's last run.
#[derive(Default)]
pub struct Pace(Mutex<Option<(Counts, f64)>>);

/// The params, if they may set how often a loop runs.
#[derive(PartialEq)]
pub struct Counts(Vec<u8>);

impl Counts {
    pub fn of(unit: &Unit, sources: &[Option<Arc<Storage>>]) -> Counts {
        let mut bytes = Vec::new();
        let has_loops = unit.any_code(|tally| tally.open_loops > 0);
        for (index, buffer) in unit.sources().filter(|&(index, _)| has_loops && unit.is_param(index)) {
            let Some(value) = sources[index].as_ref().and_then(|source| source.host.get()) else { continue };
            for (leaf, offset) in buffer.ty.leaves() {
                // SAFETY: a param holds one value, and a leaf has no padding.
                bytes.extend(unsafe { std::slice::from_raw_parts(value.as_ptr().add(offset), leaf.size()) });
            }
        }
        Counts(bytes)
    }
}

impl Pace {
    /// None unless the last run had the same counts.
    pub fn seconds(&self, counts: &Counts, positions: usize) -> Option<f64> {
        lock(&self.0).as_ref().filter(|(last, _)| last == counts).map(|(_, each)| each * positions as f64)
    }

    pub fn record(&self, counts: Counts, positions: usize, seconds: f64) {
        *lock(&self.0) = Some((counts, seconds / positions.max(1) as f64));
    }
}

/// The work-groups of the first launch, where all of them are expected to take this long.
pub fn first_groups(groups: usize, seconds: Option<f64>) -> usize {
    seconds.map_or(0, |seconds| (groups as f64 * AIM_SECONDS / seconds) as usize)
}

/// Those of the next launch, after this many took this long.
pub fn next_groups(groups: usize, seconds: f64) -> usize {
    (groups as f64 * (AIM_SECONDS / seconds).min(FASTEST_GROWTH)) as usize
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_launch_of_a_long_kernel_nears_the_limit() {
        for seconds_per_group in [1e-7, 1e-5, 1e-3, 0.2] {
            let mut groups = first_groups(1 << 20, None).max(1);
            for _ in 0..40 {
                let seconds = groups as f64 * seconds_per_group;
                assert!(seconds < 0.5);
                groups = next_groups(groups, seconds).max(1);
            }
            assert!(groups as f64 * seconds_per_group > AIM_SECONDS / 2.0);
        }
        assert_eq!(first_groups(1000, Some(10.0)), 10);
    }
}
