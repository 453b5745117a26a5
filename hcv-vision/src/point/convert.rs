//! Changes of the channels' type and range.

use crate::arguments::require;
use crate::border::scaled_border;
use crate::channels::{Channel, Channels, Real, each_channel};
use crate::finite::weighed;
use crate::rounding::{is_float, multiply_add, rounded};
use hcv::in_default_float_mode;
use hcv::prelude::*;
use std::any::Any;

#[map]
fn converted<T: Scalar, U: Scalar>(v: T) -> U {
    if is_float::<U>() {
        v.cast()
    } else if is_float::<T>() {
        rounded(v)
    } else {
        // The ends of `U`, where `T` reaches them.
        let low = if U::MIN.cast::<i64>() > T::MIN.cast::<i64>() { U::MIN.cast() } else { T::MIN };
        let high = if U::MAX.cast::<u64>() < T::MAX.cast::<u64>() { U::MAX.cast() } else { T::MAX };
        (if v < low {
            low
        } else if v > high {
            high
        } else {
            v
        })
        .cast()
    }
}

/// The plane as `U`s. A constant border becomes the value that a read of the plane gives.
pub(crate) fn convert_plane<T: Scalar, U: Scalar>(plane: &Image<T>) -> Image<U> {
    match (plane as &dyn Any).downcast_ref::<Image<U>>() {
        Some(same) => same.clone(),
        None => converted::<T, U>::apply(plane).with_border(scaled_border(plane, 1.0)),
    }
}

/// The nearest value of type `U` for each channel, as in `convert::<f32, _>(&image)`. Nothing is scaled.
///
/// ```
/// use hcv::Image;
/// use hcv_vision::convert;
///
/// let row = Image::from_vec([4, 1], vec![-3.0f32, 2.5, 3.5, 300.0])?;
/// assert_eq!(convert::<u8, _>(&row).pixels()?, [0, 2, 4, 255]);
/// # Ok::<(), hcv::Error>(())
/// ```
#[must_use]
pub fn convert<U: Channel, P: Channels>(image: &Image<P>) -> Image<P::With<U>> {
    each_channel(image, convert_plane::<_, U>).with_border(image.border())
}

#[map]
fn rescaled<T: Scalar, R: Scalar, U: Scalar>(v: T, #[param] gain: R, #[param] offset: R) -> U {
    rounded(multiply_add(weighed::<T, R>(v, gain), gain, offset))
}

/// `gain * v + offset` for each channel, as a `U`.
///
/// ```
/// use hcv::Image;
/// use hcv_vision::rescale;
///
/// let row = Image::from_vec([2, 1], vec![0u8, 200])?;
/// assert_eq!(rescale::<f32, _>(&row, 0.5, -1.0).pixels()?, [-1.0, 99.0]);
/// # Ok::<(), hcv::Error>(())
/// ```
#[must_use]
#[track_caller]
pub fn rescale<U: Channel, P: Channels>(image: &Image<P>, gain: f32, offset: f32) -> Image<P::With<U>> {
    require!(
        gain.is_finite() && offset.is_finite(),
        image.shape(),
        "`rescale` needs a finite gain and offset, but has {gain} and {offset}"
    );
    let [gain, offset] = in_default_float_mode(|| [gain, offset].map(Scalar::cast::<Real<P>>));
    each_channel(image, |plane| rescaled::<_, Real<P>, U>::apply(plane, gain, offset))
}
