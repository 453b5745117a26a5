//! Resizing of 8-bit slices with a few taps, in one pass. Each old row is filtered once for a whole band.

use super::bands::{Bands, NUDGE, banded, saturated, unbanded};
use super::interpolation::Interpolation;
use super::passes::LONGEST_SUM;
use super::taps::{Resampling, Taps};
use crate::channels::{Channel, Unsplit};
use crate::rounding::saturate;
use hcv::prelude::*;

/// A cubic band with more old rows than this skips some.
const MOST_USED: i32 = 16;

/// The number of taps is a literal, which makes their reads one run.
macro_rules! kernels {
    ($($scalars:ident $arrays:ident: $($tap:literal)+;)+) => {$(
        #[map]
        fn $scalars<T: Scalar>(
            source: Table<T>,
            p: Pos,
            columns: Table<[i32; 2]>,
            across: Table<f32>,
            bands: Table<[i32; 2]>,
            down: Table<[f32; 4]>,
            #[param] start: f32,
        ) -> (T, T, T, T) {
            let [x, _] = columns.get(p.x);
            let weights = [$(across.at(p.x, $tap)),+];
            let [top, count] = bands.get(p.y);
            let mut sums = [start; 4];
            for row in 0..count {
                let y = top + row;
                let shares = down.at(row, p.y);
                if count > MOST_USED && shares == [0.0; 4] {
                    continue;
                }
                let mut filtered = -0.0;
                $(filtered = source.at3(x + $tap, y, p.z).cast::<f32>().mul_add(weights[$tap], filtered);)+
                for new in 0..4 {
                    sums[new] = filtered.mul_add(shares[new], sums[new]);
                }
            }
            (saturate(sums[0]), saturate(sums[1]), saturate(sums[2]), saturate(sums[3]))
        }

        #[map]
        fn $arrays<T: Scalar, const N: usize>(
            source: Table<[T; N]>,
            p: Pos,
            columns: Table<[i32; 2]>,
            across: Table<f32>,
            bands: Table<[i32; 2]>,
            down: Table<[f32; 4]>,
            #[param] start: f32,
        ) -> ([T; N], [T; N], [T; N], [T; N]) {
            let [x, _] = columns.get(p.x);
            let weights = [$(across.at(p.x, $tap)),+];
            let [top, count] = bands.get(p.y);
            let mut sums = [[start; N]; 4];
            for row in 0..count {
                let y = top + row;
                let shares = down.at(row, p.y);
                if count > MOST_USED && shares == [0.0; 4] {
                    continue;
                }
                let pixels = [$(source.at3(x + $tap, y, p.z)),+];
                for channel in 0..4 {
                    if channel < N {
                        let mut filtered = -0.0;
                        $(filtered = pixels[$tap][channel].cast::<f32>().mul_add(weights[$tap], filtered);)+
                        for new in 0..4 {
                            sums[new][channel] = filtered.mul_add(shares[new], sums[new][channel]);
                        }
                    }
                }
            }
            (saturated(sums[0]), saturated(sums[1]), saturated(sums[2]), saturated(sums[3]))
        }
    )+};
}
kernels! {
    four_taps four_taps_of_channels: 0 1 2 3;
    six_taps six_taps_of_channels: 0 1 2 3 4 5;
}

pub(super) struct Enlarging {
    shape: Shape,
    columns: Taps,
    bands: Bands,
    start: f32,
}

impl Enlarging {
    /// None if the sums would be too long.
    #[inline]
    pub fn new(from: Shape, to: Shape, how: Interpolation) -> Option<Enlarging> {
        let columns = Resampling::new(from.width, to.width, how);
        let taps = [4, 6].into_iter().find(|&taps| columns.most_taps() <= taps)?;
        let has_filter = matches!(how, Interpolation::Cubic | Interpolation::Triangle | Interpolation::Lanczos);
        let is_short = Resampling::new(from.height, to.height, how).most_taps() <= LONGEST_SUM as usize;
        (has_filter && from.depth == to.depth && is_short).then(|| Enlarging {
            shape: to,
            columns: columns.taps(taps, 1.0),
            bands: Bands::new(from.height, to.height, how, 1.0),
            start: if how == Interpolation::Cubic { 0.0 } else { NUDGE },
        })
    }

    #[inline]
    fn has_four_taps(&self) -> bool {
        self.columns.weights.shape().height == 4
    }
}

impl Unsplit<1> for Enlarging {
    fn scalars<T: Channel>(self, [image]: [&Image<T>; 1]) -> Image<T> {
        let kernel = if self.has_four_taps() { four_taps::apply } else { six_taps::apply };
        let Enlarging { shape, columns, bands, start } = self;
        let rows = kernel(banded(shape), image, &columns.spans, &columns.weights, &bands.spans, &bands.weights, start);
        unbanded(shape, rows)
    }

    fn arrays<T: Channel, const N: usize>(self, [image]: [&Image<[T; N]>; 1]) -> Image<[T; N]> {
        let kernel = if self.has_four_taps() { four_taps_of_channels::apply } else { six_taps_of_channels::apply };
        let Enlarging { shape, columns, bands, start } = self;
        let rows = kernel(banded(shape), image, &columns.spans, &columns.weights, &bands.spans, &bands.weights, start);
        unbanded(shape, rows)
    }
}
