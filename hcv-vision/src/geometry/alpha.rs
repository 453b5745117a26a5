//! Resizing in which a pixel's colour counts as much as its alpha.

use super::bands::NUDGE;
use super::interpolation::Interpolation;
use super::passes::axis_by_axis;
use super::resize::{by_nearest, refusal};
use super::shrinking::{shrunk_products, suits};
use crate::border::scaled_border;
use crate::channels::{Channel, Channels};
use crate::finite::weighed;
use crate::point::convert_plane;
use crate::rounding::{is_float, rounded};
use hcv::in_default_float_mode;
use hcv::prelude::*;

#[map]
fn premultiply<T: Scalar, R: Scalar>(colour: T, alpha: T) -> R {
    weighed::<T, R>(colour, alpha.cast()) * alpha.cast()
}

/// Sends the ties of bytes up.
#[helper]
fn finished<R: Scalar, T: Scalar>(v: R) -> T {
    rounded(if !is_float::<T>() & (T::MAX.cast::<f32>() < 256.0) { v + NUDGE.cast() } else { v })
}

#[map]
fn unpremultiply<R: Scalar, T: Scalar>(red: R, green: R, blue: R, alpha: R) -> [T; 4] {
    let opacity = finished::<R, T>(alpha);
    let colour = |sum: R| if opacity <= T::ZERO { T::ZERO } else { finished::<R, T>(sum / alpha) };
    [colour(red), colour(green), colour(blue), opacity]
}

fn premultiplied<T: Channel>(planes: &[Image<T>]) -> Vec<Image<T::Real>> {
    let (alpha, colours) = planes.split_last().expect("a pixel has a channel");
    // A constant border is every channel's value, the alpha's too.
    let border = match scaled_border(alpha, 1.0) {
        Border::Constant(value) => Border::Constant(in_default_float_mode(|| value * value)),
        other => other,
    };
    let colours = colours.iter().map(|colour| premultiply::<T, T::Real>::apply(colour, alpha).with_border(border));
    colours.chain([convert_plane(alpha)]).collect()
}

/// As [`resize`](super::resize()), for RGBA pixels whose colours are not multiplied by their alpha.
///
/// Each colour is weighted by its alpha, so that of a transparent pixel does not leak into its neighbours. Where the
/// new alpha is 0, so are the colours, except by [`Interpolation::Nearest`]. Ties of bytes round up.
///
/// ```
/// use hcv::Image;
/// use hcv_vision::{Interpolation, resize_with_alpha};
///
/// let red_and_clear = Image::from_vec([2, 1], vec![[255u8, 0, 0, 255], [0, 0, 0, 0]])?;
/// assert_eq!(resize_with_alpha(&red_and_clear, [1, 1], Interpolation::Lanczos).pixels()?, [[255, 0, 0, 128]]);
/// # Ok::<(), hcv::Error>(())
/// ```
#[must_use]
#[track_caller]
pub fn resize_with_alpha<T: Channel>(
    image: &Image<[T; 4]>,
    shape: impl Into<Shape>,
    interpolation: Interpolation,
) -> Image<[T; 4]> {
    let (from, to) = (image.shape(), shape.into());
    if let Some(cause) = refusal("resize_with_alpha", from, to) {
        return Image::refused(to, cause);
    }
    let resized = if interpolation == Interpolation::Nearest {
        by_nearest(image, to)
    } else if const { size_of::<T>() == 1 } && suits(from, to, interpolation) {
        let planes = shrunk_products(image, to, interpolation);
        unpremultiply::<f32, T>::apply(&planes[0], &planes[1], &planes[2], &planes[3])
    } else {
        let planes = axis_by_axis::<T, T::Real, T::Real>(&premultiplied(&Channels::split(image)), to, interpolation);
        unpremultiply::<T::Real, T>::apply(&planes[0], &planes[1], &planes[2], &planes[3])
    };
    resized.with_border(image.border())
}
