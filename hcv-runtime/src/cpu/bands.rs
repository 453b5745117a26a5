//! Cuts a reduction down the columns of a flat image into bands of rows.
//!
//! Threads could otherwise share only strips, whose short rows cost more to start than to compute. A band has 2^n runs,
//! so its result is a subtree of the order that all devices follow.

use super::lines::{copy_fields, field_offset};
use super::pass::Stop;
use super::run::Memory;
use crate::device::combine::{checked, identities};
use crate::graph::unit::Unit;
use crate::kernel::fold::Reduction;
use std::ops::Range;

/// The reduction, if the unit's tiles are bands.
pub fn reduction(unit: &Unit) -> Option<&'static Reduction> {
    unit.line().filter(|line| line.axis == 1 && unit.domain.depth == 1)?.reduction()
}

/// Combines the bands' results in these columns, and writes them to the unit's images.
///
/// # Safety
/// The tiles have written that many rows to `memory.bands`.
pub unsafe fn finish(
    unit: &Unit,
    isa: usize,
    memory: &Memory,
    count: usize,
    columns: &Range<usize>,
) -> Result<(), Stop> {
    let (Some(reduction), Some(bands), Some(stage)) = (reduction(unit), memory.bands, unit.graph.stages.last()) else {
        return Ok(());
    };
    let size = reduction.item.size();
    let band = |index: usize| bands.as_ptr().wrapping_add((index * unit.domain.width + columns.start) * size);
    // SAFETY: each band and the identities hold these columns.
    let zip = |left: *mut u8, right: *const u8| checked(unsafe { (reduction.zip)(isa, left, right, columns.len()) });
    for span in (0..count.next_power_of_two().ilog2()).map(|level| 1 << level) {
        (0..count - span).step_by(2 * span).try_for_each(|left| zip(band(left), band(left + span)))?;
    }
    zip(band(0), identities(reduction, columns.len())?.as_ptr())?;
    for (field, buffer) in stage.outputs.clone().enumerate().filter(|&(_, buffer)| unit.graph.buffers[buffer].kept) {
        let (image, bytes) = (memory.buffers[buffer].expect("it is kept"), unit.graph.buffers[buffer].ty.size());
        let (to, from) = (image.as_ptr().wrapping_add(columns.start * bytes), band(0));
        // SAFETY: the image is one row of that field.
        unsafe { copy_fields(to, from.add(field_offset(reduction, stage, field)), columns.len(), bytes, size) };
    }
    Ok(())
}
