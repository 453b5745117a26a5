//! Bands of four new rows, which are computed together because they share most of their old rows.
//!
//! Each of the four weighs every old row of its band, some of them with 0. So bands are only for integers.
//!
//! Their kernels go through the channels with literal bounds. Only such a loop is sure to be unrolled, and its sums to
//! stay in registers.

use super::interpolation::Interpolation;
use super::taps::Resampling;
use crate::order::{greater, lesser};
use crate::rounding::is_float;
use hcv::in_default_float_mode;
use hcv::prelude::*;

pub(super) const BAND: usize = 4;

/// A little more than rounding can take from a tie of bytes, so that all ties go up.
pub(super) const NUDGE: f32 = 1.0 / 2048.0;

pub(super) struct Bands {
    /// One row, with the first old row of each band and the number of its old rows.
    pub spans: Image<[i32; 2]>,
    /// A row for each band, with the four weights of each of its old rows.
    pub weights: Image<[f32; BAND]>,
}

impl Bands {
    #[inline]
    pub fn new(from: usize, to: usize, how: Interpolation, gain: f64) -> Bands {
        let resampling = Resampling::new(from, to, how);
        let spans = Vec::from_iter((0..to).step_by(BAND).map(|top| {
            let first = resampling.span(top)[0];
            [first as i32, (resampling.span((top + BAND).min(to) - 1)[1] - first + 1) as i32]
        }));
        let longest = spans.iter().map(|&[_, count]| count as usize).max().unwrap_or(1);
        let mut table = vec![[0.0; BAND]; longest * spans.len()];
        in_default_float_mode(|| {
            resampling.for_each_pixel(gain, |new, first, weights| {
                let start = new / BAND * longest + (first - i64::from(spans[new / BAND][0])) as usize;
                table[start..].iter_mut().zip(weights).for_each(|(four, &weight)| four[new % BAND] = weight);
            });
        });
        Bands {
            weights: Image::from_vec([longest, spans.len()], table).expect("the table has that shape"),
            spans: Image::from_vec([spans.len(), 1], spans).expect("it is one row"),
        }
    }
}

/// As `saturate`, for a number and a type of up to 16 bits, in fewer steps. A float stays as it is.
#[helper]
fn nearest_short<T: Scalar>(v: f32) -> T {
    // The last bit of a float of this size is worth 1, so the sum rounds, and ends with the integer's bits.
    const SHIFT: f32 = (3 << 22) as f32;
    if is_float::<T>() { v.cast() } else { (lesser(greater(v, T::MIN.cast()), T::MAX.cast()) + SHIFT).to_bits().cast() }
}

#[helper]
pub(super) fn saturated<T: Scalar, const N: usize>(sums: [f32; N]) -> [T; N] {
    let mut pixel = [T::ZERO; N];
    for channel in 0..4 {
        if channel < N {
            pixel[channel] = nearest_short(sums[channel]);
        }
    }
    pixel
}

/// The shape with one row for each band.
#[inline]
pub(super) fn banded(shape: Shape) -> Shape {
    Shape { height: shape.height.div_ceil(BAND), ..shape }
}

#[stencil(radius = 0, upsample = (1, 4))]
fn in_turn<P: Pixel>(a: Window<P>, b: Window<P>, c: Window<P>, d: Window<P>, p: Pos) -> P {
    match p.y % 4 {
        0 => a.center(),
        1 => b.center(),
        2 => c.center(),
        _ => d.center(),
    }
}

/// The image whose rows come in turn from an image for each row of a band.
pub(super) fn unbanded<P: Pixel>(shape: Shape, (a, b, c, d): (Image<P>, Image<P>, Image<P>, Image<P>)) -> Image<P> {
    in_turn::apply(shape, &a, &b, &c, &d)
}
