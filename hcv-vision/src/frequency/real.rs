//! The transform of real pixels along x and y, in about half the work of complex ones.
//!
//! A real signal's negative frequencies are the conjugates of its positive ones. So two columns can share one transform,
//! as its real and its imaginary part, and only half of the rows need one.

use super::complex::{Complex, in_rows, negated};
use super::dft::Spectrum;
use super::layout::{Layout, row_of};
use super::roots::Direction::Forward;
use hcv::prelude::*;

#[stencil(radius = (1, 0), stride = (2, 1))]
fn paired<R: Scalar>(w: Window<R>) -> [R; 2] {
    [w.center(), w.at(1, 0)]
}

/// Both columns of a pair, at frequency x of `length`. So they come out transposed, as the next transform needs them.
#[map]
fn unpaired<R: Scalar>(pairs: Table<[R; 2]>, p: Pos, #[param] layout: Layout, #[param] length: i32) -> [R; 4] {
    let opposite = if p.x == 0 { 0 } else { length - p.x };
    let half = |index: i32| pairs.at3(p.y, row_of(index, layout), p.z).map(|part| part * 0.5f32.cast::<R>());
    let (a, b) = (half(p.x), half(opposite));
    [a[0] + b[0], a[1] - b[1], a[1] + b[1], b[0] - a[0]]
}

#[map]
fn completed<R: Scalar>(upper: Table<[R; 2]>, p: Pos, #[param] is_along_z: bool) -> [R; 2] {
    if p.y < upper.height() {
        return upper.at3(p.x, p.y, p.z);
    }
    let x = if p.x == 0 { 0 } else { p.width - p.x };
    let z = if is_along_z { (p.depth - p.z) % p.depth } else { p.z };
    let [re, im] = upper.at3(x, p.height - p.y, z);
    [re, negated(im)]
}

/// There is at least one pixel.
pub(super) fn transform<R: Scalar>(plane: &Image<R>, is_along_z: bool) -> Complex<R> {
    let Shape { width, height, depth } = plane.shape();
    let pairs = Spectrum::of(paired::apply(&plane.with_border(Border::Constant(0.0))));
    let (pairs, layout) = pairs.along(1, Forward).rows();
    let columns = unpaired::apply([height / 2 + 1, width.div_ceil(2), depth], &pairs, layout, height as i32);
    let upper = Spectrum::of_transposed(in_rows::<R, 2, 4>::apply([height / 2 + 1, width, depth], &columns));
    let upper = if is_along_z { upper.along(2, Forward) } else { upper };
    completed::apply(plane.shape(), &upper.along(0, Forward).values(), is_along_z)
}
