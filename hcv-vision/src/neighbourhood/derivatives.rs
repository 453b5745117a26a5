//! First and second derivatives, in the channels' wide type. Integers of up to 32 bits are exact.

use crate::channels::{Channels, Wide, each_channel};
use hcv::prelude::*;

type Derivative<P> = Image<<P as Channels>::With<Wide<P>>>;

#[helper]
fn rise<T: Scalar, W: Scalar>(from: T, to: T) -> W {
    to.cast::<W>() - from.cast::<W>()
}

#[helper]
fn smooth<W: Scalar>(a: W, b: W, c: W) -> W {
    (a + c) + (b + b)
}

#[stencil(radius = 1)]
pub(super) fn slopes<T: Scalar, W: Scalar>(w: Window<T>) -> (W, W) {
    (
        smooth(rise(w.at(-1, -1), w.at(1, -1)), rise(w.at(-1, 0), w.at(1, 0)), rise(w.at(-1, 1), w.at(1, 1))),
        smooth(rise(w.at(-1, -1), w.at(-1, 1)), rise(w.at(0, -1), w.at(0, 1)), rise(w.at(1, -1), w.at(1, 1))),
    )
}

/// The 3x3 Sobel derivatives along x and y, slice by slice. A slope of 1 a pixel gives 8.
///
/// ```
/// use hcv::Image;
/// use hcv_vision::sobel;
///
/// let [along_x, along_y] = sobel(&Image::from_fn([3, 3], |x, _, _| x as u8));
/// assert_eq!((along_x.pixels()?[4], along_y.pixels()?[4]), (8i16, 0));
/// # Ok::<(), hcv::Error>(())
/// ```
#[must_use]
pub fn sobel<P: Channels>(image: &Image<P>) -> [Derivative<P>; 2] {
    let planes = Vec::from_iter(P::split(image).iter().map(|plane| <[_; 2]>::from(slopes::<_, Wide<P>>::apply(plane))));
    [0, 1].map(|axis| Channels::merge(|channel| planes[channel][axis].clone()))
}

#[stencil(radius = (1, 1, 1))]
fn slopes_3d<T: Scalar, W: Scalar>(w: Window<T>) -> (W, W, W) {
    let (mut x, mut y, mut z) = (W::ZERO, W::ZERO, W::ZERO);
    for a in -1..=1i32 {
        for b in -1..=1i32 {
            let weight = ((2 - a.abs()) * (2 - b.abs())).cast::<W>();
            x += weight * rise::<T, W>(w.at3(-1, a, b), w.at3(1, a, b));
            y += weight * rise::<T, W>(w.at3(a, -1, b), w.at3(a, 1, b));
            z += weight * rise::<T, W>(w.at3(a, b, -1), w.at3(a, b, 1));
        }
    }
    (x, y, z)
}

/// The 3x3x3 Sobel derivatives along x, y and z. A slope of 1 a pixel gives 32.
///
/// ```
/// use hcv::Image;
/// use hcv_vision::sobel_3d;
///
/// let [along_x, _, along_z] = sobel_3d(&Image::from_fn([3, 3, 3], |_, _, z| z as u8));
/// assert_eq!((along_x.pixels()?[13], along_z.pixels()?[13]), (0i16, 32));
/// # Ok::<(), hcv::Error>(())
/// ```
#[must_use]
pub fn sobel_3d<P: Channels>(image: &Image<P>) -> [Derivative<P>; 3] {
    let planes =
        Vec::from_iter(P::split(image).iter().map(|plane| <[_; 3]>::from(slopes_3d::<_, Wide<P>>::apply(plane))));
    [0, 1, 2].map(|axis| Channels::merge(|channel| planes[channel][axis].clone()))
}

#[helper]
fn bend<T: Scalar, W: Scalar>(before: T, center: T, after: T) -> W {
    rise::<T, W>(center, after) - rise::<T, W>(before, center)
}

#[stencil(radius = 1)]
fn bends<T: Scalar, W: Scalar>(w: Window<T>) -> W {
    bend::<T, W>(w.at(-1, 0), w.center(), w.at(1, 0)) + bend::<T, W>(w.at(0, -1), w.center(), w.at(0, 1))
}

/// The sum of the four nearest pixels less four times the centre, slice by slice.
///
/// ```
/// use hcv::Image;
/// use hcv_vision::laplacian;
///
/// let dot = Image::from_fn([3, 3], |x, y, _| u8::from((x, y) == (1, 1)));
/// assert_eq!(laplacian(&dot).pixels()?, [0i16, 1, 0, 1, -4, 1, 0, 1, 0]);
/// # Ok::<(), hcv::Error>(())
/// ```
#[must_use]
pub fn laplacian<P: Channels>(image: &Image<P>) -> Derivative<P> {
    each_channel(image, bends::<_, Wide<P>>::apply)
}

#[stencil(radius = (1, 1, 1))]
fn bends_3d<T: Scalar, W: Scalar>(w: Window<T>) -> W {
    bend::<T, W>(w.at(-1, 0), w.center(), w.at(1, 0))
        + bend::<T, W>(w.at(0, -1), w.center(), w.at(0, 1))
        + bend::<T, W>(w.at3(0, 0, -1), w.center(), w.at3(0, 0, 1))
}

/// The sum of the six nearest pixels less six times the centre.
///
/// ```
/// use hcv::Image;
/// use hcv_vision::laplacian_3d;
///
/// let dot = Image::from_fn([3, 3, 3], |x, y, z| u8::from((x, y, z) == (1, 1, 1)));
/// assert_eq!(laplacian_3d(&dot).pixels()?[9..18], [0i16, 1, 0, 1, -6, 1, 0, 1, 0]); // the middle slice
/// # Ok::<(), hcv::Error>(())
/// ```
#[must_use]
pub fn laplacian_3d<P: Channels>(image: &Image<P>) -> Derivative<P> {
    each_channel(image, bends_3d::<_, Wide<P>>::apply)
}
