//! Adds to a unit's profile the vector code that its kernels were compiled to, and the size of its rings.

use super::rings;
use crate::graph::profile::{Blocks, Profile};
use crate::graph::unit::Unit;
use crate::kernel::rows::Sweeps;

/// `isa` is an index into `isa::NAMES`.
pub fn profile(unit: &Unit, isa: usize) -> Profile {
    let mut profile = Profile::of(unit);
    let is_flat = rings::can_be_flat(unit);
    let sweep = |sweeps: &Sweeps| sweeps.as_ref().map(|all| all[isa.min(all.len() - 1)]);
    for (stage, own) in unit.graph.stages.iter().zip(&mut profile.stages) {
        let rows = &stage.kernel.rows;
        let large = sweep(&rows.large);
        own.blocks = Blocks {
            usual: sweep(&rows.quick).map_or(1.0, |quick| quick.columns as f64),
            long: large.filter(|large| large.rows == 1).map_or(0.0, |long| long.columns as f64),
            stacked_rows: large.filter(|large| large.rows > 1).map_or(0.0, |stacked| stacked.rows as f64),
            is_flat: is_flat && rows.flat.is_some(),
        };
    }
    Profile { ring_bytes: rings::working_bytes_per_column(unit, 1) as f64, ..profile }
}
