//! What it costs to match one pixel with another.
//!
//! Colour alone fails when the cameras differ in exposure, so a census and the slopes of the brightness count too.

use super::{Pair, Settings};
use hcv::prelude::*;

/// The bytes that describe a pixel: red, green, blue, census, slope across and slope down.
const FEATURES: usize = 6;

/// Both views' features as volumes, with one slice for each feature.
pub struct Features {
    left: Image<u8>,
    /// It starts `margin` pixels to the left of the view, so that no shifted read leaves it.
    right: Image<u8>,
    margin: usize,
}

impl Features {
    /// Also gives the left view's colour planes.
    pub fn of(pair: &Pair, margin: usize) -> (Features, [Image<u8>; 3]) {
        let ((left, colour), (right, _)) = (describe(&pair.left, 0), describe(&pair.right, margin));
        (Features { left, right, margin }, colour)
    }

    /// A slice of costs for each of `count` candidates from `first`. None is above 62.
    pub fn costs(&self, first: usize, count: usize, settings: &Settings) -> Image<u8> {
        let shape = [self.left.shape().width, self.left.shape().height, count];
        let first_shift = (self.margin - first * settings.step) as i32;
        cost::apply(shape, &self.left, &self.right, first_shift, settings.step as i32, settings.cost_limit as u8)
    }
}

fn describe(view: &Image<[u8; 3]>, margin: usize) -> (Image<u8>, [Image<u8>; 3]) {
    let (red, green, blue, brightness) = planes::apply(&view.with_border(Border::Clamp));
    let (census, across, down) = texture::apply(&brightness);
    let shape = [view.shape().width + margin, view.shape().height, FEATURES];
    (stack::apply(shape, &red, &green, &blue, &census, &across, &down, margin as i32), [red, green, blue])
}

#[map]
fn planes([r, g, b]: [u8; 3]) -> (u8, u8, u8, i16) {
    (r, g, b, r as i16 + 2 * g as i16 + b as i16)
}

/// A bit for each of eight neighbours that is darker, then the slopes across and down.
#[stencil(radius = 2)]
fn texture(w: Window<i16>) -> (u8, u8, u8) {
    let darker = [w.at(-2, -1), w.at(0, -2), w.at(2, -1), w.at(-2, 0), w.at(2, 0), w.at(-2, 1), w.at(0, 2), w.at(2, 1)];
    let mut census = 0;
    for bit in 0..8 {
        census |= ((darker[bit] < w.center()) as u8) << bit;
    }
    let across = w.at(1, -1) - w.at(-1, -1) + 2 * (w.at(1, 0) - w.at(-1, 0)) + w.at(1, 1) - w.at(-1, 1);
    let down = w.at(-1, 1) - w.at(-1, -1) + 2 * (w.at(0, 1) - w.at(0, -1)) + w.at(1, 1) - w.at(1, -1);
    (census, slope_byte(across), slope_byte(down))
}

#[helper]
fn slope_byte(slope: i16) -> u8 {
    ((slope >> 3) + 128).clamp(0, 255) as u8
}

#[map]
#[allow(clippy::too_many_arguments)]
fn stack(
    red: Table<u8>,
    green: Table<u8>,
    blue: Table<u8>,
    census: Table<u8>,
    across: Table<u8>,
    down: Table<u8>,
    #[param] margin: i32,
    p: Pos,
) -> u8 {
    match p.z {
        0 => red.at(p.x - margin, p.y),
        1 => green.at(p.x - margin, p.y),
        2 => blue.at(p.x - margin, p.y),
        3 => census.at(p.x - margin, p.y),
        4 => across.at(p.x - margin, p.y),
        _ => down.at(p.x - margin, p.y),
    }
}

#[map]
fn cost(
    left: Table<u8>,
    right: Table<u8>,
    #[param] first_shift: i32,
    #[param] step: i32,
    #[param] limit: u8,
    p: Pos,
) -> u8 {
    let shift = first_shift - p.z * step;
    let red = left.at3(p.x, p.y, 0).abs_diff(right.at3(p.x + shift, p.y, 0));
    let green = left.at3(p.x, p.y, 1).abs_diff(right.at3(p.x + shift, p.y, 1));
    let blue = left.at3(p.x, p.y, 2).abs_diff(right.at3(p.x + shift, p.y, 2));
    let census = (left.at3(p.x, p.y, 3) ^ right.at3(p.x + shift, p.y, 3)).count_ones() as u8;
    let across = left.at3(p.x, p.y, 4).abs_diff(right.at3(p.x + shift, p.y, 4));
    let down = left.at3(p.x, p.y, 5).abs_diff(right.at3(p.x + shift, p.y, 5));
    red.saturating_add(green).saturating_add(blue).min(limit) / 2 + 2 * (census + across.min(4) + down.min(3))
}
