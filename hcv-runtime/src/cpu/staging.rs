//! Copies a source into a ring once for all its readers, as if a stage computed it.
//!
//! Windows read planes, and rows that the border extends. Each reader could load its own, but then several would part
//! the channels of the same row, and a window on a volume would copy the ends of a row for every slice that it spans.

use super::arena::Arena;
use super::tile::{Tile, is_reversed_along};
use super::transfer::Loader;
use super::view::Padding;
use crate::base::error::Result;
use crate::data::Border;
use crate::graph::Stage;
use crate::graph::footprint::Footprint;
use crate::graph::unit::Unit;
use crate::kernel::Role;
use std::ops::Range;

/// The part of a source that is staged for a tile, and the border of its windows. None if it is read from its image.
pub fn staged(unit: &Unit, buffer: usize, is_flat: bool) -> Option<(Footprint, Border)> {
    let readers = unit.readers[buffer].iter().filter(|(_, input)| input.role.follows_position());
    let readers = readers.map(|(index, input)| (&unit.graph.stages[*index], input, unit.footprints[*index]));
    let mut windows = readers.clone().filter(|(_, input, _)| input.role == Role::Window);
    let border = windows.clone().next()?.1.border;
    let repays = (unit.graph.buffers[buffer].ty.can_be_planar() && !is_flat)
        || windows.clone().any(|(stage, ..)| stage.radius[0] > 0 && padded_slices(stage) > 1);
    // A ring is filled forwards and once, with the slices of its readers, and holds only what is near.
    let fits_ring = !(is_reversed_along(unit, 1) || is_reversed_along(unit, 2) || border == Border::Wrap)
        && unit.lines().count() <= 1
        && readers.clone().all(|(stage, ..)| !stage.scales_slices())
        && windows.all(|(_, input, _)| input.border.key() == border.key());
    if !(unit.is_source(buffer) && repays && fits_ring) {
        return None;
    }
    let mut footprints = readers.map(|(stage, input, at)| at.through(stage, input).reduced());
    let first = footprints.next()?;
    Some((footprints.try_fold(first, Footprint::union)?, border))
}

/// The slices of a window in which the stage may read beyond the ends of a row. A cross does so only in its own.
pub fn padded_slices(stage: &Stage) -> usize {
    if stage.kernel.code.tally.reads_diagonally || stage.stride()[0] > 1 { 2 * stage.radius[2] + 1 } else { 1 }
}

/// One source going down one slice of a tile.
pub struct Staging {
    loader: Loader,
    footprint: Footprint,
    rows: Range<usize>,
}

impl Staging {
    /// Copies the rows that are due at this step.
    ///
    /// # Safety
    /// It is bound, and its readers have been through every earlier step.
    #[inline]
    pub unsafe fn step(&mut self, step: isize) {
        let end = (self.footprint.front(1, step) + 1).clamp(self.rows.start as isize, self.rows.end as isize);
        // SAFETY: the loader was bound for these rows.
        unsafe { self.loader.load_entries(0..end as usize - self.rows.start) };
    }
}

impl Tile<'_> {
    pub fn bind_stagings(&self, z_step: isize, arena: &mut Arena) -> Result<Vec<Staging>> {
        let mut stagings = Vec::new();
        for (index, buffer) in self.unit.sources() {
            let Some((footprint, border)) = self.job.staged[index] else { continue };
            let [columns, rows, slices] = [0, 1, 2].map(|axis| self.clipped(footprint, buffer.shape, axis));
            let Some(z) = usize::try_from(footprint.front(2, z_step)).ok().filter(|z| slices.contains(z)) else {
                continue;
            };
            let image = self.image(index);
            let ring = self.views[index].expect("it is an image");
            let copy = self.unit.readers[index].iter().find_map(|&(reader, _)| {
                let stage = &self.unit.graph.stages[reader];
                let mut inputs = stage.inputs.iter().zip(stage.kernel.loaders);
                inputs.find_map(|(input, &loader)| loader.filter(|_| input.is_some_and(|input| input.buffer == index)))
            });
            let loader = Loader {
                from: (image.rows(arena, rows.clone(), z)?, image.layout),
                to: (ring.rows(arena, rows.clone(), z)?, ring.layout),
                copy: copy.expect("a window reads it").0[self.job.knobs.isa],
                columns: columns.start as isize..columns.end as isize,
                reach: 0,
                factor: 1,
                padding: Padding::new(
                    [ring.layout, image.layout],
                    &self.reach(footprint, 0),
                    buffer.shape.width,
                    border,
                ),
                next: 0,
            };
            stagings.push(Staging { loader, footprint, rows });
        }
        Ok(stagings)
    }
}
