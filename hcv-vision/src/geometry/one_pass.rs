//! Linear and cubic resizing of each slice in one pass, which stores nothing between the axes.

use super::interpolation::{mix, mix_four};
use super::line::{Line, centres, locate_all, locate_centre};
use crate::channels::{Channel, Unsplit};
use crate::rounding::rounded;
use hcv::prelude::*;

#[map]
fn bilinear<T: Scalar, R: Scalar>(
    source: Table<T>,
    p: Pos,
    columns: Table<i32>,
    shares: Table<f32>,
    #[param] rows: Line,
) -> T {
    let (x, across) = (columns.get(p.x), shares.get(p.x));
    let (y, down) = locate_centre::<T>(p.y, rows);
    let row = |y: i32| mix::<T, R>(source.at3(x, y, p.z).cast(), source.at3(x + 1, y, p.z).cast(), across);
    rounded(mix::<T, R>(row(y), row(y + 1), down))
}

#[map]
fn bilinear_channels<T: Scalar, R: Scalar, const N: usize>(
    source: Table<[T; N]>,
    p: Pos,
    columns: Table<i32>,
    shares: Table<f32>,
    #[param] rows: Line,
) -> [T; N] {
    let (x, across) = (columns.get(p.x), shares.get(p.x));
    let (y, down) = locate_centre::<T>(p.y, rows);
    let row = |y: i32| -> [R; N] {
        let (left, right) = (source.at3(x, y, p.z), source.at3(x + 1, y, p.z));
        std::array::from_fn(|channel| mix::<T, R>(left[channel].cast(), right[channel].cast(), across))
    };
    let (upper, lower) = (row(y), row(y + 1));
    std::array::from_fn(|channel| rounded(mix::<T, R>(upper[channel], lower[channel], down)))
}

#[map]
fn bicubic<T: Scalar, R: Scalar>(
    source: Table<T>,
    p: Pos,
    columns: Table<i32>,
    shares: Table<f32>,
    #[param] rows: Line,
) -> T {
    let (x, across) = (columns.get(p.x), shares.get(p.x));
    let (y, down) = locate_centre::<T>(p.y, rows);
    let row = |y: i32| mix_four::<T, R>([-1, 0, 1, 2].map(|dx| source.at3(x + dx, y, p.z).cast()), across);
    rounded(mix_four::<T, R>([row(y - 1), row(y), row(y + 1), row(y + 2)], down))
}

#[map]
fn bicubic_channels<T: Scalar, R: Scalar, const N: usize>(
    source: Table<[T; N]>,
    p: Pos,
    columns: Table<i32>,
    shares: Table<f32>,
    #[param] rows: Line,
) -> [T; N] {
    let (x, across) = (columns.get(p.x), shares.get(p.x));
    let (y, down) = locate_centre::<T>(p.y, rows);
    let row = |y: i32| -> [R; N] {
        let taps = [-1, 0, 1, 2].map(|dx| source.at3(x + dx, y, p.z));
        std::array::from_fn(|channel| mix_four::<T, R>(taps.map(|tap| tap[channel].cast()), across))
    };
    let rows = [row(y - 1), row(y), row(y + 1), row(y + 2)];
    std::array::from_fn(|channel| rounded(mix_four::<T, R>(rows.map(|row| row[channel]), down)))
}

/// Resizes to this shape. The choice is a constant, so that only its kernel is compiled.
pub(super) struct OnePass<const IS_CUBIC: bool>(pub Shape);

type Kernel<P> = fn(Shape, &Image<P>, &Image<i32>, &Image<f32>, Line) -> Image<P>;

impl<const IS_CUBIC: bool> OnePass<IS_CUBIC> {
    fn apply<T: Channel, P: Pixel>(self, image: &Image<P>, kernel: Kernel<P>) -> Image<P> {
        let (from, to) = (image.shape(), self.0);
        let (columns, shares) = locate_all::<T>::apply([to.width, 1], centres(from.width, to.width));
        kernel(to, image, &columns, &shares, centres(from.height, to.height))
    }
}

impl<const IS_CUBIC: bool> Unsplit<1> for OnePass<IS_CUBIC> {
    fn scalars<T: Channel>(self, [image]: [&Image<T>; 1]) -> Image<T> {
        self.apply::<T, _>(image, if IS_CUBIC { bicubic::<T, T::Real>::apply } else { bilinear::<T, T::Real>::apply })
    }

    fn arrays<T: Channel, const N: usize>(self, [image]: [&Image<[T; N]>; 1]) -> Image<[T; N]> {
        let kernel: Kernel<[T; N]> =
            if IS_CUBIC { bicubic_channels::<T, T::Real, N>::apply } else { bilinear_channels::<T, T::Real, N>::apply };
        self.apply::<T, _>(image, kernel)
    }
}
