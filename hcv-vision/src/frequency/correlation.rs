//! Correlation with a large mask: by segments of the columns, or for a huge one by transforms of the whole image.

use super::complex::{Complex, sides, times};
use super::dft::Spectrum;
use super::radices::Radices;
use super::roots::Direction::{self, Forward, Inverse};
use super::segments;
use crate::counting::pixel_count;
use crate::finite::is_data;
use crate::memory::is_modest;
use crate::rounding::rounded;
use hcv::in_default_float_mode;
use hcv::prelude::*;

/// The largest pixel that the CPU computes in vectors.
const SEGMENT_BYTES: usize = 2048;
/// What the transforms cost for each pixel that they cover, in taps of a segment.
const SEGMENT_COST: usize = 60;
const WHOLE_COST: usize = 2000;

pub(super) struct Mask {
    pub shape: Shape,
    /// In raster order.
    pub weights: Vec<f64>,
}

impl Mask {
    /// 0 beyond the mask.
    #[inline]
    pub fn weight(&self, [x, y, z]: [usize; 3]) -> f64 {
        let Shape { width, height, depth } = self.shape;
        if x < width && y < height && z < depth { self.weights[(z * height + y) * width + x] } else { 0.0 }
    }
}

/// A pixel that is not data would spoil its whole transform.
#[helper]
pub(super) fn data_or_zero<T: Scalar, R: Scalar>(v: T) -> R {
    if is_data(v) { v.cast() } else { R::ZERO }
}

#[map]
fn padded<T: Scalar, R: Scalar>(source: Table<T>, p: Pos, #[param] first: [i32; 3]) -> [R; 2] {
    [data_or_zero(source.at3(p.x + first[0], p.y + first[1], p.z + first[2])), R::ZERO]
}

#[map]
fn corner<R: Scalar, U: Scalar>(sums: Table<[R; 2]>, p: Pos) -> U {
    rounded(sums.at3(p.x, p.y, p.z)[0])
}

fn by_whole_transforms<T: Scalar, R: Scalar, U: Scalar>(
    plane: &Image<T>,
    shape: Shape,
    first: [i32; 3],
    mask: &Mask,
) -> Image<U> {
    let reach = sides(mask.shape).map(|side| side - 1);
    let axes = || (0..3).rev().filter(|&axis| reach[axis] > 0);
    let mut cover = sides(shape);
    axes().for_each(|axis| cover[axis] = Radices::at_least(cover[axis] + reach[axis], axis < 2).length());
    let transform = |values: Complex<R>, direction: Direction| {
        axes().fold(Spectrum::of(values), |spectrum, axis| spectrum.along(axis, direction)).values()
    };

    let count = axes().map(|axis| cover[axis] as f64).product::<f64>();
    let weights =
        in_default_float_mode(|| Image::from_fn(mask.shape, |x, y, z| (mask.weight([x, y, z]) / count).cast::<R>()));
    let mask_cover = [0, 1, 2].map(|axis| if reach[axis] > 0 { cover[axis] } else { 1 });
    let weights = padded::<R, R>::apply(mask_cover, &weights.with_border(Border::Constant(0.0)), [0; 3]);
    // For real weights, the inverse transform is the conjugate one that a correlation needs.
    let product = times(&transform(padded::apply(cover, plane, first), Forward), &transform(weights, Inverse), cover);
    corner::apply(shape, &transform(product, Inverse))
}

/// At each position of `shape`, the sum of the mask's weights times the pixels from offset `first` on, computed in `R`.
/// Pixels that are not data count as 0. Neither the image nor the shape is empty.
pub(super) fn correlated<T: Scalar, R: Scalar, U: Scalar>(
    plane: &Image<T>,
    shape: Shape,
    first: [i32; 3],
    mask: &Mask,
) -> Image<U> {
    let Shape { width, height, depth } = mask.shape;
    let length = SEGMENT_BYTES / size_of::<R>();
    let repays = |segments: usize| {
        let rows = segments * length;
        let needed_rows = shape.height + height - 1;
        is_modest(pixel_count(Shape { height: rows, ..shape }), Shape { height: needed_rows, ..shape })
            && rows * (width * depth + SEGMENT_COST) <= needed_rows * WHOLE_COST
    };
    if height > length || !repays(shape.height.div_ceil(length - height + 1)) {
        by_whole_transforms::<T, R, U>(plane, shape, first, mask)
    } else if const { size_of::<R>() == 4 } {
        segments::correlated::<T, R, U, { SEGMENT_BYTES / 4 }>(plane, shape, first, mask)
    } else {
        segments::correlated::<T, R, U, { SEGMENT_BYTES / 8 }>(plane, shape, first, mask)
    }
}

/// Whether `correlated` can pad this shape for any mask that fits its limits. A pending image's is not yet checked.
#[inline]
pub(super) fn can_pad(shape: Shape) -> bool {
    sides(shape).iter().all(|&side| side <= 1 << 27) && pixel_count(shape) <= 1 << 40
}
