//! Linear resizing of each slice in one pass, which stores nothing between the axes.

use super::interpolation::mix;
use super::line::{Line, centres, locate_all, locate_centre};
use crate::channels::{Channel, Unsplit};
use crate::rounding::rounded;
use hcv::prelude::*;

#[helper]
fn between<T: Scalar, R: Scalar>([a, b, c, d]: [T; 4], across: f32, down: f32) -> T {
    let upper = mix::<T, R>(a.cast(), b.cast(), across);
    let lower = mix::<T, R>(c.cast(), d.cast(), across);
    rounded(mix::<T, R>(upper, lower, down))
}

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
    let (next, below) = (x + 1, y + 1);
    let (a, b) = (source.at3(x, y, p.z), source.at3(next, y, p.z));
    let (c, d) = (source.at3(x, below, p.z), source.at3(next, below, p.z));
    between::<T, R>([a, b, c, d], across, down)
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
    let (next, below) = (x + 1, y + 1);
    let (a, b) = (source.at3(x, y, p.z), source.at3(next, y, p.z));
    let (c, d) = (source.at3(x, below, p.z), source.at3(next, below, p.z));
    std::array::from_fn(|channel| between::<T, R>([a[channel], b[channel], c[channel], d[channel]], across, down))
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
