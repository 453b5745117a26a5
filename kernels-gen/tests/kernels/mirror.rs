//! A position, a table that is read at it, and a table that is read at a pixel's value.

use hcv::prelude::*;

#[map]
pub fn mirror(p: Pos, source: Table<u8>, palette: Table<f32>) -> f32 {
    let level = source.at(p.width - 1 - p.x, p.y);
    palette.get(level as i32)
}
