//! Correlation through transforms of overlapping segments of the columns.
//!
//! One position transforms a whole segment, which is its pixel, so the CPU keeps every step in its cache. Along x and z
//! a transform would have to go through memory, so each frequency is correlated tap by tap there.
//!
//! A real segment of `N` pixels is a polynomial, and a filter is a product of two. That is taken modulo `x^(N/2) - i`,
//! which makes the segment's second half the imaginary part of its first. Each level of the transform splits a modulus
//! `x^2n - s²` into `x^n - s` and `x^n + s`. What wraps around lands in the rows that overlap.

use super::complex::{add_product, negated};
use super::correlation::{Mask, data_or_zero};
use super::roots::root;
use crate::rounding::{multiply_add, rounded};
use crate::runs::in_rows;
use hcv::in_default_float_mode;
use hcv::prelude::*;

/// The spectrum of each segment. `splits` has the `s` of each modulus, level after level from index 1.
#[map]
fn spectra<T: Scalar, R: Scalar, const N: usize>(
    source: Table<T>,
    splits: Table<[R; 2]>,
    p: Pos,
    #[param] first: [i32; 3],
    #[param] step: i32,
) -> [R; N] {
    let mut values = [R::ZERO; N];
    for (row, value) in values.iter_mut().enumerate() {
        *value = data_or_zero(source.at3(p.x + first[0], p.y * step + first[1] + row as i32, p.z + first[2]));
    }
    let mut split = 1;
    for level in 0..N.ilog2() - 1 {
        let half = (N / 4) >> level;
        for block in 0..1 << level {
            let [cos, sin] = splits.get(split);
            split += 1;
            for low in 2 * half * block..2 * half * block + half {
                let (low, high) = (low % (N / 2), (low + half) % (N / 2));
                let (a, b) = ([values[low], values[low + N / 2]], [values[high], values[high + N / 2]]);
                [values[low], values[low + N / 2]] = add_product(a, b, [cos, sin]);
                [values[high], values[high + N / 2]] = add_product(a, b, [negated(cos), negated(sin)]);
            }
        }
    }
    values
}

/// Correlates each frequency, and undoes the transform but for a factor of `N / 2`. A pixel of `taps` has those of two
/// frequencies at `dx`, and then at `-dx`.
#[stencil(radius = (rx, 0, rz))]
fn filtered<R: Scalar, U: Scalar, const N: usize>(
    w: Window<[R; N]>,
    taps: Table<[R; 8]>,
    splits: Table<[R; 2]>,
    #[param] rx: i32,
    #[param] rz: i32,
) -> [U; N] {
    let mut values = [R::ZERO; N];
    let mut next_tap = 0;
    for first in (0..N / 2).step_by(2) {
        // Each product has a sum of its own, since a sum waits for the one before. With more frequencies at once, LLVM
        // would compute their addresses in a vector and take that apart for every tap.
        let mut sums = [[R::ZERO; 4]; 2];
        for dz in -rz..=rz {
            for dx in 0..=rx {
                let tap = taps.get(next_tap);
                next_tap += 1;
                for index in 0..2 {
                    let frequency = (first + index) % (N / 2);
                    let right = [w.at3(dx, 0, dz)[frequency], w.at3(dx, 0, dz)[frequency + N / 2]];
                    let left = [w.at3(-dx, 0, dz)[frequency], w.at3(-dx, 0, dz)[frequency + N / 2]];
                    for part in 0..4 {
                        let sum = multiply_add(right[part % 2], tap[2 * index + part / 2], sums[index][part]);
                        sums[index][part] = multiply_add(left[part % 2], tap[4 + 2 * index + part / 2], sum);
                    }
                }
            }
        }
        for index in 0..2 {
            let [re_re, im_re, re_im, im_im] = sums[index];
            [values[first + index], values[first + index + N / 2]] = [re_re - im_im, im_re + re_im];
        }
    }
    for level in (0..N.ilog2() - 1).rev() {
        let half = (N / 4) >> level;
        for block in 0..1 << level {
            let [cos, sin] = splits.get((1 << level) + block as i32);
            for low in 2 * half * block..2 * half * block + half {
                let (low, high) = (low % (N / 2), (low + half) % (N / 2));
                let (a, b) = ([values[low], values[low + N / 2]], [values[high], values[high + N / 2]]);
                let (re, im) = (a[0] - b[0], a[1] - b[1]);
                (values[low], values[low + N / 2]) = (a[0] + b[0], a[1] + b[1]);
                values[high] = multiply_add(re, cos, im * sin);
                values[high + N / 2] = multiply_add(im, cos, re * negated(sin));
            }
        }
    }
    let mut results = [U::ZERO; N];
    for row in 0..N {
        results[row] = rounded(values[row]);
    }
    results
}

