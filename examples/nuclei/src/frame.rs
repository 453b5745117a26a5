//! A margin of one value, as padding leaves. Its edge would pass for nuclei, and its value for the background.

use crate::tiling::Rect;
use hcv::prelude::*;
use hcv_vision::{Channels, minimum};

/// A smaller box may be one object on a clean background.
const SMALLEST_SIDE: usize = 32;
/// If more of the box than this has the margin's value, that is a clipped or masked background.
const MOST_ALIKE: f32 = 0.05;

/// Where the field of view lies in a flat image.
#[derive(Clone, Copy)]
#[cfg_attr(feature = "mpi", derive(serde::Serialize, serde::Deserialize))]
pub struct Frame {
    pub area: Rect,
}

/// By bits, since padding may be NaN.
pub fn is_same<P: Channels<Channel = f32>>(a: P, b: P) -> bool {
    a.channels().iter().zip(b.channels()).all(|(a, b)| a.to_bits() == b.to_bits())
}

pub fn bits<P: Channels<Channel = f32>>(pixel: P) -> Vec<u32> {
    pixel.channels().iter().map(|v| v.to_bits()).collect()
}

/// 1 where the channels have these bits.
pub fn alike<P: Channels<Channel = f32>>(image: &Image<P>, bits: &[u32]) -> Image<u8> {
    let planes = P::split(image).into_iter().zip(bits).map(|(plane, &bits)| has_bits::apply(&plane, bits));
    planes.reduce(|all, next| minimum(&all, &next)).expect("a pixel has a channel")
}

#[map]
fn has_bits(v: f32, #[param] bits: u32) -> u8 {
    (v.to_bits() == bits) as u8
}

/// The first x and y of the other pixels, and the negatives of the last.
#[mapreduce(min)]
fn bounds(is_margin: u8, p: Pos) -> [i32; 4] {
    if is_margin == 0 { [p.x, p.y, -p.x, -p.y] } else { [i32::MAX; 4] }
}

impl Frame {
    /// The whole image, unless it has a margin on some side. Only then is more read than its overview.
    pub fn find<P: Channels<Channel = f32>>(image: &Image<P>, overview: &Image<P>) -> Result<Frame, hcv::Error> {
        let (pixels, Shape { width, height, .. }) = (overview.pixels()?, overview.shape());
        // Any side has one of these corners.
        let mut corners = pixels.first().into_iter().chain(pixels.last());
        let Some(&margin) = corners.find(|&&corner| Frame::is_margin(corner, pixels, [width, height]) == Some(true))
        else {
            return Ok(Frame { area: Rect::new([0; 2], image.shape()) });
        };
        let bounds = bounds::apply(&alike(image, &bits(margin))).get()?;
        let [left, top, right, bottom] = bounds.map(|at| at.unsigned_abs() as usize);
        Ok(Frame { area: Rect { start: [left, top], end: [right + 1, bottom + 1] } })
    }

    /// None if nothing else is there.
    fn is_margin<P: Channels<Channel = f32>>(margin: P, pixels: &[P], [width, height]: [usize; 2]) -> Option<bool> {
        let at = |x: usize, y: usize| pixels[y * width + x];
        let row_differs = |&y: &usize| (0..width).any(|x| !is_same(at(x, y), margin));
        let rows = (0..height).find(row_differs)?..(0..height).rfind(row_differs)? + 1;
        let column_differs = |&x: &usize| rows.clone().any(|y| !is_same(at(x, y), margin));
        let columns = (0..width).find(column_differs)?..(0..width).rfind(column_differs)? + 1;
        if [columns.len(), rows.len()] == [width, height] || columns.len().min(rows.len()) < SMALLEST_SIDE {
            return Some(false);
        }
        let inside = || rows.clone().flat_map(|y| &pixels[y * width..][columns.clone()]);
        let alike = inside().filter(|&&pixel| is_same(pixel, margin)).count();
        let varies = inside().any(|&pixel| !is_same(pixel, at(columns.start, rows.start)));
        Some(varies && alike as f32 <= MOST_ALIKE * (columns.len() * rows.len()) as f32)
    }

    /// Undoes the cut to its area, with 0 in the margin.
    pub fn pad(self, labels: &Image<u32>, shape: Shape) -> Image<u32> {
        if shape == labels.shape() {
            return labels.clone();
        }
        let origin = self.area.start.map(|at| at as i32);
        padded::apply(shape, &labels.with_border(Border::Constant(0.0)), origin).with_border(labels.border())
    }
}

#[map]
fn padded(labels: Table<u32>, p: Pos, #[param] origin: [i32; 2]) -> u32 {
    labels.at(p.x - origin[0], p.y - origin[1])
}
