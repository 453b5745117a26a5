//! Summed-area tables.

use crate::channels::Channel;
use hcv::prelude::*;

/// At each position, the sum of the box from the origin up to and including it, in x, y and z.
///
/// Sums are of type `S`, as in `integral::<u32, _>(&image)`. Integers wrap, which leaves the sum of any box right if it
/// fits. The border is 0, so the corners of a box that starts at the edge need no special case.
#[must_use]
pub fn integral<S: Channel, T: Channel>(image: &Image<T>) -> Image<S> {
    let areas = sum_down::apply(&sum_across::<T, S>::apply(image));
    let sums = if image.shape().depth > 1 { sum_through::apply(&areas) } else { areas };
    sums.with_border(Border::Constant(0.0))
}

#[scan(axis = x, init = S::ZERO)]
pub(crate) fn sum_across<T: Scalar, S: Scalar>(sum: S, v: T) -> (S, S) {
    let sum = sum + v.cast::<S>();
    (sum, sum)
}

#[scan(axis = y, init = S::ZERO)]
pub(crate) fn sum_down<S: Scalar>(sum: S, v: S) -> (S, S) {
    (sum + v, sum + v)
}

#[scan(axis = z, init = S::ZERO)]
pub(crate) fn sum_through<S: Scalar>(sum: S, v: S) -> (S, S) {
    (sum + v, sum + v)
}
