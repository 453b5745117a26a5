//! Colour spaces. Red, green and blue run from 0 to an integer type's largest value, or to 1 for floats.

use crate::channels::Channel;
use crate::order::{greater, lesser};
use crate::rounding::{full_scale, is_float, saturate};
use hcv::prelude::*;

/// The shares of red, green and blue in the luma of ITU-R BT.601.
const LUMA: [f32; 3] = [0.299, 0.587, 0.114];

#[helper]
pub(super) fn to_unit<T: Scalar>(rgb: [T; 3]) -> [f32; 3] {
    rgb.map(|v| v.cast::<f32>() * (1.0 / full_scale::<T>()))
}

#[helper]
fn from_unit<T: Scalar>(rgb: [f32; 3]) -> [T; 3] {
    rgb.map(|v| saturate(v * full_scale::<T>()))
}

#[helper]
pub(super) fn dot(a: [f32; 3], b: [f32; 3]) -> f32 {
    a[2].mul_add(b[2], a[1].mul_add(b[1], a[0] * b[0]))
}

#[map]
fn luma<T: Scalar>([r, g, b]: [T; 3]) -> T {
    if is_float::<T>() || T::MAX.cast::<u64>() > 65535 {
        saturate(dot(LUMA, [r.cast(), g.cast(), b.cast()]))
    } else {
        // The shares in 15 bits. They sum to 1, so gray stays as it is.
        ((9798 * r.cast::<i32>() + 19235 * g.cast::<i32>() + 3735 * b.cast::<i32>() + 16384) >> 15).cast()
    }
}

/// The luma of ITU-R BT.601: `0.299 r + 0.587 g + 0.114 b`. Integers of 8 and 16 bits use 15-bit fixed point.
///
/// ```
/// use hcv::Image;
/// use hcv_vision::rgb_to_gray;
///
/// let primaries = Image::from_vec([3, 1], vec![[100u8, 0, 0], [0, 100, 0], [0, 0, 100]])?;
/// assert_eq!(rgb_to_gray(&primaries).pixels()?, [30, 59, 11]);
/// # Ok::<(), hcv::Error>(())
/// ```
#[must_use]
pub fn rgb_to_gray<T: Channel>(image: &Image<[T; 3]>) -> Image<T> {
    luma::apply(image)
}

#[map]
fn thrice<T: Scalar>(v: T) -> [T; 3] {
    [v, v, v]
}

/// The same value in three channels.
///
/// ```
/// use hcv::Image;
/// use hcv_vision::gray_to_rgb;
///
/// let row = Image::from_vec([2, 1], vec![7u8, 200])?;
/// assert_eq!(gray_to_rgb(&row).pixels()?, [[7, 7, 7], [200, 200, 200]]);
/// # Ok::<(), hcv::Error>(())
/// ```
#[must_use]
pub fn gray_to_rgb<T: Channel>(image: &Image<T>) -> Image<[T; 3]> {
    thrice::apply(image)
}

#[map]
fn ycbcr_of<T: Scalar>(rgb: [T; 3]) -> [f32; 3] {
    let [r, g, b] = to_unit(rgb);
    let y = dot(LUMA, [r, g, b]);
    [y, (b - y).mul_add(0.5 / (1.0 - LUMA[2]), 0.5), (r - y).mul_add(0.5 / (1.0 - LUMA[0]), 0.5)]
}

/// Full-range YCbCr as in JPEG. Each channel runs from 0 to 1, and gray has 0.5 for Cb and Cr.
///
/// ```
/// use hcv::Image;
/// use hcv_vision::{rgb_to_ycbcr, ycbcr_to_rgb};
///
/// let red = rgb_to_ycbcr(&Image::from_vec([1, 1], vec![[255u8, 0, 0]])?);
/// assert_eq!(red.pixels()?[0].map(|v| (100.0 * v).round()), [30.0, 33.0, 100.0]);
/// assert_eq!(ycbcr_to_rgb::<u8>(&red).pixels()?, [[255, 0, 0]]);
/// # Ok::<(), hcv::Error>(())
/// ```
#[must_use]
pub fn rgb_to_ycbcr<T: Channel>(image: &Image<[T; 3]>) -> Image<[f32; 3]> {
    ycbcr_of::apply(image)
}

#[map]
fn of_ycbcr<T: Scalar>([y, cb, cr]: [f32; 3]) -> [T; 3] {
    let (red, blue) = ((cr - 0.5) * (2.0 * (1.0 - LUMA[0])), (cb - 0.5) * (2.0 * (1.0 - LUMA[2])));
    from_unit([y + red, y - red * (LUMA[0] / LUMA[1]) - blue * (LUMA[2] / LUMA[1]), y + blue])
}

/// The inverse of [`rgb_to_ycbcr`].
#[must_use]
pub fn ycbcr_to_rgb<T: Channel>(image: &Image<[f32; 3]>) -> Image<[T; 3]> {
    of_ycbcr::<T>::apply(image)
}

#[map]
fn hsv_of<T: Scalar>(rgb: [T; 3]) -> [f32; 3] {
    let [r, g, b] = rgb.map(|v| v.cast::<f32>());
    let value = greater(greater(r, g), b);
    let range = value - lesser(lesser(r, g), b);
    let rise = if value == r {
        g - b
    } else if value == g {
        range.mul_add(2.0, b - r)
    } else {
        range.mul_add(4.0, r - g)
    };
    let hue = rise / (6.0 * range);
    let (hue, saturation) = (if hue < 0.0 { hue + 1.0 } else { hue }, range / value);
    let is_gray = range == 0.0;
    [if is_gray { 0.0 } else { hue }, if is_gray { 0.0 } else { saturation }, value * (1.0 / full_scale::<T>())]
}

