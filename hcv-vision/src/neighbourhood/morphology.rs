//! Gray-scale morphology, which on a mask is binary morphology. A NaN loses to any number.

use super::chords::extreme_under;
use super::element::offsets;
use crate::arguments::{LONGEST_RADIUS, PerAxis, require};
use crate::channels::{Channels, each_channel};
use crate::order::extreme;
use hcv::prelude::*;

#[stencil(radius = (1, 0))]
fn across<T: Scalar, const GREATEST: bool>(w: Window<T>) -> T {
    extreme::<T, GREATEST>(extreme::<T, GREATEST>(w.at(-1, 0), w.center()), w.at(1, 0))
}

#[stencil(radius = (0, 1))]
fn down<T: Scalar, const GREATEST: bool>(w: Window<T>) -> T {
    extreme::<T, GREATEST>(extreme::<T, GREATEST>(w.at(0, -1), w.center()), w.at(0, 1))
}

#[stencil(radius = (x, y, z))]
fn spaced<T: Scalar, const GREATEST: bool>(w: Window<T>, #[param] x: i32, #[param] y: i32, #[param] z: i32) -> T {
    extreme::<T, GREATEST>(extreme::<T, GREATEST>(w.at3(-x, -y, -z), w.center()), w.at3(x, y, z))
}

/// Each pass of three taps more than doubles the reach, so the cost grows with the radius's logarithm.
fn along<T: Scalar, const GREATEST: bool>(mut plane: Image<T>, axis: usize, radius: usize) -> Image<T> {
    let mut reach = 0;
    while reach < radius {
        // A wider step would leave a gap where a tap falls on a constant border.
        let step = (reach + 1).min(radius - reach);
        plane = match [0, 1, 2].map(|own| if own == axis { step as i32 } else { 0 }) {
            [1, 0, 0] => across::<T, GREATEST>::apply(&plane),
            [0, 1, 0] => down::<T, GREATEST>::apply(&plane),
            [x, y, z] => spaced::<T, GREATEST>::apply(&plane, x, y, z),
        };
        reach += step;
    }
    plane
}

#[track_caller]
fn in_box<P: Channels, const GREATEST: bool>(image: &Image<P>, radius: [usize; 3]) -> Image<P> {
    require!(
        radius.iter().all(|&radius| radius <= LONGEST_RADIUS),
        image.shape(),
        "morphology takes a radius up to {LONGEST_RADIUS}, but has {radius:?}"
    );
    each_channel(image, |plane| {
        (0..3).rev().fold(plane.clone(), |plane, axis| along::<_, GREATEST>(plane, axis, radius[axis]))
    })
}

/// The least pixel of the box that reaches `radius` pixels each way, skipping NaN.
///
/// ```
/// use hcv::Image;
/// use hcv_vision::{dilate, erode};
///
/// let row = Image::from_vec([7, 1], vec![0u8, 0, 7, 9, 7, 0, 0])?;
/// assert_eq!(erode(&row, 1).pixels()?, [0, 0, 0, 7, 0, 0, 0]);
/// assert_eq!(dilate(&row, 1).pixels()?, [0, 7, 9, 9, 9, 7, 0]);
/// # Ok::<(), hcv::Error>(())
/// ```
#[must_use]
#[track_caller]
pub fn erode<P: Channels>(image: &Image<P>, radius: impl PerAxis<usize>) -> Image<P> {
    in_box::<P, false>(image, radius.per_axis())
}

/// The greatest pixel of the box that reaches `radius` pixels each way, skipping NaN.
#[must_use]
#[track_caller]
pub fn dilate<P: Channels>(image: &Image<P>, radius: impl PerAxis<usize>) -> Image<P> {
    in_box::<P, true>(image, radius.per_axis())
}

/// [`erode`], then [`dilate`]: removes bright details that the box does not fit in.
///
/// ```
/// use hcv::Image;
/// use hcv_vision::open;
///
/// let row = Image::from_vec([6, 1], vec![0u8, 9, 0, 7, 7, 7])?;
/// assert_eq!(open(&row, 1).pixels()?, [0, 0, 0, 7, 7, 7]);
/// # Ok::<(), hcv::Error>(())
/// ```
#[must_use]
#[track_caller]
pub fn open<P: Channels>(image: &Image<P>, radius: impl PerAxis<usize>) -> Image<P> {
    let radius = radius.per_axis();
    dilate(&erode(image, radius), radius)
}

/// [`dilate`], then [`erode`]: removes dark details that the box does not fit in.
///
/// ```
/// use hcv::Image;
/// use hcv_vision::close;
///
/// let row = Image::from_vec([6, 1], vec![7u8, 0, 7, 2, 2, 2])?;
/// assert_eq!(close(&row, 1).pixels()?, [7, 7, 7, 2, 2, 2]);
/// # Ok::<(), hcv::Error>(())
/// ```
#[must_use]
#[track_caller]
pub fn close<P: Channels>(image: &Image<P>, radius: impl PerAxis<usize>) -> Image<P> {
    let radius = radius.per_axis();
    erode(&dilate(image, radius), radius)
}

#[track_caller]
fn in_element<P: Channels, const GREATEST: bool>(name: &str, image: &Image<P>, element: &Image<u8>) -> Image<P> {
    let offsets = match offsets(element) {
        Ok(offsets) => offsets,
        Err(cause) => return Image::refused(image.shape(), format_args!("`{name}` {cause}")),
    };
    let mirrored = offsets.iter().rev().map(|offset| offset.map(|along| -along));
    let offsets = if GREATEST { mirrored.collect() } else { offsets };
    each_channel(image, |plane| extreme_under::<_, GREATEST>(plane, &offsets))
}

/// The least pixel under the pixels of `element` that are not 0, with its pixel `side / 2` on the position.
///
/// The element may have depth; [`ball`](crate::ball) makes round ones. A pending element is evaluated at once. The cost
/// grows with the number of its runs along x, which for a disc is its height.
///
/// ```
/// use hcv::Image;
/// use hcv_vision::{ball, erode_with};
///
/// let hole = Image::from_fn([3, 3], |x, y, _| u8::from((x, y) != (1, 1)));
/// assert_eq!(erode_with(&hole, &ball(1)).pixels()?, [1, 0, 1, 0, 0, 0, 1, 0, 1]);
/// # Ok::<(), hcv::Error>(())
/// ```
#[must_use]
#[track_caller]
pub fn erode_with<P: Channels>(image: &Image<P>, element: &Image<u8>) -> Image<P> {
    in_element::<P, false>("erode_with", image, element)
}

/// The greatest pixel under the mirrored `element`, so that after [`erode_with`] it gives an opening.
///
/// ```
/// use hcv::Image;
/// use hcv_vision::{ball, dilate_with};
///
/// let dot = Image::from_fn([3, 3], |x, y, _| u8::from((x, y) == (1, 1)));
/// assert_eq!(dilate_with(&dot, &ball(1)).pixels()?, [0, 1, 0, 1, 1, 1, 0, 1, 0]);
/// # Ok::<(), hcv::Error>(())
/// ```
#[must_use]
#[track_caller]
pub fn dilate_with<P: Channels>(image: &Image<P>, element: &Image<u8>) -> Image<P> {
    in_element::<P, true>("dilate_with", image, element)
}