/// Leaves out the rows that overlap, and the margins.
#[map]
fn valid<U: Scalar>(rows: Table<U>, p: Pos, #[param] step: i32, #[param] skipped: [i32; 3]) -> U {
    rows.at3(p.x + skipped[0], p.y + (p.y / step + 1) * skipped[1], p.z + skipped[2])
}

#[inline]
fn splits(length: usize) -> Image<[f64; 2]> {
    // Each modulus has an angle, in parts of which a whole turn has `2 * length`.
    let mut angles = vec![0, length / 2];
    for index in 2..length / 2 {
        angles.push(angles[index / 2] / 2 + index % 2 * length);
    }
    Image::from_fn([angles.len(), 1], |index, _, _| root(2 * length - angles[index] / 2, 2 * length))
}

/// The spectra of the mask's columns, upside down and padded to odd sides, in the order that `filtered` reads them.
fn taps<R: Scalar, const N: usize>(mask: &Mask, splits: Table<[f64; 2]>) -> Image<[R; 8]> {
    let Shape { width, height, depth } = mask.shape;
    let weights = Image::from_fn(mask.shape, |x, y, z| mask.weight([x, height - 1 - y, z]) / (N / 2) as f64);
    let weights = weights.with_border(Border::Constant(0.0));
    let weights = weights.table().expect("the pixels are computed");
    let columns = Shape::from([width | 1, 1, depth | 1]);
    let spectrum = |column: usize| {
        let at = Pos::new([column % columns.width, 0, column / columns.width], columns);
        spectra::<f64, f64, N>(weights, splits, at, [0; 3], 0)
    };
    let spectra = Vec::from_iter((0..columns.width * columns.depth).map(spectrum));
    let rx = width / 2;
    let count = (rx + 1) * columns.depth;
    Image::from_fn([count * N / 4, 1], |tap, _, _| {
        let (dx, centre, first) = (tap % (rx + 1), tap % count / (rx + 1) * columns.width + rx, tap / count * 2);
        std::array::from_fn(|part| {
            let at = first + part / 2 % 2 + part % 2 * (N / 2);
            match part {
                ..4 => spectra[centre + dx][at].cast(),
                // The centre is read twice.
                _ if dx == 0 => R::ZERO,
                _ => spectra[centre - dx][at].cast(),
            }
        })
    })
}

/// As [`correlated`](super::correlation::correlated), with segments of `N` pixels. The mask is no taller.
pub(super) fn correlated<T: Scalar, R: Scalar, U: Scalar, const N: usize>(
    plane: &Image<T>,
    shape: Shape,
    first: [i32; 3],
    mask: &Mask,
) -> Image<U> {
    let [rx, rz] = [mask.shape.width / 2, mask.shape.depth / 2];
    let overlap = mask.shape.height - 1;
    let step = N - overlap;
    let cover = Shape::from([shape.width + 2 * rx, shape.height.div_ceil(step), shape.depth + 2 * rz]);
    let (splits, taps) = in_default_float_mode(|| {
        let splits = splits(N);
        let splits = splits.table().expect("the pixels are computed");
        (
            Image::from_fn([N / 2, 1], |index, _, _| splits.get(index as i32).map(Scalar::cast::<R>)),
            taps::<R, N>(mask, splits),
        )
    });
    let spectra = spectra::<T, R, N>::apply(cover, plane, &splits, first, step as i32);
    let segments = filtered::<R, U, N>::apply(&spectra, &taps, &splits, rx as i32, rz as i32);
    let rows = in_rows::apply(Shape { height: cover.height * N, ..cover }, &segments);
    valid::apply(shape, &rows, step as i32, [rx, overlap, rz].map(|skipped| skipped as i32))
}
