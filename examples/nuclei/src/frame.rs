//! A margin of one value, as padding leaves. Its edge would pass for nuclei, and its value for the background.

use hcv::prelude::*;
use hcv_vision::Channels;

/// A smaller box may be one object on a clean background.
const SMALLEST_SIDE: usize = 32;
/// If more of the box than this has the margin's value, that is a clipped or masked background.
const MOST_ALIKE: f32 = 0.05;

/// Where the field of view lies in a flat image.
#[derive(Clone, Copy)]
pub struct Frame {
    origin: [usize; 2],
    extent: [usize; 2],
}

/// By bits, since padding may be NaN.
pub fn is_same<P: Channels<Channel = f32>>(a: P, b: P) -> bool {
    a.channels().iter().zip(b.channels()).all(|(a, b)| a.to_bits() == b.to_bits())
}

impl Frame {
    /// The whole image, unless it has a margin on some side.
    pub fn find<P: Channels<Channel = f32>>(image: &Image<P>) -> Result<Frame, hcv::Error> {
        let (pixels, Shape { width, height, .. }) = (image.pixels()?, image.shape());
        // Any side has one of these corners.
        let mut corners = pixels.first().into_iter().chain(pixels.last());
        let found = corners.find_map(|&margin| Frame::within(margin, pixels, [width, height]));
        Ok(found.unwrap_or(Frame { origin: [0, 0], extent: [width, height] }))
    }

    fn within<P: Channels<Channel = f32>>(margin: P, pixels: &[P], [width, height]: [usize; 2]) -> Option<Frame> {
        let at = |x: usize, y: usize| pixels[y * width + x];
        let row_differs = |&y: &usize| (0..width).any(|x| !is_same(at(x, y), margin));
        let rows = (0..height).find(row_differs)?..(0..height).rfind(row_differs)? + 1;
        let column_differs = |&x: &usize| rows.clone().any(|y| !is_same(at(x, y), margin));
        let columns = (0..width).find(column_differs)?..(0..width).rfind(column_differs)? + 1;
        let frame = Frame { origin: [columns.start, rows.start], extent: [columns.len(), rows.len()] };
        if frame.extent == [width, height] || columns.len().min(rows.len()) < SMALLEST_SIDE {
            return None;
        }
        let inside = || rows.clone().flat_map(|y| &pixels[y * width..][columns.clone()]);
        let alike = inside().filter(|&&pixel| is_same(pixel, margin)).count();
        let varies = inside().any(|&pixel| !is_same(pixel, at(columns.start, rows.start)));
        (varies && alike as f32 <= MOST_ALIKE * (columns.len() * rows.len()) as f32).then_some(frame)
    }

    pub fn cut<P: Pixel>(self, image: &Image<P>) -> Image<P> {
        let [x, y] = self.origin;
        if image.shape() == self.extent.into() { image.clone() } else { image.crop([x, y, 0], self.extent) }
    }

    /// Undoes `cut`, with 0 in the margin.
    pub fn pad(self, labels: &Image<u32>, shape: Shape) -> Image<u32> {
        if shape == labels.shape() {
            return labels.clone();
        }
        let origin = self.origin.map(|at| at as i32);
        padded::apply(shape, &labels.with_border(Border::Constant(0.0)), origin).with_border(labels.border())
    }
}

#[map]
fn padded(labels: Table<u32>, p: Pos, #[param] origin: [i32; 2]) -> u32 {
    labels.at(p.x - origin[0], p.y - origin[1])
}
