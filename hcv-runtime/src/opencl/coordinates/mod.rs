//! Where a unit reads its tables, and which of them a work-group can copy to local memory first.
//!
//! `walk` gives each coordinate as a formula of `terms`. From those, `source::ranges` writes the C that bounds the
//! coordinates for a group's positions, and `source::tables` the C that copies that box and reads from the copy.

pub mod terms;
mod walk;

pub use walk::SharedLoop;

use crate::data::ty::Ty;
use crate::graph::footprint::Footprint;
use crate::graph::unit::Unit;
use crate::graph::{Buffer, Stage};
use crate::kernel::Role;
use crate::kernel::data::Data;
use terms::{Id, TRIP, Terms, Value};
use walk::Walk;

/// The local memory that a work-group has for its copies.
pub const STAGING_BYTES: usize = 28 << 10;

/// How the rows that a unit reads from its tables lie to its own rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Direction {
    /// As in a resize.
    Parallel,
    /// As in a transpose.
    Perpendicular,
    /// As in a rotation.
    Oblique,
}

/// What a copy holds of one axis of its table.
#[derive(PartialEq)]
pub enum Extent {
    /// The one coordinate of all reads.
    One(Id),
    /// All from the least of these terms to the greatest, which may lie beyond the border.
    Range(Vec<Id>),
    /// All of it, since a coordinate comes from a pixel, or from an operation that has no simple bounds.
    Whole,
}

pub struct StagedTable {
    /// Its place among the kernel's parameters.
    pub parameter: usize,
    pub ty: &'static Ty,
    pub extents: [Extent; 3],
}

/// The tables that one stage of a unit reads from copies.
pub struct Staging {
    pub stage: usize,
    pub terms: Terms,
    pub tables: Vec<StagedTable>,
    /// With one, each of its trips has copies of its own.
    pub shared_loop: Option<SharedLoop>,
}

/// The bytes that a pixel takes in a copy. A short one is padded, so that one access reads it.
pub fn cell_bytes(pixel: &Ty) -> usize {
    if pixel.size() <= 16 { pixel.size().next_power_of_two() } else { pixel.size() }
}

fn table_readers(unit: &Unit) -> impl Iterator<Item = (usize, &Stage)> {
    unit.graph.stages.iter().enumerate().filter(|(_, stage)| stage.reads().any(|input| input.role == Role::Table))
}

/// The direction that is worst for the caches. None if no read follows the position.
pub fn direction(unit: &Unit) -> Option<Direction> {
    let of_stage = |(_, stage): (usize, &Stage)| {
        let Walk { terms, reads, .. } = Walk::of(stage.kernel.code, false)?;
        let of_read = |read: &walk::Read| {
            let of_rows = terms.causes_of_all(&read.at[1..]);
            match (of_rows & 1 != 0, of_rows & 2 != 0) {
                (true, true) => Some(Direction::Oblique),
                (true, false) => Some(Direction::Perpendicular),
                (false, true) => Some(Direction::Parallel),
                (false, false) => None,
            }
        };
        reads.iter().filter_map(of_read).max()
    };
    table_readers(unit).filter_map(of_stage).max()
}

impl Staging {
    /// None if no stage has a table that could be copied.
    pub fn of(unit: &Unit) -> Option<Staging> {
        // The boxes are bounded in the unit's own coordinates.
        table_readers(unit)
            .filter(|(_, stage)| stage.excerpts.is_empty())
            .find_map(|(index, _)| Staging::by_trips(unit, index).or_else(|| Staging::new(unit, index, false)))
    }

    /// That pays where each trip reads one run of cells for the whole group, in a new place, as in a back-projection.
    fn by_trips(unit: &Unit, index: usize) -> Option<Staging> {
        let staging = Staging::new(unit, index, true).filter(|_| unit.footprints[index] == Footprint::TILE)?;
        let is_one_run = |table: &StagedTable| {
            let ranges = table.extents.iter().filter(|extent| !matches!(extent, Extent::One(_)));
            let moves =
                table.extents.iter().flat_map(Extent::terms).any(|&id| staging.terms.all[id].causes & TRIP != 0);
            ranges.count() <= 1 && moves
        };
        staging.tables.iter().all(is_one_run).then_some(staging)
    }

    fn new(unit: &Unit, index: usize, by_trips: bool) -> Option<Staging> {
        let stage = &unit.graph.stages[index];
        let Walk { terms, reads, shared_loop, .. } = Walk::of(stage.kernel.code, by_trips)?;
        let staged = |parameter: usize| {
            let own = Vec::from_iter(reads.iter().filter(|read| read.table == parameter));
            if own.is_empty() || own.iter().any(|read| read.is_in_loop != by_trips) {
                return None;
            }
            let extents = std::array::from_fn(|axis| Extent::of(&terms, own.iter().map(|read| &read.at[axis])));
            let &Buffer { ty, shape, .. } = &unit.graph.buffers[stage.inputs[parameter]?.buffer];
            let whole = (0..3).filter(|&axis| extents[axis] == Extent::Whole).map(|axis| shape.axes()[axis]);
            let has_room = (1..STAGING_BYTES / 2).contains(&(whole.product::<usize>() * cell_bytes(ty)));
            let staged = StagedTable { parameter, ty, extents };
            // A cache serves uniform reads as well, but a trip's one pixel takes fewer accesses from its cell.
            let gains = staged.varies(&terms) || (by_trips && staged.is_one_cell());
            (shape.pixels() > 0 && has_room && gains).then_some(staged)
        };
        let tables = Vec::from_iter((0..stage.inputs.len()).filter_map(staged));
        let is_useful = tables.iter().any(|table| table.varies(&terms));
        is_useful.then_some(Staging { stage: index, terms, tables, shared_loop })
    }
}

impl StagedTable {
    pub fn is_one_cell(&self) -> bool {
        self.extents.iter().all(|extent| matches!(extent, Extent::One(_)))
    }

    fn varies(&self, terms: &Terms) -> bool {
        let varies =
            |extent: &Extent| *extent == Extent::Whole || extent.terms().iter().any(|&id| terms.all[id].varies);
        self.extents.iter().any(varies)
    }
}

impl Extent {
    fn of<'a>(terms: &Terms, coordinates: impl Iterator<Item = &'a Value>) -> Extent {
        let id = |value: &Value| match *value {
            Value::Term(id) if terms.all[id].ty == i32::TY => Some(id),
            _ => None,
        };
        let Some(ids) = coordinates.map(id).collect::<Option<Vec<Id>>>() else { return Extent::Whole };
        let is_one = !terms.all[ids[0]].varies && ids.iter().all(|&id| terms.are_equal(id, ids[0]));
        if is_one { Extent::One(ids[0]) } else { Extent::Range(ids) }
    }

    pub fn terms(&self) -> &[Id] {
        match self {
            Extent::One(id) => std::slice::from_ref(id),
            Extent::Range(ids) => ids,
            Extent::Whole => &[],
        }
    }
}
