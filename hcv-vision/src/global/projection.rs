//! Reductions along one axis.

use crate::channels::{Channel, Channels, each_channel};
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

/// The least value along `axis`, skipping NaN.
#[must_use]
pub fn project_min<P: Channels>(image: &Image<P>, axis: Axis) -> Image<P> {
    each_channel(image, |plane| least(plane, axis))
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
    each_channel(image, |plane| greatest(plane, axis))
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
    each_channel(image, |plane| divided::apply(&total(plane, axis), count as f32))
}
