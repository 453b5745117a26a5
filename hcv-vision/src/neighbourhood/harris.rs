//! The Harris corner response.

use super::box_mean::box_taps;
use super::derivatives::slopes;
use super::weighted_sums;
use crate::arguments::{LONGEST_RADIUS, require};
use crate::border::scaled_border;
use crate::channels::Channel;
use hcv::in_default_float_mode;
use hcv::prelude::*;

#[map]
fn products<W: Scalar>(gx: W, gy: W) -> (f32, f32, f32) {
    let (gx, gy) = (gx.cast::<f32>() * 0.25, gy.cast::<f32>() * 0.25);
    (gx * gx, gy * gy, gx * gy)
}

#[map]
fn response<T: Scalar>(xx: T, yy: T, xy: T, #[param] k: T) -> T {
    xx * yy - xy * xy - k * (xx + yy) * (xx + yy)
}

/// The Harris response `det(M) - k trace(M)²`, slice by slice: positive at corners, and negative along edges.
///
/// `M` holds the means, over the box of this radius, of the products of a quarter of each [`sobel`](crate::sobel)
/// derivative. A usual `k` is 0.04.
///
/// ```
/// use hcv::Image;
/// use hcv_vision::harris;
///
/// let quadrant = Image::from_fn([8, 8], |x, y, _| u8::from(x >= 4 && y >= 4));
/// let response = harris(&quadrant, 1, 0.04).into_vec()?;
/// let (corner, edge, flat) = (response[4 * 8 + 4], response[7 * 8 + 4], response[0]);
/// assert!(corner > 0.0 && edge < 0.0 && flat == 0.0);
/// # Ok::<(), hcv::Error>(())
/// ```
#[must_use]
#[track_caller]
pub fn harris<T: Channel>(image: &Image<T>, radius: usize, k: f32) -> Image<f32> {
    require!(k.is_finite(), image.shape(), "`harris` needs a finite `k`, but has {k}");
    require!(
        radius <= LONGEST_RADIUS,
        image.shape(),
        "`harris` takes a radius up to {LONGEST_RADIUS}, but has {radius}"
    );
    let (gx, gy) = slopes::<T, T::Wide>::apply(image);
    let (xx, yy, xy) = products::apply(&gx, &gy);
    // A constant border has no slope.
    let border = scaled_border(image, 0.0);
    let mean =
        |product: Image<f32>| weighted_sums::<f32, false>(&product.with_border(border), &box_taps([radius, radius, 0]));
    let [xx, yy, xy] = in_default_float_mode(|| [xx, yy, xy].map(mean));
    response::apply(&xx, &yy, &xy, k).with_border(image.border())
}
