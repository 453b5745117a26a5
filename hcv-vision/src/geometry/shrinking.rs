//! Antialiased resizing of 8-bit slices with many taps: the rows band by band, and then the columns.
//!
//! Between the passes, each channel is an image with the four rows of a band in each pixel. They share their reads
//! and their weights.

use super::bands::{BAND, Bands, NUDGE, banded, saturated, unbanded};
use super::interpolation::Interpolation;
use super::passes::LONGEST_SUM;
use super::taps::{RUN, Resampling, Taps};
use crate::channels::{Channel, Channels, Converter};
use crate::rounding::saturate;
use hcv::prelude::*;

/// Between the passes a value is the `u16` `STEPS * (v + MARGIN)`, which leaves room for a filter's overshoot.
const STEPS: f32 = 64.0;
const MARGIN: f32 = 256.0;
const START: f32 = STEPS * MARGIN;

#[map]
fn filter_rows<T: Scalar>(source: Table<T>, p: Pos, bands: Table<[i32; 2]>, weights: Table<[f32; 4]>) -> [u16; 4] {
    let [top, count] = bands.get(p.y);
    let mut sums = [START; 4];
    for row in 0..count {
        let v = source.at3(p.x, top + row, p.z).cast::<f32>();
        let shares = weights.at(row, p.y);
        for new in 0..4 {
            sums[new] = v.mul_add(shares[new], sums[new]);
        }
    }
    saturated(sums)
}

/// With `HAS_ALPHA`, the other channels are multiplied by the last.
#[map]
fn filter_rows_of_channels<T: Scalar, U: Scalar, const N: usize, const HAS_ALPHA: bool>(
    source: Table<[T; N]>,
    p: Pos,
    bands: Table<[i32; 2]>,
    weights: Table<[f32; 4]>,
    #[param] start: f32,
) -> ([U; N], [U; N], [U; N], [U; N]) {
    let [top, count] = bands.get(p.y);
    let mut sums = [[start; N]; 4];
    for row in 0..count {
        let pixel = source.at3(p.x, top + row, p.z);
        let shares = weights.at(row, p.y);
        for channel in 0..4 {
            if channel < N {
                let mut v = pixel[channel].cast::<f32>();
                if HAS_ALPHA && channel < N - 1 {
                    v *= pixel[N - 1].cast::<f32>();
                }
                for new in 0..4 {
                    sums[new][channel] = v.mul_add(shares[new], sums[new][channel]);
                }
            }
        }
    }
    (saturated(sums[0]), saturated(sums[1]), saturated(sums[2]), saturated(sums[3]))
}

#[map]
fn filter_columns<T: Scalar, U: Scalar>(
    source: Table<[T; 4]>,
    p: Pos,
    columns: Table<[i32; 2]>,
    weights: Table<f32>,
    #[param] start: f32,
) -> (U, U, U, U) {
    let [first, _] = columns.get(p.x);
    let mut sums = [start; 4];
    for run in (0..weights.height()).step_by(4) {
        let x = first + run;
        let shares = [0, 1, 2, 3].map(|tap| weights.at(p.x, run + tap));
        for tap in 0..4 {
            let band = source.at3(x + tap, p.y, p.z);
            for new in 0..4 {
                sums[new] = band[new].cast::<f32>().mul_add(shares[tap as usize], sums[new]);
            }
        }
    }
    (saturate(sums[0]), saturate(sums[1]), saturate(sums[2]), saturate(sums[3]))
}

/// From an image of channels for each row of a band to an image of rows for each channel.
fn regrouped<P: Channels>(rows: impl Into<[Image<P>; BAND]>) -> Vec<Image<[P::Channel; BAND]>> {
    let rows = rows.into().map(|row| P::split(&row));
    (0..rows[0].len()).map(|channel| Channels::merge(|new| rows[new][channel].clone())).collect()
}

struct Rows {
    shape: Shape,
    bands: Bands,
}

impl Rows {
    #[inline]
    fn new(from: Shape, to: Shape, how: Interpolation, gain: f32) -> Rows {
        let shape = banded(Shape { width: from.width, ..to });
        Rows { shape, bands: Bands::new(from.height, to.height, how, gain.into()) }
    }
}

impl Converter<u16> for Rows {
    type Output = Vec<Image<[u16; BAND]>>;

    fn scalars<T: Channel>(self, image: &Image<T>) -> Self::Output {
        vec![filter_rows::apply(self.shape, image, &self.bands.spans, &self.bands.weights)]
    }

    fn arrays<T: Channel, const N: usize>(self, image: &Image<[T; N]>) -> Self::Output
    where
        [u16; N]: Channels<Channel = u16>,
    {
        let Bands { spans, weights } = &self.bands;
        regrouped(filter_rows_of_channels::<T, u16, N, false>::apply(self.shape, image, spans, weights, START))
    }
}

/// Whether the rows can go first, in sums that are short enough.
#[inline]
pub(super) fn suits(from: Shape, to: Shape, how: Interpolation) -> bool {
    let is_short = |from, to| Resampling::new(from, to, how).most_taps() <= LONGEST_SUM as usize;
    matches!(how, Interpolation::Triangle | Interpolation::Lanczos)
        && from.depth == to.depth
        && (to.height <= from.height || to.width >= from.width)
        && is_short(from.width, to.width)
        && is_short(from.height, to.height)
}

pub(super) fn shrunk<P: Channels>(image: &Image<P>, to: Shape, how: Interpolation) -> Image<P> {
    let from = image.shape();
    let planes = P::convert(image, Rows::new(from, to, how, STEPS));
    let Taps { spans, weights, .. } = Resampling::new(from.width, to.width, how).taps(RUN, (1.0 / STEPS).into());
    P::merge(|channel| {
        unbanded(to, filter_columns::apply(banded(to), &planes[channel], &spans, &weights, NUDGE - MARGIN))
    })
}

/// The colours times the alpha, and the alpha. They stay in floats, since a small alpha would magnify any rounding.
pub(super) fn shrunk_products<T: Channel>(image: &Image<[T; 4]>, to: Shape, how: Interpolation) -> Vec<Image<f32>> {
    let from = image.shape();
    let Rows { shape, bands } = Rows::new(from, to, how, 1.0);
    let rows = filter_rows_of_channels::<T, f32, 4, true>::apply(shape, image, &bands.spans, &bands.weights, 0.0);
    let Taps { spans, weights, .. } = Resampling::new(from.width, to.width, how).taps(RUN, 1.0);
    let columns = |plane| unbanded(to, filter_columns::apply(banded(to), plane, &spans, &weights, 0.0));
    regrouped(rows).iter().map(columns).collect()
}
