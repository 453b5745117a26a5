//! Complex images, as a plane for each part.

use crate::rounding::multiply_add;
use hcv::prelude::*;

#[derive(Clone)]
pub(super) struct Planes<R: Scalar> {
    pub re: Image<R>,
    pub im: Image<R>,
}

impl<R: Scalar> From<(Image<R>, Image<R>)> for Planes<R> {
    fn from((re, im): (Image<R>, Image<R>)) -> Self {
        Planes { re, im }
    }
}

/// As a product, which becomes a part of a fused multiply-add. A difference from 0 would not, since its zero has a sign.
#[helper]
pub(super) fn negated<R: Scalar>(v: R) -> R {
    v * (-1i8).cast::<R>()
}

/// `sum + a * b`
#[helper]
pub(super) fn add_product<R: Scalar>(sum: (R, R), a: (R, R), b: (R, R)) -> (R, R) {
    (
        multiply_add(a.1, negated(b.1), multiply_add(a.0, b.0, sum.0)),
        multiply_add(a.1, b.0, multiply_add(a.0, b.1, sum.1)),
    )
}

#[map]
fn product<R: Scalar>(re: Table<R>, im: Table<R>, factor_re: Table<R>, factor_im: Table<R>, p: Pos) -> (R, R) {
    let (x, y, z) = (p.x % factor_re.width(), p.y % factor_re.height(), p.z % factor_re.depth());
    let value = (re.at3(p.x, p.y, p.z), im.at3(p.x, p.y, p.z));
    add_product((R::ZERO, R::ZERO), value, (factor_re.at3(x, y, z), factor_im.at3(x, y, z)))
}

#[map]
fn parted<R: Scalar>(value: [R; 2]) -> (R, R) {
    (value[0], value[1])
}

#[map]
fn joined<R: Scalar>(re: R, im: R) -> [R; 2] {
    [re, im]
}

impl<R: Scalar> Planes<R> {
    pub fn parted(values: &Image<[R; 2]>) -> Self {
        parted::apply(values).into()
    }

    pub fn joined(&self) -> Image<[R; 2]> {
        joined::apply(&self.re, &self.im)
    }

    pub fn shape(&self) -> Shape {
        self.re.shape()
    }

    pub fn map(&self, operator: impl Fn(&Image<R>) -> Image<R>) -> Self {
        Planes { re: operator(&self.re), im: operator(&self.im) }
    }

    /// A transform between two swaps is the inverse transform, but for its scale.
    pub fn swapped(self) -> Self {
        Planes { re: self.im, im: self.re }
    }

    /// The product with factors that repeat on every axis, cut or filled up with zeros to a shape.
    pub fn times(&self, factors: &Self, shape: impl Into<Shape>) -> Self {
        let Planes { re, im } = self.map(|plane| plane.with_border(Border::Constant(0.0)));
        product::apply(shape, &re, &im, &factors.re, &factors.im).into()
    }
}

#[inline]
pub(super) fn sides(Shape { width, height, depth }: Shape) -> [usize; 3] {
    [width, height, depth]
}
