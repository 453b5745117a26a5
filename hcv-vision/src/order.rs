//! `min` and `max` for any `Scalar`. Each is one instruction, and with a NaN gives its second operand.

use hcv::prelude::*;

#[helper]
pub(crate) fn lesser<T: Scalar>(a: T, b: T) -> T {
    if a < b { a } else { b }
}

#[helper]
pub(crate) fn greater<T: Scalar>(a: T, b: T) -> T {
    if a > b { a } else { b }
}

#[helper]
pub(crate) fn extreme<T: Scalar, const GREATEST: bool>(a: T, b: T) -> T {
    if GREATEST { greater(a, b) } else { lesser(a, b) }
}

#[helper]
#[allow(clippy::eq_op)]
pub(crate) fn is_nan<T: Scalar>(v: T) -> bool {
    v != v
}
