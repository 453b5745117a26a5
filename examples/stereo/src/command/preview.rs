//! Colours a disparity map for the eye.

use hcv::prelude::*;

/// From far to near. Each is lighter than the last.
const RAMP: [[f32; 3]; 5] =
    [[15.0, 15.0, 60.0], [40.0, 80.0, 160.0], [40.0, 160.0, 150.0], [190.0, 205.0, 70.0], [255.0, 245.0, 215.0]];

#[map]
pub fn colour(disparity: f32, #[param] max_disparity: f32) -> [u8; 3] {
    let place = 4.0 * disparity / max_disparity.max(1.0);
    let below = (place as usize).min(3);
    let mut colour = [0; 3];
    for channel in 0..3 {
        let (far, near) = (RAMP[below][channel], RAMP[below + 1][channel]);
        colour[channel] = (far + (near - far) * (place - below as f32)) as u8;
    }
    colour
}
