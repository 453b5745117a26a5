//! Convolution through the Fourier transform.

use super::complex::sides;
use super::correlation::{Mask, can_pad, correlated};
use crate::arguments::require;
use crate::channels::{Channel, Channels, each_channel};
use crate::finite::is_data;
use crate::neighbourhood::{dilate, mask_weights};
use hcv::in_default_float_mode;
use hcv::prelude::*;

#[map]
fn is_missing<T: Scalar>(v: T) -> u8 {
    !is_data(v) as u8
}

/// `more` is 1 on the axes where the mask has an even side, and so reaches one pixel further ahead than back.
#[stencil(radius = (more[0], more[1], more[2]))]
fn unless_missing<T: Scalar>(sum: T, missing: Window<u8>, #[param] more: [i32; 3]) -> T {
    let mut any = 0;
    for dz in 0..=more[2] {
        for dy in 0..=more[1] {
            any |= missing.at3(0, dy, dz) | missing.at3(more[0], dy, dz);
        }
    }
    if any == 0 { sum } else { f32::NAN.cast() }
}

/// The mask is mirrored already.
fn convolved<T: Channel>(plane: &Image<T>, mask: &Mask) -> Image<T> {
    let back = sides(mask.shape).map(|side| (side - 1) / 2);
    let sums = correlated::<T, T::Real, T>(plane, plane.shape(), back.map(|back| -(back as i32)), mask);
    if const { !T::IS_FLOAT } {
        return sums;
    }
    let border = match plane.border() {
        Border::Constant(value) => Border::Constant(in_default_float_mode(|| is_missing(value.cast::<T>()).into())),
        other => other,
    };
    let missing = dilate(&is_missing::apply(plane).with_border(border), back);
    unless_missing::apply(&sums, &missing, sides(mask.shape).map(|side| i32::from(side % 2 == 0)))
}

/// As [`convolve`](crate::convolve), through the Fourier transform. It is the quicker one from about 13x13 weights.
///
/// The rounding error of a sum follows the largest pixels for some hundreds of pixels around it, and not only those in
/// its window. Under a mask of over about 500 rows, or in a short image, it follows those of the whole image.
/// A result is NaN if the mask's box covers a pixel that is not finite, or a float of magnitude 2^64 or more.
///
/// ```
/// use hcv::Image;
/// use hcv_vision::fft_convolve;
///
/// let dot = Image::from_fn([3, 3], |x, y, _| if (x, y) == (1, 1) { 10u8 } else { 0 });
/// let mask = Image::from_fn([3, 3], |x, y, _| (x + 3 * y) as f32);
/// assert_eq!(fft_convolve(&dot, &mask).pixels()?, [0, 10, 20, 30, 40, 50, 60, 70, 80]);
/// # Ok::<(), hcv::Error>(())
/// ```
#[must_use]
#[track_caller]
pub fn fft_convolve<P: Channels>(image: &Image<P>, mask: &Image<f32>) -> Image<P> {
    let shape = image.shape();
    let weights = match mask_weights(mask) {
        Ok(weights) => weights,
        Err(cause) => return Image::refused(shape, format_args!("`fft_convolve` {cause}")),
    };
    require!(
        can_pad(shape),
        shape,
        "`fft_convolve` takes up to 2^27 pixels on each axis and 2^40 in all, but has {shape}"
    );
    require!(weights.iter().all(|&weight| is_data(weight)), shape, "`fft_convolve` needs weights below 2^64");
    if sides(shape).contains(&0) {
        return image.clone();
    }
    let weights = in_default_float_mode(|| weights.iter().rev().map(|&weight| weight.into()).collect());
    let mask = Mask { shape: mask.shape(), weights };
    each_channel::<P, P>(image, |plane| convolved(plane, &mask)).with_border(image.border())
}
