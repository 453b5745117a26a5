//! Cubic resizing of each slice in one pass, which stores nothing between the axes.

use super::interpolation::mix_four;
use super::line::{Line, centres, locate_all, locate_centre};
use crate::channels::{Channel, Unsplit};
use crate::rounding::rounded;
use hcv::prelude::*;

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

pub(super) struct Bicubic {
    shape: Shape,
    lines: [Line; 2],
}

impl Bicubic {
    pub fn new(from: Shape, to: Shape) -> Bicubic {
        Bicubic { shape: to, lines: [centres(from.width, to.width), centres(from.height, to.height)] }
    }
}

impl Unsplit<1> for Bicubic {
    fn scalars<T: Channel>(self, [image]: [&Image<T>; 1]) -> Image<T> {
        let (columns, shares) = locate_all::<T>::apply([self.shape.width, 1], self.lines[0]);
        bicubic::<T, T::Real>::apply(self.shape, image, &columns, &shares, self.lines[1])
    }

    fn arrays<T: Channel, const N: usize>(self, [image]: [&Image<[T; N]>; 1]) -> Image<[T; N]> {
        let (columns, shares) = locate_all::<T>::apply([self.shape.width, 1], self.lines[0]);
        bicubic_channels::<T, T::Real, N>::apply(self.shape, image, &columns, &shares, self.lines[1])
    }
}
