//! The Harris corner detector.

use hcv::List;
use hcv::prelude::*;

/// A corner's response is at least this share of the strongest.
const QUALITY: f32 = 0.01;
/// Of the corners within this many pixels of each other, only the strongest is kept.
const SPACING: i32 = 3;

#[derive(Clone, Copy, Debug, Data)]
pub struct Corner {
    pub x: i32,
    pub y: i32,
    pub response: f32,
}

#[map]
fn gray([r, g, b]: [u8; 3]) -> f32 {
    (0.299 * r as f32 + 0.587 * g as f32 + 0.114 * b as f32) / 255.0
}

#[stencil(radius = 1)]
fn gradient_products(w: Window<f32>) -> (f32, f32, f32) {
    let gx = (w.at(1, -1) - w.at(-1, -1)) + 2.0 * (w.at(1, 0) - w.at(-1, 0)) + (w.at(1, 1) - w.at(-1, 1));
    let gy = (w.at(-1, 1) - w.at(-1, -1)) + 2.0 * (w.at(0, 1) - w.at(0, -1)) + (w.at(1, 1) - w.at(1, -1));
    (gx * gx, gy * gy, gx * gy)
}

#[helper]
fn binomial(a: f32, b: f32, c: f32, d: f32, e: f32) -> f32 {
    0.0625 * (a + e) + 0.25 * (b + d) + 0.375 * c
}

#[stencil(radius = (0, 2))]
fn blur_down(w: Window<f32>) -> f32 {
    binomial(w.at(0, -2), w.at(0, -1), w.center(), w.at(0, 1), w.at(0, 2))
}

#[stencil(radius = (2, 0))]
fn blur_across(w: Window<f32>) -> f32 {
    binomial(w.at(-2, 0), w.at(-1, 0), w.center(), w.at(1, 0), w.at(2, 0))
}

#[map]
fn cornerness(xx: f32, yy: f32, xy: f32) -> f32 {
    xx * yy - xy * xy - 0.04 * (xx + yy) * (xx + yy)
}

#[mapreduce(max)]
fn strongest(response: f32) -> f32 {
    response
}

#[stencil(radius = SPACING)]
fn is_peak(w: Window<f32>, #[param] highest: f32) -> u8 {
    let response = w.center();
    if response <= 0.0 || response < QUALITY * highest {
        return 0;
    }
    for dy in -SPACING..=SPACING {
        for dx in -SPACING..=SPACING {
            // A tie goes to the first in raster order, so that a plateau gives one corner.
            let earlier = dy < 0 || (dy == 0 && dx < 0);
            if w.at(dx, dy) > response || (earlier && w.at(dx, dy) == response) {
                return 0;
            }
        }
    }
    1
}

#[map]
fn corner(is_peak: u8, response: f32, p: Pos) -> Option<Corner> {
    (is_peak == 1).then_some(Corner { x: p.x, y: p.y, response })
}

/// Gives a mask that is 1 at each corner and 0 elsewhere, outside the image too, and the list of those corners.
pub fn corners(photo: &Image<[u8; 3]>) -> (Image<u8>, List<Corner>) {
    let (xx, yy, xy) = gradient_products::apply(&gray::apply(photo));
    let blur = |image: &Image<f32>| blur_across::apply(&blur_down::apply(image));
    let response = cornerness::apply(&blur(&xx), &blur(&yy), &blur(&xy)).with_border(Border::Constant(0.0));
    let mask = is_peak::apply(&response, &strongest::apply(&response));
    let list = corner::apply(&mask, &response);
    (mask, list)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scene;

    #[test]
    fn the_scene_has_its_known_corners_and_no_others() {
        let (mask, list) = corners(&scene::draw());
        let found = Vec::from_iter(list.to_vec().unwrap().iter().map(|corner| [corner.x, corner.y]));
        let of_boxes = scene::BOXES.into_iter().flat_map(|[l, t, r, b]| [[l, t], [r, t], [l, b], [r, b]]);
        let [x, y, reach] = scene::DIAMOND;
        let known: Vec<_> = of_boxes.chain([[x - reach, y], [x + reach, y], [x, y - reach], [x, y + reach]]).collect();
        for [x, y] in &known {
            assert!(
                found.iter().any(|[u, v]| (u - x).abs() <= 2 && (v - y).abs() <= 2),
                "{x}, {y} is not in {found:?}"
            );
        }
        assert_eq!(found.len(), known.len());
        let width = mask.shape().width;
        let marked = mask.pixels().unwrap().iter().enumerate().filter(|&(_, &is_corner)| is_corner == 1);
        assert_eq!(Vec::from_iter(marked.map(|(i, _)| [(i % width) as i32, (i / width) as i32])), found);
    }

    #[test]
    fn a_flat_image_and_a_straight_edge_have_none() {
        for edge in [0, 20] {
            let photo = Image::from_fn([40, 30], |x, _, _| [if x < edge { 30 } else { 200 }; 3]);
            assert_eq!(corners(&photo).1.count().get().unwrap(), 0);
        }
    }
}
