//! Linear resizing of each slice in one pass, which stores nothing between the axes.

use super::interpolation::mix;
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

pub(super) struct Bilinear {
    shape: Shape,
    lines: [Line; 2],
}

impl Bilinear {
    pub fn new(from: Shape, to: Shape) -> Bilinear {
        Bilinear { shape: to, lines: [centres(from.width, to.width), centres(from.height, to.height)] }
    }
}

impl Unsplit<1> for Bilinear {
    fn scalars<T: Channel>(self, [image]: [&Image<T>; 1]) -> Image<T> {
        let (columns, shares) = locate_all::<T>::apply([self.shape.width, 1], self.lines[0]);
        bilinear::<T, T::Real>::apply(self.shape, image, &columns, &shares, self.lines[1])
    }

    fn arrays<T: Channel, const N: usize>(self, [image]: [&Image<[T; N]>; 1]) -> Image<[T; N]> {
        let (columns, shares) = locate_all::<T>::apply([self.shape.width, 1], self.lines[0]);
        bilinear_channels::<T, T::Real, N>::apply(self.shape, image, &columns, &shares, self.lines[1])
    }
}
