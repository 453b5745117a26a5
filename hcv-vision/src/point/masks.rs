//! Making masks, which are 255 or 0, and using them.

use crate::channels::{Channel, Channels};
use crate::point::minimum;
use hcv::Param;
use hcv::prelude::*;

#[map]
fn above<T: Scalar>(v: T, #[param] level: T) -> u8 {
    if v > level { 255 } else { 0 }
}

/// 255 where the pixel is above `level`, and 0 elsewhere. The level is a number, or a pending `&Value`.
///
/// ```
/// use hcv::Image;
/// use hcv_vision::threshold;
///
/// let row = Image::from_vec([3, 1], vec![99u8, 100, 101])?;
/// assert_eq!(threshold(&row, 100).pixels()?, [0, 0, 255]);
/// # Ok::<(), hcv::Error>(())
/// ```
#[must_use]
pub fn threshold<T: Channel>(image: &Image<T>, level: impl Param<T>) -> Image<u8> {
    above::<T>::apply(image, level)
}

#[map]
fn between<T: Scalar>(v: T, #[param] low: T, #[param] high: T) -> u8 {
    if low <= v && v <= high { 255 } else { 0 }
}

/// 255 where every channel is from `low` to `high` inclusive, and 0 elsewhere.
///
/// ```
/// use hcv::Image;
/// use hcv_vision::in_range;
///
/// let row = Image::from_vec([4, 1], vec![9u8, 10, 20, 21])?;
/// assert_eq!(in_range(&row, 10, 20).pixels()?, [0, 255, 255, 0]);
/// # Ok::<(), hcv::Error>(())
/// ```
#[must_use]
pub fn in_range<P: Channels>(image: &Image<P>, low: P, high: P) -> Image<u8> {
    let bounds = low.channels().iter().zip(high.channels());
    let masks = P::split(image).into_iter().zip(bounds).map(|(plane, (&low, &high))| between::apply(&plane, low, high));
    masks.reduce(|all, one| minimum(&all, &one)).expect("a pixel has a channel")
}

#[map]
fn chosen<P: Pixel>(inside: P, outside: P, mask: u8) -> P {
    if mask != 0 { inside } else { outside }
}

/// `inside` where the mask is not 0, and `outside` elsewhere. The result has the border of `inside`.
///
/// ```
/// use hcv::Image;
/// use hcv_vision::select;
///
/// let mask = Image::from_vec([2, 1], vec![255u8, 0])?;
/// let (a, b) = (Image::from_vec([2, 1], vec![1u8, 2])?, Image::from_vec([2, 1], vec![8, 9])?);
/// assert_eq!(select(&mask, &a, &b).pixels()?, [1, 9]);
/// # Ok::<(), hcv::Error>(())
/// ```
#[must_use]
#[track_caller]
pub fn select<P: Pixel>(mask: &Image<u8>, inside: &Image<P>, outside: &Image<P>) -> Image<P> {
    chosen::apply(inside, outside, mask)
}
