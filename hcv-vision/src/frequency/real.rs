//! The transform of real pixels along x and y, in about half the work of complex ones.
//!
//! A real signal's negative frequencies are the conjugates of its positive ones. So two columns can share one transform,
//! as its real and its imaginary part, and only half of the rows need one.

use super::dft::Spectrum;
use super::planes::{Planes, negated};
use hcv::prelude::*;

/// The left half as the real part, and the right half as the imaginary one.
#[map]
fn paired<R: Scalar>(plane: Table<R>, p: Pos) -> (R, R) {
    (plane.at3(p.x, p.y, p.z), plane.at3(p.x + p.width, p.y, p.z))
}

#[map]
fn unpaired<R: Scalar>(re: Table<R>, im: Table<R>, p: Pos) -> (R, R) {
    let half = 0.5f32.cast::<R>();
    let opposite = (re.height() - p.y) % re.height();
    let both = |plane: Table<R>, x: i32| (half * plane.at3(x, p.y, p.z), half * plane.at3(x, opposite, p.z));
    if p.x < re.width() {
        let (re, im) = (both(re, p.x), both(im, p.x));
        (re.0 + re.1, im.0 - im.1)
    } else {
        let x = p.x - re.width();
        let (re, im) = (both(re, x), both(im, x));
        (im.0 + im.1, re.1 - re.0)
    }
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
pub(super) fn transform<R: Scalar>(plane: &Image<R>, is_along_z: bool) -> Image<[R; 2]> {
    let shape = plane.shape();
    let pairs =
        paired::apply(Shape { width: shape.width.div_ceil(2), ..shape }, &plane.with_border(Border::Constant(0.0)));
    let Planes { re, im } = Spectrum::of(pairs.into()).along(1).planes();
    let upper = Spectrum::of(unpaired::apply(Shape { height: shape.height / 2 + 1, ..shape }, &re, &im).into());
    let upper = if is_along_z { upper.along(2) } else { upper };
    completed::apply(shape, &upper.along(0).planes().joined(), is_along_z)
}
