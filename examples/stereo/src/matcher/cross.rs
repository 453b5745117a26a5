//! Support regions. Each pixel has four arms that run while the colour stays close to its own, and its region is
//! the horizontal arms of every pixel on its vertical ones.
//!
//! Sums run along the longest arm and mask what lies beyond a pixel's own. Integral images would take fewer steps,
//! but each step would be a gather, where these are whole vectors.

use super::Settings;
use hcv::prelude::*;

/// Lengths are signed because x86 has no unsigned comparison before AVX-512.
pub struct Crosses {
    left: Image<i8>,
    right: Image<i8>,
    up: Image<i8>,
    down: Image<i8>,
    reach: [i32; 2],
    /// The pixels in each region.
    pub areas: Image<u32>,
}

impl Crosses {
    pub fn grow([red, green, blue]: &[Image<u8>; 3], settings: &Settings) -> Crosses {
        // The disparity of a floor changes from row to row, so tall regions would mix several.
        let reach = [settings.arm as i32 / 2, settings.arm.div_ceil(4) as i32];
        let (left, right, up, down) = arms::apply(red, green, blue, reach[0], reach[1], settings.threshold as u8);
        let areas = sum_down::apply(&span::apply(&left, &right), &up, &down, reach[1]);
        Crosses { left, right, up, down, reach, areas }
    }

    /// The sum over each pixel's region, slice by slice. The two halves of a pixel are summed apart, which halves the
    /// rows and the reads of the arms. Neither may be above 63.
    pub fn sum(&self, volume: &Image<u16>) -> Image<u32> {
        // No arm leaves the picture, so any border will do, and a constant is the cheapest.
        let rows =
            sum_across::apply(&volume.with_border(Border::Constant(0.0)), &self.left, &self.right, self.reach[0]);
        sum_down::apply(&rows, &self.up, &self.down, self.reach[1]).with_border(Border::Clamp)
    }
}

/// As `abs_diff`, which inside a loop compiles to 32-bit lanes.
#[helper]
fn distance(a: u8, b: u8) -> u8 {
    a.saturating_sub(b) | b.saturating_sub(a)
}

/// The nearest neighbour always belongs, so that no region is a single pixel.
#[helper]
fn arm([dx, dy]: [i32; 2], reach: i32, threshold: u8, red: Window<u8>, green: Window<u8>, blue: Window<u8>) -> i8 {
    let (mut length, mut worst) = (1, 0u8);
    for k in 2..=reach {
        let (x, y) = (k * dx, k * dy);
        worst = worst.max(distance(red.at(x, y), red.center()));
        worst = worst.max(distance(green.at(x, y), green.center()));
        worst = worst.max(distance(blue.at(x, y), blue.center()));
        length += (worst <= threshold) as i8;
    }
    length
}

#[helper]
fn within(length: i8, room: i32) -> i8 {
    (length as i32).min(room) as i8
}

#[stencil(radius = (across, down))]
fn arms(
    red: Window<u8>,
    green: Window<u8>,
    blue: Window<u8>,
    #[param] across: i32,
    #[param] down: i32,
    #[param] threshold: u8,
    p: Pos,
) -> (i8, i8, i8, i8) {
    (
        within(arm([-1, 0], across, threshold, red, green, blue), p.x),
        within(arm([1, 0], across, threshold, red, green, blue), p.width - 1 - p.x),
        within(arm([0, -1], down, threshold, red, green, blue), p.y),
        within(arm([0, 1], down, threshold, red, green, blue), p.height - 1 - p.y),
    )
}

#[map]
fn span(left: i8, right: i8) -> u32 {
    (left + right + 1) as u32
}

/// Four values fit in a byte. `both` lets the low bytes carry into the high, which `high` then takes out. With literal
/// bounds, the reads need no checks.
#[stencil(radius = (16, 0))]
fn sum_across(w: Window<u16>, left: Table<i8>, right: Table<i8>, #[param] reach: i32, p: Pos) -> u32 {
    let (mut left, mut right) = (left.at(p.x, p.y) as i16, right.at(p.x, p.y) as i16);
    let (mut both, mut high) = (w.center(), w.center() >> 8);
    for pair in 0..8 {
        let (near, far) = (2 * pair + 1, 2 * pair + 2);
        if near > reach {
            break;
        }
        let four = w.at(-far, 0) * (left > 1) as u16
            + w.at(-near, 0) * (left > 0) as u16
            + w.at(near, 0) * (right > 0) as u16
            + w.at(far, 0) * (right > 1) as u16;
        (both, high) = (both.wrapping_add(four), high + (four >> 8));
        (left, right) = (left - 2, right - 2);
    }
    (high as u32) << 16 | both.wrapping_sub(high << 8) as u32
}

#[stencil(radius = (0, 8))]
fn sum_down(w: Window<u32>, up: Table<i8>, down: Table<i8>, #[param] reach: i32, p: Pos) -> u32 {
    let (up, down) = (up.at(p.x, p.y) as i32, down.at(p.x, p.y) as i32);
    let mut sum = w.center();
    for k in 1..=8 {
        if k > reach {
            break;
        }
        sum += w.at(0, -k) * (k <= up) as u32 + w.at(0, k) * (k <= down) as u32;
    }
    sum
}
