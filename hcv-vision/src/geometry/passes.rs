//! Resizing axis by axis with a table of weights, for any type and any ratio.

use super::axes;
use super::interpolation::Interpolation;
use super::taps::{RUN, Resampling, Taps};
use crate::border::scaled_border;
use crate::finite::is_finite;
use crate::rounding::{is_float, multiply_add};
use hcv::prelude::*;

/// A sum starts afresh after this many taps, since a much longer one would lose its late terms to rounding.
pub(super) const LONGEST_SUM: i32 = 256;

/// `sum + v * weight` in an image of `C`s, where a pixel that is not finite must not count without a weight.
#[helper]
fn add_tap<C: Scalar, R: Scalar>(sum: R, v: R, weight: f32) -> R {
    multiply_add(if is_float::<C>() & (weight == 0.0) { R::ZERO } else { v }, weight.cast(), sum)
}

/// A pass reads `T`s of an image of `C`s, and computes in `R`.
///
/// It adds up steps from the pixel that weighs most, so that the weights' rounding leaves a flat image flat.
macro_rules! passes {
    ($($name:ident: |$p:ident, $is_deep:pat_param, $at:ident| $new:expr, $coordinates:tt, $run:tt;)+) => {$(
        #[map]
        fn $name<C: Scalar, T: Scalar, R: Scalar>(
            source: Table<T>,
            $p: Pos,
            spans: Table<[i32; 2]>,
            weights: Table<f32>,
            #[param] total: f32,
            #[param] $is_deep: bool,
        ) -> R {
            let new = $new;
            let [first, heaviest] = spans.get(new);
            let read = |$at: i32| source.at3 $coordinates.cast::<R>();
            let anchor = read(heaviest);
            let mut steps = R::ZERO;
            for start in (0..weights.height()).step_by(LONGEST_SUM as usize) {
                let mut part = R::ZERO;
                for run in (start..weights.height().min(start + LONGEST_SUM)).step_by($run) {
                    let at = first + run;
                    for tap in 0..$run {
                        part = add_tap::<C, R>(part, read(at + tap) - anchor, weights.at(new, run + tap));
                    }
                }
                steps += part;
            }
            let mut mean = anchor + steps / total.cast();
            // A step from an infinity, or across the whole range, gives a wrong value.
            if is_float::<C>() && !is_finite(mean) {
                mean = R::ZERO;
                for tap in 0..weights.height() {
                    mean = add_tap::<C, R>(mean, read(first + tap), weights.at(new, tap) / total);
                }
            }
            mean
        }
    )+};
}
passes! {
    resample_columns: |p, _, at| p.x, (at, p.y, p.z), 4;
    resample_rows: |p, is_deep, at| if is_deep { p.z } else { p.y },
        (p.x, if is_deep { p.y } else { at }, if is_deep { at } else { p.z }), 1;
}

/// One pass of several planes, which share its weights.
struct Pass {
    axis: usize,
    taps: Taps,
}

impl Pass {
    #[inline]
    fn new(axis: usize, from: usize, to: usize, how: Interpolation) -> Pass {
        Pass { axis, taps: Resampling::new(from, to, how).taps(if axis == 0 { RUN } else { 1 }, 1.0) }
    }

    #[inline]
    fn shape(&self, from: Shape) -> [usize; 3] {
        let mut shape = axes(from);
        shape[self.axis] = self.taps.spans.shape().width;
        shape
    }

    fn rows<C: Scalar, T: Scalar, R: Scalar>(&self, plane: &Image<T>) -> Image<R> {
        let Taps { spans, weights, total } = &self.taps;
        resample_rows::<C, T, R>::apply(self.shape(plane.shape()), plane, spans, weights, *total, self.axis == 2)
            .with_border(scaled_border(plane, 1.0))
    }

    fn columns<C: Scalar, R: Scalar>(&self, plane: &Image<R>) -> Image<R> {
        let Taps { spans, weights, total } = &self.taps;
        resample_columns::<C, R, R>::apply(self.shape(plane.shape()), plane, spans, weights, *total, false)
            .with_border(plane.border())
    }
}

/// Resizes planes of `T`s that come from an image of `C`s. The results are not rounded.
pub(super) fn axis_by_axis<C: Scalar, T: Scalar, R: Scalar>(
    planes: &[Image<T>],
    shape: Shape,
    how: Interpolation,
) -> Vec<Image<R>> {
    let (from, to) = (axes(planes[0].shape()), axes(shape));
    // Axes that shrink go first, so that nothing in between is larger than both ends. Columns cost the most, so their
    // pass goes where there are fewest rows.
    let shrinks = |axis: &usize| to[*axis] < from[*axis];
    let grows = |axis: &usize| to[*axis] > from[*axis];
    let mut order = Vec::from_iter([1, 2, 0].into_iter().filter(shrinks).chain([0, 1, 2].into_iter().filter(grows)));
    // Only the pass along rows reads `T`s. If it is not due, it only converts them.
    let first = match order.first() {
        Some(&axis @ 1..) => Pass::new(order.remove(0), from[axis], to[axis], how),
        _ => Pass::new(1, from[1], from[1], how),
    };
    let mut planes = Vec::from_iter(planes.iter().map(|plane| first.rows::<C, T, R>(plane)));
    for axis in order {
        let pass = Pass::new(axis, from[axis], to[axis], how);
        for plane in &mut planes {
            *plane = if axis == 0 { pass.columns::<C, R>(plane) } else { pass.rows::<C, R, R>(plane) };
        }
    }
    planes
}
