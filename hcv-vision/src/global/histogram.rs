//! Counts of pixels by value.

use crate::arguments::require;
use crate::channels::Channel;
use crate::counting::require_countable;
use hcv::prelude::*;
use std::ops::RangeInclusive;

const MOST_BINS: usize = 1 << 24;

/// A channel of 8 or 16 bits, which has few enough values for a bin each.
pub trait Level: Channel {}

impl Level for u8 {}
impl Level for i8 {}
impl Level for u16 {}
impl Level for i16 {}

/// How many values a [`Level`] has.
pub(super) fn level_count<T: Scalar>() -> usize {
    level(T::MAX) as usize + 1
}

/// A value's place among those of its type, from 0.
#[helper]
pub(crate) fn level<T: Scalar>(v: T) -> i32 {
    v.cast::<i32>() - T::MIN.cast::<i32>()
}

/// The value nearest to a place among those of its type.
#[inline]
pub(super) fn nearest_value<T: Scalar>(level: f32) -> T {
    // The sum's last bits are the nearest whole number. `round_ties_even` would be a library call on the host.
    const ROUNDER: f32 = (1 << 23) as f32;
    (((level + ROUNDER).to_bits() - ROUNDER.to_bits()) as i32 + T::MIN.cast::<i32>()).cast()
}

#[mapreduce(sum, by_key)]
fn by_level<T: Scalar, C: Scalar>(v: T) -> (u32, C) {
    (level(v) as u32, C::ONE)
}

/// The number of pixels with each value of `T`, as a row of 256 or 65536 bins that starts at `T::MIN`.
///
/// ```
/// use hcv::Image;
/// use hcv_vision::histogram;
///
/// let row = Image::from_vec([4, 1], vec![2u8, 0, 2, 2])?;
/// assert_eq!(histogram(&row).pixels()?[..4], [1, 0, 3, 0]);
/// # Ok::<(), hcv::Error>(())
/// ```
#[must_use]
#[track_caller]
pub fn histogram<T: Level>(image: &Image<T>) -> Image<u32> {
    require_countable!(image.shape(), [level_count::<T>(), 1], "histogram");
    count_levels(image)
}

/// A `C` must hold the number of pixels.
#[track_caller]
pub(super) fn count_levels<T: Scalar, C: Scalar>(image: &Image<T>) -> Image<C> {
    by_level::apply([level_count::<T>(), 1], image)
}

#[mapreduce(sum, by_key)]
fn by_interval<T: Scalar>(v: T, #[param] bins: u32, #[param] range: [f64; 2]) -> (u32, u32) {
    let (v, [low, high]) = (v.cast::<f64>(), range);
    // A power of two changes no quotient, and keeps the product from overflowing in a vast range.
    let unit = if high - low > 1.0 { 1.0 / MOST_BINS as f64 } else { 1.0 };
    // A true division, so that an integer on the edge of a bin is never rounded into the one below.
    let bin = ((v - low) * (bins as f64 * unit) / ((high - low) * unit)) as i32 as u32;
    (if low <= v && v <= high { bin.min(bins - 1) } else { bins }, 1)
}

/// The number of pixels in each of `bins` equal parts of `range`, as a row. A bin holds its lower edge, and the last
/// holds both. NaN and values outside the range are not counted.
///
/// ```
/// use hcv::Image;
/// use hcv_vision::histogram_between;
///
/// let row = Image::from_vec([5, 1], vec![0u8, 4, 5, 10, 11])?;
/// assert_eq!(histogram_between(&row, 2, 0.0..=10.0).pixels()?, [2, 2]);
/// # Ok::<(), hcv::Error>(())
/// ```
#[must_use]
#[track_caller]
pub fn histogram_between<T: Channel>(image: &Image<T>, bins: usize, range: RangeInclusive<f64>) -> Image<u32> {
    let (low, high) = range.into_inner();
    require!((1..=MOST_BINS).contains(&bins), [0, 1], "`histogram_between` needs 1 to 2^24 bins, but has {bins}");
    require!(
        low < high && (high - low).is_finite(),
        [bins, 1],
        "`histogram_between` needs a finite, rising range, but has {low} to {high}"
    );
    require_countable!(image.shape(), [bins, 1], "histogram");
    by_interval::apply([bins, 1], image, bins as u32, [low, high])
}
