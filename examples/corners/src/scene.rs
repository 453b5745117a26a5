//! A test scene whose corners are known: three boxes and a diamond, and a disc that has none.

use hcv::prelude::*;

/// Left, top, right and bottom, all inside the box.
pub const BOXES: [[i32; 4]; 3] = [[60, 50, 260, 190], [330, 70, 400, 210], [470, 60, 580, 130]];
/// The centre's x and y, and the distance to a tip.
pub const DIAMOND: [i32; 3] = [170, 340, 95];
/// The centre's x and y, and the radius.
const DISC: [i32; 3] = [460, 340, 90];

#[map]
fn paint(p: Pos) -> [u8; 3] {
    if BOXES.iter().any(|&[left, top, right, bottom]| (left..=right).contains(&p.x) && (top..=bottom).contains(&p.y)) {
        return [235, 225, 190];
    }
    if (p.x - DIAMOND[0]).abs() + (p.y - DIAMOND[1]).abs() <= DIAMOND[2] {
        return [140, 220, 160];
    }
    // A soft rim, since the steps of a hard one are corners.
    let (dx, dy) = ((p.x - DISC[0]) as f32, (p.y - DISC[1]) as f32);
    let cover = (0.5 * (DISC[2] as f32 - (dx * dx + dy * dy).sqrt())).clamp(0.0, 1.0);
    [(30.0, 90.0), (36.0, 140.0), (52.0, 190.0)].map(|(dark, gain)| (dark + gain * cover) as u8)
}

pub fn draw() -> Image<[u8; 3]> {
    paint::apply([640, 480])
}
