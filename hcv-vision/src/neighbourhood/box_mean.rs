//! The mean of a box. Integers are summed exactly.

use super::separable::filter;
use super::window_sums::{Span, window_sums};
use crate::arguments::{LONGEST_RADIUS, PerAxis, require};
use crate::border::scaled_border;
use crate::channels::{Channel, Channels, Kind, Wide, each_channel};
use crate::finite::{capped, is_finite};
use crate::point::convert_plane;
use crate::rounding::rounded;
use hcv::in_default_float_mode;
use hcv::prelude::*;

/// Up to this radius, a box of floats is quickest as a filter with equal weights.
const LONGEST_WEIGHTED: usize = 12;
/// For these radii in y, sums of integers slide down the image. The last leaves room for one more row.
const SLIDING_RADII: std::ops::Range<usize> = 6..LONGEST_RADIUS;

/// Floats are multiplied by `scale` first. The outer axes go first, as in a separable filter.
fn box_sums<T: Scalar, S: Channel>(plane: &Image<T>, radius: [usize; 3], scale: S) -> Image<S> {
    let mut axes = (0..3).rev().filter(|&axis| radius[axis] > 0);
    let first = axes.next().unwrap_or(0);
    let sums = window_sums(plane, first, Span::around(radius[first]), scale);
    axes.fold(sums, |sums, axis| window_sums(&sums, axis, Span::around(radius[axis]), S::ONE))
}

/// The quotient, from an estimate that is off by one at most. The count is odd, so there are no ties.
#[helper]
fn corrected<S: Scalar, T: Scalar>(estimate: T, sum: S, count: S, half: S) -> T {
    let rest = sum - estimate.cast::<S>() * count;
    (estimate.cast::<S>() + ((rest > half) as u8).cast() - ((rest < S::ZERO - half) as u8).cast()).cast()
}

#[map]
fn quotient<S: Scalar, R: Scalar, T: Scalar>(sum: S, #[param] count: S, #[param] half: S, #[param] inverse: R) -> T {
    if S::MAX.cast::<i64>() <= i16::MAX as i64 {
        // 23 bits of the inverse are enough for a short sum of bytes.
        let inverse = (inverse.cast::<f32>() * (1 << 23) as f32 + 0.5) as i32;
        return ((sum.cast::<i32>() * inverse + (1 << 22)) >> 23).cast();
    }
    corrected(rounded::<R, T>(sum.cast::<R>() * inverse), sum, count, half)
}

/// What a column's sum gains from the row above to this one.
#[stencil(radius = (0, reach))]
fn gains<T: Scalar, W: Scalar>(w: Window<T>, #[param] reach: i32) -> W {
    w.at(0, reach - 1).cast::<W>() - w.at(0, -reach).cast::<W>()
}

#[map]
fn first_columns<T: Scalar, S: Scalar>(source: Table<T>, p: Pos, #[param] radius: i32) -> S {
    (-radius..=radius).fold(S::ZERO, |sum, y| sum + source.at3(p.x, y, p.z).cast())
}

#[scan(axis = y, init = S::ZERO)]
fn sliding<W: Scalar, S: Scalar, R: Scalar, T: Scalar>(
    above: S,
    gain: W,
    first_row: Table<S>,
    p: Pos,
    #[param] count: S,
    #[param] half: S,
    #[param] inverse: R,
) -> (S, T) {
    let sum = if p.y == 0 { first_row.at3(p.x, 0, p.z) } else { above + gain.cast() };
    let estimate = rounded::<R, T>(sum.cast::<R>() * inverse);
    // While every sum is this small, the product's rounding cannot carry it across a tie.
    let is_exact = count.cast::<f32>() * (T::MAX.cast::<f32>() + 1.0) < (1 << 22) as f32;
    (sum, if is_exact { estimate } else { corrected(estimate, sum, count, half) })
}

/// Each box's sum follows from the one above. What it gains is summed along x in `W`, whose vectors hold more pixels.
fn sliding_mean<T: Channel, W: Channel, S: Channel>(
    plane: &Image<T>,
    radius: [usize; 3],
    [count, half]: [S; 2],
    inverse: T::Real,
) -> Image<T> {
    let across = Span::around(radius[0]);
    let columns = first_columns::<T, S>::apply(Shape { height: 1, ..plane.shape() }, plane, radius[1] as i32);
    let columns = columns.with_border(scaled_border(plane, (2 * radius[1] + 1) as f64));
    let gains = gains::<T, W>::apply(plane, radius[1] as i32 + 1).with_border(scaled_border(plane, 0.0));
    sliding::apply(
        &window_sums(&gains, 0, across, W::ONE),
        &window_sums(&columns, 0, across, S::ONE),
        count,
        half,
        inverse,
    )
}

