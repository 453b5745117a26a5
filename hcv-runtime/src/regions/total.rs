//! Combines the results that tiles give for a reduction, in the order of [`crate::graph::order`].

use super::tiling::Tiling;
use crate::base::error::Result;
use crate::data::host::HostBuffer;
use crate::data::storage::Storage;
use crate::device::combine::{Combined, finish_value, identities};
use crate::graph::order::GROUP_ROWS;
use crate::graph::{Region, Stage};
use crate::kernel::fold::Reduction;
use crate::kernel::isa;
use std::sync::Arc;

pub struct Total {
    reduction: &'static Reduction,
    /// The result so far. With a fixed order it is an item for each group of rows and each column of tiles.
    items: HostBuffer,
    /// The groups of a slice, the columns of tiles, and their width.
    groups: usize,
    strips: usize,
    width: usize,
}

impl Total {
    /// The result has `count` items.
    pub fn new(stage: &Stage, count: usize, tiling: &Tiling) -> Result<Total> {
        let reduction = stage.kernel.reduction.as_ref().expect("the stage reduces");
        let (groups, strips) = (stage.domain.height.div_ceil(GROUP_ROWS), tiling.counts[0]);
        let count =
            if reduction.is_order_free() || stage.is_keyed() { count } else { stage.domain.depth * groups * strips };
        Ok(Total { reduction, items: identities(reduction, count)?, groups, strips, width: tiling.tile[0] })
    }

    fn is_ordered(&self) -> bool {
        !self.reduction.is_order_free() && self.reduction.scatter.is_none()
    }

    /// With a fixed order, there is a result for each group of the tile's rows.
    pub fn add(&mut self, [columns, rows, slices]: &Region, results: &[Arc<Storage>]) -> Result<()> {
        let (size, own_groups) = (self.reduction.item.size(), rows.len().div_ceil(GROUP_ROWS));
        for (index, result) in results.iter().enumerate() {
            let from = result.host()?.as_ptr();
            let group =
                (slices.start + index / own_groups) * self.groups + rows.start / GROUP_ROWS + index % own_groups;
            // SAFETY: a result has as many items as the total, or else one for a place in it. The combiners that
            // need no order cannot fault.
            unsafe {
                if self.is_ordered() {
                    let place = group * self.strips + columns.start / self.width;
                    self.items.as_ptr().add(place * size).copy_from_nonoverlapping(from, size);
                } else {
                    (self.reduction.zip)(isa::best(), self.items.as_ptr(), from, self.items.count());
                }
            }
        }
        Ok(())
    }

    pub fn finish(self) -> Result<Combined<HostBuffer>> {
        if !self.is_ordered() {
            return Ok(Ok(self.items));
        }
        let Total { reduction, ref items, strips, .. } = self;
        // SAFETY: there are `strips` items for each group.
        unsafe { finish_value(reduction, isa::best(), items.as_ptr(), items.count() / strips, strips, strips, false) }
    }
}
