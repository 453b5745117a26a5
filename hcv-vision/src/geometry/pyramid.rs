//! Halving and doubling with the binomial filter 1 4 6 4 1, slice by slice.

use crate::arguments::require;
use crate::border::scaled_border;
use crate::channels::{Channels, Wide, each_channel};
use crate::point::{add, convert, subtract};
use crate::rounding::is_float;
use hcv::prelude::*;

/// A float is divided by the filter's `total` first, so that its sum cannot overflow. An integer is [`shifted`].
#[helper]
fn part<W: Scalar>(v: W, total: f32) -> W {
    if is_float::<W>() { v * (1.0 / total).cast() } else { v }
}

/// What one pass multiplies a flat image by.
fn gain<T: Scalar>(total: f64) -> f64 {
    if is_float::<T>() { 1.0 } else { total }
}

#[helper]
fn binomial<W: Scalar>(taps: [W; 5]) -> W {
    let [a, b, c, d, e] = taps.map(|tap| part(tap, 16.0));
    (a + e) + (b + d) * 4.cast() + c * 6.cast()
}

/// An integer's `sum / 2^bits`, where ties go up. A sum of bytes may have wrapped in its `i16`, but not in the bits
/// that are kept.
#[helper]
fn shifted<W: Scalar, T: Scalar>(sum: W, bits: i32) -> T {
    if is_float::<T>() { sum.cast() } else { ((sum.cast::<i64>() + (1 << (bits - 1))) >> bits).cast() }
}

#[stencil(radius = (0, 2), stride = (1, 2))]
fn halve_height<T: Scalar, W: Scalar>(w: Window<T>) -> W {
    binomial([-2, -1, 0, 1, 2].map(|dy| w.at(0, dy).cast()))
}

#[stencil(radius = (2, 0), stride = (2, 1))]
fn halve_width<W: Scalar, T: Scalar>(w: Window<W>) -> T {
    shifted(binomial([-2, -1, 0, 1, 2].map(|dx| w.at(dx, 0))), 8)
}

/// Blurs, and keeps the even columns and rows: half the width and height, rounded up. Integer ties round up.
///
/// ```
/// use hcv::Image;
/// use hcv_vision::pyramid_down;
///
/// let row = Image::from_vec([5, 1], vec![0u8, 0, 16, 0, 0])?;
/// assert_eq!(pyramid_down(&row).pixels()?, [1, 6, 1]);
/// # Ok::<(), hcv::Error>(())
/// ```
#[must_use]
pub fn pyramid_down<P: Channels>(image: &Image<P>) -> Image<P> {
    let halve = |plane: &Image<P::Channel>| {
        let short =
            halve_height::<_, Wide<P>>::apply(plane).with_border(scaled_border(plane, gain::<P::Channel>(16.0)));
        halve_width::<_, P::Channel>::apply(&short)
    };
    each_channel::<P, P>(image, halve).with_border(image.border())
}

/// The binomial filter over pixels with zeros between them.
#[helper]
fn spread<W: Scalar>(before: W, center: W, after: W, at: i32) -> W {
    let (before, center, after) = (part(before, 8.0), part(center, 8.0), part(after, 8.0));
    let (on_pixel, between) = ((before + after) + center * 6.cast(), (center + after) * 4.cast());
    if at & 1 == 0 { on_pixel } else { between }
}

#[stencil(radius = (1, 0), upsample = (2, 1))]
fn double_width<T: Scalar, W: Scalar>(w: Window<T>, p: Pos) -> W {
    spread::<W>(w.at(-1, 0).cast(), w.center().cast(), w.at(1, 0).cast(), p.x)
}

#[stencil(radius = (0, 1), upsample = (1, 2))]
fn double_height<W: Scalar, T: Scalar>(w: Window<W>, p: Pos) -> T {
    shifted(spread(w.at(0, -1), w.center(), w.at(0, 1), p.y), 6)
}

/// Interpolates to a shape that [`pyramid_down`] would halve to the image's. Integer ties round up.
///
/// ```
/// use hcv::Image;
/// use hcv_vision::pyramid_up;
///
/// let row = Image::from_vec([3, 1], vec![0u8, 8, 0])?;
/// assert_eq!(pyramid_up(&row, [5, 1]).pixels()?, [1, 4, 6, 4, 1]);
/// # Ok::<(), hcv::Error>(())
/// ```
#[must_use]
#[track_caller]
pub fn pyramid_up<P: Channels>(image: &Image<P>, shape: impl Into<Shape>) -> Image<P> {
    let (shape, small) = (shape.into(), image.shape());
    let halved = Shape { width: shape.width.div_ceil(2), height: shape.height.div_ceil(2), ..shape };
    require!(halved == small, shape, "`pyramid_up` needs a shape that halves to {small}, but has {shape}");
    let double = |plane: &Image<P::Channel>| {
        let wide = double_width::<_, Wide<P>>::apply(Shape { width: shape.width, ..small }, plane);
        double_height::<_, P::Channel>::apply(shape, &wide.with_border(scaled_border(plane, gain::<P::Channel>(8.0))))
    };
    each_channel::<P, P>(image, double).with_border(image.border())
}

/// The image, and then each [`pyramid_down`] of the one before: `levels` in all, or fewer if one pixel is left.
///
/// ```
/// use hcv::Image;
/// use hcv_vision::gaussian_pyramid;
///
/// let levels = gaussian_pyramid(&Image::from_vec([5, 1], vec![7u8; 5])?, 10);
/// assert_eq!(Vec::from_iter(levels.iter().map(|level| level.shape().width)), [5, 3, 2, 1]);
/// assert_eq!(levels[3].pixels()?, [7]);
/// # Ok::<(), hcv::Error>(())
/// ```
#[must_use]
pub fn gaussian_pyramid<P: Channels>(image: &Image<P>, levels: usize) -> Vec<Image<P>> {
    let next = |level: &Image<P>| (level.shape().width.max(level.shape().height) > 1).then(|| pyramid_down(level));
    std::iter::successors(Some(image.clone()), next).take(levels).collect()
}

/// What each level of the [`gaussian_pyramid`] adds to the [`pyramid_up`] of the next, and then the last level itself.
///
/// ```
/// use hcv::Image;
/// use hcv_vision::{collapse_pyramid, laplacian_pyramid};
///
/// let ramp = Image::from_fn([8, 8], |x, _, _| x as f32);
/// let levels = laplacian_pyramid(&ramp, 3);
/// assert_eq!(levels[2].shape(), [2, 2].into());
/// assert_eq!(collapse_pyramid(&levels).pixels()?, ramp.pixels()?);
/// # Ok::<(), hcv::Error>(())
/// ```
#[must_use]
pub fn laplacian_pyramid<P: Channels>(image: &Image<P>, levels: usize) -> Vec<Image<P::With<f32>>> {
    let levels = gaussian_pyramid(&convert::<f32, _>(image), levels);
    let details = levels.array_windows().map(|[fine, coarse]| subtract(fine, &pyramid_up(coarse, fine.shape())));
    details.chain(levels.last().cloned()).collect()
}

/// The image that a [`laplacian_pyramid`] adds up to.
#[must_use]
#[track_caller]
pub fn collapse_pyramid<P: Channels<Channel = f32>>(levels: &[Image<P>]) -> Image<P> {
    let Some((last, details)) = levels.split_last() else {
        return Image::refused([0, 0], "`collapse_pyramid` needs a level");
    };
    let mut image = last.clone();
    for detail in details.iter().rev() {
        image = add(detail, &pyramid_up(&image, detail.shape()));
    }
    image
}
