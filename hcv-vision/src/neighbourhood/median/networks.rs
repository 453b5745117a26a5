//! Medians of 3x3 and 5x5, by sorting networks that share their sorted columns.

use crate::order::{greater, lesser};
use hcv::prelude::*;

#[helper]
fn middle<T: Scalar>(a: T, b: T, c: T) -> T {
    greater(lesser(a, b), lesser(greater(a, b), c))
}

#[stencil(radius = (0, 1))]
fn columns_of_3<T: Scalar>(w: Window<T>) -> (T, T, T) {
    let (a, b, c) = (w.at(0, -1), w.center(), w.at(0, 1));
    (lesser(lesser(a, b), c), middle(a, b, c), greater(greater(a, b), c))
}

#[stencil(radius = (1, 0))]
fn median_of_9<T: Scalar>(low: Window<T>, mid: Window<T>, high: Window<T>) -> T {
    middle(
        greater(greater(low.at(-1, 0), low.center()), low.at(1, 0)),
        middle(mid.at(-1, 0), mid.center(), mid.at(1, 0)),
        lesser(lesser(high.at(-1, 0), high.center()), high.at(1, 0)),
    )
}

#[helper]
fn sorted<T: Scalar>([a, b, c, d, e]: [T; 5]) -> (T, T, T, T, T) {
    let (a, b, d, e) = (lesser(a, b), greater(a, b), lesser(d, e), greater(d, e));
    let (c, e) = (lesser(c, e), greater(c, e));
    let (c, d, b, e) = (lesser(c, d), greater(c, d), lesser(b, e), greater(b, e));
    let (a, d) = (lesser(a, d), greater(a, d));
    let (a, c, b, d) = (lesser(a, c), greater(a, c), lesser(b, d), greater(b, d));
    (a, lesser(b, c), greater(b, c), d, e)
}

#[stencil(radius = (0, 2))]
fn columns_of_5<T: Scalar>(w: Window<T>) -> (T, T, T, T, T) {
    sorted([-2, -1, 0, 1, 2].map(|dy| w.at(0, dy)))
}

/// Once the rows are sorted too, only the three middle diagonals can hold the median, and one of each.
#[stencil(radius = (2, 0))]
fn median_of_25<T: Scalar>(a: Window<T>, b: Window<T>, c: Window<T>, d: Window<T>, e: Window<T>) -> T {
    let row = |w: Window<T>| sorted([-2, -1, 0, 1, 2].map(|dx| w.at(dx, 0)));
    let (_, _, _, a3, a4) = row(a);
    let (_, _, b2, b3, b4) = row(b);
    let (_, c1, c2, c3, _) = row(c);
    let (d0, d1, d2, _, _) = row(d);
    let (e0, e1, _, _, _) = row(e);
    middle(
        greater(greater(a3, b2), greater(c1, d0)),
        sorted([a4, b3, c2, d1, e0]).2,
        lesser(lesser(b4, c3), lesser(d2, e1)),
    )
}

pub(super) fn of_3x3<T: Scalar>(plane: &Image<T>) -> Image<T> {
    let (low, mid, high) = columns_of_3::apply(plane);
    median_of_9::apply(&low, &mid, &high)
}

pub(super) fn of_5x5<T: Scalar>(plane: &Image<T>) -> Image<T> {
    let (a, b, c, d, e) = columns_of_5::apply(plane);
    median_of_25::apply(&a, &b, &c, &d, &e)
}
