//! More candidates for a unit whose reads of tables follow its position. Where those reads go decides its speed.

use super::coordinates::{Direction, STAGING_BYTES, Staging, cell_bytes, direction};
use super::driver::Driver;
use super::knobs::TileKnobs;
use super::settings::{MOST_TILE_OPERATIONS, Memory, tile_operations};
use super::tile_space::{REGISTERS, space};
use crate::graph::unit::Unit;

const TABLES: TileKnobs = TileKnobs { memory: Memory::Tables, group: 256, across: 16, ..REGISTERS };
/// The box around a square that is turned by 45 degrees has twice its area, and a filter's taps add to that.
const BOX_PER_POSITION: usize = 3;
/// A work-item that has a longer run of one row keeps its neighbours' accesses from joining.
const LONGEST_RUN_BYTES: usize = 32;

pub fn for_tables(unit: &Unit, driver: &Driver) -> Vec<TileKnobs> {
    let has_tiles_of_its_own = unit.reductions().next().is_some() || (0..3).any(|axis| unit.halo(axis) > 0);
    if !unit.reads_tables() || has_tiles_of_its_own {
        return Vec::new();
    }
    let space = space(unit, driver);
    let wanted = wanted(unit).into_iter().map(|knobs| space.nearest(shortened(unit, knobs)));
    wanted.filter(|knobs| knobs.settings(unit).suit(unit, driver)).collect()
}

fn wanted(unit: &Unit) -> Vec<TileKnobs> {
    let staging = Staging::of(unit);
    if staging.as_ref().is_some_and(|staging| staging.shared_loop.is_some()) {
        return vec![TileKnobs { across: 64, ..TABLES }];
    }
    let Some(direction) = direction(unit) else { return Vec::new() };
    let widest = unit.kept().map(|(_, image)| image.ty.size()).max().unwrap_or(1).max(1);
    let width = 1 << (LONGEST_RUN_BYTES / widest).clamp(1, 4).ilog2();
    // The cache serves one line at a time, so the work-items of one access should read few rows of the table.
    let direct = match direction {
        Direction::Parallel => REGISTERS.with_tile([width, 8 / width, 1]),
        Direction::Perpendicular => TileKnobs { across: 8, ..REGISTERS }.with_tile([width, 2, 1]),
        Direction::Oblique => REGISTERS.with_tile([1, 8, 1]),
    };
    // A copy for one tile repays its barriers only at a steep angle.
    let staged = staging.filter(|_| direction != Direction::Parallel).map(|staging| {
        let cell: usize = staging.tables.iter().map(|table| cell_bytes(table.ty)).sum();
        let positions = STAGING_BYTES / (BOX_PER_POSITION * cell.max(1));
        let each = 1 << (positions / TABLES.group).clamp(1, 16).ilog2();
        TABLES.with_tile([width.min(each), each / width.min(each), 1])
    });
    [direct].into_iter().chain(staged).collect()
}

/// A long kernel gains nothing from a large tile, and takes long to build.
fn shortened(unit: &Unit, mut knobs: TileKnobs) -> TileKnobs {
    while tile_operations(unit, knobs.tile()) > MOST_TILE_OPERATIONS / 4.0 && knobs.tile() != [1; 3] {
        *(if knobs.tile_y > 1 { &mut knobs.tile_y } else { &mut knobs.tile_x }) /= 2;
    }
    knobs
}
