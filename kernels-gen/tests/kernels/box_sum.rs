//! A counted loop whose bounds come from a param, and one whose bounds are literal.

use hcv::prelude::*;

#[stencil(radius = (reach, 1))]
pub fn box_sum(w: Window<u16>, #[param] reach: i32) -> u32 {
    let mut sum = 0;
    for dy in -1..=1 {
        for dx in -reach..=reach {
            sum += u32::from(w.at(dx, dy));
        }
    }
    sum
}
