//! Parts of one value that the camera never saw, in any shape: the corners of a turned image, or a mosaic's missing
//! tile. Their edge would pass for nuclei, and their value for the background.

use crate::frame::{alike, bits, is_same};
use crate::overview::Overview;
use crate::{quantile, spread};
use hcv::prelude::*;
use hcv_vision::{Channels, Connectivity, Region, dilate, erode, label, measure};

/// A blank part follows the image's edge for at least this many pixels, and for an eighth of the shorter side.
const SHORTEST_STRETCH: usize = 24;
/// Interpolation mixes the blank value into this many pixels of the field.
const BLEND: usize = 1;
/// A field that ends within this many pixels of a side reaches it.
const REACH: usize = 2;
/// If more of the field than this has the blank value, that is a clipped or masked background.
const MOST_ALIKE: f64 = 0.05;
/// A field is in one piece, but for this share. Nuclei on a clean background are not.
const MOST_APART: f64 = 0.1;
/// A narrower field may be one nucleus. One that does not reach the image's sides must be twice as wide.
const NARROWEST: usize = 64;

/// The blank parts of an image.
#[derive(Clone)]
#[cfg_attr(feature = "mpi", derive(serde::Serialize, serde::Deserialize))]
pub struct Blank {
    bits: Vec<u32>,
    /// On the overview's grid: where a pixel of that value belongs to a blank part.
    near: Image<u8>,
    step: usize,
}

impl Blank {
    /// They are judged by the overview alone, and then outlined on the image's own pixels.
    pub fn find<P: Channels<Channel = f32>>(overview: &Overview<P>) -> Result<Option<Blank>, hcv::Error> {
        let Overview { image, step } = overview;
        for value in edge_values(image.pixels()?, image.shape()) {
            if let Some(rest) = field_beside(value, image)? {
                let near = dilate(&is_zero::apply(&rest).with_border(Border::Clamp), 1);
                hcv::eval(&near)?;
                return Ok(Some(Blank { bits: bits(value), near, step: *step }));
            }
        }
        Ok(None)
    }

    /// A mask of the field of view. `step` is 1 for the overview itself.
    fn seen_at<P: Channels<Channel = f32>>(&self, image: &Image<P>, step: usize) -> Image<u8> {
        without_blend(&remaining::apply(&alike(image, &self.bits), &self.near, step as i32))
    }

    pub fn seen<P: Channels<Channel = f32>>(&self, image: &Image<P>) -> Image<u8> {
        self.seen_at(image, self.step)
    }

    pub fn seen_in<P: Channels<Channel = f32>>(&self, overview: &Overview<P>) -> Image<u8> {
        self.seen_at(&overview.image, 1)
    }
}

fn without_blend(rest: &Image<u8>) -> Image<u8> {
    erode(&rest.with_border(Border::Clamp), BLEND)
}

#[map]
fn is_zero(v: u8) -> u8 {
    (v == 0) as u8
}

#[map]
fn remaining(is_alike: u8, near: Table<u8>, p: Pos, #[param] step: i32) -> u8 {
    // A division that might fault would be checked on the whole image, for each tile.
    let step = step.max(1);
    (is_alike == 0 || near.at(p.x / step, p.y / step) == 0) as u8
}

/// The indices along each of the four sides.
fn sides(Shape { width, height, .. }: Shape) -> [Vec<usize>; 4] {
    let row = |y: usize| (0..width).map(|x| y * width + x).collect();
    let column = |x: usize| (0..height).map(|y| y * width + x).collect();
    [row(0), row(height - 1), column(0), column(width - 1)]
}

/// The finite values that hold for a long stretch of some side.
fn edge_values<P: Channels<Channel = f32>>(pixels: &[P], shape: Shape) -> Vec<P> {
    let mut values = Vec::new();
    let shorter = shape.width.min(shape.height);
    if shorter < NARROWEST {
        return values;
    }
    for side in sides(shape) {
        for stretch in side.chunk_by(|&a, &b| is_same(pixels[a], pixels[b])) {
            let value = pixels[stretch[0]];
            let is_long = stretch.len() >= SHORTEST_STRETCH.max(shorter / 8);
            if is_long && lightness(value).is_finite() && !values.iter().any(|&known| is_same(known, value)) {
                values.push(value);
            }
        }
    }
    values
}

fn lightness<P: Channels<Channel = f32>>(pixel: P) -> f32 {
    pixel.channels().iter().sum()
}

/// What is left without the parts of this value that touch the image's edge, if that looks like a field of view.
fn field_beside<P: Channels<Channel = f32>>(value: P, image: &Image<P>) -> Result<Option<Image<u8>>, hcv::Error> {
    let shape = image.shape();
    let alike = alike(image, &bits(value));
    let rest = label(&alike, Connectivity::Eight).on_host(shape, move |parts: &[u32], rest: &mut [u8]| {
        let mut outer = Vec::from_iter(sides(shape).concat().into_iter().map(|index| parts[index]).filter(|&p| p != 0));
        outer.sort_unstable();
        outer.dedup();
        rest.iter_mut()
            .zip(parts)
            .for_each(|(rest, part)| *rest = (*part == 0 || outer.binary_search(part).is_err()).into());
    });
    hcv::eval((&alike, &rest))?;
    let pieces = measure(&label(&rest, Connectivity::Four), &alike)?;
    let Some(piece) = pieces.iter().max_by_key(|piece| piece.area) else { return Ok(None) };
    let total: u64 = pieces.iter().map(|piece| piece.area).sum();
    if piece.mean > MOST_ALIKE || (total - piece.area) as f64 > MOST_APART * total as f64 {
        return Ok(None);
    }

    let field = without_blend(&rest);
    let within = spread(image.pixels()?).zip(spread(field.pixels()?)).filter(|&(_, is_seen)| is_seen != 0);
    let mut sample = Vec::from_iter(within.map(|(pixel, _)| lightness(pixel)).filter(|v| v.is_finite()));
    let [low, median, high] = [0.001, 0.5, 0.999].map(|share| quantile(&mut sample, share));
    // Bare glass beside tissue is as white as the camera can tell, and is a true background.
    let is_glass = lightness(value) >= high && median > 0.5 * lightness(value);
    let is_mostly_background = median - low < (high - low) / 3.0;
    let narrowness = piece.shape.width.min(piece.shape.height);
    let is_field = narrowness >= NARROWEST && sides_reached(piece, shape) >= 3
        || narrowness >= 2 * NARROWEST && is_mostly_background;
    Ok((is_field && low < high && !is_glass).then_some(rest))
}

fn sides_reached(piece: &Region, shape: Shape) -> usize {
    let [left, top, _] = piece.origin;
    let gaps = [left, top, shape.width - left - piece.shape.width, shape.height - top - piece.shape.height];
    gaps.into_iter().filter(|&gap| gap <= REACH).count()
}
