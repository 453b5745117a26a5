//! The 8-bit YUV of cameras and video.
//!
//! In 4:2:0, each block of 2x2 pixels has one U and one V. A block at an odd edge has fewer pixels.

use crate::arguments::require;
use crate::geometry::channel_and_slice;
use crate::rounding::saturate;
use hcv::prelude::*;

/// The shares of red, green and blue in the luma.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum YuvMatrix {
    /// ITU-R BT.601, as in JPEG and standard-definition video.
    Bt601,
    /// ITU-R BT.709, as in high-definition video.
    Bt709,
}

/// The bytes that YUV uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum YuvRange {
    /// The luma runs from 16 to 235 and the chroma from 16 to 240, as in most video.
    Limited,
    /// Both run from 0 to 255, as in JPEG.
    Full,
}

/// A factor as `high + low / 2^bits`, whose two products with a byte fit in 16 bits.
///
/// A register holds twice as many of those as of floats.
type Fixed = [i16; 2];

const fn fixed(factor: f64, bits: u32) -> Fixed {
    let whole = (factor * (1 << bits) as f64).round() as i32;
    [(whole >> bits) as i16, (whole & ((1 << bits) - 1)) as i16]
}

/// Its factors have 7 low bits, and give 64ths.
#[derive(Clone, Copy, Data)]
struct Decoder {
    black: i16,
    luma: Fixed,
    /// For red, green and blue, the factors of U and V.
    tints: [[Fixed; 2]; 3],
}

#[derive(Clone, Copy, Data)]
struct Encoder {
    black: i16,
    /// The factors of red, green and blue have 6 low bits, and give 256ths.
    luma: [Fixed; 3],
    /// For U and V, the factors of the sums of four reds, greens and blues.
    chroma: [[f32; 3]; 2],
}

const fn coders([red, blue]: [f64; 2], [black, luma_range, chroma_range]: [f64; 3]) -> (Decoder, Encoder) {
    const fn tint(u: f64, v: f64) -> [Fixed; 2] {
        [fixed(64.0 * u, 7), fixed(64.0 * v, 7)]
    }
    const fn quarters(gain: f64, [r, g, b]: [f64; 3]) -> [f32; 3] {
        [(gain * r / 4.0) as f32, (gain * g / 4.0) as f32, (gain * b / 4.0) as f32]
    }
    let green = 1.0 - red - blue;
    // What Y is for each level of the luma, and U and V for each level of blue and of red above the luma.
    let y = luma_range / 255.0;
    let [u, v] = [chroma_range / 510.0 / (1.0 - blue), chroma_range / 510.0 / (1.0 - red)];
    let decoder = Decoder {
        black: black as i16,
        luma: fixed(64.0 / y, 7),
        tints: [tint(0.0, 1.0 / v), tint(-blue / green / u, -red / green / v), tint(1.0 / u, 0.0)],
    };
    let encoder = Encoder {
        black: black as i16,
        luma: [fixed(256.0 * y * red, 6), fixed(256.0 * y * green, 6), fixed(256.0 * y * blue, 6)],
        chroma: [quarters(u, [-red, -green, 1.0 - blue]), quarters(v, [1.0 - red, -green, -blue])],
    };
    (decoder, encoder)
}

#[inline]
fn coders_of(matrix: YuvMatrix, range: YuvRange) -> (Decoder, Encoder) {
    const fn in_both_ranges(shares: [f64; 2]) -> [(Decoder, Encoder); 2] {
        [coders(shares, [16.0, 219.0, 224.0]), coders(shares, [0.0, 255.0, 255.0])]
    }
    let [limited, full] = match matrix {
        YuvMatrix::Bt601 => const { in_both_ranges([0.299, 0.114]) },
        YuvMatrix::Bt709 => const { in_both_ranges([0.2126, 0.0722]) },
    };
    if range == YuvRange::Full { full } else { limited }
}

#[helper]
fn scaled<T: Scalar>(v: T, zero: i16, [high, low]: Fixed) -> i16 {
    let level = v.cast::<i16>() - zero;
    level * high + ((level * low) >> 7)
}

#[helper]
fn tinted<T: Scalar>(gray: i16, tint: i16) -> T {
    // This rounds, and makes up for what the shifts have cut off.
    ((gray + 33).saturating_add(tint) >> 6).clamp(0, 255).cast()
}

#[helper]
fn decode<T: Scalar>(y: T, [u, v]: [T; 2], Decoder { black, luma, tints: [red, green, blue] }: Decoder) -> [T; 3] {
    let gray = scaled(y, black, luma);
    [
        tinted(gray, scaled(v, 128, red[1])),
        tinted(gray, scaled(u, 128, green[0]) + scaled(v, 128, green[1])),
        tinted(gray, scaled(u, 128, blue[0])),
    ]
}

#[map]
fn of_nv12<T: Scalar>(luma: T, chroma: Table<[T; 2]>, p: Pos, #[param] decoder: Decoder) -> [T; 3] {
    decode(luma, chroma.at3(p.x / 2, p.y / 2, p.z), decoder)
}

