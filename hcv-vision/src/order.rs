//! `min` and `max` for any `Scalar`. The plain two are one instruction, and with a NaN give their second operand.

use crate::finite::is_nan;
use hcv::prelude::*;

#[helper]
pub(crate) fn lesser<T: Scalar>(a: T, b: T) -> T {
    if a < b { a } else { b }
}

#[helper]
pub(crate) fn greater<T: Scalar>(a: T, b: T) -> T {
    if a > b { a } else { b }
}

/// The greater or the lesser, in which a NaN loses to a number.
#[helper]
pub(crate) fn extreme<T: Scalar, const GREATEST: bool>(a: T, b: T) -> T {
    if is_nan(b) {
        a
    } else if GREATEST {
        greater(a, b)
    } else {
        lesser(a, b)
    }
}
