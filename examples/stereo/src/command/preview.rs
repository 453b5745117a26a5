//! Shows a view beside its disparity map, in colour.

use hcv::prelude::*;

/// From far to near. Each is lighter than the last.
const RAMP: [[f32; 3]; 5] =
    [[15.0, 15.0, 60.0], [40.0, 80.0, 160.0], [40.0, 160.0, 150.0], [190.0, 205.0, 70.0], [255.0, 245.0, 215.0]];

pub fn draw(view: &Image<[u8; 3]>, disparity: &Image<f32>, max_disparity: usize) -> Image<[u8; 3]> {
    let Shape { width, height, .. } = view.shape();
    side_by_side::apply([2 * width, height], view, &colour::apply(disparity, max_disparity as f32))
}

#[map]
fn side_by_side(left: Table<[u8; 3]>, right: Table<[u8; 3]>, p: Pos) -> [u8; 3] {
    if p.x < left.width() { left.at(p.x, p.y) } else { right.at(p.x - left.width(), p.y) }
}

#[map]
fn colour(disparity: f32, #[param] max_disparity: f32) -> [u8; 3] {
    let place = 4.0 * disparity / max_disparity.max(1.0);
    let below = (place as usize).min(3);
    let (far, near) = (RAMP[below], RAMP[below + 1]);
    std::array::from_fn(|channel| (far[channel] + (near[channel] - far[channel]) * (place - below as f32)) as u8)
}
