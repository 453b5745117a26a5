//! Complex numbers in kernels, and images of `[real, imaginary]`.

use crate::rounding::multiply_add;
use hcv::prelude::*;

pub(super) type Complex<R> = Image<[R; 2]>;

/// As a product, which becomes a part of a fused multiply-add. A difference from 0 would not, since its zero has a sign.
#[helper]
pub(super) fn negated<R: Scalar>(v: R) -> R {
    v * (-1i8).cast::<R>()
}

/// `sum + a * b`
#[helper]
pub(super) fn add_product<R: Scalar>(sum: [R; 2], a: [R; 2], b: [R; 2]) -> [R; 2] {
    [
        multiply_add(a[1], negated(b[1]), multiply_add(a[0], b[0], sum[0])),
        multiply_add(a[1], b[0], multiply_add(a[0], b[1], sum[1])),
    ]
}

#[helper]
pub(super) fn product<R: Scalar>(a: [R; 2], b: [R; 2]) -> [R; 2] {
    [multiply_add(a[1], negated(b[1]), a[0] * b[0]), multiply_add(a[1], b[0], a[0] * b[1])]
}

#[map]
fn products<R: Scalar>(values: Table<[R; 2]>, factors: Table<[R; 2]>, p: Pos) -> [R; 2] {
    let factor = factors.at3(p.x % factors.width(), p.y % factors.height(), p.z % factors.depth());
    product(values.at3(p.x, p.y, p.z), factor)
}

/// The product with factors that repeat on every axis, cut or filled up with zeros to a shape.
pub(super) fn times<R: Scalar>(values: &Complex<R>, factors: &Complex<R>, shape: impl Into<Shape>) -> Complex<R> {
    products::apply(shape, &values.with_border(Border::Constant(0.0)), factors)
}

/// Gives each number of a run a row. A run has `ROWS` numbers, whose parts take turns.
#[stencil(radius = 0, upsample = (1, ROWS as i32))]
pub(super) fn in_rows<R: Scalar, const ROWS: usize, const PARTS: usize>(runs: Window<[R; PARTS]>, p: Pos) -> [R; 2] {
    let first = 2 * (p.y as usize % ROWS);
    [runs.center()[first], runs.center()[first + 1]]
}

#[inline]
pub(super) fn sides(Shape { width, height, depth }: Shape) -> [usize; 3] {
    [width, height, depth]
}
