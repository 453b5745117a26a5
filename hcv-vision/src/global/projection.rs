//! Reductions along one axis.

use crate::channels::{Channel, Channels, Kind, each_channel};
use crate::finite::capped;
use crate::order::extreme;
use crate::rounding::is_float;
use hcv::in_default_float_mode;
use hcv::prelude::*;

/// The axis that a projection runs along. The result has an extent of 1 there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Axis {
    /// Along each row.
    X,
    /// Down each column.
    Y,
    /// Through the slices.
    Z,
}

/// Reduces planes of `T` to planes of `S`, with a kernel for each axis.
macro_rules! projection {
    ($name:ident, $reduction:ident) => {
        fn $name<T: Scalar, S: Scalar>(plane: &Image<T>, axis: Axis) -> Image<S> {
            projection!(kernel across, $reduction, x);
            projection!(kernel down, $reduction, y);
            projection!(kernel through, $reduction, z);
            match axis {
                Axis::X => across::<T, S>::apply(plane),
                Axis::Y => down::<T, S>::apply(plane),
                Axis::Z => through::<T, S>::apply(plane),
            }
        }
    };
    (kernel $name:ident, $reduction:ident, $axis:ident) => {
        #[mapreduce($reduction, axis = $axis)]
        fn $name<T: Scalar, S: Scalar>(v: T) -> S {
            v.cast()
        }
    };
}
projection!(least, min);
projection!(greatest, max);
projection!(total, sum);

/// A reduction along z keeps its results in memory and starts anew in each slice, so this many are first taken at once.
const SLAB: i32 = 8;

#[map]
fn slab_extremes<T: Scalar, const GREATEST: bool>(volume: Table<T>, p: Pos) -> T {
    let read = |slice: i32| volume.at3(p.x, p.y, SLAB * p.z + slice);
    let sign = (if GREATEST { 1i8 } else { -1 }).cast::<T>();
    (1..8).map(read).fold(read(0), |a, b| {
        // As in the reduction, -0 is less than +0. A sum of zeros is -0 only if both are.
        if is_float::<T>() & (a == b) & (b == T::ZERO) {
            (a * sign + b * sign) * sign
        } else {
            extreme::<T, GREATEST>(a, b)
        }
    })
}

/// An image with the same extremes along the axis, and fewer slices if that repays.
fn thinned<P: Channels, const GREATEST: bool>(plane: &Image<P::Channel>, axis: Axis) -> Image<P::Channel> {
    let shape = plane.shape();
    // A pending plane would have to be stored for it, and those of several channels always are pending.
    if const { size_of::<P>() == size_of::<P::Channel>() }
        && plane.is_computed()
        && axis == Axis::Z
        && shape.depth >= SLAB as usize
    {
        let slabs = Shape { depth: shape.depth.div_ceil(SLAB as usize), ..shape };
        slab_extremes::<_, GREATEST>::apply(slabs, &plane.with_border(Border::Clamp)).with_border(plane.border())
    } else {
        plane.clone()
    }
}

/// The least value along `axis`, skipping NaN.
#[must_use]
pub fn project_min<P: Channels>(image: &Image<P>, axis: Axis) -> Image<P> {
    each_channel(image, |plane| least(&thinned::<P, false>(plane, axis), axis))
}

/// The greatest value along `axis`, skipping NaN: the maximum-intensity projection.
///
/// ```
/// use hcv::Image;
/// use hcv_vision::{Axis, project_max, project_min};
///
/// let slices = Image::from_vec([2, 1, 2], vec![1u8, 9, 5, 3])?;
/// assert_eq!(project_max(&slices, Axis::Z).pixels()?, [5, 9]);
/// assert_eq!(project_min(&slices, Axis::Z).pixels()?, [1, 3]);
/// # Ok::<(), hcv::Error>(())
/// ```
#[must_use]
pub fn project_max<P: Channels>(image: &Image<P>, axis: Axis) -> Image<P> {
    each_channel(image, |plane| greatest(&thinned::<P, true>(plane, axis), axis))
}

/// The sum along `axis` in the type `S`, as in `project_sum::<u32, _>(&image, Axis::Z)`. Integers wrap.
///
/// ```
/// use hcv::Image;
/// use hcv_vision::{Axis, project_sum};
///
/// let square = Image::from_vec([2, 2], vec![200u8, 2, 100, 4])?;
/// assert_eq!(project_sum::<u32, _>(&square, Axis::Y).pixels()?, [300, 6]);
/// # Ok::<(), hcv::Error>(())
/// ```
#[must_use]
pub fn project_sum<S: Channel, P: Channels>(image: &Image<P>, axis: Axis) -> Image<P::With<S>> {
    each_channel(image, |plane| total(plane, axis))
}

#[map]
fn divided(sum: f32, #[param] count: f32) -> f32 {
    sum / count
}

/// So small that no axis has enough pixels for a sum to overflow. A power of two changes no digit of a large value.
const SHRINKAGE: f32 = 1.0 / (1u32 << 31) as f32;

/// The plain sum, and one that cannot overflow, in one pass.
macro_rules! two_totals {
    ($($name:ident $axis:ident)+) => {$(
        #[mapreduce(sum, axis = $axis)]
        fn $name<T: Scalar>(v: T) -> (f32, f32) {
            let v = v.cast::<f32>();
            // A small value would become a slow denormal, and is nothing beside a sum that overflows.
            (v, (if v.abs() < 1.0 { 0.0 } else { v }) * SHRINKAGE)
        }
    )+};
}
two_totals!(totals_across x totals_down y totals_through z);

#[map]
fn divided_either(sum: f32, shrunk: f32, #[param] count: f32) -> f32 {
    if sum.is_finite() {
        sum / count
    } else if shrunk.is_finite() {
        capped(shrunk / (count * SHRINKAGE))
    } else {
        shrunk
    }
}

fn mean_of_floats<T: Scalar>(plane: &Image<T>, axis: Axis, count: f32) -> Image<f32> {
    let (sum, shrunk) = match axis {
        Axis::X => totals_across::apply(plane),
        Axis::Y => totals_down::apply(plane),
        Axis::Z => totals_through::apply(plane),
    };
    divided_either::apply(&sum, &shrunk, count)
}

/// The mean along `axis`, summed in `f32`. NaN if that axis is empty.
///
/// ```
/// use hcv::Image;
/// use hcv_vision::{Axis, project_mean};
///
/// let square = Image::from_vec([2, 2], vec![1u8, 2, 200, 100])?;
/// assert_eq!(project_mean(&square, Axis::X).pixels()?, [1.5, 150.0]);
/// # Ok::<(), hcv::Error>(())
/// ```
#[must_use]
pub fn project_mean<P: Channels>(image: &Image<P>, axis: Axis) -> Image<P::With<f32>> {
    let count = match axis {
        Axis::X => image.shape().width,
        Axis::Y => image.shape().height,
        Axis::Z => image.shape().depth,
    };
    let count = in_default_float_mode(|| count as f32);
    if const { P::Channel::IS_FLOAT } {
        each_channel(image, |plane| mean_of_floats(plane, axis, count))
    } else {
        each_channel(image, |plane| divided::apply(&total(plane, axis), count))
    }
}
