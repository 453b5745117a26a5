//! What it costs to match one pixel with another.
//!
//! Colour alone fails when the cameras differ in exposure, so a census and the slopes of the brightness count too.

use super::Settings;
use super::view::View;
use hcv::prelude::*;

/// The bytes that describe a pixel: red, green, blue, census, slope across and slope down.
const FEATURES: usize = 6;

/// Both views' features as volumes, with one slice for each feature.
pub struct Features {
    /// Of the even columns.
    left: Image<u8>,
    /// Of the even columns, then of the odd. They start `margin` to the left of the view, so that no shifted read
    /// leaves them.
    right: Image<u8>,
    margin: usize,
}

impl Features {
    pub fn of(left: &View, right: &View, max_disparity: usize) -> Features {
        let margin = max_disparity.div_ceil(2);
        Features { left: describe(left, FEATURES, 0), right: describe(right, 2 * FEATURES, margin), margin }
    }

    /// The costs of `count` candidates from `first`, two to a slice. None is above 62.
    pub fn costs(&self, first: usize, count: usize, settings: &Settings) -> Image<u16> {
        let shape = [self.left.shape().width, self.left.shape().height, count.div_ceil(2)];
        let offsets = [first, first + count - 1].map(|candidate| (2 * self.margin - candidate * settings.step) as i32);
        cost::apply(shape, &self.left, &self.right, offsets, settings.step as i32, settings.cost_limit as u8)
    }
}

fn describe(view: &View, slices: usize, margin: usize) -> Image<u8> {
    let ([[r0, g0, b0], [r1, g1, b1]], [even, odd]) = (&view.colours, &view.brightness);
    let ((c0, x0, y0), (c1, x1, y1)) = (texture::<0>::apply(even, odd), texture::<1>::apply(odd, even));
    let shape = [even.shape().width + margin, even.shape().height, slices];
    stack::apply(shape, r0, g0, b0, &c0, &x0, &y0, r1, g1, b1, &c1, &x1, &y1, margin as i32)
}

/// A bit for each of eight neighbours that is darker, then the slopes across and down. `own` has the columns of the
/// pixel's parity, and `other` those between them.
#[stencil(radius = (1, 2))]
fn texture<const PARITY: i32>(own: Window<i16>, other: Window<i16>) -> (u8, u8, u8) {
    let mut census = ((own.at(0, -2) < own.center()) as u8) << 1 | (own.at(0, 2) < own.center()) as u8;
    for dy in -1..=1 {
        census = census << 2 | ((own.at(-1, dy) < own.center()) as u8) << 1 | (own.at(1, dy) < own.center()) as u8;
    }
    let (west, east) = (PARITY - 1, PARITY);
    let (rising, falling) = (other.at(east, -1) - other.at(west, 1), other.at(east, 1) - other.at(west, -1));
    let across = falling + rising + 2 * (other.at(east, 0) - other.at(west, 0));
    let down = falling - rising + 2 * (own.at(0, 1) - own.at(0, -1));
    (census, slope_byte(across), slope_byte(down))
}

#[helper]
fn slope_byte(slope: i16) -> u8 {
    ((slope >> 3) + 128).clamp(0, 255) as u8
}

/// Takes the planes in the order of the slices.
#[map]
#[allow(clippy::too_many_arguments)]
fn stack(
    z0: Table<u8>,
    z1: Table<u8>,
    z2: Table<u8>,
    z3: Table<u8>,
    z4: Table<u8>,
    z5: Table<u8>,
    z6: Table<u8>,
    z7: Table<u8>,
    z8: Table<u8>,
    z9: Table<u8>,
    z10: Table<u8>,
    z11: Table<u8>,
    #[param] margin: i32,
    p: Pos,
) -> u8 {
    let x = p.x - margin;
    match p.z {
        0 => z0.at(x, p.y),
        1 => z1.at(x, p.y),
        2 => z2.at(x, p.y),
        3 => z3.at(x, p.y),
        4 => z4.at(x, p.y),
        5 => z5.at(x, p.y),
        6 => z6.at(x, p.y),
        7 => z7.at(x, p.y),
        8 => z8.at(x, p.y),
        9 => z9.at(x, p.y),
        10 => z10.at(x, p.y),
        _ => z11.at(x, p.y),
    }
}

/// `offsets` are from a left column to the right volume's, for the first candidate and the last. An odd number of
/// candidates ends with the last one twice.
#[map]
fn cost(
    left: Table<u8>,
    right: Table<u8>,
    #[param] offsets: [i32; 2],
    #[param] step: i32,
    #[param] limit: u8,
    p: Pos,
) -> u16 {
    let first = offsets[0] - 2 * p.z * step;
    let second = (first - step).max(offsets[1]);
    let (first_shift, first_slice) = (first >> 1, (first & 1) * FEATURES as i32);
    let (second_shift, second_slice) = (second >> 1, (second & 1) * FEATURES as i32);
    // Written out, the reads share one loop over the lanes. In a loop they would go through memory.
    let own = [
        left.at3(p.x, p.y, 0),
        left.at3(p.x, p.y, 1),
        left.at3(p.x, p.y, 2),
        left.at3(p.x, p.y, 3),
        left.at3(p.x, p.y, 4),
        left.at3(p.x, p.y, 5),
    ];
    let first_match = [
        right.at3(p.x + first_shift, p.y, first_slice),
        right.at3(p.x + first_shift, p.y, first_slice + 1),
        right.at3(p.x + first_shift, p.y, first_slice + 2),
        right.at3(p.x + first_shift, p.y, first_slice + 3),
        right.at3(p.x + first_shift, p.y, first_slice + 4),
        right.at3(p.x + first_shift, p.y, first_slice + 5),
    ];
    let second_match = [
        right.at3(p.x + second_shift, p.y, second_slice),
        right.at3(p.x + second_shift, p.y, second_slice + 1),
        right.at3(p.x + second_shift, p.y, second_slice + 2),
        right.at3(p.x + second_shift, p.y, second_slice + 3),
        right.at3(p.x + second_shift, p.y, second_slice + 4),
        right.at3(p.x + second_shift, p.y, second_slice + 5),
    ];
    unlikeness(own, first_match, limit) as u16 | (unlikeness(own, second_match, limit) as u16) << 8
}

#[helper]
fn unlikeness(a: [u8; FEATURES], b: [u8; FEATURES], limit: u8) -> u8 {
    let colour = a[0].abs_diff(b[0]).saturating_add(a[1].abs_diff(b[1])).saturating_add(a[2].abs_diff(b[2]));
    let (census, across, down) = ((a[3] ^ b[3]).count_ones() as u8, a[4].abs_diff(b[4]), a[5].abs_diff(b[5]));
    colour.min(limit) / 2 + 2 * (census + across.min(4) + down.min(3))
}
