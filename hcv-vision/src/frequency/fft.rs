//! The Fourier transform of an image, and its inverse.

use super::complex::{Complex, sides};
use super::dft::Spectrum;
use super::real;
use super::roots::Direction;
use crate::arguments::require;
use crate::channels::{Channels, Real};
use crate::global::Axis;
use crate::point::convert_plane;
use hcv::in_default_float_mode;
use hcv::prelude::*;
use std::any::Any;

/// A prime length is padded to over twice itself, and sums of two indices must fit in an `i32`.
const LONGEST: usize = 1 << 28;

#[map]
fn of_real<R: Scalar>(re: R) -> [R; 2] {
    [re, R::ZERO]
}

#[map]
fn joined<R: Scalar>(re: R, im: R) -> [R; 2] {
    [re, im]
}

#[map]
fn scaled<R: Scalar>(value: [R; 2], #[param] scale: R) -> [R; 2] {
    value.map(|part| part * scale)
}

#[track_caller]
fn transform<P: Channels>(name: &str, image: &Image<P>, axes: &[Axis], direction: Direction) -> Complex<Real<P>> {
    let shape = image.shape();
    let parts = Vec::from_iter(P::split(image).iter().map(convert_plane::<_, Real<P>>));
    require!(parts.len() <= 2, shape, "`{name}` needs pixels of one channel or two, but has {}", parts.len());
    let is_listed = [Axis::X, Axis::Y, Axis::Z].map(|axis| axes.contains(&axis));
    // Along x comes last, since it leaves the values transposed.
    let used = Vec::from_iter((0..3).rev().filter(|&axis| is_listed[axis]));
    require!(
        !axes.is_empty() && used.len() == axes.len(),
        shape,
        "`{name}` needs one to three different axes, but has {axes:?}"
    );
    let lengths = Vec::from_iter(used.iter().map(|&axis| sides(shape)[axis]));
    require!(
        lengths.iter().all(|&length| length <= LONGEST),
        shape,
        "`{name}` takes axes of up to 2^28 pixels, but has {shape}"
    );

    // A constant, so that complex pixels compile none of its kernels.
    if const { size_of::<P>() == size_of::<P::Channel>() }
        && let Direction::Forward = direction
        && let [true, true, is_along_z] = is_listed
        && !sides(shape).contains(&0)
    {
        return real::transform(&parts[0], is_along_z).with_border(Border::Wrap);
    }
    let mut values = match ((image as &dyn Any).downcast_ref::<Complex<Real<P>>>(), &parts[..]) {
        (Some(same), _) => same.clone(),
        (None, [re, im]) => joined::apply(re, im),
        (None, _) => of_real::apply(&parts[0]),
    };
    if !sides(shape).contains(&0) {
        values = used.iter().fold(Spectrum::of(values), |spectrum, &axis| spectrum.along(axis, direction)).values();
    }
    if let Direction::Inverse = direction {
        let inverse_count = || (1.0 / lengths.iter().map(|&length| length as f64).product::<f64>()).cast::<Real<P>>();
        values = scaled::apply(&values, in_default_float_mode(inverse_count));
    }
    values.with_border(Border::Wrap)
}

/// The discrete Fourier transform along these axes, which may have any length.
///
/// A pixel is a real number, or `[real, imaginary]`. Frequency `k` of `n` is the sum of `pixel[j] * exp(-2πi jk / n)`,
/// so frequency 0 comes first and nothing is scaled. The result's border is `Wrap`. A pixel that is not finite spoils
/// every frequency of its transform.
///
/// ```
/// use hcv::Image;
/// use hcv_vision::{Axis, fft};
///
/// let wave = Image::from_vec([4, 1], vec![3u8, 2, 1, 2])?;
/// assert_eq!(fft(&wave, &[Axis::X]).pixels()?, [[8.0, 0.0], [2.0, 0.0], [0.0, 0.0], [2.0, 0.0]]);
/// # Ok::<(), hcv::Error>(())
/// ```
#[must_use]
#[track_caller]
pub fn fft<P: Channels>(image: &Image<P>, axes: &[Axis]) -> Image<[Real<P>; 2]> {
    transform("fft", image, axes, Direction::Forward)
}

/// The inverse of [`fft`], divided by the number of pixels in a transform. Its channel 0 is the real part.
///
/// ```
/// use hcv::Image;
/// use hcv_vision::{Axis, channel, convert, fft, inverse_fft};
///
/// let image = Image::from_fn([7, 5], |x, y, _| (x * y) as u8);
/// let axes = [Axis::X, Axis::Y];
/// let restored = channel(&inverse_fft(&fft(&image, &axes), &axes), 0);
/// assert_eq!(convert::<u8, _>(&restored).pixels()?, image.pixels()?);
/// # Ok::<(), hcv::Error>(())
/// ```
#[must_use]
#[track_caller]
pub fn inverse_fft<P: Channels>(spectrum: &Image<P>, axes: &[Axis]) -> Image<[Real<P>; 2]> {
    transform("inverse_fft", spectrum, axes, Direction::Inverse)
}
