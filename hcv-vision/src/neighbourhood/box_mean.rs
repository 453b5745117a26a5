//! The mean of a box. Integers are summed exactly: tap by tap, or for a large box from an integral image.

use super::separable::filter;
use crate::arguments::{LONGEST_RADIUS, PerAxis, require};
use crate::border::scaled_border;
use crate::channels::{Channel, Channels, Wide, each_channel};
use crate::global::integral;
use crate::point::convert_plane;
use crate::rounding::rounded;
use hcv::in_default_float_mode;
use hcv::prelude::*;

/// Over all axes. Beyond this, an integral image costs less.
const MOST_TAPS: usize = 64;
/// An integral image covers the border too, and may be this many times as large as the image.
const MOST_GROWTH: usize = 4;

macro_rules! sums {
    ($reach:ident $d:ident: $($name:ident $radius:tt $offset:tt;)+) => {$(
        #[stencil(radius = $radius)]
        fn $name<S: Scalar>(w: Window<S>, #[param] $reach: i32) -> S {
            (-$reach..=$reach).fold(S::ZERO, |sum, $d| sum + w.at3 $offset)
        }
    )+};
}
sums! {
    reach d:
    across (reach, 0) (d, 0, 0);
    down (0, reach) (0, d, 0);
    through (0, 0, reach) (0, 0, d);
}

fn sum_by_taps<T: Scalar, S: Scalar>(plane: &Image<T>, radius: [usize; 3]) -> Image<S> {
    (0..3).rev().filter(|&axis| radius[axis] > 0).fold(convert_plane(plane), |plane, axis| {
        let sum = [across::apply, down::apply, through::apply][axis](&plane, radius[axis] as i32);
        sum.with_border(scaled_border(&plane, (2 * radius[axis] + 1) as f64))
    })
}

/// With one more column than the boxes need, so that no corner lies before the first.
#[map]
fn padded<T: Scalar>(source: Table<T>, p: Pos, #[param] radius: [i32; 3]) -> T {
    source.at3(p.x - radius[0] - 1, p.y - radius[1], p.z - radius[2])
}

#[map]
fn from_corners<S: Scalar>(sums: Table<S>, p: Pos, #[param] side: [i32; 3]) -> S {
    let right = p.x + side[0];
    let (top, bottom) = (p.y - 1, p.y - 1 + side[1]);
    let (mut sum, mut z) = (S::ZERO, if p.z == 0 { side[2] - 1 } else { p.z - 1 });
    // The slice before the box, if there is one, and then the box's last.
    while z < p.z + side[2] {
        sum = sums.at3(right, bottom, z) - sums.at3(p.x, bottom, z) - sums.at3(right, top, z) + sums.at3(p.x, top, z)
            - sum;
        z += side[2];
    }
    sum
}

/// The count is odd, so there are no ties.
#[map]
fn quotient<S: Scalar, R: Scalar, T: Scalar>(sum: S, #[param] count: S, #[param] half: S, #[param] inverse: R) -> T {
    if S::MAX.cast::<i64>() <= i16::MAX as i64 {
        // 23 bits of the inverse are enough for a short sum of bytes.
        let inverse = (inverse.cast::<f32>() * (1 << 23) as f32 + 0.5) as i32;
        return ((sum.cast::<i32>() * inverse + (1 << 22)) >> 23).cast();
    }
    // It is off by one at most.
    let estimate = rounded::<R, T>(sum.cast::<R>() * inverse).cast::<S>();
    let rest = sum - estimate * count;
    (estimate + ((rest > half) as u8).cast() - ((rest < S::ZERO - half) as u8).cast()).cast()
}

/// Whether `S` holds any sum of this many `T`s.
fn holds<T: Scalar, S: Scalar>(count: usize) -> bool {
    count as f64 * (T::MAX.cast::<f64>() + 1.0) < S::MAX.cast()
}

/// Every sum fits in the signed type `S`.
fn exact_mean<T: Channel, S: Channel>(plane: &Image<T>, radius: [usize; 3]) -> Image<T> {
    let (shape, sides) = (plane.shape(), radius.map(|radius| 2 * radius + 1));
    let axes = [shape.width, shape.height, shape.depth];
    let cover = [0, 1, 2].map(|axis| axes[axis].saturating_add(2 * radius[axis] + usize::from(axis == 0)));
    let pixels = |axes: [usize; 3]| axes.into_iter().fold(1, usize::saturating_mul);
    let sum = if const { size_of::<S>() > 2 }
        && sides.iter().sum::<usize>() > MOST_TAPS
        && pixels(cover) / MOST_GROWTH < pixels(axes)
    {
        let sums = integral::<S, T>(&padded::apply(cover, plane, radius.map(|radius| radius as i32)));
        from_corners::apply(shape, &sums, sides.map(|side| side as i32))
    } else if holds::<T, T::Wide>(sides[1] * sides[2]) {
        // Narrower sums fill a vector with more pixels.
        sum_by_taps::<T::Wide, S>(&sum_by_taps(plane, [0, radius[1], radius[2]]), [radius[0], 0, 0])
    } else {
        sum_by_taps::<T, S>(plane, radius)
    };
    let count = pixels(sides) as u64;
    let inverse = in_default_float_mode(|| (1.0 / count as f64).cast::<T::Real>());
    quotient::<S, T::Real, T>::apply(&sum, count.cast::<S>(), (count / 2).cast::<S>(), inverse)
}

pub(super) fn box_taps(radius: [usize; 3]) -> [Vec<f64>; 3] {
    radius.map(|radius| 2 * radius + 1).map(|side| vec![1.0 / side as f64; side])
}

/// The mean of the box that reaches `radius` pixels each way. Integers of up to 32 bits are rounded from their exact
/// sum.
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
    let weighted = || in_default_float_mode(|| filter::<P, false>(image, box_taps(radius)));
    // A constant, so that floats compile none of the kernels above.
    if const { <P::Channel as crate::channels::Kind>::IS_FLOAT } {
        return weighted();
    }
    let mean = if holds::<P::Channel, Wide<P>>(count) {
        exact_mean::<_, Wide<P>>
    } else if holds::<P::Channel, i32>(count) {
        exact_mean::<_, i32>
    } else if holds::<P::Channel, i64>(count) {
        exact_mean::<_, i64>
    } else {
        return weighted();
    };
    each_channel::<P, P>(image, |plane| mean(plane, radius)).with_border(image.border())
}