#[map]
fn of_i420<T: Scalar>(luma: T, u: Table<T>, v: Table<T>, p: Pos, #[param] decoder: Decoder) -> [T; 3] {
    decode(luma, [u.at3(p.x / 2, p.y / 2, p.z), v.at3(p.x / 2, p.y / 2, p.z)], decoder)
}

#[map]
fn planar_of_yuv<T: Scalar>(luma: Table<T>, chroma: Table<[T; 2]>, p: Pos, #[param] decoder: Decoder) -> T {
    let (channel, z) = channel_and_slice(p.z, luma.depth());
    let [u, v] = chroma.at3(p.x, p.y, z);
    let tint = decoder.tints[channel];
    let gray = scaled(luma.at3(p.x, p.y, z), decoder.black, decoder.luma);
    tinted(gray, scaled(u, 128, tint[0]) + scaled(v, 128, tint[1]))
}

#[map]
fn luma_of<T: Scalar>(rgb: [T; 3], #[param] encoder: Encoder) -> T {
    let [r, g, b] = rgb.map(|v| v.cast::<u16>());
    let [red, green, blue] = encoder.luma;
    let sum = |part: usize| r * red[part] as u16 + g * green[part] as u16 + b * blue[part] as u16;
    ((sum(0) + (sum(1) >> 6) + (encoder.black as u16 * 256 + 128)) >> 8).cast()
}

/// As a table the pixels are read in place, where a window would first part their channels.
#[helper]
fn block_chroma<T: Scalar>(source: Table<[T; 3]>, p: Pos, encoder: Encoder) -> [T; 2] {
    let x = 2 * p.x;
    let row = |y: i32| {
        let (left, right) = (source.at3(x, y, p.z), source.at3(x + 1, y, p.z));
        [0, 1, 2].map(|channel| left[channel].cast::<i32>() + right[channel].cast::<i32>())
    };
    let (upper, lower) = (row(2 * p.y), row(2 * p.y + 1));
    let [r, g, b] = [0, 1, 2].map(|channel| (upper[channel] + lower[channel]) as f32);
    let weigh = |[red, green, blue]: [f32; 3]| saturate(r.mul_add(red, g.mul_add(green, b.mul_add(blue, 128.0))));
    [weigh(encoder.chroma[0]), weigh(encoder.chroma[1])]
}

#[map]
fn chroma_pairs<T: Scalar>(source: Table<[T; 3]>, p: Pos, #[param] encoder: Encoder) -> [T; 2] {
    block_chroma(source, p, encoder)
}

#[map]
fn chroma_planes<T: Scalar>(source: Table<[T; 3]>, p: Pos, #[param] encoder: Encoder) -> (T, T) {
    let [u, v] = block_chroma(source, p, encoder);
    (u, v)
}

#[inline]
fn halved(luma: Shape) -> Shape {
    Shape { width: luma.width.div_ceil(2), height: luma.height.div_ceil(2), ..luma }
}

/// The RGB of an NV12 frame: a plane of luma, and one of `[u, v]` with half the width and height, rounded up.
///
/// The pixels of each 2x2 block share its chroma. Results are within 0.55 of the exact ones, as are those of the
/// other YUV operators. To shrink a frame too, see [`yuv_to_planar_rgb`].
///
/// ```
/// use hcv::Image;
/// use hcv_vision::{YuvMatrix::Bt709, YuvRange::Limited, nv12_to_rgb};
///
/// let luma = Image::from_vec([3, 1], vec![16, 235, 63])?;
/// let chroma = Image::from_vec([2, 1], vec![[128, 128], [102, 240]])?;
/// assert_eq!(nv12_to_rgb(&luma, &chroma, Bt709, Limited).pixels()?, [[0; 3], [255; 3], [255, 1, 0]]);
/// # Ok::<(), hcv::Error>(())
/// ```
#[inline]
#[must_use]
#[track_caller]
pub fn nv12_to_rgb(luma: &Image<u8>, chroma: &Image<[u8; 2]>, matrix: YuvMatrix, range: YuvRange) -> Image<[u8; 3]> {
    let (shape, half) = (luma.shape(), halved(luma.shape()));
    require!(
        chroma.shape() == half,
        shape,
        "`nv12_to_rgb` needs chroma of {half} for luma of {shape}, but has {}",
        chroma.shape()
    );
    of_nv12::apply(luma, chroma, coders_of(matrix, range).0)
}

