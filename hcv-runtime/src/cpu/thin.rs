//! Runs the maps of a thin image as one long row.
//!
//! A row costs a call and fills whole vectors only if it is long, so an image that is one pixel wide would run about a
//! hundred times slower than the same pixels in a row. Most images are dense on the host, so the two have the same bytes. In
//! the same way, a scan or a reduction along z takes each slice as one row.

use super::knobs::Knobs;
use super::run::Job;
use super::space;
use crate::base::error::Result;
use crate::data::Shape;
use crate::data::storage::Storage;
use crate::device::backend::{Located, Outcome, Piece, Prepared};
use crate::graph::Stage;
use crate::graph::unit::Unit;
use crate::kernel::Role;
use std::sync::Arc;

/// From this width on, the cost of a row is small beside that of its pixels.
const NARROWEST_WIDE: usize = 256;

struct Thin {
    flat: Job,
    /// A piece is a box of positions, and a caller's rows may have gaps, so both keep the unit's own shape.
    shaped: Job,
}

/// The same job, as one long row if it is thin and no kernel could tell.
pub fn flattened(shaped: Job) -> Arc<dyn Prepared> {
    let Some(unit) = as_one_row(&shaped.unit).map(Arc::new) else { return Arc::new(shaped) };
    let Knobs { isa, threads, streaming, .. } = shaped.knobs;
    let knobs = Knobs { isa, threads, streaming, ..space::default(&unit, threads) };
    Arc::new(Thin { flat: Job::new(&unit, knobs, &shaped.workers, shaped.denormals, unit.region()), shaped })
}

fn ignores_shape(stage: &Stage) -> bool {
    let knows_position = |(role, _): &(Role, _)| matches!(role, Role::Window | Role::Pos);
    !stage.kernel.inputs.iter().any(knows_position) && stage.stride() == [1; 3] && stage.upsample() == [1; 3]
}

fn as_one_row(unit: &Unit) -> Option<Unit> {
    let Shape { width, height, depth } = unit.domain;
    let along_z = unit.goes_along(2);
    let pixels = if along_z { width * height } else { unit.domain.pixels() };
    // A line along z also comes back to its state once for each row of each slice.
    let narrowest = if along_z { usize::MAX } else { NARROWEST_WIDE };
    let is_thin = width < narrowest.min(pixels) && i32::try_from(pixels).is_ok();
    if !is_thin
        || (unit.line().is_some() && !along_z)
        || unit.is_ordered()
        || !unit.graph.stages.iter().all(ignores_shape)
    {
        return None;
    }
    let row = Shape::from([pixels, 1, if along_z { depth } else { 1 }]);
    let mut flat = Unit { domain: row, ..unit.clone() };
    flat.graph.stages.iter_mut().for_each(|stage| stage.domain = row);
    for (index, buffer) in flat.graph.buffers.iter_mut().enumerate() {
        let is_read_as = |role: Role| unit.readers[index].iter().any(|(_, input)| input.role == role);
        let is_mapped = buffer.producer.is_some_and(|stage| !unit.graph.stages[stage].reduces());
        if is_mapped || is_read_as(Role::Pixel) {
            // A table needs its own shape, and a buffer has only one.
            if is_read_as(Role::Table) {
                return None;
            }
            buffer.shape = row;
        } else if along_z && buffer.producer.is_some() {
            buffer.shape = Shape { depth: 1, ..row };
        }
    }
    Some(flat)
}

impl Prepared for Thin {
    fn run(&self, buffers: &[Option<Arc<Storage>>], piece: Option<&Piece>) -> Result<Outcome> {
        if piece.is_some() || buffers.iter().flatten().any(|storage| storage.is_strided()) {
            return self.shaped.run(buffers, piece);
        }
        let mut outcome = self.flat.run(buffers, None)?;
        if let Outcome::Faulted(Some(Located { position: Some(position), .. })) = &mut outcome {
            let [width, height, _] = self.shaped.unit.domain.axes();
            let [z, _, index] = *position;
            *position = [z + index / width / height, index / width % height, index % width];
        }
        Ok(outcome)
    }
}
