//! Summed-area tables.

use crate::channels::Channel;
use hcv::prelude::*;

/// At each position, the sum of the box from the origin up to and including it, in x, y and z.
///
/// Sums are of type `S`, as in `integral::<u32, _>(&image)`. Integers wrap, which leaves the sum of any box right if it
/// fits. The border is 0, so the corners of a box that starts at the edge need no special case.
///
/// ```
/// use hcv::Image;
/// use hcv_vision::integral;
///
/// let square = Image::from_vec([2, 2], vec![1u8, 2, 3, 4])?;
/// assert_eq!(integral::<u32, _>(&square).pixels()?, [1, 3, 4, 10]);
/// # Ok::<(), hcv::Error>(())
/// ```
#[must_use]
pub fn integral<S: Channel, T: Channel>(image: &Image<T>) -> Image<S> {
    let bands = sum_down::apply(&band::<T, S>::apply(image)).with_border(Border::Constant(0.0));
    let areas = sum_across::<S, S>::apply(&column::apply(image, &above::apply(image.shape(), &bands)));
    let sums = if image.shape().depth > 1 { sum_through::apply(&areas) } else { areas };
    sums.with_border(Border::Constant(0.0))
}

/// Sums down the columns are stored for only one row in this many. The rest fuse with the scan along x.
const BAND: i32 = 8;

#[stencil(radius = (0, BAND), stride = (1, BAND))]
fn band<T: Scalar, S: Scalar>(w: Window<T>) -> S {
    (0..BAND).fold(S::ZERO, |sum, dy| sum + w.at(0, dy).cast())
}

#[map]
fn above<S: Scalar>(bands: Table<S>, p: Pos) -> S {
    bands.at3(p.x, p.y / BAND - 1, p.z)
}

#[stencil(radius = (0, BAND))]
fn column<T: Scalar, S: Scalar>(w: Window<T>, above: S, p: Pos) -> S {
    (-(p.y % BAND)..=0).fold(above, |sum, dy| sum + w.at(0, dy).cast())
}

#[scan(axis = x, init = S::ZERO)]
pub(crate) fn sum_across<T: Scalar, S: Scalar>(sum: S, v: T) -> (S, S) {
    let sum = sum + v.cast::<S>();
    (sum, sum)
}

#[scan(axis = y, init = S::ZERO)]
pub(crate) fn sum_down<S: Scalar>(sum: S, v: S) -> (S, S) {
    (sum + v, sum + v)
}

#[scan(axis = z, init = S::ZERO)]
pub(crate) fn sum_through<S: Scalar>(sum: S, v: S) -> (S, S) {
    (sum + v, sum + v)
}