/// As [`nv12_to_rgb`] for an I420 frame, which has a plane for each of Y, U and V.
///
/// ```
/// use hcv::Image;
/// use hcv_vision::{YuvMatrix::Bt601, YuvRange::Full, i420_to_rgb, rgb_to_i420};
///
/// let orange = Image::from_fn([3, 3], |_, _, _| [200, 100, 50]);
/// let [y, u, v] = rgb_to_i420(&orange, Bt601, Full);
/// assert_eq!((y.pixels()?, u.pixels()?, v.pixels()?), (&[124; 9][..], &[86; 4][..], &[182; 4][..]));
/// assert_eq!(i420_to_rgb([&y, &u, &v], Bt601, Full).pixels()?, orange.pixels()?);
/// # Ok::<(), hcv::Error>(())
/// ```
#[inline]
#[must_use]
#[track_caller]
pub fn i420_to_rgb([luma, u, v]: [&Image<u8>; 3], matrix: YuvMatrix, range: YuvRange) -> Image<[u8; 3]> {
    let (shape, half) = (luma.shape(), halved(luma.shape()));
    require!(
        u.shape() == half && v.shape() == half,
        shape,
        "`i420_to_rgb` needs chroma of {half} for luma of {shape}, but has {} and {}",
        u.shape(),
        v.shape()
    );
    of_i420::apply(luma, u, v, coders_of(matrix, range).0)
}

/// The luma and the chroma of an NV12 frame. The chroma is that of each 2x2 block's mean colour.
///
/// ```
/// use hcv::Image;
/// use hcv_vision::{YuvMatrix::Bt709, YuvRange::Limited, rgb_to_nv12};
///
/// let (luma, chroma) = rgb_to_nv12(&Image::from_vec([3, 1], vec![[0; 3], [255; 3], [255, 0, 0]])?, Bt709, Limited);
/// assert_eq!(luma.pixels()?, [16, 235, 63]);
/// assert_eq!(chroma.pixels()?, [[128, 128], [102, 240]]);
/// # Ok::<(), hcv::Error>(())
/// ```
#[inline]
#[must_use]
pub fn rgb_to_nv12(image: &Image<[u8; 3]>, matrix: YuvMatrix, range: YuvRange) -> (Image<u8>, Image<[u8; 2]>) {
    let (_, encoder) = coders_of(matrix, range);
    // A block at an odd edge repeats its own pixels, whatever the border.
    let chroma = chroma_pairs::apply(halved(image.shape()), &image.with_border(Border::Clamp), encoder);
    (luma_of::apply(image, encoder), chroma.with_border(image.border()))
}

/// As [`rgb_to_nv12`], with a plane for each of Y, U and V. It is the inverse of [`i420_to_rgb`].
#[inline]
#[must_use]
pub fn rgb_to_i420(image: &Image<[u8; 3]>, matrix: YuvMatrix, range: YuvRange) -> [Image<u8>; 3] {
    let (_, encoder) = coders_of(matrix, range);
    let (u, v) = chroma_planes::apply(halved(image.shape()), &image.with_border(Border::Clamp), encoder);
    [luma_of::apply(image, encoder), u.with_border(image.border()), v.with_border(image.border())]
}

/// The [planar](crate::to_planar) RGB of a frame that has a `[u, v]` for each pixel.
///
/// Resizing the planes of a frame before they are converted spares most of the work. This example letterboxes a
/// borrowed NV12 frame for a neural network. It copies nothing, and stores no RGB:
///
/// ```
/// use hcv::Border::Constant;
/// use hcv_vision::{Interpolation::Linear, YuvMatrix::Bt709, YuvRange::Limited};
/// use hcv_vision::{normalize_planar, pad, resize, yuv_to_planar_rgb};
///
/// let frame = [vec![235u8; 1920 * 1080], vec![128; 1920 * 540]].concat(); // white
/// let mut input = vec![0.0f32; 3 * 640 * 640];
/// hcv::scope(|scope| {
///     let (luma, chroma) = frame.split_at(1920 * 1080);
///     let luma = resize(&scope.image([1920, 1080], luma, 1920)?, [640, 360], Linear);
///     let chroma = resize(&scope.interleaved::<_, 2>([960, 540], chroma, 1920)?, [640, 360], Linear);
///     // Black bars above and below.
///     let luma = pad(&luma.with_border(Constant(16.0)), [0, 140], [0, 140]);
///     let chroma = pad(&chroma.with_border(Constant(128.0)), [0, 140], [0, 140]);
///     let rgb = yuv_to_planar_rgb(&luma, &chroma, Bt709, Limited);
///     normalize_planar(&rgb, [127.5; 3], [127.5; 3]).eval_into(&mut input, 640)
/// })?;
/// assert_eq!([input[0], input[320 * 640]], [-1.0, 1.0]);
/// # Ok::<(), hcv::Error>(())
/// ```
#[inline]
#[must_use]
#[track_caller]
pub fn yuv_to_planar_rgb(luma: &Image<u8>, chroma: &Image<[u8; 2]>, matrix: YuvMatrix, range: YuvRange) -> Image<u8> {
    let from = luma.shape();
    let to = Shape { depth: 3 * from.depth, ..from };
    require!(
        chroma.shape() == from,
        to,
        "`yuv_to_planar_rgb` needs luma and chroma of one shape, but has {from} and {}",
        chroma.shape()
    );
    planar_of_yuv::apply(to, luma, chroma, coders_of(matrix, range).0).with_border(luma.border())
}