/// Hue, saturation and value, each from 0 to 1. Red has hue 0, and so has gray.
#[must_use]
pub fn rgb_to_hsv<T: Channel>(image: &Image<[T; 3]>) -> Image<[f32; 3]> {
    hsv_of::apply(image)
}

/// The channel that is fullest at this hue.
#[helper]
fn primary([hue, saturation, value]: [f32; 3], own_hue: f32) -> f32 {
    let turn = hue - own_hue;
    let away = (turn - turn.round_ties_even()).abs();
    value * (1.0 - saturation * lesser(greater(away.mul_add(6.0, -1.0), 0.0), 1.0))
}

#[map]
fn of_hsv<T: Scalar>(hsv: [f32; 3]) -> [T; 3] {
    from_unit([0.0, 1.0 / 3.0, 2.0 / 3.0].map(|hue| primary(hsv, hue)))
}

/// The inverse of [`rgb_to_hsv`]. The hue wraps round.
///
/// ```
/// use hcv::Image;
/// use hcv_vision::{hsv_to_rgb, rgb_to_hsv};
///
/// let colours = Image::from_vec([2, 1], vec![[255u8, 0, 0], [20, 90, 200]])?;
/// assert_eq!(hsv_to_rgb::<u8>(&rgb_to_hsv(&colours)).pixels()?, colours.pixels()?);
/// # Ok::<(), hcv::Error>(())
/// ```
#[must_use]
pub fn hsv_to_rgb<T: Channel>(image: &Image<[f32; 3]>) -> Image<[T; 3]> {
    of_hsv::<T>::apply(image)
}

/// From linear sRGB to CIE XYZ as shares of the D65 white.
const TO_XYZ: [[f32; 3]; 3] = [
    [0.412453 / 0.95047, 0.357580 / 0.95047, 0.180423 / 0.95047],
    [0.212671, 0.715160, 0.072169],
    [0.019334 / 1.08883, 0.119193 / 1.08883, 0.950227 / 1.08883],
];
const FROM_XYZ: [[f32; 3]; 3] = inverse(TO_XYZ);

pub(super) const fn cross(a: [f32; 3], b: [f32; 3]) -> [f32; 3] {
    [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]
}

/// Not finite for a singular matrix.
pub(super) const fn inverse([a, b, c]: [[f32; 3]; 3]) -> [[f32; 3]; 3] {
    let (x, y, z) = (cross(b, c), cross(c, a), cross(a, b));
    let volume = a[0] * x[0] + a[1] * x[1] + a[2] * x[2];
    let (mut rows, mut i) = ([[0.0; 3]; 3], 0);
    while i < 3 {
        rows[i] = [x[i] / volume, y[i] / volume, z[i] / volume];
        i += 1;
    }
    rows
}

#[helper]
fn to_linear(v: f32) -> f32 {
    if v > 0.04045 { (2.4 * ((v + 0.055) * (1.0 / 1.055)).log2()).exp2() } else { v * (1.0 / 12.92) }
}

#[helper]
fn from_linear(v: f32) -> f32 {
    let coded = if v > 0.0031308 { (v.log2() * (1.0 / 2.4)).exp2().mul_add(1.055, -0.055) } else { v * 12.92 };
    lesser(greater(coded, 0.0), 1.0)
}

#[helper]
fn compress(share: f32) -> f32 {
    if share > 0.008856 { share.cbrt() } else { share.mul_add(7.787, 16.0 / 116.0) }
}

#[helper]
fn expand(root: f32) -> f32 {
    if root > 0.206893 { root * root * root } else { (root - 16.0 / 116.0) * (1.0 / 7.787) }
}

#[map]
fn lab_of<T: Scalar>(rgb: [T; 3]) -> [f32; 3] {
    let linear = to_unit(rgb).map(to_linear);
    let [x, y, z] = TO_XYZ.map(|row| compress(dot(row, linear)));
    [y.mul_add(116.0, -16.0), 500.0 * (x - y), 200.0 * (y - z)]
}

/// CIE L\*a\*b\* of sRGB under D65, with L\* from 0 to 100.
///
/// ```
/// use hcv::Image;
/// use hcv_vision::{lab_to_rgb, rgb_to_lab};
///
/// let red = rgb_to_lab(&Image::from_vec([1, 1], vec![[255u8, 0, 0]])?);
/// assert_eq!(red.pixels()?[0].map(f32::round), [53.0, 80.0, 67.0]);
/// assert_eq!(lab_to_rgb::<u8>(&red).pixels()?, [[255, 0, 0]]);
/// # Ok::<(), hcv::Error>(())
/// ```
#[must_use]
pub fn rgb_to_lab<T: Channel>(image: &Image<[T; 3]>) -> Image<[f32; 3]> {
    lab_of::apply(image)
}

#[map]
fn of_lab<T: Scalar>([l, a, b]: [f32; 3]) -> [T; 3] {
    let y = (l + 16.0) * (1.0 / 116.0);
    let xyz = [a.mul_add(1.0 / 500.0, y), y, greater(b.mul_add(-1.0 / 200.0, y), 0.0)].map(expand);
    from_unit(FROM_XYZ.map(|row| from_linear(dot(row, xyz))))
}

/// The inverse of [`rgb_to_lab`]. Colours outside sRGB are clipped.
#[must_use]
pub fn lab_to_rgb<T: Channel>(image: &Image<[f32; 3]>) -> Image<[T; 3]> {
    of_lab::<T>::apply(image)
}
