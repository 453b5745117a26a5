//! Borders for the stages inside an operator.

use hcv::in_default_float_mode;
use hcv::prelude::*;

/// The border of a linear stage that multiplies a flat image by `gain`, with which several passes equal one window.
pub(crate) fn scaled_border<T: Scalar>(input: &Image<T>, gain: f64) -> Border {
    match input.border() {
        Border::Constant(value) => Border::Constant(in_default_float_mode(|| value.cast::<T>().cast::<f64>() * gain)),
        other => other,
    }
}
