//! An image that is small enough to hold, for what is judged from all of a picture.

use hcv::prelude::*;
use hcv_vision::Channels;

/// Up to this many pixels, an image is held and worked on whole.
const MOST_HELD: usize = 1 << 24;
/// The overview of a larger one has about this many pixels at most.
const REDUCED: usize = 1 << 22;

/// Whether an image is small enough to be held whole.
pub fn is_held(shape: Shape) -> bool {
    shape.width * shape.height <= MOST_HELD
}

/// Every `step`th column and row, and the last ones.
pub struct Overview<P> {
    /// Computed.
    pub image: Image<P>,
    pub step: usize,
}

/// It is 1 for an image that is held.
pub fn step(shape: Shape) -> usize {
    if is_held(shape) { 1 } else { (shape.width * shape.height / REDUCED).isqrt() + 1 }
}

impl<P: Channels<Channel = f32>> Overview<P> {
    /// It takes one pass over the image.
    pub fn new(image: &Image<P>, step: usize) -> Result<Overview<P>, hcv::Error> {
        if step == 1 {
            return image.pixels().map(|_| Overview { image: image.clone(), step });
        }
        let places = |extent: usize| Vec::from_iter((0..extent - 1).step_by(step).chain([extent - 1]));
        let [xs, ys] = [image.shape().width, image.shape().height].map(places);
        let among = |places: &[usize], start: usize, extent: usize| {
            places.partition_point(|&at| at < start)..places.partition_point(|&at| at < start + extent)
        };
        let pick = |tile: hcv::Tile<'_, P>| {
            let [left, top, _] = tile.origin;
            let columns = among(&xs, left, tile.shape.width);
            let rows = among(&ys, top, tile.shape.height).map(|row| {
                let pixels = tile.row(ys[row] - top, 0);
                (row * xs.len() + columns.start, Vec::from_iter(xs[columns.clone()].iter().map(|x| pixels[x - left])))
            });
            Ok::<_, hcv::Error>(Vec::from_iter(rows))
        };
        let mut pixels = vec![P::from_channels(|_| 0.0); xs.len() * ys.len()];
        image.for_each_tile([1, 1], pick, |rows| {
            rows.into_iter().for_each(|(first, row)| pixels[first..][..row.len()].copy_from_slice(&row));
            Ok(())
        })?;
        Ok(Overview { image: Image::from_vec([xs.len(), ys.len()], pixels)?, step })
    }
}