/// Whether `S` holds any sum of this many `T`s.
fn holds<T: Scalar, S: Scalar>(count: usize) -> bool {
    count as f64 * (T::MAX.cast::<f64>() + 1.0) < S::MAX.cast()
}

/// Every sum fits in the signed type `S`.
fn exact_mean<T: Channel, S: Channel>(plane: &Image<T>, radius: [usize; 3]) -> Image<T> {
    let [width, height, depth] = radius.map(|radius| 2 * radius + 1);
    let pixels = width * height * depth;
    let [count, half] = [pixels, pixels / 2].map(|count| (count as u64).cast::<S>());
    let inverse = in_default_float_mode(|| (1.0 / pixels as f64).cast::<T::Real>());
    if const { size_of::<S>() > 2 } && depth == 1 && SLIDING_RADII.contains(&radius[1]) && plane.shape().height > 0 {
        // A gain is a difference, which may be twice as large as a signed pixel.
        let gain_counts_as = if T::MIN < T::ZERO { 2 } else { 1 };
        let mean = if holds::<T, T::Wide>(gain_counts_as * width) {
            sliding_mean::<T, T::Wide, S>
        } else {
            sliding_mean::<T, S, S>
        };
        return mean(plane, radius, [count, half], inverse);
    }
    let sums = if height * depth > 1 && holds::<T, T::Wide>(height * depth) {
        // Narrower sums fill a vector with more pixels.
        box_sums(&box_sums(plane, [0, radius[1], radius[2]], T::Wide::ONE), [radius[0], 0, 0], S::ONE)
    } else {
        box_sums(plane, radius, S::ONE)
    };
    quotient::apply(&sums, count, half, inverse)
}

/// Rounding may carry a mean of the largest pixels past the largest float.
#[map]
fn scaled_up<R: Scalar>(sum: R, #[param] gain: R) -> R {
    if is_finite(sum) { capped(sum * gain) } else { sum }
}

/// The pixels are scaled down by a power of two, which changes no digit and keeps their sum finite.
fn rounded_mean<T: Channel>(plane: &Image<T>, radius: [usize; 3]) -> Image<T> {
    let count: usize = radius.iter().map(|radius| 2 * radius + 1).product();
    let divisor = 2.0 * count.next_power_of_two() as f64;
    let [scale, gain] = in_default_float_mode(|| [1.0 / divisor, divisor / count as f64].map(Scalar::cast::<T::Real>));
    convert_plane(&scaled_up::apply(&box_sums::<T::Real, T::Real>(&convert_plane(plane), radius, scale), gain))
}

pub(super) fn box_taps(radius: [usize; 3]) -> [Vec<f64>; 3] {
    radius.map(|radius| 2 * radius + 1).map(|side| vec![1.0 / side as f64; side])
}

/// The mean of the box that reaches `radius` pixels each way. Integers of up to 32 bits are rounded from their exact
/// sum. The cost does not grow with the radius.
///
/// ```
/// use hcv::Image;
/// use hcv_vision::box_filter;
///
/// let row = Image::from_vec([5, 1], vec![0u8, 0, 90, 0, 0])?;
/// assert_eq!(box_filter(&row, [1, 0]).pixels()?, [0, 30, 30, 30, 0]);
/// # Ok::<(), hcv::Error>(())
/// ```
#[must_use]
#[track_caller]
pub fn box_filter<P: Channels>(image: &Image<P>, radius: impl PerAxis<usize>) -> Image<P> {
    let radius = radius.per_axis();
    require!(
        radius.iter().all(|&radius| radius <= LONGEST_RADIUS),
        image.shape(),
        "`box_filter` takes a radius up to {LONGEST_RADIUS}, but has {radius:?}"
    );
    let count = radius.iter().map(|radius| 2 * radius + 1).product();
    // A constant, so that floats compile no kernel for integers.
    let mean = if const { P::Channel::IS_FLOAT } {
        if radius.iter().all(|&radius| radius <= LONGEST_WEIGHTED) {
            return in_default_float_mode(|| filter::<P, false>(image, box_taps(radius)));
        }
        rounded_mean
    } else if holds::<P::Channel, Wide<P>>(count) {
        exact_mean::<_, Wide<P>>
    } else if holds::<P::Channel, i32>(count) {
        exact_mean::<_, i32>
    } else if const { size_of::<P::Channel>() <= 2 } || holds::<P::Channel, i64>(count) {
        exact_mean::<_, i64>
    } else {
        rounded_mean
    };
    each_channel::<P, P>(image, |plane| mean(plane, radius)).with_border(image.border())
}
